#include "app/rendering/heatmap.h"

#include "app/rendering/text.h"
#include "app/rendering/tile_image.h"

#include <ranges>

namespace maskscope {
namespace {

Tile createTile(const PooledAttention& pooled, Stage stage, bool isMasked) {
    const auto sums = pooled.rowSums.find(stage);
    return {.grid = pooled.grid,
            .values = &pooled.stages.at(stage),
            .visibility = isMasked ? &pooled.stages.at(Stage::Mask) : nullptr,
            .hasMaskedWeight = stage == Stage::Weights && pooled.maxHiddenWeight > 0,
            .rowSums = sums != pooled.rowSums.end() ? &sums->second : nullptr};
}

bool hasSeparateCells(const HitRegion& grid, const Tile& tile) {
    return tile.grid.isFullResolution() && grid.getMinCellSide() >= minSeparateCellSize;
}

/// Formats `value`; a higher `truncationLevel`, from 0 to 2, gives a shorter text.
QString formatCellValue(const Heatmap& heatmap, float value, int truncationLevel) {
    if (heatmap.maskValues) {
        const float encodedValue = (*heatmap.maskValues)[value > 0 ? 1 : 0];
        return formatNumber(encodedValue, encodedValue == std::round(encodedValue) ? 0 : 1);
    }
    if (heatmap.scale.isLogarithmic() && value > 0 && value < 0.01F)
        return truncationLevel == 0 && value >= 1e-3F
                   ? formatNumber(value, 3)
                   : QString::number(value, 'e', 0).replace("-0", "−").replace(u'-', u'−');
    QString text = formatNumber(value, truncationLevel == 2 && (value < 0 || value > 1) ? 1 : 2);
    if (truncationLevel > 0 && text == u"1.00")
        return QStringLiteral("1");
    const qsizetype zeroIndex = text.startsWith(u'−') ? 1 : 0;
    return truncationLevel > 0 && text.mid(zeroIndex, 2) == u"0." ? text.remove(zeroIndex, 1) : text;
}

/// The texts of all cells, and a style in which they fit `cell`; empty if none does.
std::pair<QStringList, TextStyle> fitCellTexts(const Canvas& canvas, const Heatmap& heatmap, const Tile& tile,
                                               const TileCrop& crop, QSizeF cell) {
    Matrix storage;
    const MatrixView values = crop.extractValues(tile.values, storage);
    const Cell first{floorToIndex(crop.cells.top()), floorToIndex(crop.cells.left())};
    const int minFontSize = canvas.theme.minFontSize;
    const int pixelSize = std::clamp(static_cast<int>(std::min(cell.width() / 3.1, cell.height() / 1.7)), minFontSize,
                                     std::max(minFontSize, canvas.theme.scaleToInt(19)));
    for (int truncationLevel = 0; truncationLevel < 3 && cell.height() >= minFontSize + 1 && cell.width() >= 14;
         ++truncationLevel) {
        QStringList texts;
        for (Index row = 0; row < values.rows(); ++row)
            for (Index key = 0; key < values.cols(); ++key)
                texts.append(heatmap.formatCell ? heatmap.formatCell({first.row + row, first.key + key})
                                                : formatCellValue(heatmap, values(row, key), truncationLevel));
        const double maxWidth = cell.width() - (truncationLevel == 0 ? 4 : 2.5);
        for (const int size : {pixelSize, minFontSize}) {
            const TextStyle style{.pixelSize = size, .weight = size > minFontSize ? QFont::Medium : QFont::Normal};
            const auto fitsCell = [&](const QString& text) { return Canvas::measureText(text, style) <= maxWidth; };
            if (std::ranges::all_of(texts, fitsCell))
                return {texts, style};
        }
    }
    return {};
}

/// Paints cells of at least `minSeparateCellSize` individually, with gaps, rounded corners and values.
void paintSeparateCells(Canvas& canvas, const HitRegion& grid, const Heatmap& heatmap, const Tile& tile,
                        const TileCrop& crop, const QImage& colors, bool showsValues) {
    const double gap = grid.getMinCellSide() >= 34 ? 2 : 1;
    const double radius = grid.getMinCellSide() >= minRoundedCellSize ? canvas.radii.sm : 0;
    const auto [texts, style] = showsValues ? fitCellTexts(canvas, heatmap, tile, crop, grid.getCellSize())
                                            : std::pair<QStringList, TextStyle>();
    for (int y = 0; y < colors.height(); ++y) {
        for (int x = 0; x < colors.width(); ++x) {
            const QRectF cell = grid.mapToRect(crop.getCell(x, y));
            const QRectF box =
                snapToPixels(cell.adjusted(gap / 2, gap / 2, -gap / 2, -gap / 2) & grid.rect, canvas.getPixelRatio());
            const QColor color = colors.pixelColor(x, y);
            if (color.alpha() < 255)
                canvas.drawHatching(box, radius);
            if (color.alpha() > 0)
                canvas.fillRect(box, color, radius);
            const bool isHidden =
                tile.visibility != nullptr && (*tile.visibility)(crop.rows.begin + y, crop.columns.begin + x) == 0;
            if (isHidden && color.alpha() > 100 && (heatmap.colorsMaskedCells || tile.hasMaskedWeight))
                canvas.drawHatching(box, radius, /*hasBackground=*/false);
            if (texts.isEmpty() || !grid.rect.adjusted(-4, -4, 4, 4).contains(cell))
                continue;
            const QColor background = mixColors(canvas.theme.maskedFill, withAlpha(color, 1), color.alphaF());
            const QColor textColor = color.alpha() < 40 ? canvas.theme.muted : Theme::getContrastingColor(background);
            canvas.drawText(cell, texts[y * colors.width() + x], style.withColor(textColor), Qt::AlignHCenter);
        }
    }
}

/// Large cells are outlined, and small ones tinted.
void paintMarkedCells(Canvas& canvas, const HitRegion& grid, const PooledAttention& marked) {
    const Tile tile = createTile(marked, Stage::Mask, /*isMasked=*/false);
    const TileCrop crop(tile, grid, canvas.getPixelRatio());
    if (crop.isEmpty())
        return;
    Matrix storage;
    const MatrixView marks = crop.extractValues(tile.values, storage);
    const bool isLarge = hasSeparateCells(grid, tile);
    QImage tint(static_cast<int>(marks.cols()), static_cast<int>(marks.rows()), QImage::Format_ARGB32_Premultiplied);
    const QRgb color = qPremultiply(withAlpha(canvas.theme.danger, 0.75).rgba());
    for (int y = 0; y < tint.height(); ++y) {
        for (int x = 0; x < tint.width(); ++x) {
            reinterpret_cast<QRgb*>(tint.scanLine(y))[x] = marks(y, x) > 0 ? color : 0;
            if (isLarge && marks(y, x) > 0)
                canvas.drawOutline((grid.mapToRect(crop.getCell(x, y)) & grid.rect).adjusted(2, 2, -2, -2),
                                   canvas.theme.danger, canvas.strokes.medium, canvas.radii.sm);
        }
    }
    if (!isLarge)
        paintBlocks(canvas, grid, crop, tint);
}

void paintCoveredRows(Canvas& canvas, const HitRegion& grid, const Region& populated, Index firstRow) {
    const Range rows = getVisibleRows(grid, {firstRow, populated.rows.end});
    const Range keys = getVisibleColumns(grid, populated.keys);
    const QRectF bounds =
        grid.mapToRect(Cell{rows.begin, keys.begin}) | grid.mapToRect(Cell{rows.end - 1, keys.end - 1});
    if (rows.size() > 0 && grid.getCellSize().height() < minSeparateCellSize)
        return canvas.drawPlaceholder(bounds & grid.rect, 0);
    for (Index row = rows.begin; row < rows.end; ++row)
        for (Index key = keys.begin; key < keys.end; ++key)
            canvas.drawPlaceholder(grid.mapToRect(Cell{row, key}).adjusted(1, 1, -1, -1) & grid.rect, canvas.radii.sm);
}

/// Covers each run of unmeasured columns.
void paintUnmeasuredColumns(Canvas& canvas, const HitRegion& grid, const std::vector<bool>& isMeasured,
                            Index rowCount) {
    Index firstColumn = 0;
    for (const auto run : isMeasured | std::views::chunk_by(std::equal_to())) {
        const Index columnCount = std::ranges::distance(run);
        const QRectF box =
            grid.mapToRect(toCellRect({{0, rowCount}, {firstColumn, firstColumn + columnCount}})) & grid.rect;
        if (!run.front() && !box.isEmpty())
            canvas.drawPlaceholder(box, 0);
        firstColumn += columnCount;
    }
}

void paintTile(Canvas& canvas, const HitRegion& grid, const Heatmap& heatmap, const Tile& tile, bool showsValues) {
    const TileCrop crop(tile, grid, canvas.getPixelRatio(), heatmap.firstCoveredRow);
    if (crop.isEmpty())
        return;
    const QImage colors = colorizeBlendedTile(canvas.theme, heatmap, tile, crop);
    if (hasSeparateCells(grid, tile))
        return paintSeparateCells(canvas, grid, heatmap, tile, crop, colors, showsValues);
    canvas.painter.setRenderHint(QPainter::Antialiasing, false);
    if (tile.visibility != nullptr)
        canvas.drawHatching(snapToPixels(grid.mapToRect(crop.cells), canvas.getPixelRatio()) & grid.rect);
    paintBlocks(canvas, grid, crop, colors);
    canvas.painter.setRenderHint(QPainter::Antialiasing);
}

} // namespace

Range getOverlappingRange(double begin, double end, Range bounds) {
    return {std::max(bounds.begin, floorToIndex(begin + 1e-6)), std::min(bounds.end, floorToIndex(end - 1e-6) + 1)};
}

Heatmap Heatmap::fromStage(const HeatmapData& data, Stage stage, const HeatmapData* previous, double blend) {
    const Attention& attention = *data.attention;
    const bool isMasked = stage != Stage::Scores && stage != Stage::UnmaskedWeights &&
                          !(stage == Stage::MaskedScores && attention.getMaskingConfig().masksAfterSoftmax());
    Heatmap heatmap{createTile(*data.full, stage, isMasked), ColorScale::createWeightScale(data)};
    heatmap.mask = isMasked ? &attention.getMask() : nullptr;
    if (stage == Stage::Scores || stage == Stage::MaskedScores)
        heatmap.scale = ColorScale::createDivergingScale(data.full->stages.at(Stage::Scores));
    if (stage == Stage::Difference) {
        const float exponent = heatmap.scale.isLogarithmic() ? 0.25F : 0.72F;
        heatmap.scale = ColorScale::createDivergingScale(*heatmap.full.values, exponent);
        heatmap.colorsMaskedCells = true;
    }
    if (stage == Stage::Mask)
        heatmap.maskValues = {0, 1};
    if (data.zoomed)
        heatmap.zoomed = createTile(*data.zoomed, stage, isMasked);
    if (previous != nullptr && previous->full->stages.contains(stage)) {
        heatmap.previous = createTile(previous->zoomed ? *previous->zoomed : *previous->full, stage, isMasked);
        heatmap.blend = blend;
    }
    return heatmap;
}

void paintCells(Canvas& canvas, const HitRegion& grid, const Heatmap& heatmap, bool showsValues) {
    if (grid.rect.isEmpty()) // long labels can take the full width of a narrow figure
        return;
    canvas.painter.save();
    if (!canvas.isVector)
        canvas.painter.setClipRect(grid.rect.toRect(), Qt::IntersectClip);
    // Until the zoomed tile covers the visible cells, the full tile is painted behind it.
    const Region& populated = heatmap.full.grid.region;
    if (!heatmap.zoomed || !toCellRect(heatmap.zoomed->grid.region).contains(grid.cells & toCellRect(populated)))
        paintTile(canvas, grid, heatmap, heatmap.full, showsValues);
    if (heatmap.zoomed)
        paintTile(canvas, grid, heatmap, *heatmap.zoomed, showsValues);
    if (heatmap.isColumnMeasured != nullptr)
        paintUnmeasuredColumns(canvas, grid, *heatmap.isColumnMeasured, populated.rows.end);
    if (heatmap.firstCoveredRow)
        paintCoveredRows(canvas, grid, populated, *heatmap.firstCoveredRow);
    else if (const HeatmapData* marked = heatmap.markedCells; marked != nullptr && marked->full)
        paintMarkedCells(canvas, grid, marked->zoomed ? *marked->zoomed : *marked->full);
    canvas.painter.restore();
}

} // namespace maskscope
