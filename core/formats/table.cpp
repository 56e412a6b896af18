#include "core/formats/table.h"

#include "core/base/limits.h"
#include "core/base/parallel.h"

#include <cmath>

namespace maskscope {
namespace {

/// Whether `labels` are exactly "`first`", "`first` + 1", …
bool areIndices(const QStringList& labels, Index first) {
    return std::ranges::all_of(labels, [&first](const QString& label) { return label == QString::number(first++); });
}

struct LabelledMatrix {
    Matrix values;
    QStringList rowLabels;         ///< may be empty
    QStringList columnLabels = {}; ///< may be empty
};

enum class SumEvidence : std::uint8_t {
    None,
    Trivial, ///< the sums match, but they are all 0 or have one term
    Strong
};

/// Tests whether the last column of `values`, whose columns have `labels`, holds the row sums.
SumEvidence testLastColumn(const auto& values, const QStringList& labels) {
    static const QRegularExpression totalLabel(R"((?i)^(grand )?(total|sum|Σ)s?:?\z)");
    const Index termCount = values.cols() - 1;
    if (termCount < 1 || labels.isEmpty() || !totalLabel.match(labels.last()).hasMatch())
        return SumEvidence::None;
    // Each number may have been rounded to two decimals.
    const float tolerance = std::min(0.0051F * static_cast<float>(termCount + 1), 0.1F);
    bool hasNonZeroSum = false;
    for (Index row = 0; row < values.rows(); ++row) {
        const float sum = values.row(row).head(termCount).sum();
        const float total = values(row, termCount);
        const bool isClose = std::isfinite(sum) && std::abs(sum - total) <= tolerance + 1e-4F * std::abs(sum);
        if (!isClose && sum != total && !(std::isnan(sum) && std::isnan(total)))
            return SumEvidence::None;
        hasNonZeroSum = hasNonZeroSum || std::isnan(total) || (std::isfinite(total) && std::abs(total) > tolerance);
    }
    return hasNonZeroSum && termCount > 1 ? SumEvidence::Strong : SumEvidence::Trivial;
}

/// Whether the last of `labels` names a total. `otherLabels` and `otherLength` describe the other axis.
bool isTotal(SumEvidence evidence, const QStringList& labels, const QStringList& otherLabels, Index otherLength,
             const QString& name) {
    if (evidence == SumEvidence::None)
        return false;
    // A token labels both axes, and a total only its own.
    if (labels.count(labels.last()) <= otherLabels.count(labels.last()))
        return false;
    if (evidence == SumEvidence::Strong || labels.first(labels.size() - 1) == otherLabels)
        return true;
    if (labels.size() == otherLength)
        return false;
    throwError("In %1, the last label %2 could name a token or the totals. Rename the token, or delete the totals.",
               name, quoteText(labels.last()));
}

/// Drops a last column or row that is labelled "sum" or "total" and holds the sums of the others. Throws Error if it
/// could also belong to a token with that label.
void dropTotals(LabelledMatrix& table, const QString& name) {
    auto& [values, rowLabels, columnLabels] = table;
    const SumEvidence inColumn = testLastColumn(values, columnLabels);
    const SumEvidence inRow = testLastColumn(values.transpose(), rowLabels);
    const bool hasBoth = inColumn == SumEvidence::Strong && inRow == SumEvidence::Strong;
    const bool dropsColumn = hasBoth || isTotal(inColumn, columnLabels, rowLabels, values.rows(), name);
    const bool dropsRow = hasBoth || isTotal(inRow, rowLabels, columnLabels, values.cols(), name);
    if (dropsColumn)
        columnLabels.removeLast();
    if (dropsRow)
        rowLabels.removeLast();
    values.conservativeResize(values.rows() - (dropsRow ? 1 : 0), values.cols() - (dropsColumn ? 1 : 0));
}

class TableReader {
public:
    TableReader(RecordSpan records, Dialect dialect, ShapeHint shapeHint, const QString& name)
        : name_(name), splitter_(RowSplitter::create(records, dialect)),
          layout_(findTableLayout(records, splitter_, shapeHint, name)) {}

    [[nodiscard]] Table readTable() const {
        const Index rowCount = std::ssize(layout_.rows);
        const Index columnCount = std::ssize(layout_.numberColumns);
        if (rowCount > maxTokens + 1) // the last row may hold totals
            throwError("%1 has %2 rows; the limit is %3.", name_, formatInteger(rowCount), formatInteger(maxTokens));
        if (columnCount > maxTokens + 1)
            throwTooManyColumns();
        if (columnCount == 0)
            throwError("%1 contains no rows of numbers.", name_);
        rejectAmbiguousCommas();

        std::optional<Matrix> digits = readDigitRows();
        LabelledMatrix table{digits ? std::move(*digits) : readValues(), readRowLabels()};
        if (!layout_.header.empty() && !digits)
            for (const Index column : layout_.numberColumns)
                table.columnLabels.append(decodeLabel(layout_.header[column]));
        removeLabelSuffix(table);
        rejectNumbersInLabels(table);
        dropTotals(table, name_);

        const bool hasBooleans = !parseNumber(trimCell(splitRow(layout_.rows[0])[layout_.numberColumns.back()]));
        StridedMatrix matrix =
            StridedMatrix::fromMatrix(std::move(table.values), name_, hasBooleans ? DType::Bool : DType::Unspecified);
        // Labels that only state the index are the default.
        if (!areIndices(table.rowLabels, 0) && !layout_.hasNamedIndex)
            matrix.rowLabels = table.rowLabels;
        if (!areIndices(table.columnLabels, 0))
            matrix.columnLabels = table.columnLabels;
        return {matrix, layout_};
    }

private:
    [[nodiscard]] Cells splitRow(const Record& record) const {
        Cells cells = splitter_.splitRow(record);
        // pandas prints a whitespace label as an empty string, but keeps the numbers aligned.
        if (splitter_.dialect.isAligned && layout_.labelColumn == 0 && std::ssize(cells) == layout_.cellCount - 1 &&
            isIndented(record.text) && areAllNumbers(cells))
            cells.insert(cells.begin(), std::string_view());
        return cells;
    }

    [[nodiscard]] QString decodeLabel(std::string_view cell) const {
        return decodeCell(cell, splitter_.dialect, splitter_.isPadded);
    }

    [[nodiscard]] QStringList readRowLabels() const {
        QStringList labels;
        if (!layout_.labelColumn)
            return labels;
        const Index column = *layout_.labelColumn;
        for (const auto& [record, firstCell] : std::views::zip(layout_.rows, layout_.firstColumn)) {
            const bool needsAllCells = column > 0 || isIndented(record.text);
            const std::string_view cell = needsAllCells ? splitRow(record)[column] : firstCell;
            rejectRowsInsideQuotes(cell, record);
            labels.append(decodeLabel(cell));
        }
        return labels;
    }

    /// Two labels that are an unescaped quote enclose the rows between them.
    void rejectRowsInsideQuotes(std::string_view label, const Record& record) const {
        if (!label.contains('\n'))
            return;
        const Cells cells = splitter_.splitRow({takeLine(label)});
        if (std::ssize(cells) == layout_.cellCount && areAllNumbers(dropFirstCell(cells)))
            throwError("%1, line %2: the quote could be a label or could open a cell of several lines. Write a label "
                       "that is a quote as \"\"\"\".",
                       name_, record.line);
    }

    /// Removes the colon or bar that separates every row label from its numbers.
    static void removeLabelSuffix(LabelledMatrix& table) {
        static const QRegularExpression suffixed(R"(^(.+?) *[:|]\z)");
        const auto hasSuffix = [&](const QString& label) {
            return suffixed.match(label).hasMatch() && !table.columnLabels.contains(label);
        };
        if (table.rowLabels.size() > 1 && std::ranges::all_of(table.rowLabels, hasSuffix))
            table.rowLabels.replaceInStrings(suffixed, "\\1");
    }

    /// In "cat: 1, 0, 0" or "INFO 1, 0, 0", the first cell contains the first number.
    void rejectNumbersInLabels(const LabelledMatrix& table) const {
        if (!layout_.header.empty() || splitter_.dialect.separator == '\t' || table.rowLabels.isEmpty() ||
            table.values.rows() == table.values.cols())
            return;
        const QString firstStem = table.rowLabels[0].section(u' ', 0, -2);
        QStringList suffixes;
        for (const QString& label : table.rowLabels) {
            const QString stem = label.section(u' ', 0, -2);
            suffixes.append(label.section(u' ', -1));
            if (stem.trimmed().isEmpty() || !isNumber(suffixes.last().toStdString()) ||
                (stem != firstStem && !stem.trimmed().endsWith(u':')))
                return;
        }
        if (!areIndices(suffixes, 0) && !areIndices(suffixes, 1))
            throwError("%1, line %2: the number in %3 could belong to the label or to the row. Add a header, or a "
                       "separator before the number.",
                       name_, layout_.rows[0].line, quoteText(table.rowLabels[0]));
    }

    /// "1,234" is a decimal only where some other cell shows that the comma is the decimal mark.
    void rejectAmbiguousCommas() const {
        std::optional<Record> ambiguous;
        for (const Record& record : layout_.rows) {
            if (!record.text.contains(splitter_.dialect.separator == ',' ? '"' : ','))
                continue;
            const Cells cells = splitRow(record);
            for (const Index column : layout_.numberColumns) {
                if (column >= std::ssize(cells) || !cells[column].contains(','))
                    continue;
                if (!hasAmbiguousComma(decodeUtf8(trimCell(cells[column]))))
                    return;
                ambiguous = ambiguous.value_or(Record{trimCell(cells[column]), record.line});
            }
        }
        if (ambiguous)
            throwError("%1, line %2: the comma in %3 could mark thousands or decimals. Save the file with decimal "
                       "points and no thousands separators.",
                       name_, ambiguous->line, quoteText(decodeUtf8(ambiguous->text)));
    }

    /// Reads a mask that is written without separators: "100", "110", "111".
    [[nodiscard]] std::optional<Matrix> readDigitRows() const {
        if (layout_.numberColumns.size() > 1)
            return std::nullopt;
        Cells rows;
        for (const Record& record : layout_.rows) {
            const Cells cells = splitRow(record);
            if (std::ssize(cells) != layout_.cellCount)
                return std::nullopt;
            rows.push_back(trimCell(cells[layout_.numberColumns[0]]));
            if (rows.back().size() < 2 || rows.back().size() != rows[0].size() ||
                rows.back().find_first_not_of("01") != std::string_view::npos)
                return std::nullopt;
        }
        if (rows.size() != rows[0].size() && std::ranges::all_of(rows, [](auto row) { return row[0] == '1'; }))
            throwError("%1, line %2: %3 could be one number or a row of digits. Separate the digits with blanks, or "
                       "write the number with a decimal point.",
                       name_, layout_.rows[0].line, quoteText(decodeUtf8(rows[0])));
        if (std::ssize(rows[0]) > maxTokens)
            throwTooManyColumns();
        return Matrix::NullaryExpr(std::ssize(rows), std::ssize(rows[0]),
                                   [&](Index row, Index column) { return rows[row][column] == '1' ? 1.0F : 0.0F; });
    }

    [[noreturn]] void throwTooManyColumns() const {
        throwError("%1, line %2 has too many columns; the limit is %3.", name_, layout_.rows[0].line,
                   formatInteger(maxTokens));
    }

    [[noreturn]] void throwCellError(const Record& record, Index column, std::string_view cell) const {
        throwInvalidCell(
            cell, translateText("%1, line %2, column %3", name_, record.line, splitter_.emptyColumnCount + column + 1));
    }

    [[noreturn]] void throwCellCountError(const Record& record, const Cells& cells) const {
        if (!cells.empty() && isEllipsis(trimCell(cells.back())))
            throwCellError(record, std::ssize(cells) - 1, trimCell(cells.back()));
        if (std::ssize(splitter_.splitHeader(record)) == layout_.cellCount && !splitter_.dialect.isBlankSeparated())
            throwCellError(record, std::ssize(cells), /*cell=*/"");
        const auto reference = std::ranges::find_if(
            layout_.rows, [this](const Record& row) { return std::ssize(splitRow(row)) == layout_.cellCount; });
        throwRaggedRow(record, std::ssize(cells), reference == layout_.rows.end() ? layout_.rows.back() : *reference,
                       layout_.cellCount, name_);
    }

    void readRow(const Record& record, std::span<float> row) const {
        const Cells cells = splitRow(record);
        if (std::ssize(cells) != layout_.cellCount)
            throwCellCountError(record, cells);
        if (layout_.hasEmptyCorner && isEmptyCell(cells[0]) &&
            std::ranges::equal(cells, layout_.header, {}, trimCell, trimCell))
            throwError("%1, line %2 repeats the header. Put a blank line between two tables.", name_, record.line);
        float* output = row.data();
        for (const Index column : layout_.numberColumns) {
            const std::string_view cell = trimCell(cells[column]);
            const std::optional<double> value = parseCell(cell);
            if (!value || !fitsFloat(*value))
                throwCellError(record, column, cell);
            *output++ = toFloat(*value);
        }
    }

    [[nodiscard]] Matrix readValues() const {
        const Index columnCount = std::ssize(layout_.numberColumns);
        // Rejects short rows first, so that one long row among them does not allocate a full matrix.
        Vector probe(columnCount);
        for (const Record& record : layout_.rows)
            if (std::ssize(record.text) < columnCount)
                readRow(record, getRowSpan(probe, 0));

        Matrix values(std::ssize(layout_.rows), columnCount);
        const auto readRows = [&](Range rows) {
            for (Index row = rows.begin; row < rows.end; ++row)
                readRow(layout_.rows[row], getRowSpan(values, row));
        };
        try {
            parallelFor(values.rows(), 32, 25 * static_cast<double>(values.size()), readRows);
        } catch (const Error&) {
            readRows({0, values.rows()}); // sequentially, so that the first error is the one reported
        }
        return values;
    }

    const QString& name_;
    RowSplitter splitter_;
    TableLayout layout_;
};

} // namespace

Table readTable(RecordSpan records, Dialect dialect, ShapeHint shapeHint, const QString& name) {
    return TableReader(records, dialect, shapeHint, name).readTable();
}

} // namespace maskscope
