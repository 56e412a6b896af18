#pragma once

#include "app/rendering/chips.h"

namespace maskscope {

/// Breaks tokens into lines. The pieces of a word touch, and stay on one line if they can. A token that holds a line
/// break ends its line.
class TextFlow {
public:
    /// Takes the largest font at which all of `labels` fit `size`, or else the smallest.
    TextFlow(const Canvas& canvas, const QStringList& labels, QSizeF size);

    [[nodiscard]] Index getLineCount() const { return std::ssize(lineStarts_) - 1; }
    [[nodiscard]] Index findLine(Index tokenIndex) const;
    /// The tokens of `lines`, of which the first starts at `topLeft`.
    [[nodiscard]] std::vector<Chip> placeChips(Range lines, QPointF topLeft) const;

    TextStyle style;
    double lineHeight = 0; ///< a chip, and a number below it

private:
    void applyFontSize(const Canvas& canvas, int designSize);
    void breakLines();
    [[nodiscard]] bool startsWord(Index index) const;
    [[nodiscard]] QString formatChipText(Index index) const;
    [[nodiscard]] double measureChip(Index index);

    const QStringList& labels_;
    double width_;
    bool hasWordPieces_; ///< words start with a space, as a model's tokens do
    double chipHeight_ = 0;
    std::array<double, 128> asciiWidths_{}; ///< 0 until measured
    std::vector<double> chipLefts_;
    std::vector<double> chipWidths_;
    std::vector<Index> lineStarts_; ///< ends with the token count
};

} // namespace maskscope
