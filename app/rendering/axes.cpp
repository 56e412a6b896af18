#include "app/rendering/axes.h"

#include "app/rendering/text.h"

#include <ranges>

namespace maskscope {
namespace {

constexpr double labelAngleDegrees = 50;

/// Slanted labels are easier to read, but need more room between them than upright ones.
bool fitsSlantedLabels(const Canvas& canvas, double cellWidth) {
    return cellWidth >= Axis::getMinLabelPitch(canvas.theme) + 2;
}

/// The first of 1, 2, 5, 10, 20, … that is at least `minStride`.
Index roundUpTickStride(double minStride) {
    for (Index power = 1;; power *= 10)
        for (const Index factor : {1, 2, 5})
            if (toDouble(power * factor) >= minStride)
                return power * factor;
}

auto getMultiples(Range range, Index stride) {
    const Index first = std::min(divideRoundingUp(range.begin, stride) * stride, range.end);
    return std::views::iota(first, range.end) | std::views::stride(stride);
}

/// Shrinks the font to fit `pitch`, but not below `Theme::minFontSize`.
TextStyle fitLabelStyle(const Canvas& canvas, TextStyle style, double pitch) {
    style.pixelSize = std::min(style.pixelSize, std::max(canvas.theme.minFontSize, static_cast<int>(pitch / 1.15)));
    return style;
}

} // namespace

Axis::Axis(const Canvas& canvas, const QStringList& labels, Index selected, Index hovered)
    : labels_(&labels), selectedIndex_(selected), hoveredIndex_(hovered), isNumeric_(areLabelsNumeric(labels)) {
    constexpr qsizetype maxMeasuredLabelCount = 48;
    const TextStyle style = canvas.getBoldStyle();
    // Digits differ in width: 8191 is narrower than 4000.
    width_ = Canvas::measureText(QString(QString::number(labels.size() - 1).size(), u'4'), style);
    const Range measured =
        isNumeric_ ? toRange(labels.size() - 1) : Range{0, std::min(maxMeasuredLabelCount, labels.size())};
    for (Index index = measured.begin; index < measured.end; ++index)
        width_ = std::max(width_, Canvas::measureText(formatLabel(index), style));
    const double maxLabelWidth = canvas.px(84);
    width_ = std::min(width_, maxLabelWidth) + canvas.spacing.md;
}

bool Axis::areLabelsNumeric(const QStringList& labels) {
    bool isInteger = false;
    const int first = labels.first().toInt(&isInteger);
    return isInteger && labels.last().toInt() == first + labels.size() - 1;
}

QString Axis::formatLabel(Index index) const {
    const QString& label = labels_->at(index);
    return !isNumeric_ && labels_->count(label) > 1 ? formatIndexedToken(index, label) : formatToken(label);
}

TextStyle Axis::getLabelStyle(const Canvas& canvas, Index index, bool isRow) const {
    if (index == selectedIndex_)
        return canvas.getBoldStyle(isRow ? canvas.theme.selection : canvas.theme.text);
    return canvas.getBodyStyle().withColor(index == hoveredIndex_ ? canvas.theme.accent : canvas.theme.text);
}

bool Axis::fitsHorizontally(const Canvas& canvas, Range visibleRange, double cellWidth) const {
    double previousWidth = 0;
    for (Index index = visibleRange.begin; index < visibleRange.end; ++index) {
        const double width = Canvas::measureText(formatLabel(index), canvas.getBodyStyle());
        if ((previousWidth + width) / 2 + canvas.spacing.xs > cellWidth)
            return false;
        previousWidth = width;
    }
    return true;
}

double Axis::computeHeight(const Canvas& canvas, double cellWidth) const {
    if (labels_ == nullptr)
        return 0;
    if (isNumeric_ || fitsHorizontally(canvas, {0, labels_->size()}, cellWidth))
        return canvas.getLabelHeight();
    const double maxRotatedLabelLength = canvas.px(70);
    const bool isUpright = cellWidth >= getMinLabelPitch(canvas.theme) && !fitsSlantedLabels(canvas, cellWidth);
    return std::min(width_, maxRotatedLabelLength) * (isUpright ? 1 : 0.77) + canvas.spacing.md;
}

void Axis::paintRows(Canvas& canvas, const HitRegion& grid, HitRegion::Kind kind, Qt::Alignment alignment) const {
    if (labels_ == nullptr)
        return;
    const double cellHeight = grid.getCellSize().height();
    const Range visibleRange = getVisibleRows(grid, {0, labels_->size()});
    const double labelHeight = std::max(cellHeight, Axis::getMinLabelPitch(canvas.theme));
    const auto paintLabel = [&](Index row, const QString& label, const TextStyle& style) {
        const double top = grid.mapToRect(Cell{row, 0}).center().y() - labelHeight / 2;
        const QRectF box(grid.rect.left() - width_, top, width_ - canvas.spacing.sm, labelHeight);
        if (!grid.containsY(box.center().y()))
            return;
        canvas.drawText(box, label, style, alignment);
        canvas.hitRegions.push_back({kind, box, row});
    };
    const auto paintToken = [&](Index row, const TextStyle& style) { paintLabel(row, formatLabel(row), style); };
    if (cellHeight >= Axis::getMinLabelPitch(canvas.theme)) {
        for (Index row = visibleRange.begin; row < visibleRange.end; ++row)
            paintToken(row, fitLabelStyle(canvas, getLabelStyle(canvas, row, /*isRow=*/true), cellHeight));
        return;
    }
    const double minTickDistance = canvas.px(44);
    const double minDistanceToSelection = canvas.px(16);
    const bool showsSelection = visibleRange.contains(selectedIndex_);
    for (const Index row : getMultiples(visibleRange, roundUpTickStride(minTickDistance / cellHeight)))
        if (!showsSelection || toDouble(std::abs(row - selectedIndex_)) * cellHeight > minDistanceToSelection)
            paintLabel(row, isNumeric_ ? labels_->at(row) : QString::number(row), canvas.getMutedStyle());
    if (showsSelection)
        paintToken(selectedIndex_, getLabelStyle(canvas, selectedIndex_, /*isRow=*/true));
}

void Axis::paintColumns(Canvas& canvas, const HitRegion& grid, double height) const {
    if (labels_ == nullptr)
        return;
    const double cellWidth = grid.getCellSize().width();
    const Range visibleRange = getVisibleColumns(grid, {0, labels_->size()});
    const double minPitch = Axis::getMinLabelPitch(canvas.theme);
    const bool isHorizontal = cellWidth >= minPitch && fitsHorizontally(canvas, visibleRange, cellWidth);
    const bool isRotated = !isHorizontal && !isNumeric_ && cellWidth >= minPitch;
    const bool showsAllLabels = isHorizontal || isRotated;
    const double numberWidth = canvas.measureMutedText(QString::number(labels_->size())) + canvas.spacing.xl;
    const double labelWidth = canvas.px(180);
    const double bottom = grid.rect.top();
    for (const Index key :
         getMultiples(visibleRange, showsAllLabels ? 1 : roundUpTickStride(numberWidth / cellWidth))) {
        const double x = grid.mapToRect(Cell{0, key}).center().x();
        if (x < grid.rect.left() || x > grid.rect.right())
            continue;
        const QString label = showsAllLabels || isNumeric_ ? formatLabel(key) : QString::number(key);
        const TextStyle style = showsAllLabels ? getLabelStyle(canvas, key, /*isRow=*/false) : canvas.getMutedStyle();
        const QRectF box(x - labelWidth / 2, bottom - canvas.getLabelHeight(), labelWidth, canvas.getLineHeight());
        if (isRotated && !fitsSlantedLabels(canvas, cellWidth))
            canvas.drawRotatedText({x, bottom - canvas.spacing.xs}, 90, height - canvas.spacing.xs, label,
                                   fitLabelStyle(canvas, style, cellWidth));
        else if (isRotated)
            canvas.drawRotatedText({x - canvas.spacing.xxs, bottom - canvas.spacing.sm}, labelAngleDegrees,
                                   (height - canvas.spacing.sm) / 0.77, label,
                                   fitLabelStyle(canvas, style, cellWidth * 0.85));
        else
            canvas.drawText(box, label, style, Qt::AlignHCenter);
        canvas.hitRegions.push_back(
            {HitRegion::Kind::Key, {x - cellWidth / 2, bottom - height, cellWidth, height}, key});
    }
}

double getRowSumsWidth(const Canvas& canvas) {
    return canvas.px(42);
}

void paintRowSums(Canvas& canvas, const HitRegion& grid, const Heatmap& heatmap) {
    const Tile& tile = heatmap.full;
    const double cellHeight = grid.getCellSize().height();
    const QRectF column(grid.rect.right() + canvas.spacing.xxs, grid.rect.top(),
                        getRowSumsWidth(canvas) - canvas.spacing.xxs, grid.rect.height());
    const QRectF firstLine(column.topLeft(), QSizeF(column.width(), canvas.getLineHeight()));
    canvas.drawMutedText(firstLine.translated(0, -canvas.getLabelHeight()), QStringLiteral("Σ"), Qt::AlignHCenter);
    const Range rows = tile.grid.region.rows;
    const Range visibleRange =
        getVisibleRows(grid, {rows.begin, std::min(rows.end, heatmap.firstCoveredRow.value_or(rows.end))});
    const auto getRowSum = [&](Index row) { return (*tile.rowSums)[row - rows.begin]; };
    const auto isFlagged = [&](Index row) {
        return !(std::abs(getRowSum(row) - 1) < 5e-4F) ||
               (heatmap.mask != nullptr && heatmap.mask->countVisibleKeys(row) == 0);
    };
    if (cellHeight >= Axis::getMinLabelPitch(canvas.theme)) {
        for (Index row = visibleRange.begin; row < visibleRange.end; ++row) {
            const QRectF box = grid.mapRowToRect(row, column);
            const TextStyle style = isFlagged(row) ? canvas.getBoldStyle(canvas.theme.danger) : canvas.getMutedStyle();
            if (grid.containsY(box.center().y()))
                canvas.drawText(box, formatNumber(getRowSum(row), 2), fitLabelStyle(canvas, style, cellHeight),
                                Qt::AlignHCenter);
        }
        return;
    }
    if (visibleRange.size() <= 0)
        return;
    if (std::ranges::none_of(std::views::iota(visibleRange.begin, visibleRange.end), isFlagged))
        return canvas.drawMutedText(firstLine, tr("all 1"), Qt::AlignHCenter);

    // Rows are too short for text, so each sum is a bar of full length 1. A bar shows the minimum of its rows.
    const Index rowsPerBar = static_cast<Index>(std::ceil(2 / cellHeight));
    const QRectF track = column.adjusted(canvas.spacing.lg, 0, -canvas.spacing.lg, 0);
    for (Index first = visibleRange.begin; first < visibleRange.end; first += rowsPerBar) {
        const Index count = std::min(rowsPerBar, visibleRange.end - first);
        Index minOffset = 0;
        tile.rowSums->segment(first - rows.begin, count).minCoeff(&minOffset);
        const QRectF rowsRect = grid.mapToRect(toCellRect({{first, first + count}, {0, 1}}));
        QRectF bar = QRectF(track.left(), rowsRect.top(), track.width(), rowsRect.height()) & track;
        const Index minRow = first + minOffset;
        const QColor color = isFlagged(minRow) ? canvas.getTint(canvas.theme.danger, 0.25) : canvas.theme.border;
        canvas.painter.fillRect(bar.toAlignedRect(), color);
        bar.setWidth(bar.width() * getRowSum(minRow));
        if (isFlagged(minRow) && getRowSum(minRow) > 0)
            canvas.painter.fillRect(bar.toAlignedRect(), canvas.theme.danger);
    }
}

} // namespace maskscope
