#include "core/formats/text_formats.h"

#include "core/base/error.h"
#include "core/formats/table.h"

#include <QRegularExpression>

#include <algorithm>
#include <ranges>

namespace maskscope {
namespace {

/// Consecutive records with no blank line or comment between them.
struct RecordBlock {
    std::vector<Record> records;
    std::string_view comment; ///< the one directly above
};

using BlockSpan = std::span<const RecordBlock>;

/// A code fence, a prompt, a separator hint or a horizontal rule.
bool isDecoration(std::string_view line) {
    static const QRegularExpression decoration(
        R"(^(?:```[a-z]*\s*$|>>>\s*$|In \[\d*\]:|Out\[\d+\]:\s*$|sep=.$|(?=.*(?:[-=]{3}|\|:?-+:?\|))[-=+|][-=+|: ]*$))");
    // A long row of numbers is not decoded. "In [" is the only decoration that can be long and contain digits.
    const bool isLongRow =
        line.size() > 100 && !line.starts_with("In [") && line.find_first_of("0123456789") != std::string_view::npos;
    return std::string_view("`>IOs-=+|").contains(line[0]) && !isLongRow &&
           decoration.match(decodeUtf8(line)).hasMatch();
}

bool opensMatrixList(std::string_view line) {
    return line.contains("[[") || std::ranges::count(line, '[') != std::ranges::count(line, ']');
}

/// Separates the tables of a text from each other, and from comments and footers.
class TableFinder {
public:
    TableFinder(std::string_view text, const QString& name, ShapeHint shapeHint)
        : name_(name), shapeHint_(shapeHint), splitter_{detectDialect(text)} {
        std::vector<Record> records;
        for (const Record& record : splitRecords(text, splitter_.dialect, name))
            if (!isDecoration(record.text) && !takeFooter(record))
                records.push_back(record);
        reference_ = findReferenceRowOutsideComments(records);
        if (reference_.empty())
            reference_ = splitter_.findReferenceRow(records);
        const auto isSameParagraph = [](const Record&, const Record& next) { return !next.followsBlankLine; };
        for (const RecordSpan paragraph : records | std::views::chunk_by(isSameParagraph))
            splitAtComments(paragraph);
        while (blocks_.size() > 1 &&
               std::ranges::all_of(blocks_.back().records, [this](const Record& record) { return isProse(record); })) {
            recordSkippedLines(blocks_.back().records);
            blocks_.pop_back();
        }
    }

    TextTables readTables() {
        // A title or header after a blank line or comment starts another table.
        const BlockSpan blocks(blocks_);
        const auto containsRows = [this](const RecordBlock& block) { return countRows(block) > 0; };
        const auto rowsEnd = std::find_if(blocks.rbegin(), blocks.rend(), containsRows).base();
        auto begin = blocks.begin();
        bool hasRows = false;
        for (auto block = begin; block != rowsEnd; ++block) {
            if (hasRows && countRows(*block) < std::ssize(block->records)) {
                readBlocks({begin, block});
                begin = block;
                hasRows = false;
            }
            hasRows = hasRows || containsRows(*block);
        }
        readBlocks({begin, blocks.end()});
        assignUniqueNames(result_.arrays);
        result_.excludesLists = result_.excludesLists && !skipsList_;
        return result_;
    }

private:
    /// Consumes the line below a print that states its size.
    bool takeFooter(const Record& record) {
        constexpr std::size_t maxFooterLength = 100;
        static const QRegularExpression frameSize(R"(^\[?([\d,]+) rows? [x×] [\d,]+ columns?\]?\s*$)");
        static const QRegularExpression truncation(R"(^\(the first \d+ × \d+ of )");
        if (record.text.size() > maxFooterLength)
            return false;
        const QString line = decodeUtf8(record.text);
        if (truncation.match(line).hasMatch())
            throwError("%1, line %2: this print was shortened, so values are missing. Save the full matrix with --out "
                       "FILE.npy or --format json.",
                       name_, record.line);
        const QRegularExpressionMatch size = frameSize.match(line);
        if (size.hasMatch())
            statedRowCount_ += size.captured(1).remove(u',').toInt();
        return size.hasMatch();
    }

    [[nodiscard]] Cells findReferenceRowOutsideComments(RecordSpan records) const {
        std::vector candidates(std::from_range, records);
        std::erase_if(candidates, [](const Record& record) { return record.text.starts_with('#'); });
        const Cells reference = splitter_.findReferenceRow(candidates);
        // A header does not show the format of the rows.
        const bool isHeader = !candidates.empty() && isIndented(candidates.back().text) &&
                              (isConsecutiveSequence(reference, 0) || countWords(reference) > 1);
        return isHeader ? Cells() : reference;
    }

    /// "#" and "##ing" are tokens, so a line that starts with # is a comment only if it does not fit the other rows.
    [[nodiscard]] bool isComment(const Record& record, const Cells& reference) const {
        if (!record.text.starts_with('#'))
            return false;
        const Cells cells = splitter_.splitRow(record);
        const std::string_view afterHash = trimBlanks(cells[0]).substr(1);
        const bool hasSameWidth =
            cells.size() == reference.size() ||
            (!splitter_.dialect.isBlankSeparated() && splitter_.splitHeader(record).size() == reference.size());
        const bool hasOnlyNumbers = cells.size() > 1 && areAllNumbers(dropFirstCell(cells));
        if (reference.empty() || isNumber(reference[0]))
            return !hasSameWidth || isNumber(afterHash) || afterHash.starts_with(' ') || reference.size() == 1;
        return afterHash.starts_with(' ') ? !(hasSameWidth && hasOnlyNumbers) : !(hasSameWidth || hasOnlyNumbers);
    }

    void splitAtComments(RecordSpan records) {
        const bool hasHash = std::ranges::any_of(records, [](const Record& record) { return record.text[0] == '#'; });
        const Cells localReference = hasHash ? findReferenceRowOutsideComments(records) : Cells();
        bool startsBlock = true;
        for (const Record& record : records) {
            if (isComment(record, localReference.empty() ? reference_ : localReference)) {
                pendingComment_ = record.text;
                startsBlock = true;
                continue;
            }
            if (std::exchange(startsBlock, false))
                blocks_.emplace_back().comment = std::exchange(pendingComment_, {});
            blocks_.back().records.push_back(record);
        }
    }

    /// Whether a line below the last table is prose, and not a row with invalid cells.
    [[nodiscard]] bool isProse(const Record& record) const {
        const Cells words = splitCells(record.text, {.separator = ' ', .isAligned = true});
        if (words.size() < 3 || countWords(words) <= 2 * countNumbers(words))
            return false;
        const Cells cells = splitter_.splitRow(record);
        if (!splitter_.dialect.isBlankSeparated())
            return countNumbers(cells) == 0 && cells.size() < reference_.size();
        return record.text.ends_with('.') || (cells.size() != reference_.size() && words.size() != reference_.size());
    }

    void recordSkippedLines(RecordSpan records) {
        skipsList_ = skipsList_ || std::ranges::any_of(records, opensMatrixList, &Record::text);
    }

    /// The number of records from the first that consists of an optional label and numbers.
    [[nodiscard]] Index countRows(const RecordBlock& block) const {
        for (Index index = 0; index < std::ssize(block.records); ++index) {
            const Cells cells = splitter_.splitRow(block.records[index]);
            // A line with one number, such as "Head 3", is a title unless the table has one column.
            const bool followsHeader = index > 0 && isIndented(block.records[index - 1].text);
            const Index minNumberCount = followsHeader || countNumbers(reference_) < 2 ? 1 : 2;
            if (countNumbers(cells) >= minNumberCount && areAllNumbers(dropFirstCell(cells)))
                return std::ssize(block.records) - index;
        }
        return 0;
    }

    /// Whether `blocks` are equally long and each is a complete table: square, under a header or under a comment.
    [[nodiscard]] bool areSeparateTables(BlockSpan blocks) const {
        const auto differInRowCount = [this](const RecordBlock& left, const RecordBlock& right) {
            return countRows(left) != countRows(right);
        };
        if (blocks.size() < 2 || countRows(blocks[0]) < 2 ||
            std::ranges::adjacent_find(blocks, differInRowCount) != blocks.end())
            return false;
        try {
            const auto [matrix, layout] = readTable(blocks.back().records, splitter_.dialect, shapeHint_, name_);
            const bool isSquareWhenJoined = matrix.rowCount * std::ssize(blocks) == matrix.columnCount;
            return matrix.rowCount == matrix.columnCount || !layout.header.empty() ||
                   (!blocks.back().comment.empty() && !isSquareWhenJoined);
        } catch (const Error&) {
            return false; // reading the joined blocks reports the error
        }
    }

    void readBlocks(BlockSpan blocks) {
        const auto firstWithRows =
            std::ranges::find_if(blocks, [this](const RecordBlock& block) { return countRows(block) > 0; });
        if (!areSeparateTables({firstWithRows, blocks.end()}))
            return appendTable(blocks);
        appendTable({blocks.begin(), firstWithRows + 1});
        for (auto block = firstWithRows + 1; block != blocks.end(); ++block)
            appendTable({block, block + 1});
    }

    void appendTable(BlockSpan blocks) {
        const auto records =
            blocks | std::views::transform(&RecordBlock::records) | std::views::join | std::ranges::to<std::vector>();
        const auto [matrix, layout] = readTable(records, splitter_.dialect, shapeHint_, name_);
        readRowCount_ += std::ssize(layout.rows);
        if (blocks.data() + blocks.size() == blocks_.data() + blocks_.size() && readRowCount_ < statedRowCount_)
            throwError("%1 is truncated: its footer states %2 rows, but it has %3.", name_,
                       formatInteger(statedRowCount_), formatInteger(readRowCount_));

        // "mask (1 = visible)" becomes "mask", and "# head 0" becomes "head_0".
        static const QRegularExpression titleName(R"(^[#\s]*(\w[\w ]{0,39}?)\s*(?:[(:].*|[,;\s]*)$)");
        const std::string_view title = layout.titles.empty() ? blocks[0].comment : layout.titles.back().text;
        result_.arrays.push_back(NdArray::fromMatrix(matrix));
        result_.arrays.back().name = titleName.match(decodeUtf8(title)).captured(1).replace(u' ', u'_');

        recordSkippedLines(layout.titles);
        const bool hasBracketLabel = !matrix.rowLabels.filter(u"[").isEmpty();
        const bool skipsColumns = std::ssize(layout.numberColumns) + 1 < layout.cellCount || layout.labelColumn > 0;
        if (!skipsColumns &&
            (layout.hasEmptyCorner || (matrix.rowCount > 1 && (matrix.columnCount > 1 || hasBracketLabel))))
            result_.excludesLists = true;
    }

    const QString& name_;
    ShapeHint shapeHint_;
    RowSplitter splitter_;
    Cells reference_;
    std::vector<RecordBlock> blocks_;
    std::string_view pendingComment_;
    Index statedRowCount_ = 0;
    Index readRowCount_ = 0;
    bool skipsList_ = false;
    TextTables result_;
};

} // namespace

TextTables parseTables(std::string_view text, const QString& name, ShapeHint shapeHint) {
    return TableFinder(text, name, shapeHint).readTables();
}

} // namespace maskscope
