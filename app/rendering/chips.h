#pragma once

#include "app/rendering/panel.h"

namespace maskscope {

struct Chip {
    Index index;
    QString text;
    QRectF rect;
};

/// Lays out tokens at the largest font size that fits all on one line, or else only those around `focusIndex`.
class ChipLayout {
public:
    ChipLayout(const Canvas& canvas, const QRectF& area, const QStringList& labels, Index focusIndex, int lineCount);

    std::vector<Chip> chips;
    TextStyle textStyle;

private:
    [[nodiscard]] double measureChip(Index index) const;
    /// Returns whether all tokens from `first` on fit in `lineCount` lines.
    bool layOutChips(Index first, int lineCount);

    const QStringList& labels_;
    QRectF area_;
    double gap_;
    double padding_ = 0;
};

// These two paint a token's background, and return the colour for its text.
QColor paintShadedChip(Canvas& canvas, const QRectF& rect, double radius, const ColorScale& scale, float value);
QColor paintHiddenChip(Canvas& canvas, const QRectF& rect, double radius, float leakedWeight);
/// Underlines the token if it is part of Frame::unknownWords.
void paintUnknownWordMark(Canvas& canvas, const Chip& chip, const Frame& frame);

/// Tokens past the frame's keys are not revealed yet, and are only outlined in `pendingColor`.
void paintChips(Canvas& canvas, const ChipLayout& layout, Index tokenCount, const PaintContext& context,
                const QColor& pendingColor, bool isShaded);

} // namespace maskscope
