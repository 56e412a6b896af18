#pragma once

#include "core/formats/nd_array.h"

#include <string_view>

namespace maskscope {

// The parsers between which MatrixFile chooses for UTF-8 text. They throw Error with the line number of the error.

/// Removes a prefix that all non-blank lines share, such as "[rank0]: " or "> ". Line numbers stay the same.
QByteArray removeLinePrefix(const QByteArray& text);

/// The offset of the bracket that opens the first list of numbers, as PyTorch, NumPy, JAX, Python and JSON write them;
/// `npos` if there is none.
std::size_t findFirstList(std::string_view text, std::size_t searchBegin = 0);
/// Every list in `text`, each named by the identifier before it.
std::vector<NdArray> parsePrintedArrays(std::string_view text, const QString& name);

/// Parses the output of transformers' AttentionMaskVisualizer, where ■ is visible and ⬚ is hidden. Its optional second
/// grid becomes the array "sliding_window". Returns no array if `text` is not such a grid.
std::vector<NdArray> parseGlyphGrids(std::string_view text, const QString& name);

struct TextTables {
    std::vector<NdArray> arrays; ///< never empty; several are named by their titles
    bool excludesLists = false;  ///< false if the text could also be bracketed lists among other output
};

/// Every table in CSV, TSV, Markdown or blank-separated text.
TextTables parseTables(std::string_view text, const QString& name, ShapeHint shapeHint);

} // namespace maskscope
