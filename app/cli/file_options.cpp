#include "app/cli/file_options.h"

#include "app/cli/output.h"
#include "core/diagnosis/mask_import.h"
#include "core/formats/number_text.h"

#include <QDir>
#include <QFileInfo>
#include <QRegularExpression>

#include <algorithm>
#include <filesystem>

namespace maskscope {
namespace {

/// Splits FILE:ARRAY into the file path and the array name, which may be empty.
std::pair<QString, QString> splitPath(const QString& path) {
    const QString file = path.section(u':', 0, -2);
    if (!QFileInfo::exists(path) && (file == u"-" || QFileInfo::exists(file)))
        return {file, path.section(u':', -1)};
    return {path, QString()};
}

const NdArray& chooseArray(const MatrixFile& file, const QString& name, ImportRole role) {
    const bool isUnnamed = file.arrays[0].name.isEmpty();
    const NdArray* array = name.isEmpty() || isUnnamed ? findArrayForRole(file, role) : file.findArray({name});
    if (array == nullptr && name.isEmpty())
        throwError("%1 contains multiple arrays: %2. Select one with --array NAME.", file.name, file.describeArrays());
    if (array == nullptr)
        throwError("%1 has no array called %2. It contains: %3.", file.name, quoteText(name), file.describeArrays());
    if (name.isEmpty() && file.arrays.size() > 1)
        printNotice(translateText("Of the arrays in %1, %2 is used. --array picks another.", file.name,
                                  quoteText(array->name)));
    return *array;
}

Shape parseIndices(const Arguments& arguments) {
    Shape indices;
    for (const QString& field : arguments.getList("index"))
        indices.append(parseIntegerField(field, QStringLiteral("--index"), 0, INT_MAX));
    return indices;
}

/// Resolves symbolic and hard links. False if either file does not exist.
bool isSameFile(const QString& firstPath, const QString& secondPath) {
    std::error_code error;
    return std::filesystem::equivalent(firstPath.toStdU16String(), secondPath.toStdU16String(), error);
}

} // namespace

Options getSelectionOptions() {
    return {{"array", "NAME", "The array to use in a file with several; FILE:NAME does the same."},
            {"index", "0,3", "Which matrix along the batch, layer or head axes."}};
}

MatrixSelection selectMatrix(const Arguments& arguments, const QString& path, ImportRole role) {
    const auto [file, name] = splitPath(path);
    MatrixSelection selection{MatrixFile::fromPath(file, getShapeHint(role))};
    const bool hasNamedArrays = !selection.file.arrays[0].name.isEmpty();
    if (!name.isEmpty() && !hasNamedArrays)
        throwError("%1 has no array called %2: it contains no named arrays.", selection.file.name, quoteText(name));
    if (name.isEmpty() && hasNamedArrays)
        arguments.markUsed("array");
    const QString arrayName = name.isEmpty() ? arguments.getText("array") : name;
    const NdArray& array = chooseArray(selection.file, arrayName, role);
    selection.arrayIndex = &array - selection.file.arrays.data();
    const Shape batchShape = array.getBatchShape(getShapeHint(role));
    if (batchShape.isEmpty()) {
        // Shape [1, 1, n, n] has a single matrix, for which --index 0 is valid.
        if (array.shape.size() > 2 && arguments.hasOption("index") &&
            std::ranges::all_of(parseIndices(arguments), [](Index index) { return index == 0; }))
            arguments.markUsed("index");
        return selection;
    }
    if (!arguments.hasOption("index"))
        throwError(
            "%1 has the shape %2, which contains multiple matrices. Select one with --index, such as --index %3.",
            selection.file.name, formatShape(array.shape), QStringList(batchShape.size(), "0").join(u','));
    arguments.markUsed("index");
    selection.indices = parseIndices(arguments);
    return selection;
}

StridedMatrix readMatrixOption(const Arguments& arguments, const char* option, ImportRole role) {
    return selectMatrix(arguments, arguments.getText(option), role).getMatrix(role);
}

MaskRule readMaskRule(const Arguments& arguments, const char* option, Alignment alignment) {
    static const QRegularExpression extension(QStringLiteral(R"(\.[A-Za-z]\w*(:[^:]*)?$)"));
    const QString text = arguments.getText(option, "tril");
    try {
        return {Expression(text), alignment};
    } catch (const ExpressionError&) {
        if (text != u"-" && !text.contains(extension) && !QFileInfo::exists(splitPath(text).first))
            throw;
    }
    std::optional<MaskReading> reading;
    if (arguments.hasOption("reading"))
        reading = arguments.getChoice<MaskReading>("reading", maskReadingNames);
    arguments.markUsed("reading");
    const ImportedMask imported = importMask(readMatrixOption(arguments, option, ImportRole::Mask), reading, alignment);
    printNotice(imported.note);
    // --expect uses only the visibility, not the bias.
    if (imported.mask->hasBias() && QLatin1String(option) != u"expect")
        printNotice(tr("Its visible values are added to the scores. --reading scores takes only its pattern."));
    MaskRule rule = createRuleFromMask(imported.mask);
    rule.alignment = alignment;
    return rule;
}

void checkFileOptionsUsed(const Arguments& arguments) {
    arguments.rejectIfUnused("array", tr("selects a named array, as in an .npz file, but no input has named arrays."));
    arguments.rejectIfUnused("index", tr("selects a matrix along the batch axes, but no input has batch axes."));
    arguments.rejectIfUnused("reading", tr("describes a mask file, but no option specifies one."));
}

void checkOutputsAreNotInputs(const Arguments& arguments, const QStringList& outputPaths) {
    QStringList inputPaths = arguments.getInputPaths();
    if (const QString model = arguments.getText("model"); QFileInfo(model).isDir())
        for (const QFileInfo& file : QDir(model).entryInfoList({"*.json", "*.safetensors"}, QDir::Files))
            inputPaths.append(file.filePath());
    for (const QString& inputPath : std::as_const(inputPaths)) {
        const QString file = splitPath(inputPath).first;
        for (const QString& outputPath : outputPaths)
            if (outputPath != u"-" && isSameFile(file == u"-" ? QStringLiteral("/dev/stdin") : file, outputPath))
                throwError("--out would overwrite %1, which is an input of this command. Choose another output path.",
                           outputPath);
    }
}

} // namespace maskscope
