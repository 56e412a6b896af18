#pragma once

#include "core/formats/delimited.h"
#include "core/formats/number_text.h"

#include <QRegularExpression>

#include <algorithm>
#include <ranges>

namespace maskscope {

// Predicates on table cells, which may include quotes and padding.

using CellSpan = std::span<const std::string_view>;

inline bool isEmptyCell(std::string_view cell) {
    return trimCell(cell).empty();
}

inline bool isNumber(std::string_view cell) {
    return parseCell(trimCell(cell)).has_value();
}

/// Digits only.
inline bool isUnsignedInteger(std::string_view cell) {
    return !isEmptyCell(cell) && trimCell(cell).find_first_not_of("0123456789") == std::string_view::npos;
}

/// Text that is neither a number nor a placeholder for one, such as "n/a" or "...".
inline bool isWord(std::string_view cell) {
    constexpr std::size_t maxPlaceholderLength = 16;
    static const QRegularExpression placeholder(R"((?i)^(|\.\.\.?|…|[-–—]|n/?a|<na>|null|none|#[A-Z/0]+[!?]|#n/a)$)");
    return !isNumber(cell) && !placeholder.match(decodeUtf8(trimCell(cell).substr(0, maxPlaceholderLength))).hasMatch();
}

inline CellSpan dropFirstCell(CellSpan cells) {
    return cells.empty() ? cells : cells.subspan(1);
}

/// The number of cells up to the last non-empty one.
inline Index countUsedCells(CellSpan cells) {
    return std::ranges::distance(cells | std::views::reverse | std::views::drop_while(isEmptyCell));
}

inline Index countNumbers(CellSpan cells) {
    return std::ranges::count_if(cells, isNumber);
}

inline Index countWords(CellSpan cells) {
    return std::ranges::count_if(cells, isWord);
}

inline bool areAllNumbers(CellSpan cells) {
    return std::ranges::all_of(cells, isNumber);
}

/// Whether every number among `cells` is an unsigned integer.
inline bool hasOnlyUnsignedNumbers(CellSpan cells) {
    return std::ranges::count_if(cells, isUnsignedInteger) == countNumbers(cells);
}

/// Whether `column` has a word, and fewer than half of its cells are numbers.
inline bool areWordLabels(CellSpan column) {
    return std::ranges::any_of(column, isWord) && 2 * countNumbers(column) < std::ssize(column);
}

/// Whether the cells are the plain integers `first`, `first` + 1, …
inline bool isConsecutiveSequence(CellSpan cells, Index first) {
    return std::ranges::all_of(cells,
                               [&first](std::string_view cell) { return trimCell(cell) == std::to_string(first++); });
}

/// 0, 1, 2, … or 1, 2, 3, …, in any number format.
inline bool isNumbering(CellSpan cells) {
    double next = !cells.empty() && parseNumber(trimCell(cells[0])) == 1.0 ? 1 : 0;
    return std::ranges::all_of(cells, [&next](std::string_view cell) { return parseNumber(trimCell(cell)) == next++; });
}

/// An integer above 1, which can be a token id but not a mask value.
inline bool isTokenId(std::string_view cell) {
    return isUnsignedInteger(cell) && parseNumber(trimCell(cell)) > 1.0;
}

/// Unsigned integers, of which at least one is above 1.
inline bool areTokenIds(CellSpan cells) {
    return std::ranges::all_of(cells, isUnsignedInteger) && std::ranges::any_of(cells, isTokenId);
}

} // namespace maskscope
