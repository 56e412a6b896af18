#include "core/formats/delimited.h"

#include "core/base/limits.h"
#include "core/formats/table_cells.h"

#include <algorithm>
#include <array>

namespace maskscope {
namespace {

constexpr auto npos = std::string_view::npos;
/// In order of precedence.
constexpr std::string_view separators = "\t;|, ";
/// Allows for titles, comments and labels around a matrix of the maximum size.
constexpr Index maxRecordOrCellCount = maxTokens + 1'024;

/// The length in bytes of the space, tab or no-break space at `index`; 0 for any other character.
std::size_t getBlankLength(std::string_view text, std::size_t index) {
    if (text[index] == ' ' || text[index] == '\t')
        return 1;
    return text[index] == '\xC2' && text.substr(index).starts_with("\u00A0") ? 2 : 0;
}

/// The index just past the quoted cell that starts at `begin`, or `begin` if no quoted cell starts there.
std::size_t skipQuotedCell(std::string_view text, std::size_t begin, Dialect dialect) {
    std::size_t opening = begin;
    while (opening < text.size() && text[opening] == ' ')
        ++opening;
    if (dialect.isAligned || opening == text.size() || text[opening] != '"')
        return begin;
    std::size_t closing = text.find('"', opening + 1);
    while (closing != npos && text.substr(closing).starts_with("\"\"")) // a doubled quote is an escaped quote
        closing = text.find('"', closing + 2);
    if (closing == npos)
        return begin;
    const std::size_t next = dialect.isBlankSeparated() ? closing + 1 : text.find_first_not_of(' ', closing + 1);
    const bool endsCell =
        next >= text.size() || text[next] == dialect.separator || text[next] == '\r' || text[next] == '\n';
    return endsCell ? closing + 1 : begin;
}

/// The index of the line break that ends the first record. A line break inside a quoted cell belongs to the cell.
std::size_t findRecordEnd(std::string_view text, Dialect dialect) {
    std::size_t end = std::min(text.find('\n'), text.size());
    if (!text.substr(0, end).contains('"'))
        return end;
    for (std::size_t begin = 0; begin < end;) {
        const std::size_t quoteEnd = skipQuotedCell(text, begin, dialect);
        if (quoteEnd > end)
            end = std::min(text.find('\n', quoteEnd), text.size());
        begin = std::min(text.substr(0, end).find(dialect.separator, quoteEnd), end) + 1;
    }
    return end;
}

bool isBlankRecord(std::string_view record, Dialect dialect) {
    const std::array blankCharacters{' ', '\t', '\r', '\x1A', dialect.separator}; // 0x1A: the end-of-file mark of DOS
    const std::size_t first = record.find_first_not_of(std::string_view(blankCharacters));
    if (first == npos || !record.substr(first).starts_with("\"\""))
        return first == npos;
    return countUsedCells(splitCells(record, dialect)) == 0;
}

/// Whether `cell` consists of numbers and separators, like "5;1", which shows that it was split incorrectly.
bool isUnsplitNumbers(std::string_view cell) {
    cell = trimBlanks(cell);
    if (cell.empty() || isNumber(cell))
        return false;
    bool hasNumber = false;
    while (!cell.empty()) {
        const std::string_view token = cell.substr(0, cell.find_first_of(separators));
        if (!token.empty() && !isNumber(token))
            return false;
        hasNumber = hasNumber || !token.empty();
        cell.remove_prefix(std::min(token.size() + 1, cell.size()));
    }
    return hasNumber;
}

/// The number of numeric cells that `separator` yields; 0 if it does not split `line` cleanly.
Index countIsolatedNumbers(std::string_view line, char separator) {
    Cells cells = splitCells(line, {.separator = separator, .isAligned = separator == ' '});
    std::erase_if(cells, isEmptyCell);
    return cells.size() < 2 || std::ranges::any_of(cells, isUnsplitNumbers) ? 0 : countNumbers(cells);
}

} // namespace

Dialect detectDialect(std::string_view text) {
    constexpr int sampleLineCount = 16;
    constexpr std::size_t sampleByteCount = 1'000;

    std::array<Index, separators.size()> votes{};
    bool hasPadding = false;
    for (int lineIndex = 0; lineIndex < sampleLineCount && !text.empty(); ++lineIndex) {
        text = text.substr(0, text.find_last_not_of(" \t\r\n,;") + 1);
        const std::size_t begin = text.rfind('\n') + 1;
        const std::string_view line = text.substr(begin, sampleByteCount);
        text = text.substr(0, begin);
        hasPadding = hasPadding || line.substr(line.rfind('"') + 1).contains("  ");
        for (std::size_t index = 0; index < separators.size(); ++index) {
            const Index numberCount = countIsolatedNumbers(line, separators[index]);
            votes[index] += numberCount;
            if (numberCount > 0)
                break;
        }
    }
    const auto winner = std::ranges::max_element(votes);
    const char separator = *winner == 0 ? ',' : separators[winner - votes.begin()];
    return {.separator = separator, .isAligned = separator == ' ' && hasPadding};
}

std::vector<Record> splitRecords(std::string_view text, Dialect dialect, const QString& name) {
    std::vector<Record> records;
    bool followsBlankLine = false;
    for (Index line = 1; !text.empty();) {
        const std::size_t end = findRecordEnd(text, dialect);
        std::string_view record = text.substr(0, end);
        while (record.ends_with('\r'))
            record.remove_suffix(1);
        const bool isBlank = isBlankRecord(record, dialect);
        if (!isBlank)
            records.push_back({record, line, followsBlankLine});
        if (std::ssize(records) > maxRecordOrCellCount)
            throwError("%1 has too many rows; the limit is %2.", name, formatInteger(maxTokens));
        followsBlankLine = isBlank;
        line += 1 + (record.contains('"') ? std::ranges::count(record, '\n') : 0);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return records;
}

Cells splitCells(std::string_view record, Dialect dialect) {
    Cells cells;
    cells.reserve(std::min(std::ssize(record) / 2 + 1, maxRecordOrCellCount));
    const char* const data = std::to_address(record.begin());
    const std::size_t size = record.size();
    const bool hasQuote = record.contains('"');
    for (std::size_t begin = 0; begin <= size && std::ssize(cells) < maxRecordOrCellCount;) {
        if (dialect.isBlankSeparated()) {
            while (begin < size && static_cast<signed char>(data[begin]) <= ' ' && getBlankLength(record, begin) > 0)
                begin += getBlankLength(record, begin);
            if (begin == size)
                break;
        }
        std::size_t end = hasQuote ? skipQuotedCell(record, begin, dialect) : begin;
        if (dialect.isBlankSeparated()) {
            // Digits and other printable ASCII characters need no further test.
            while (end < size && (static_cast<signed char>(data[end]) > ' ' || getBlankLength(record, end) == 0))
                ++end;
        } else {
            while (end < size && data[end] != dialect.separator)
                ++end;
        }
        cells.emplace_back(data + begin, end - begin);
        begin = end + (dialect.isBlankSeparated() && end < size ? getBlankLength(record, end) : 1);
    }
    return cells;
}

std::string_view takeLine(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r'))
        line.remove_suffix(1);
    return line;
}

bool isIndented(std::string_view line) {
    return !line.empty() && getBlankLength(line, 0) > 0;
}

std::string_view trimBlanks(std::string_view text) {
    while (!text.empty() && (text.front() == ' ' || text.front() == '\t'))
        text.remove_prefix(1);
    while (!text.empty() && (text.back() == ' ' || text.back() == '\t'))
        text.remove_suffix(1);
    return text;
}

std::string_view trimCell(std::string_view cell) {
    if (cell.empty() || (cell.front() > '"' && cell.back() > '"')) // blanks precede the quote in ASCII
        return cell;
    cell = trimBlanks(cell);
    const bool isQuoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    return isQuoted ? cell.substr(1, cell.size() - 2) : cell;
}

QString decodeUtf8(std::string_view text) {
    // The leading blank keeps Qt from removing a U+FEFF at the start of a label as a byte order mark.
    return QString::fromUtf8(' ' + QByteArrayView(text).toByteArray()).sliced(1);
}

QString decodeCell(std::string_view cell, Dialect dialect, bool isPadded) {
    if (dialect.isAligned) {
        // Reverses the symbols that Maskscope prints for whitespace in a token.
        return cell == "∅" ? QString() : decodeUtf8(cell).replace(u'·', u' ').replace(u'↵', u'\n').replace(u'⇥', u'\t');
    }
    if (trimCell(cell).size() < trimBlanks(cell).size())
        return decodeUtf8(trimCell(cell)).replace("\"\"", "\"");
    return decodeUtf8(isPadded ? trimBlanks(cell) : cell);
}

} // namespace maskscope
