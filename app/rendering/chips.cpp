#include "app/rendering/chips.h"
#include "app/rendering/text.h"

namespace maskscope {

ChipLayout::ChipLayout(const Canvas& canvas, const QRectF& area, const QStringList& labels, Index focusIndex,
                       int lineCount)
    : labels_(labels), area_(area), gap_(canvas.spacing.xs) {
    for (const auto& [size, padding] : {std::pair(18, 12), {16, 10}, {14, 6}}) {
        textStyle = {canvas.theme.text, canvas.theme.scaleToInt(size), QFont::DemiBold};
        padding_ = canvas.px(padding);
        if (labels.size() < 64 && layOutChips(0, 1))
            return;
    }
    // Find the first token by filling the available width backwards from just after `focusIndex`.
    Index first = std::min<Index>(focusIndex + 3, labels.size());
    const double reservedWidth = canvas.px(50);
    for (double remainingWidth = lineCount * (area.width() - reservedWidth);
         first > 0 && remainingWidth > measureChip(first - 1); --first)
        remainingWidth -= measureChip(first - 1) + gap_;
    for (first = std::min(first, focusIndex);
         !layOutChips(first, lineCount) && (chips.empty() || chips.back().index < focusIndex) && first < focusIndex;)
        ++first;
}

double ChipLayout::measureChip(Index index) const {
    return std::min(std::round(Canvas::measureText(formatToken(labels_[index]), textStyle) + 2 * padding_),
                    area_.width() / 3);
}

bool ChipLayout::layOutChips(Index first, int lineCount) {
    chips.clear();
    const double height =
        std::min(std::floor((area_.height() - (lineCount - 1) * gap_) / lineCount), textStyle.pixelSize * 2.2);
    const double ellipsisWidth = textStyle.pixelSize * 1.2;
    QPointF position(first > 0 ? ellipsisWidth : 0, lineCount == 1 ? std::round((area_.height() - height) / 2) : 0);
    for (Index index = first; index < labels_.size(); ++index) {
        const QSizeF size(measureChip(index), height);
        if (position.x() + size.width() > area_.width() - ellipsisWidth) {
            if (--lineCount == 0)
                return false;
            position = {0, position.y() + height + gap_};
        }
        chips.push_back({index, formatToken(labels_[index]), {(area_.topLeft() + position).toPoint(), size}});
        position.rx() += size.width() + gap_;
    }
    return true;
}

QColor paintShadedChip(Canvas& canvas, const QRectF& rect, double radius, const ColorScale& scale, float value) {
    const QColor background = scale.getColor(canvas.theme, value);
    canvas.fillRect(rect, background, radius);
    return Theme::getContrastingColor(background);
}

QColor paintHiddenChip(Canvas& canvas, const QRectF& rect, double radius, float leakedWeight) {
    canvas.drawHatching(rect, radius);
    if (leakedWeight > 0)
        canvas.fillRect(rect, withAlpha(canvas.theme.danger, 0.6 * std::sqrt(leakedWeight)), radius);
    return canvas.theme.muted;
}

void paintUnknownWordMark(Canvas& canvas, const Chip& chip, const Frame& frame) {
    if (std::ranges::none_of(frame.unknownWords, [&](Range word) { return word.contains(chip.index); }))
        return;
    const QRectF bounds = chip.rect.adjusted(canvas.spacing.xxs, 0, -canvas.spacing.xxs, -canvas.spacing.xxs);
    canvas.painter.setPen(QPen(canvas.theme.danger, canvas.strokes.medium, Qt::DotLine, Qt::FlatCap));
    canvas.painter.drawLine(bounds.bottomLeft(), bounds.bottomRight());
}

void paintChips(Canvas& canvas, const ChipLayout& layout, Index tokenCount, const PaintContext& context,
                const QColor& pendingColor, bool isShaded) {
    if (layout.chips.empty())
        return;
    const Attention& attention = context.getAttention();
    const Index row = context.getSelectedCell().row;
    const Vector weights = context.computeAnimatedRow(Stage::Weights, row);
    const ColorScale scale = ColorScale::createWeightScale(context.frame.heatmap);
    const double radius = canvas.radii.lg;
    for (const Chip& chip : layout.chips) {
        QColor textColor = pendingColor;
        if (chip.index >= attention.getKeyCount())
            canvas.drawOutline(chip.rect.adjusted(1, 1, -1, -1), pendingColor, canvas.strokes.thin, radius,
                               Qt::DashLine);
        else if (context.isRowCovered(row) || attention.getMask().isVisible(row, chip.index))
            textColor = paintShadedChip(canvas, chip.rect, radius, scale,
                                        isShaded && !context.isRowCovered(row) ? weights[chip.index] : 0.01F);
        else
            textColor = paintHiddenChip(canvas, chip.rect, radius, weights[chip.index]);
        paintUnknownWordMark(canvas, chip, context.frame);
        canvas.drawText(chip.rect, chip.text, layout.textStyle.withColor(textColor), Qt::AlignHCenter);
        if (chip.index == context.frame.firstQueryIndex + row)
            canvas.drawSelectionOutline(chip.rect, radius);
        else if (chip.index == context.interaction.hoveredCell.key)
            canvas.drawOutline(chip.rect, canvas.theme.text, canvas.strokes.thin, radius);
        if (chip.index < attention.getKeyCount())
            canvas.hitRegions.push_back({HitRegion::Kind::Token, chip.rect, chip.index});
    }
    const double ellipsisWidth = canvas.px(17);
    const auto paintEllipsis = [&](double left, const Chip& chip) {
        canvas.drawMutedText({left, chip.rect.top(), ellipsisWidth, chip.rect.height()}, QStringLiteral("…"));
    };
    if (const Chip& first = layout.chips.front(); first.index > 0)
        paintEllipsis(first.rect.left() - ellipsisWidth, first);
    if (const Chip& last = layout.chips.back(); last.index + 1 < tokenCount)
        paintEllipsis(last.rect.right() + canvas.spacing.xs, last);
}

} // namespace maskscope
