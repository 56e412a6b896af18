#include "core/formats/table.h"

#include "core/base/error.h"

namespace maskscope {
namespace {

/// For a table with no empty corner. Also sets `layout.hasNamedIndex`.
bool detectLabelColumn(TableLayout& layout, const RowSplitter& splitter, bool expectsSquare, const QString& name) {
    static const QRegularExpression indexName(R"((?i)^(#|id|idx|index|row|position|token|token_id|query|unnamed: 0)$)");
    const Index rowCount = std::ssize(layout.rows);
    const CellSpan column = layout.firstColumn;
    const bool isSquareAsLabels = expectsSquare && rowCount == layout.cellCount - 1;
    const bool isSquareAsNumbers = expectsSquare && rowCount == layout.cellCount;
    const bool hasHeader = !layout.header.empty();
    const bool hasIndexName = hasHeader && indexName.match(decodeUtf8(trimCell(layout.header[0]))).hasMatch();
    if (areWordLabels(column) || (hasIndexName && countWords(column) > 0))
        return true;
    const bool hasIds = std::ranges::any_of(column, isTokenId) && splitter.hasNoTokenIds(layout.rows, 1);
    if (!areAllNumbers(column)) {
        const bool hasSquareLabels =
            isSquareAsLabels && hasOnlyUnsignedNumbers(column) && (countWords(column) > 1 || hasHeader);
        return countWords(column) > 0 && !isSquareAsNumbers && (hasIds || hasSquareLabels);
    }
    if (hasIndexName) {
        layout.hasNamedIndex = isNumbering(column) && rowCount > (isSquareAsNumbers ? 2 : 1);
        if (layout.hasNamedIndex || (hasIds && areTokenIds(column)))
            return true;
    }
    if (rowCount < 3 || !hasIds || !areTokenIds(column) || isSquareAsNumbers)
        return false;
    const bool isConsecutive = isConsecutiveSequence(column, 0) || isConsecutiveSequence(column, 1);
    if (isSquareAsLabels && (isConsecutive || hasHeader)) {
        layout.hasNamedIndex = isConsecutive;
        return true;
    }
    if (!hasHeader && (isConsecutive || isSquareAsLabels))
        throwError("The first column of %1 has only integers and could be an index or numbers. Delete an index, or "
                   "write the numbers with a decimal point.",
                   name);
    return false;
}

/// A row with too few or too many cells must not be skipped as a title.
void rejectRowsAmongTitles(const TableLayout& layout, const RowSplitter& splitter, const QString& name) {
    const bool hasHeader = !layout.header.empty();
    for (const Record& record : layout.titles) {
        const Cells cells = splitter.splitRow(record);
        const CellSpan values = dropFirstCell(cells);
        const Index numberCount = countNumbers(values);
        const bool isNumberRow = !cells.empty() && isNumber(cells[0]) && countWords(values) <= numberCount;
        const bool isLabelledRow = layout.labelColumn && countWords(values) == 0 && numberCount > (hasHeader ? 1 : 0);
        if (isNumberRow || isLabelledRow)
            throwRaggedRow(layout.rows[0], std::ssize(splitter.splitRow(layout.rows[0])), record, std::ssize(cells),
                           name);
    }
    if (hasHeader || layout.titles.empty() || !layout.labelColumn || layout.rows[0].followsBlankLine)
        return;
    const Cells cells = splitter.splitHeader(layout.titles.back());
    if (!splitter.dialect.isBlankSeparated() && std::ssize(cells) == layout.cellCount && countUsedCells(cells) == 1)
        throwError("%1, line %2 could be a title or a row of empty cells. Put a blank line after a title, or write nan "
                   "in each empty cell.",
                   name, layout.titles.back().line);
}

/// Under a header, a column of only words holds the labels if no other column does, and is skipped otherwise.
void findNumberColumns(TableLayout& layout, const RowSplitter& splitter) {
    for (Index column = layout.labelColumn ? 1 : 0; column < layout.cellCount; ++column) {
        const auto hasWord = [&](const Record& record) {
            const Cells cells = splitter.splitRow(record);
            return column < std::ssize(cells) && isWord(cells[column]);
        };
        const bool isText = column > 0 && !layout.header.empty() && layout.rows.size() > 1 &&
                            isWord(layout.referenceRow[column]) && std::ranges::all_of(layout.rows, hasWord);
        if (!isText)
            layout.numberColumns.push_back(column);
        else if (!layout.labelColumn)
            layout.labelColumn = column;
    }
}

} // namespace

TableLayout findTableLayout(RecordSpan records, const RowSplitter& splitter, ShapeHint shapeHint, const QString& name) {
    const bool expectsSquare = shapeHint == ShapeHint::PreferSquare;
    TableLayout layout = findTableHeader(records, splitter, expectsSquare, name);
    if (!layout.labelColumn && layout.cellCount > 1 && detectLabelColumn(layout, splitter, expectsSquare, name))
        layout.labelColumn = 0;
    rejectRowsAmongTitles(layout, splitter, name);
    findNumberColumns(layout, splitter);
    return layout;
}

void throwRaggedRow(const Record& record, Index cellCount, const Record& reference, Index referenceCellCount,
                    const QString& name) {
    throwError("%1 is ragged: line %2 has %3, but line %4 has %5.", name, record.line,
               formatCount("%n cells", "1 cell", cellCount), reference.line, referenceCellCount);
}

} // namespace maskscope
