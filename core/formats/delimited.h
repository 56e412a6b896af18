#pragma once

#include "core/base/matrix.h"

#include <QString>

#include <string_view>
#include <vector>

namespace maskscope {

// The syntax of CSV and related formats: records, separators and quotes. table.h assigns meaning to the cells.

/// Views into the text, including any quotes and padding.
using Cells = std::vector<std::string_view>;

struct Dialect {
    char separator = ',';   ///< ' ' matches any sequence of blanks
    bool isAligned = false; ///< columns are padded with blanks for display, and a quote is an ordinary character

    [[nodiscard]] bool isBlankSeparated() const { return separator == ' '; }
};

struct Record {
    std::string_view text;
    Index line = 0; ///< counted from 1
    bool followsBlankLine = false;
};

/// Samples the last lines. Each votes for the first of tab, semicolon, bar, comma and blanks that isolates its numbers.
Dialect detectDialect(std::string_view text);

/// The records that have a non-empty cell. Throws Error as soon as there are too many for `maxTokens` rows.
std::vector<Record> splitRecords(std::string_view text, Dialect dialect, const QString& name);

/// Stops shortly after `maxTokens` cells.
Cells splitCells(std::string_view record, Dialect dialect);

/// Removes and returns the first line of `text`, without its line break.
std::string_view takeLine(std::string_view& text);
bool isIndented(std::string_view line);
std::string_view trimBlanks(std::string_view text);
/// Removes the padding and the enclosing quotes.
std::string_view trimCell(std::string_view cell);
QString decodeUtf8(std::string_view text);
/// The exact text of a cell. `isPadded` states that blanks outside of quotes are not part of it.
QString decodeCell(std::string_view cell, Dialect dialect, bool isPadded);

} // namespace maskscope
