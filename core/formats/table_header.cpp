#include "core/formats/table.h"

#include "core/base/error.h"

namespace maskscope {
namespace {

Index getDisplayLength(const Record& record) {
    return decodeUtf8(record.text.substr(0, record.text.find_last_not_of(' ') + 1)).size();
}

/// A second header row that states no unit for any column.
bool isEmptyUnitsRow(const Cells& cells) {
    return cells.size() > 1 && cells[0].empty() &&
           std::ranges::all_of(dropFirstCell(cells), [](std::string_view cell) { return cell == "-"; });
}

/// Divides the records of a table into titles, a header and rows.
class HeaderFinder {
public:
    HeaderFinder(RecordSpan records, const RowSplitter& splitter, bool expectsSquare, const QString& name)
        : records_(records), splitter_(splitter), expectsSquare_(expectsSquare), name_(name) {}

    TableLayout findHeader() {
        const Index firstFullRow = findFirstRow();
        if (reference_.empty() || firstFullRow == recordCount_)
            throwError("%1 contains no rows of numbers.", name_);
        rejectPartialPrint(firstFullRow);
        for (const Record& record : records_)
            firstCells_.push_back(splitter_.getFirstCell(record));

        layout_.cellCount = cellCount_;
        if (!takeHeaderOfRowLabels(firstFullRow) && !takeHeaderAbove(firstFullRow) &&
            !takeHeaderLikeRow(firstFullRow)) {
            layout_.titles = records_.first(firstFullRow);
            layout_.rows = records_.subspan(firstFullRow);
        }
        layout_.firstColumn.assign_range(CellSpan(firstCells_).last(layout_.rows.size()));
        layout_.referenceRow = reference_;
        return layout_;
    }

private:
    [[nodiscard]] bool isBlankSeparated() const { return splitter_.dialect.isBlankSeparated(); }
    [[nodiscard]] Index countRowsFrom(Index index) const { return recordCount_ - index; }
    [[nodiscard]] CellSpan getFirstColumn(Index firstRow) const { return CellSpan(firstCells_).subspan(firstRow); }

    [[nodiscard]] bool hasWordLabels(Index firstRow) const {
        return cellCount_ > 1 && areWordLabels(getFirstColumn(firstRow));
    }

    /// Whether words outnumber numbers in the columns from `firstColumn` in which the reference row has numbers.
    [[nodiscard]] bool isMostlyWords(const Cells& cells, Index firstColumn) const {
        Cells compared;
        for (Index column = firstColumn; column < std::min(cellCount_, std::ssize(cells)); ++column)
            if (isNumber(reference_[column]))
                compared.push_back(cells[column]);
        return countWords(compared) > countNumbers(compared);
    }

    [[nodiscard]] bool isFullRow(const Record& record) const {
        const Cells cells = splitter_.splitRow(record);
        return std::ssize(cells) == cellCount_ && !isEmptyUnitsRow(cells) &&
               !isMostlyWords(cells, cellCount_ > 1 ? 1 : 0);
    }

    [[nodiscard]] Index findFirstRow() const {
        Index index = std::ranges::find_if(records_, [this](const Record& record) { return isFullRow(record); }) -
                      records_.begin();
        // pandas prints a whitespace label as an empty string. Such a row is as long as the header above it.
        while (isAligned_ && index > 1 && isIndented(records_[index - 1].text) &&
               isIndented(records_[index - 2].text) && areAllNumbers(splitter_.splitHeader(records_[index - 1])) &&
               getDisplayLength(records_[index - 1]) == getDisplayLength(records_[index - 2]))
            --index;
        return index;
    }

    /// pandas replaces columns by "...", or wraps them and ends the header with a backslash.
    void rejectPartialPrint(Index firstFullRow) const {
        for (const std::string_view cell : dropFirstCell(reference_))
            if (isEllipsis(trimCell(cell)))
                throwInvalidCell(trimCell(cell), translateText("%1, line %2", name_, records_[firstFullRow].line));
        for (const Record& record : records_.first(firstFullRow + 1))
            if (isBlankSeparated() && record.text.ends_with("  \\") &&
                std::ssize(splitter_.splitHeader(record)) >= cellCount_ &&
                getDisplayLength(record) > getDisplayLength(records_[std::min(firstFullRow + 1, recordCount_ - 1)]))
                throwError("%1, line %2: this print was wrapped. Save the full DataFrame: df.to_csv(\"mask.csv\")",
                           name_, record.line);
    }

    void setHeader(Index index, Cells header, Index firstRow) {
        header.resize(cellCount_);
        layout_.hasEmptyCorner =
            splitter_.isEmptyLabel(header[0]) && (!isBlankSeparated() || isIndented(records_[index].text));
        layout_.header = std::move(header);
        layout_.titles = records_.first(index);
        layout_.rows = records_.subspan(firstRow);
    }

    /// A line between the header and the rows: units, or the name of the index in a print of pandas.
    [[nodiscard]] bool isSubheader(Index index) const {
        if (index == 0 || index + 1 == recordCount_)
            return false;
        const std::string_view text = records_[index].text;
        const Cells cells = splitter_.splitHeader(records_[index]);
        return isEmptyUnitsRow(cells) || (isAligned_ && cells.size() == 1 && text.ends_with(' ') && !isIndented(text));
    }

    /// The header, with its corner, if `cells` are the labels of the rows from `firstRow`, in order. One more column
    /// may follow them, such as the row sums.
    [[nodiscard]] std::optional<Cells> matchRowLabels(CellSpan cells, Index firstRow) const {
        const Index extraCount = cellCount_ - 1 - countRowsFrom(firstRow);
        if (extraCount < 0 || extraCount > 1)
            return std::nullopt;
        Cells header{std::string_view()}; // the corner
        for (Index row = firstRow; row < recordCount_; ++row) {
            std::string_view label = firstCells_[row];
            // pandas prints a whitespace label as an empty string.
            if (isAligned_ && isIndented(records_[row].text) &&
                std::ssize(splitter_.splitRow(records_[row])) == cellCount_ - 1)
                label = {};
            const Cells words = isBlankSeparated() ? splitCells(label, splitter_.dialect) : Cells{label};
            if (cells.size() < words.size() ||
                !std::ranges::equal(words, cells.first(words.size()), {}, trimCell, trimCell))
                return std::nullopt;
            header.push_back(isBlankSeparated() ? label : cells[0]);
            cells = cells.subspan(words.size());
        }
        if (std::ssize(cells) < extraCount || !std::ranges::all_of(cells.subspan(extraCount), isEmptyCell))
            return std::nullopt;
        header.append_range(cells.first(extraCount));
        return header;
    }

    /// A line that repeats the row labels is the header, whatever the labels are.
    bool takeHeaderOfRowLabels(Index firstFullRow) {
        for (Index index = 0; index <= firstFullRow && index + 1 < recordCount_; ++index) {
            const Cells cells = splitter_.splitHeader(records_[index]);
            const Index firstRow = index + (isSubheader(index + 1) ? 2 : 1);
            if (cells.empty())
                continue;
            // In a symmetric matrix of numbers, the first row repeats the first column too.
            const bool hasText = !areAllNumbers(dropFirstCell(cells));
            const bool isSquare = countRowsFrom(firstRow) == cellCount_ - 1 && cellCount_ > 2;
            const bool mayOmitCorner =
                !areAllNumbers(cells) || (isBlankSeparated() && isIndented(records_[index].text));
            const bool mayHaveCorner =
                splitter_.isEmptyLabel(cells[0]) || (!isNumber(cells[0]) && (hasText || isSquare));
            std::optional<Cells> header = mayHaveCorner ? matchRowLabels(dropFirstCell(cells), firstRow) : std::nullopt;
            if (!header && mayOmitCorner)
                header = matchRowLabels(cells, firstRow);
            // One repeated label suffices under an empty corner, so that an invalid first row is reported, not skipped.
            if (!header && splitter_.isEmptyLabel(cells[0]) && countWords(cells) > 0 &&
                !isEmptyCell(firstCells_[firstRow]) && countUsedCells(cells) == cellCount_ &&
                std::ranges::contains(cells, firstCells_[firstRow]))
                header = cells;
            if (header) {
                setHeader(index, *header, firstRow);
                layout_.labelColumn = 0;
                return true;
            }
        }
        return false;
    }

    /// Whether `labels`, which are all numbers and lie beside an empty corner, differ in kind from the rows.
    [[nodiscard]] bool areNumericLabels(CellSpan labels, Index firstRow) const {
        return isNumbering(labels) || (areTokenIds(labels) && (hasWordLabels(firstRow) ||
                                                               splitter_.hasNoTokenIds(records_.subspan(firstRow), 1)));
    }

    /// Whether a line with one cell fewer than the rows is a header that omits the corner.
    [[nodiscard]] bool isHeaderWithoutCorner(const Record& record, const Cells& cells, Index firstRow) const {
        const CellSpan column = getFirstColumn(firstRow);
        const bool hasCorner = isBlankSeparated() && isIndented(record.text);
        const auto isUnindented = [](const Record& row) { return !isIndented(row.text); };
        const bool isAlignedWithRows = isAligned_ && getDisplayLength(record) == getDisplayLength(records_[firstRow]);
        const bool namesFirstRow = countWords(cells) > 0 && std::ranges::contains(cells, column[0]);
        if (hasCorner && (isAlignedWithRows || namesFirstRow) &&
            std::ranges::any_of(records_.subspan(firstRow), isUnindented))
            return true;
        const bool hasRowNumbers = isNumbering(column) && (hasCorner || !isBlankSeparated() || column.size() > 2);
        const bool hasLabels = countWords(column) > 0 || hasRowNumbers ||
                               (areTokenIds(column) && splitter_.hasNoTokenIds(records_.subspan(firstRow), 1));
        if (!areAllNumbers(cells))
            return hasLabels && (hasCorner || countWords(cells) > countNumbers(cells));
        return (hasCorner || (hasLabels && cells.size() > 1)) && areNumericLabels(cells, firstRow);
    }

    /// The line above the first row is the header if it has a cell for each column.
    bool takeHeaderAbove(Index firstRow) {
        const Index index = firstRow - (firstRow > 0 && isSubheader(firstRow - 1) ? 2 : 1);
        if (index < 0)
            return false;
        Cells cells = splitter_.splitHeader(records_[index]);
        const Index usedCount = countUsedCells(cells);
        const bool hasEmptyCorner = usedCount > 0 && splitter_.isEmptyLabel(cells[0]);
        if (!isBlankSeparated() && usedCount != cellCount_ && usedCount > 1) {
            // pandas writes NaN as an empty cell, so that the rows end before the header does.
            if (usedCount > cellCount_ && std::ssize(splitter_.splitHeader(records_[firstRow])) >= usedCount)
                throwInvalidCell(/*cell=*/"", translateText("%1, line %2, column %3", name_, records_[firstRow].line,
                                                            splitter_.emptyColumnCount + cellCount_ + 1));
            if (hasEmptyCorner && (usedCount > cellCount_ || std::ssize(cells) < cellCount_) && countWords(cells) > 1)
                throwRaggedRow(records_[firstRow], cellCount_, records_[index], std::ssize(cells), name_);
        }
        if (hasEmptyCorner) {
            const bool hasGaps = std::ranges::any_of(dropFirstCell(cells), &std::string_view::empty);
            if (usedCount > cellCount_ || std::ssize(cells) < cellCount_ ||
                (usedCount < cellCount_ && hasGaps && !hasWordLabels(firstRow)))
                return false;
            layout_.labelColumn = 0;
        } else if (usedCount == cellCount_ - 1 && std::ssize(cells) == usedCount && usedCount > 0) {
            if (!isHeaderWithoutCorner(records_[index], cells, firstRow))
                return false;
            cells.insert(cells.begin(), std::string_view());
            layout_.labelColumn = 0;
        } else {
            // An index that is the last column has no name either.
            const bool endsWithCorner = usedCount == cellCount_ - 1 && isWord(reference_.back());
            if ((usedCount != cellCount_ && !endsWithCorner) || countWords(cells) == 0)
                return false;
        }
        setHeader(index, cells, firstRow);
        return true;
    }

    /// Whether a first row of only numbers is pandas' "0,1,2" or a list of token ids.
    [[nodiscard]] bool isNumberedHeader(CellSpan labels, Index index) const {
        const Index labelCount = std::ssize(labels);
        const bool isConsecutive = labelCount > 1 && isConsecutiveSequence(labels, 0);
        const bool hasIds = labelCount > 2 && areTokenIds(labels) &&
                            splitter_.hasNoTokenIds(records_.subspan(index + 1), cellCount_ - labelCount);
        const bool isSquareAsHeader = countRowsFrom(index + 1) == labelCount;
        const bool isSquareAsRow = expectsSquare_ && countRowsFrom(index) == labelCount;
        if ((!isConsecutive && !(hasIds && isSquareAsHeader)) || (isSquareAsRow && !hasIds))
            return false;
        const auto hasDecimals = [this](const Record& record) {
            const Cells cells = splitter_.splitRow(record);
            return std::ranges::any_of(cells, [](std::string_view cell) {
                return cell.find_first_of(".,") != std::string_view::npos && isNumber(cell);
            });
        };
        if ((expectsSquare_ && isSquareAsHeader) ||
            (isConsecutive && !isSquareAsRow && std::ranges::any_of(records_.subspan(index + 1), hasDecimals)))
            return true;
        throwError("%1, line %2 has only integers and could be a header or a row. Delete a header, or write the first "
                   "number of a row with a decimal point.",
                   name_, records_[index].line);
    }

    /// A header that has many numbers among its labels resembles a row.
    bool takeHeaderLikeRow(Index index) {
        const Index firstRow = index + 1;
        if (firstRow == recordCount_)
            return false;
        Cells cells = splitter_.splitHeader(records_[index]);
        if (isBlankSeparated() && std::ssize(cells) != cellCount_)
            return false;
        cells.resize(cellCount_);
        const CellSpan labels = dropFirstCell(cells);
        const bool hasLabelColumn = hasWordLabels(firstRow);
        const CellSpan compared = hasLabelColumn ? labels : CellSpan(cells);
        const bool hasNumberedAxes =
            !isNumber(cells[0]) && labels.size() > 1 && isNumbering(labels) && isNumbering(getFirstColumn(firstRow));
        if (splitter_.isEmptyLabel(cells[0]) || hasNumberedAxes) {
            if (areAllNumbers(labels) && !areNumericLabels(labels, firstRow))
                throwError("%1, line %2, column %3 is empty, so the line could be a header or a row. Fill the cell, or "
                           "delete the line.",
                           name_, records_[index].line, splitter_.emptyColumnCount + 1);
            layout_.labelColumn = 0;
        } else if (areAllNumbers(compared)) {
            if (!isNumberedHeader(compared, index))
                return false;
        } else {
            const bool isSquare = expectsSquare_ && countRowsFrom(firstRow) == std::ssize(compared) &&
                                  hasOnlyUnsignedNumbers(compared) &&
                                  countWords(reference_) <= (hasLabelColumn ? 1 : 0) && countWords(compared) > 0;
            if (!isSquare && !isMostlyWords(cells, hasLabelColumn ? 1 : 0))
                return false;
        }
        setHeader(index, cells, firstRow);
        return true;
    }

    RecordSpan records_;
    const RowSplitter& splitter_;
    bool expectsSquare_;
    const QString& name_;
    Index recordCount_ = std::ssize(records_);
    bool isAligned_ = splitter_.dialect.isAligned;
    Cells reference_ = splitter_.findReferenceRow(records_);
    Index cellCount_ = std::ssize(reference_);
    Cells firstCells_; ///< of each record
    TableLayout layout_;
};

} // namespace

TableLayout findTableHeader(RecordSpan records, const RowSplitter& splitter, bool expectsSquare, const QString& name) {
    return HeaderFinder(records, splitter, expectsSquare, name).findHeader();
}

} // namespace maskscope
