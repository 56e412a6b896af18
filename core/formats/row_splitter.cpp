#include "core/formats/table.h"

namespace maskscope {
namespace {

bool startsComment(std::string_view cell) {
    return cell == "#" || cell.starts_with("←") || cell.starts_with("<-") || cell.starts_with("//");
}

/// Whether the last rows share one label, which a single space and a row number follow.
bool detectNumberedLabels(RecordSpan records, const RowSplitter& splitter, const Cells& reference) {
    if (reference.size() < 3 || isNumber(reference[0]))
        return false;
    Cells numbers;
    for (const Record& record : records | std::views::reverse) {
        const Cells cells = splitter.splitRow(record);
        if (cells.size() != reference.size() || cells[0] != reference[0] || !areAllNumbers(dropFirstCell(cells)) ||
            std::to_address(cells[1].begin()) - std::to_address(cells[0].end()) != 1)
            break;
        numbers.push_back(cells[1]);
    }
    std::ranges::reverse(numbers);
    return numbers.size() > 1 && (isConsecutiveSequence(numbers, 0) || isConsecutiveSequence(numbers, 1));
}

} // namespace

RowSplitter RowSplitter::create(RecordSpan records, Dialect dialect) {
    RowSplitter splitter{dialect};
    const Cells reference = splitter.findReferenceRow(records);
    if (dialect.isBlankSeparated()) {
        splitter.hasNumberedLabels = detectNumberedLabels(records, splitter, reference);
        return splitter;
    }
    splitter.isPadded = std::ranges::any_of(reference | std::views::drop(1), [](std::string_view cell) {
        return trimBlanks(cell).size() < cell.size() && isNumber(cell);
    });
    const auto countLeadingEmptyCells = [&](const Cells& cells) {
        return std::ranges::find_if_not(cells, std::bind_front(&RowSplitter::isEmptyLabel, splitter)) - cells.begin();
    };
    Index emptyColumnCount = countLeadingEmptyCells(reference);
    for (const Record& record : records) {
        if (emptyColumnCount == 0)
            break;
        const Cells cells = splitter.splitRow(record);
        if (cells.size() == reference.size() && countNumbers(cells) > 0)
            emptyColumnCount = std::min(emptyColumnCount, countLeadingEmptyCells(cells));
    }
    splitter.emptyColumnCount = emptyColumnCount;
    return splitter;
}

Cells RowSplitter::splitHeader(const Record& record) const {
    Cells cells = splitCells(record.text, dialect);
    cells.erase(cells.begin(), cells.begin() + std::min(emptyColumnCount, std::ssize(cells)));
    return cells;
}

Cells RowSplitter::splitRow(const Record& record) const {
    Cells cells = splitHeader(record);
    if (!dialect.isBlankSeparated()) {
        cells.resize(countUsedCells(cells));
        return cells;
    }
    if (!cells.empty() && !isNumber(cells[0])) {
        auto labelEnd = std::find_if_not(cells.begin() + 1, cells.end(), isWord);
        if (hasNumberedLabels && labelEnd != cells.end())
            ++labelEnd;
        cells[0] = {cells[0].begin(), std::prev(labelEnd)->end()};
        cells.erase(cells.begin() + 1, labelEnd);
    }
    // Searching the record for the first byte of each comment marker is faster than testing every cell.
    if (cells.size() > 1 &&
        std::ranges::any_of(std::string_view("#</\xE2"), [&](char byte) { return record.text.contains(byte); }))
        cells.erase(std::find_if(cells.begin() + 1, cells.end(), startsComment), cells.end());
    return cells;
}

std::string_view RowSplitter::getFirstCell(const Record& record) const {
    // Most rows are long and have a short first cell, so a prefix is split first.
    constexpr std::size_t prefixLength = 100;
    Cells cells = splitRow({record.text.substr(0, prefixLength)});
    if (cells.size() < 3 || record.text.substr(0, prefixLength).contains('"'))
        cells = splitRow(record);
    return cells.empty() ? std::string_view() : cells[0];
}

bool RowSplitter::hasNoTokenIds(RecordSpan rows, Index firstColumn) const {
    constexpr Index sampleRowCount = 8;
    return std::ranges::all_of(rows | std::views::take(sampleRowCount), [&](const Record& record) {
        const Cells cells = splitRow(record);
        return std::ssize(cells) > firstColumn && std::ranges::none_of(CellSpan(cells).subspan(firstColumn), isTokenId);
    });
}

bool RowSplitter::isEmptyLabel(std::string_view cell) const {
    return isPadded ? isEmptyCell(cell) : cell.empty() || cell == R"("")";
}

Cells RowSplitter::findReferenceRow(RecordSpan records) const {
    constexpr Index sampleRowCount = 4;
    Cells reference;
    Index maxNumberCount = -1;
    Index rowCount = 0;
    for (const Record& record : records | std::views::reverse) {
        const Cells cells = splitRow(record);
        if (countNumbers(cells) == 0)
            continue;
        // The first cell is not counted, because a label may be a number.
        if (const Index numberCount = countNumbers(dropFirstCell(cells)); numberCount > maxNumberCount) {
            maxNumberCount = numberCount;
            reference = cells;
        }
        if (++rowCount == sampleRowCount)
            break;
    }
    return reference;
}

} // namespace maskscope
