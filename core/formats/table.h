#pragma once

#include "core/formats/nd_array.h"
#include "core/formats/table_cells.h"

namespace maskscope {

using RecordSpan = std::span<const Record>;

/// Splits the records of one table into cells.
struct RowSplitter {
    /// Infers the other members from `records`.
    static RowSplitter create(RecordSpan records, Dialect dialect);

    /// Every cell, including empty ones at the end.
    [[nodiscard]] Cells splitHeader(const Record& record) const;
    /// Drops empty cells at the end. Where blanks separate, joins the leading words into one label and drops a trailing
    /// comment.
    [[nodiscard]] Cells splitRow(const Record& record) const;
    [[nodiscard]] std::string_view getFirstCell(const Record& record) const;
    /// The cells of the row with the most numbers among the last few; empty if no record has a number.
    [[nodiscard]] Cells findReferenceRow(RecordSpan records) const;
    /// Whether the first few `rows` have no `isTokenId` cell from `firstColumn` on, so that ids are distinguishable.
    [[nodiscard]] bool hasNoTokenIds(RecordSpan rows, Index firstColumn) const;
    /// Whether a cell in the position of a label is empty. Blanks are a label, unless the cells are padded.
    [[nodiscard]] bool isEmptyLabel(std::string_view cell) const;

    Dialect dialect;
    bool isPadded = false;          ///< the numbers have blanks around them
    Index emptyColumnCount = 0;     ///< to the left of the table
    bool hasNumberedLabels = false; ///< blank-separated labels such as "Token 1", "Token 2"
};

/// The role of each record and column of one table.
struct TableLayout {
    RecordSpan titles;
    /// One cell for each cell of a row, or none. The first one is the corner if the first column holds labels.
    Cells header;
    bool hasEmptyCorner = false; ///< the header starts with an empty cell or is indented past the row labels
    RecordSpan rows;             ///< never empty
    Cells firstColumn;           ///< the first cell of each of `rows`
    Cells referenceRow;          ///< see `RowSplitter::findReferenceRow`
    Index cellCount = 0;         ///< of each row
    std::optional<Index> labelColumn;
    bool hasNamedIndex = false; ///< the label column holds row numbers under a name such as "id"
    std::vector<Index> numberColumns;
};

struct Table {
    StridedMatrix matrix;
    TableLayout layout;
};

/// Reads the records of one table; docs/files.md has the rules. Throws Error with the line and column of an invalid
/// cell.
Table readTable(RecordSpan records, Dialect dialect, ShapeHint shapeHint, const QString& name);

// The steps of `readTable`.

/// Throws Error if there is no row, or if the layout is ambiguous.
TableLayout findTableLayout(RecordSpan records, const RowSplitter& splitter, ShapeHint shapeHint, const QString& name);
/// The first step of `findTableLayout`. Sets `labelColumn` only if the header implies it, and no `numberColumns`.
TableLayout findTableHeader(RecordSpan records, const RowSplitter& splitter, bool expectsSquare, const QString& name);

[[noreturn]] void throwRaggedRow(const Record& record, Index cellCount, const Record& reference,
                                 Index referenceCellCount, const QString& name);

} // namespace maskscope
