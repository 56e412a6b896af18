#include "app/rendering/legend.h"

#include "app/rendering/text.h"

namespace maskscope {
namespace {

QString formatTick(float value) {
    if (value > 0 && value < 0.001F)
        return QString::number(value, 'e', 0).replace("-0", "−");
    if (std::abs(value) >= 10)
        return formatNumber(value, 0);
    return QString::number(value, 'g', 2).replace(u'-', u'−');
}

} // namespace

Legend::Legend(Canvas& canvas, const QRectF& area)
    : canvas_(canvas), laterLines_(area),
      remainingArea_(takeTop(laterLines_, std::min(area.height(), getHeight(canvas)))) {}

bool Legend::reserveWidth(double width) {
    if (remainingArea_.width() < width && laterLines_.height() >= canvas_.getLineHeight())
        remainingArea_ = takeTop(laterLines_, std::min(laterLines_.height(), canvas_.getLabelHeight()));
    return remainingArea_.width() >= width;
}

Legend& Legend::addColorbar(const QString& name, const ColorScale& scale) {
    const double length = canvas_.px(124);
    if (remainingArea_.width() < length + canvas_.measureMutedText(name) && laterLines_.height() >= getHeight(canvas_))
        remainingArea_ = takeTop(laterLines_, getHeight(canvas_));
    if (remainingArea_.width() < length + canvas_.measureMutedText(name))
        return *this;
    canvas_.drawLeadingText(remainingArea_, name, canvas_.getMutedStyle(), canvas_.spacing.md);
    QRectF column = takeLeft(remainingArea_, length);
    takeLeft(remainingArea_, canvas_.spacing.xl);
    takeTop(column, canvas_.spacing.xxs);
    const double barHeight = canvas_.px(10);
    const QRectF bar = takeTop(column, barHeight);
    QLinearGradient gradient(bar.topLeft(), bar.topRight());
    for (int stop = 0; stop <= 16; ++stop)
        gradient.setColorAt(stop / 16.0,
                            QColor(sampleColormap(scale.getColormap(canvas_.theme), static_cast<float>(stop) / 16)));
    canvas_.fillRect(bar, gradient, canvas_.radii.sm);

    const std::vector<float> ticks = scale.getTicks();
    const double middle = scale.normalizeValues(Eigen::Map<const Matrix>(&ticks[1], 1, 1))(0, 0);
    canvas_.drawMutedText(column, formatTick(ticks[0]));
    const auto measureTick = [&](int index) { return canvas_.measureMutedText(formatTick(ticks[index])); };
    if (middle * length - measureTick(1) / 2 > measureTick(0) &&
        (1 - middle) * length - measureTick(1) / 2 > measureTick(2))
        canvas_.drawMutedText(column.translated((middle - 0.5) * length, 0), formatTick(ticks[1]), Qt::AlignHCenter);
    canvas_.drawMutedText(column, formatTick(ticks[2]), Qt::AlignRight);
    return *this;
}

std::optional<QRectF> Legend::takeSwatch(const QString& label) {
    const double side = canvas_.theme.scaleToInt(16);
    if (!reserveWidth(side + canvas_.spacing.sm + canvas_.measureMutedText(label)))
        return std::nullopt;
    const QRectF box = takeLeft(remainingArea_, side + canvas_.spacing.sm);
    addText(label);
    return QRectF(std::round(box.left()), std::round(box.center().y() - side / 2), side, side);
}

Legend& Legend::addHatchedSwatch(const QString& label) {
    if (const auto box = takeSwatch(label))
        canvas_.drawHatching(*box, canvas_.radii.sm);
    return *this;
}

Legend& Legend::addOutlinedSwatch(const QString& label) {
    if (const auto box = takeSwatch(label))
        canvas_.drawOutline(box->adjusted(1, 1, -1, -1), canvas_.theme.danger, canvas_.strokes.thin, canvas_.radii.sm);
    return *this;
}

Legend& Legend::addSwatch(const QColor& color, const QString& label) {
    if (const auto box = takeSwatch(label))
        canvas_.fillRect(*box, color, canvas_.radii.sm);
    return *this;
}

Legend& Legend::addText(const QString& text) {
    if (reserveWidth(canvas_.measureMutedText(text)))
        canvas_.drawLeadingText(remainingArea_, text, canvas_.getMutedStyle(), canvas_.spacing.xl);
    return *this;
}

Legend& Legend::addWeightColorbar(const ColorScale& scale, bool omitsFirstKey) {
    addColorbar(scale.isLogarithmic() ? tr("weight (log)") : tr("weight"), scale);
    return omitsFirstKey ? addText(tr("scaled without key 0")) : *this;
}

Legend& Legend::addWeightEntries(const HeatmapData& heatmap, const HeatmapData* pinned) {
    const Index cellCount = heatmap.attention->getQueryCount() * heatmap.attention->getKeyCount();
    addWeightColorbar(ColorScale::createWeightScale(heatmap), heatmap.colorScaleMax < 1).addHatchedSwatch(tr("hidden"));
    if (heatmap.full->maxHiddenWeight > 0 || (pinned != nullptr && pinned->full->maxHiddenWeight > 0))
        addSwatch(withAlpha(canvas_.theme.danger, 0.6), tr("weight on a hidden cell"));
    const auto formatFraction = [&](Index count) { return formatPercent(toDouble(count) / toDouble(cellCount)); };
    const QString fraction = formatFraction(heatmap.visibleCellCount);
    if (pinned != nullptr)
        return addText(translateText("visible: %1 pinned, %2 now", formatFraction(pinned->visibleCellCount), fraction));
    const QString longText = translateText("%1 of %2 cells visible (%3)", formatInteger(heatmap.visibleCellCount),
                                           formatInteger(cellCount), fraction);
    const bool fitsLongText = canvas_.measureMutedText(longText) <= remainingArea_.width();
    return addText(fitsLongText ? longText : translateText("%1 visible", fraction));
}

} // namespace maskscope
