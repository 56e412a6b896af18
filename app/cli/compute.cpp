#include "app/cli/commands.h"
#include "app/cli/file_options.h"
#include "app/cli/output.h"
#include "app/cli/scene_options.h"
#include "app/export/export.h"
#include "app/rendering/captions.h"
#include "app/rendering/row_columns.h"
#include "app/rendering/text.h"
#include "app/views/common/evaluator.h"

#include <map>

namespace maskscope {
namespace {

/// In the order of `Stage`.
const QStringList stageNames{"scores", "mask", "masked_scores", "weights_before", "weights", "difference", "context"};

QString getStageKey(Stage stage) {
    return stageNames[static_cast<int>(stage)];
}

void printStagesJson(const Frame& frame, const std::vector<Stage>& stages, Range rows) {
    JsonPrinter printer;
    printer.printMember("tokens", QJsonArray::fromStringList(frame.keyLabels));
    if (frame.queryLabels != frame.keyLabels)
        printer.printMember("query_tokens", QJsonArray::fromStringList(frame.queryLabels));
    if (frame.model)
        printer.printMember("ids", toJsonArray(frame.tokens));
    for (const Stage stage : stages)
        printer.printMatrixMember(qPrintable(getStageKey(stage)), stage == Stage::Mask,
                                  [&](const JsonPrinter::RowChunkVisitor& visit) {
                                      forEachRowChunk(frame.getAttention(), stage, rows, visit);
                                  });
    const std::vector<Index> emptyRows = frame.getAttention().findEmptyRows();
    QJsonArray causes;
    for (const Index row : emptyRows)
        causes.append(frame.getAttention().findEmptyRowCause(row) == EmptyRowCause::NoVisibleKey ? "no-visible-key"
                                                                                                 : "minus-inf-scores");
    printer.printMember("empty_rows", toJsonArray(emptyRows));
    if (!causes.isEmpty())
        printer.printMember("empty_row_causes", causes);
    printer.closeObject();
}

void printEmptyRows(const Attention& attention) {
    std::map<EmptyRowCause, std::vector<Index>> rowsByCause;
    for (Index row = 0; row < attention.getQueryCount(); ++row)
        if (const auto cause = attention.findEmptyRowCause(row))
            rowsByCause[*cause].push_back(row);
    for (const auto& [cause, rows] : rowsByCause) {
        const QString rowCount = formatInteger(std::ssize(rows));
        printLine(cause == EmptyRowCause::NoVisibleKey
                      ? translateText("Rows with no visible key: %1, starting with row %2.", rowCount, rows[0])
                      : translateText("Empty rows, whose visible scores are all −∞: %1, starting with row %2.",
                                      rowCount, rows[0]));
    }
}

void printStages(const Frame& frame, const std::vector<Stage>& stages, Range rows) {
    for (const Stage stage : stages)
        printMatrix(stage == Stage::Mask ? tr("mask (1 = visible)") : getStageKey(stage),
                    frame.queryLabels.mid(rows.begin, rows.size()),
                    stage == Stage::Context ? QStringList() : frame.keyLabels,
                    frame.getAttention().compute(stage, {rows.begin, std::min(rows.end, rows.begin + maxTableSize)}),
                    stage == Stage::Weights || stage == Stage::UnmaskedWeights);
    printEmptyRows(frame.getAttention());
}

void printRow(const Frame& frame, Index index) {
    const SoftmaxRowTrace row(frame.getAttention(), index);
    printLine(formatRowTitle(frame, row) + ", " + formatRowSubtitle(frame, row));
    printTable(formatRowTable(row, frame.getAttention().getMaskingConfig(), frame.keyLabels));
    printLine(u'\n' + describeRow(frame, row));
    if (row.context.size() > 0)
        printLine(translateText("context = %1", formatVector(row.context, 4)));
}

void runComputeCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    const Stage requestedStage = arguments.getChoice("stage", stageNames, Stage::Weights);
    if (arguments.hasOption("out"))
        checkOutputsAreNotInputs(arguments, {arguments.getText("out")});
    const Frame frame = Evaluator().evaluateAttention(parseSceneOptions(arguments));
    const Attention& attention = frame.getAttention();
    printMaskSizeNotices(frame);
    const Index row = arguments.getInteger("row", 0, 0, attention.getQueryCount() - 1);
    const Range rows = arguments.hasOption("row") ? Range{row, row + 1} : Range{0, attention.getQueryCount()};
    if (requestedStage == Stage::Context && !attention.isMean() && !attention.hasStage(Stage::Context))
        throwError("--stage context needs value vectors, and this source has none.");
    attention.checkStage(requestedStage);

    std::vector<Stage> stages{Stage::Scores,          Stage::Mask,    Stage::MaskedScores,
                              Stage::UnmaskedWeights, Stage::Weights, Stage::Context};
    std::erase_if(stages, [&](Stage stage) { return !attention.hasStage(stage); });
    if (arguments.hasOption("stage"))
        stages = {requestedStage};

    if (arguments.hasOption("out"))
        saveMatrix(frame, requestedStage, rows, arguments.getText("out"));
    if (isJson)
        printStagesJson(frame, stages, rows);
    else if (arguments.hasOption("out"))
        return;
    else if (arguments.hasOption("row") && !arguments.hasOption("stage"))
        printRow(frame, row);
    else
        printStages(frame, stages, rows);
}

} // namespace

Command createComputeCommand() {
    return {
        "compute", "[SOURCE] [MASK] [--row N] [--out FILE --stage NAME]", "Print scores, mask, weights and context.",
        getSourceOptions() + getMaskOptions() + formatOption +
            Options{{"row", "N", "Only this row, worked out step by step."},
                    {"stage", "NAME", "scores, mask, masked_scores, weights_before, weights, difference or context."},
                    {"out", "FILE", "Save one stage (default weights) as .npy, .csv or .tex."}},
        runComputeCommand};
}

} // namespace maskscope
