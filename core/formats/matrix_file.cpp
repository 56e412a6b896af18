#include "core/formats/matrix_file.h"

#include "core/base/limits.h"
#include "core/formats/files.h"
#include "core/formats/latex_table.h"
#include "core/formats/numpy.h"
#include "core/formats/safetensors.h"
#include "core/formats/text_formats.h"

#include <QRegularExpression>
#include <QStringConverter>

#include <algorithm>
#include <optional>

namespace maskscope {
namespace {

/// The length of text on which a notation is detected.
constexpr qsizetype notationSampleBytes = 2'000;

/// Adds brackets to the two matrix notations that lack them: ((1, 0), (1, 1)) and 1 0; 1 1.
QByteArray normalizeListSyntax(const QByteArray& text, const QString& name) {
    static const QRegularExpression tuples(R"(^(?:\s*\(){2,}\s*[^\s,;()]+ *[,)])");
    static const QRegularExpression spacedRows(R"(^\s*[-−\d.][^;\s]*( +[^;\s]+)+ *;[^\r\n]+\s*$)");
    static const QRegularExpression commaRows(R"(^\s*-?\d+(,-?\d+)+(; *-?\d+(,-?\d+)+)+\s*$)");
    const QString prefix = QString::fromUtf8(text.left(notationSampleBytes));
    if (prefix.contains(tuples))
        return QByteArray(text).replace('(', '[').replace(')', ']');
    if (prefix.contains(u"indices=tensor("))
        throwError("%1 is a sparse tensor. Print x.to_dense().", name);
    if (text.size() < notationSampleBytes && prefix.contains(commaRows))
        throwError("%1 could be one row with decimal commas, or several rows. Put each row on a line of its own.",
                   name);
    return text.size() < notationSampleBytes && prefix.contains(spacedRows) ? '[' + text + ']' : text;
}

/// Text with brackets is a table only if it is a valid one whose labels or titles account for the brackets.
std::vector<NdArray> parseListsOrTables(std::string_view text, const QString& name, ShapeHint shapeHint) {
    std::optional<Error> tableError;
    try {
        if (TextTables tables = parseTables(text, name, shapeHint); tables.excludesLists)
            return std::move(tables.arrays);
    } catch (const Error& error) {
        tableError = error;
    }
    // In a table, a tab or the padding of a column follows the label "[".
    static const QRegularExpression bracketLabel(R"(^\[+(?:\t|  )[^\]\n]*(?:\n|\z))");
    try {
        const QByteArray lists = QByteArrayView(text).toByteArray().replace("\u00A0", " ");
        return parsePrintedArrays({lists.begin(), lists.end()}, name);
    } catch (const Error&) {
        const QByteArrayView listSample(text.substr(findFirstList(text), notationSampleBytes));
        if (tableError && QString::fromUtf8(listSample).contains(bracketLabel))
            throw Error(*tableError);
        throw;
    }
}

std::vector<NdArray> parseTextArrays(const QByteArray& bytes, const QString& name, ShapeHint shapeHint) {
    // UTF-8 without a byte order mark is parsed in place, which saves two copies of a large file.
    const bool needsDecoding = QStringConverter::encodingForData(bytes) || !bytes.isValidUtf8();
    QByteArray utf8 = needsDecoding ? decodeText(bytes, name).toUtf8() : bytes;
    if (!utf8.contains('\n') && utf8.contains('\r'))
        utf8.replace('\r', '\n');
    utf8 = normalizeListSyntax(removeLinePrefix(utf8), name);
    const std::string_view text(utf8.cbegin(), utf8.cend());
    if (std::vector<NdArray> tables = parseLatexTables(text, name, shapeHint); !tables.empty())
        return tables;
    if (std::vector<NdArray> grids = parseGlyphGrids(text, name); !grids.empty())
        return grids;
    if (findFirstList(text) != std::string_view::npos)
        return parseListsOrTables(text, name, shapeHint);
    return parseTables(text, name, shapeHint).arrays;
}

std::vector<NdArray> parseArrays(const QByteArray& bytes, const QString& name, ShapeHint shapeHint) {
    if (bytes.startsWith(npyMagic) || name.endsWith(u".npy", Qt::CaseInsensitive))
        return bytes.startsWith("PK") ? parseNpz(bytes, name) : std::vector{parseNpy(bytes, name)};
    if (bytes.startsWith("PK\x03\x04") || bytes.startsWith("PK\x05\x06"))
        return parseNpz(bytes, name);
    if (bytes.mid(4, 5) == QByteArrayView("\0\0\0\0{", 5) || name.endsWith(u".safetensors", Qt::CaseInsensitive))
        return parseSafetensors(bytes, name);
    // A pickle starts with the PROTO opcode and the number of its protocol.
    if (bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5)
        throwPickleUnsupported(name);
    return parseTextArrays(bytes, name, shapeHint);
}

} // namespace

MatrixFile MatrixFile::parseBytes(const QByteArray& bytes, const QString& name, ShapeHint shapeHint) {
    MatrixFile file{name, parseArrays(bytes, name, shapeHint)};
    if (file.arrays.empty())
        throwError("%1 contains no arrays.", name);
    // Callers offer the first array by default, so it should be readable.
    std::ranges::stable_partition(file.arrays, [](const NdArray& array) { return array.dtypeError.isEmpty(); });
    return file;
}

MatrixFile MatrixFile::fromPath(const QString& path, ShapeHint shapeHint) {
    return parseBytes(readFile(path, maxMatrixFileBytes), getDisplayName(path), shapeHint);
}

const NdArray* MatrixFile::findArray(const QStringList& names) const {
    for (const QString& requestedName : names)
        for (const Qt::CaseSensitivity sensitivity : {Qt::CaseSensitive, Qt::CaseInsensitive})
            for (const NdArray& array : arrays)
                if (array.name.compare(requestedName, sensitivity) == 0)
                    return &array;
    return nullptr;
}

QString MatrixFile::describeArrays() const {
    constexpr std::size_t maxListedCount = 12;
    QStringList items;
    for (const NdArray& array : std::span(arrays).first(std::min(maxListedCount, arrays.size())))
        items.append(array.name + u' ' +
                     (array.dtypeError.isEmpty() ? formatShape(array.shape) : tr("(unsupported dtype)")));
    return items.join(", ") + (arrays.size() > maxListedCount ? ", …" : "");
}

} // namespace maskscope
