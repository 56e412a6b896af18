#include "app/rendering/figure_button.h"

namespace maskscope {

void paintButton(Canvas& canvas, QRectF& line, const InteractionState& interaction, const QString& text, Index index,
                 HitRegion::Kind kind) {
    if (!interaction.isInteractive)
        return;
    const TextStyle style = canvas.getBodyStyle().toBold(QFont::Medium);
    const QRectF rect = takeRight(line, Canvas::measureText(text, style) + 2 * canvas.spacing.md).toRect();
    takeRight(line, canvas.spacing.md);
    const QRectF border = rect.adjusted(0.5, 1.5, -0.5, -1.5);
    if (index == (kind == HitRegion::Kind::Head ? interaction.hoveredHeadIndex : interaction.hoveredItemIndex))
        canvas.fillRect(border, canvas.theme.hoverColor, canvas.radii.lg);
    canvas.drawOutline(border, canvas.theme.neutralBar, 1, canvas.radii.lg);
    canvas.drawText(rect, text, style, Qt::AlignHCenter);
    canvas.hitRegions.push_back({kind, rect, index});
}

} // namespace maskscope
