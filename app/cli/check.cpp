#include "app/cli/commands.h"
#include "app/cli/file_options.h"
#include "app/cli/output.h"
#include "app/cli/scene_options.h"
#include "app/document/enum_names.h"

namespace maskscope {
namespace {

constexpr Index maxMaskDiagramSize = 24;

void printDiagnosisJson(const Diagnosis& diagnosis) {
    QJsonArray findings;
    for (const Finding& finding : diagnosis.findings)
        findings.append(QJsonObject{{"code", finding.code}, {"message", finding.message}, {"fix", finding.fix}});
    JsonPrinter printer;
    printer.printMember("reading", interpretationNames[static_cast<int>(diagnosis.interpretation)]);
    printer.printMember("notes", QJsonArray::fromStringList(diagnosis.notes));
    printer.printMember("mask", diagnosis.pattern ? QJsonValue(diagnosis.pattern->formatExpression()) : QJsonValue());
    printer.printMember("description", diagnosis.formatDescription());
    printer.printMember("findings", findings);
    const Mask& mask = *diagnosis.visible;
    printer.printMatrixMember("visible", /*asBooleans=*/true, [&](const JsonPrinter::RowChunkVisitor& visit) {
        for (Index row = 0; row < mask.getQueryCount(); ++row)
            visit(row, Vector::NullaryExpr(mask.getKeyCount(),
                                           [&](Index key) { return mask.isVisible(row, key) ? 1.0F : 0.0F; }));
    });
    printer.closeObject();
}

void printMaskDiagrams(const Mask& actual, const Mask& expected) {
    const qsizetype width = std::max<qsizetype>(2 * actual.getKeyCount(), 10) + 3;
    QString text = u'\n' + tr("got").leftJustified(width) + tr("expected").leftJustified(width) +
                   tr("difference (+ should be hidden, - should be visible)");
    for (Index row = 0; row < actual.getQueryCount(); ++row) {
        std::array<QString, 3> lines;
        for (Index key = 0; key < actual.getKeyCount(); ++key) {
            const bool isVisible = actual.isVisible(row, key);
            const char* mismatchMark = isVisible ? "+ " : "- ";
            lines[0] += isVisible ? "# " : ". ";
            lines[1] += expected.isVisible(row, key) ? "# " : ". ";
            lines[2] += isVisible == expected.isVisible(row, key) ? ". " : mismatchMark;
        }
        text += u'\n' + lines[0].leftJustified(width) + lines[1].leftJustified(width) + lines[2].trimmed();
    }
    printLine(text);
}

void printDiagnosisReport(const StridedMatrix& matrix, const Diagnosis& diagnosis) {
    const QString dtype = matrix.dtype == DType::Unspecified ? QString() : ", " + getEnumName(matrix.dtype);
    printLine(translateText("%1: %2 × %3%4", matrix.name, formatInteger(matrix.rowCount),
                            formatInteger(matrix.columnCount), dtype));
    printLine(diagnosis.notes.join(u'\n'));
    printLine(u'\n' + translateText("Mask: %1", diagnosis.formatDescription()));
    if (diagnosis.pattern)
        printLine(translateText("Expression: %1", diagnosis.pattern->formatExpression()));
    const Mask& actual = *diagnosis.visible;
    if (actual != *diagnosis.expected && std::max(actual.getQueryCount(), actual.getKeyCount()) <= maxMaskDiagramSize)
        printMaskDiagrams(actual, *diagnosis.expected);
    for (const Finding& finding : diagnosis.findings)
        printLine(u'\n' + finding.code + ": " + finding.message + u'\n' + translateText("  fix: %1", finding.fix));
    if (diagnosis.findings.empty())
        printLine(u'\n' + tr("No findings."));
}

void runCheckCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    const auto api = arguments.getChoice<TargetApi>("api", enumNames<TargetApi>);
    if (!arguments.hasPositional())
        throwError("Missing argument FILE: the path to check, or - for standard input.");
    if (arguments.hasOption("reading") &&
        !QStringList{"keep", "block"}.contains(arguments.getText("reading").toLower()))
        throwError("--reading describes the file of --expect, and must be keep or block.");
    const MaskRule expected =
        readMaskRule(arguments, "expect", arguments.getChoice<Alignment>("align", enumNames<Alignment>));
    const MatrixSelection selection = selectMatrix(arguments, arguments.getPositional(), ImportRole::MaskToCheck);
    StridedMatrix matrix = selection.getMatrix(ImportRole::MaskToCheck);
    // For transformers, the rows of a 2-D mask are the batch.
    if (api == TargetApi::Hf && arguments.hasOption("index") && selection.indices.isEmpty()) {
        matrix = matrix.sliceRow(arguments.getInteger("index", 0, 0, matrix.rowCount - 1));
        arguments.markUsed("index");
    }
    checkFileOptionsUsed(arguments);
    if (const SharedMask& importedMask = expected.imported;
        importedMask && api != TargetApi::Hf && !importedMask->isBroadcastableTo(matrix.rowCount, matrix.columnCount))
        throwError("--expect is %1 × %2, but %3 is %4 × %5.", importedMask->getQueryCount(),
                   importedMask->getKeyCount(), matrix.name, matrix.rowCount, matrix.columnCount);
    const Diagnosis diagnosis = diagnoseMask(matrix, api, expected);
    printMaskSizeNotice(expected, diagnosis.expected->getQueryCount(), diagnosis.expected->getKeyCount());
    if (isJson)
        printDiagnosisJson(diagnosis);
    else
        printDiagnosisReport(matrix, diagnosis);
    if (!diagnosis.findings.empty())
        throw CheckFailed();
}

} // namespace

Command createCheckCommand() {
    return {"check",
            "FILE [--api NAME] [--expect EXPR]",
            "Name a mask, and find its mistakes. Exits with 1 if there are any.",
            Options{{"api", "NAME", "Judge it as sdpa, mha, flex, hf, keras, jax or flax would."},
                    {"expect", "EXPR|FILE", "The mask that was meant (default tril)."},
                    {"reading", "keep|block", "What 1 means in --expect's file."},
                    {"align", "bottom-right|top-left", "The expected diagonal's corner in a rectangle."}} +
                getSelectionOptions() + formatOption,
            runCheckCommand,
            1};
}

} // namespace maskscope
