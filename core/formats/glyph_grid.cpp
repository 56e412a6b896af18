#include "core/formats/text_formats.h"

#include "core/base/limits.h"
#include "core/formats/delimited.h"

#include <QRegularExpression>

#include <algorithm>

namespace maskscope {
namespace {

bool containsGlyph(std::string_view text) {
    return text.contains("■") || text.contains("⬚");
}

/// Removes the quotes and the common escapes of Python's repr.
QString decodePythonString(const QString& literal) {
    if (literal.size() < 2 || !QStringView(u"'\"").contains(literal.front()) || literal.back() != literal.front())
        return literal;
    QStringList segments = literal.sliced(1, literal.size() - 2).split("\\\\");
    return segments.replaceInStrings("\\n", "\n")
        .replaceInStrings("\\t", "\t")
        .replaceInStrings("\\'", "'")
        .join(u'\\');
}

NdArray createGlyphArray(const QStringList& rows, const QStringList& labels, const QString& name) {
    for (Index row = 0; row < rows.size(); ++row)
        if (rows[row].size() != rows[0].size())
            throwError("%1 is ragged: row %2 has %3 squares, but row 0 has %4.", name, row, rows[row].size(),
                       rows[0].size());
    const Matrix visible = Matrix::NullaryExpr(
        rows.size(), rows[0].size(), [&](Index row, Index column) { return rows[row][column] == u'■' ? 1.0F : 0.0F; });
    StridedMatrix matrix = StridedMatrix::fromMatrix(visible, name, DType::Unspecified);
    if (!labels.join(QString()).isEmpty())
        matrix.rowLabels = labels;
    return NdArray::fromMatrix(matrix);
}

} // namespace

std::vector<NdArray> parseGlyphGrids(std::string_view text, const QString& name) {
    static const QRegularExpression colourCode(R"(\x1B\[[\d;]*m)");
    static const QRegularExpression gridRow(R"(^\s*(?:(.*?\S)\s*:\s*\d+ )?([■⬚][■⬚ ]*+)(?:\|([■⬚ ]*+))?$)");
    if (!containsGlyph(text))
        return {};
    QStringList labels;
    QStringList maskRows;
    QStringList windowRows;
    for (Index lineNumber = 1; !text.empty(); ++lineNumber) {
        const std::string_view line = takeLine(text);
        if (!containsGlyph(line))
            continue;
        const QRegularExpressionMatch match = gridRow.match(decodeUtf8(line).remove(colourCode));
        if (!match.hasMatch()) {
            // Below a single line of squares, this is a table whose labels are squares.
            if (maskRows.size() > 1)
                throwError("%1, line %2 is not a row of ■ and ⬚.", name, lineNumber);
            if (!maskRows.isEmpty())
                return {};
            continue;
        }
        labels.append(decodePythonString(match.captured(1)));
        maskRows.append(match.captured(2).remove(u' '));
        windowRows.append(match.captured(3).remove(u' '));
        if (std::max(maskRows.size(), maskRows.last().size()) > maxTokens)
            throwError("%1 has too many rows or columns; the limit is %2.", name, formatInteger(maxTokens));
    }
    if (maskRows.isEmpty())
        return {};
    std::vector arrays{createGlyphArray(maskRows, labels, name)};
    if (!windowRows[0].isEmpty()) {
        arrays.push_back(createGlyphArray(windowRows, labels, name));
        arrays[0].name = "mask";
        arrays[1].name = "sliding_window";
    }
    return arrays;
}

} // namespace maskscope
