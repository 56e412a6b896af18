#include "app/views/common/side_panel/inspector_figure.h"

#include "app/rendering/legend.h"
#include "app/rendering/text.h"

namespace maskscope {

void paintRowBars(Canvas& canvas, QRectF area, const PaintContext& context, bool isCovered) {
    const Theme& theme = canvas.theme;
    const Mask& mask = context.getMask();
    const Cell selected = context.getSelectedCell();
    const Index keysPerBar = divideRoundingUp(mask.getKeyCount(), std::max<Index>(1, floorToIndex(area.width() / 2)));
    const auto poolRow = [&](Stage stage) {
        return poolMaxAbs(context.computeAnimatedRow(stage, selected.row), 1, keysPerBar);
    };
    const Matrix before = poolRow(Stage::UnmaskedWeights);
    const Matrix after = isCovered ? Matrix::Zero(1, before.cols()) : poolRow(Stage::Weights);
    const double slotWidth = area.width() / toDouble(before.cols());

    const QRectF legendRect = canvas.takeLine(area);
    const double legendWidth = canvas.px(146);
    Legend(canvas, legendRect.adjusted(legendRect.width() - legendWidth, 0, canvas.spacing.xs, 0))
        .addSwatch(theme.neutralBar, tr("before"))
        .addSwatch(theme.accent, tr("after"));
    const QRectF labelStrip = takeBottom(area, canvas.getLineHeight());
    takeTop(area, canvas.spacing.xs);
    const auto fitsSlot = [&](const QString& label) {
        return Canvas::measureText(formatToken(label), canvas.getBodyStyle()) + canvas.spacing.xs <= slotWidth;
    };
    const QStringList& keyLabels = context.frame.keyLabels;
    const double minSlotForElidedLabels = canvas.px(44);
    const double minSlotForLabels = canvas.px(16);
    const bool showsLabels =
        slotWidth >= minSlotForElidedLabels ||
        (slotWidth >= minSlotForLabels && std::ranges::all_of(keyLabels.first(mask.getKeyCount()), fitsSlot));
    const float maxWeight = std::max({before.maxCoeff(), after.allFinite() ? after.maxCoeff() : 0, 1e-30F});
    const auto paintBar = [&](double left, double width, float weight, const QColor& color) {
        const double height = weight > 0 ? std::max(1.0, area.height() * weight / maxWeight) : 0;
        const QRectF bar(left, area.bottom() - height, width, height);
        if (width >= 8)
            canvas.fillRect(bar, color, std::min(canvas.radii.sm, height / 2));
        else
            canvas.painter.fillRect(bar.toRect(), color);
    };

    const double maxBarWidth = canvas.px(22);
    const double minWidthForPlaceholder = canvas.px(10);
    for (Index bar = 0; bar < before.cols(); ++bar) {
        const Range keys{bar * keysPerBar, std::min((bar + 1) * keysPerBar, mask.getKeyCount())};
        const QRectF column(area.left() + toDouble(bar) * slotWidth, area.top(), slotWidth, area.height());
        const bool isHidden = !isCovered && countBits(mask.getRow(selected.row), keys) == 0;
        const QColor color = isHidden && !context.getMaskingConfig().isExact() ? theme.danger : theme.accent;
        if (keys.contains(context.interaction.hoveredCell.key))
            canvas.fillRect(column, theme.hoverColor);
        if (slotWidth >= 6) {
            const double width = std::min(maxBarWidth, slotWidth * 0.4);
            const double center = column.center().x();
            paintBar(center - width - (slotWidth > 16 ? 1 : 0), width, before(0, bar), theme.neutralBar);
            paintBar(center + (slotWidth > 16 ? 1 : 0), width, after(0, bar), color);
            if (isCovered && width >= minWidthForPlaceholder)
                canvas.drawText({center, area.bottom() - canvas.getLineHeight(), width, canvas.getLineHeight()},
                                QStringLiteral("?"), canvas.getBoldStyle(theme.accent), Qt::AlignHCenter);
        } else if (after(0, bar) > before(0, bar)) { // too narrow to be adjacent: the shorter bar is painted last
            paintBar(column.left(), slotWidth, after(0, bar), color);
            paintBar(column.left(), slotWidth, before(0, bar), theme.neutralBar);
        } else {
            paintBar(column.left(), slotWidth, before(0, bar), theme.neutralBar);
            paintBar(column.left(), slotWidth, after(0, bar), color);
        }
        if (showsLabels)
            canvas.drawText({column.left(), labelStrip.top(), slotWidth, labelStrip.height()},
                            formatToken(keyLabels[bar]), isHidden ? canvas.getMutedStyle() : canvas.getBodyStyle(),
                            Qt::AlignHCenter);
        canvas.hitRegions.push_back({HitRegion::Kind::Key, column, keys.begin});
    }
    canvas.fillRect({area.left(), area.bottom(), area.width(), 1}, theme.border);
    if (showsLabels)
        return;
    // Only the selected key is labelled.
    const QString label = formatToken(keyLabels[selected.key]);
    const double x = area.left() + (toDouble(selected.key / keysPerBar) + 0.5) * slotWidth;
    const double width = std::min(Canvas::measureText(label, canvas.getBoldStyle()), labelStrip.width());
    canvas.fillRect({x - 1, area.bottom(), 2, canvas.spacing.xs}, theme.selection);
    canvas.drawText({std::clamp(x - width / 2, labelStrip.left(), labelStrip.right() - width),
                     labelStrip.top() + canvas.spacing.xxs, width, labelStrip.height()},
                    label, canvas.getBoldStyle(theme.selection));
}

} // namespace maskscope
