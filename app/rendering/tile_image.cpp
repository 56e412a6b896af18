#include "app/rendering/tile_image.h"

#include "core/base/limits.h"

namespace maskscope {
namespace {

QImage colorizeTile(const Theme& theme, const Heatmap& heatmap, const Tile& tile, const TileCrop& crop) {
    std::array<Matrix, 2> storage;
    const MatrixView values = crop.extractValues(tile.values, storage[0]);
    const MatrixView visibility = crop.extractValues(tile.visibility, storage[1]);

    const Colormap& colormap = heatmap.scale.getColormap(theme);
    const QRgb danger = theme.danger.rgb();
    const auto applyAlpha = [](QRgb color, float alpha) {
        const int alphaByte = static_cast<int>(255 * std::clamp(alpha, 0.06F, 1.0F));
        return qPremultiply(qRgba(qRed(color), qGreen(color), qBlue(color), alphaByte));
    };
    QImage image(static_cast<int>(values.cols()), static_cast<int>(values.rows()), QImage::Format_ARGB32_Premultiplied);
    for (int y = 0; y < image.height(); ++y) {
        const std::span line(reinterpret_cast<QRgb*>(image.scanLine(y)), image.width());
        const Matrix positions =
            heatmap.maskValues ? Matrix(values.row(y) * 0.36F) : heatmap.scale.normalizeValues(values.row(y));
        std::transform(positions.data(), positions.data() + line.size(), line.begin(),
                       [&](float position) { return sampleColormap(colormap, position); });
        for (Index x = 0; x < visibility.cols(); ++x) {
            if (visibility(y, x) > 0)
                continue;
            if (tile.hasMaskedWeight && values(y, x) > 0)
                line[x] = applyAlpha(danger, 0.06F + positions(0, x));
            else
                line[x] = heatmap.colorsMaskedCells ? applyAlpha(line[x], 0.8F) : 0;
        }
    }
    return image;
}

/// Some viewers interpolate embedded images, so SVG and PDF get rectangles, up to `maxRectangleCount`.
void paintVectorBlocks(Canvas& canvas, const QRectF& box, const QRectF& clip, const QImage& colors) {
    constexpr int maxRectangleCount = 96 * 96;
    const QSizeF block(box.width() / colors.width(), box.height() / colors.height());
    if (colors.width() * colors.height() > maxRectangleCount) {
        const QTransform toBlocks = QTransform::fromTranslate(-box.x(), -box.y()) *
                                    QTransform::fromScale(1 / block.width(), 1 / block.height());
        return canvas.drawImage(box & clip, colors.copy(toBlocks.mapRect(box & clip).toRect() & colors.rect()));
    }
    for (int y = 0; y < colors.height(); ++y) {
        for (int x = 0, end = 0; x < colors.width(); x = end) {
            while (end < colors.width() && colors.pixel(end, y) == colors.pixel(x, y))
                ++end;
            // The rectangles overlap slightly, or antialiasing would leave seams between them.
            const QRectF run(box.x() + x * block.width(), box.y() + y * block.height(), (end - x) * block.width() + 0.4,
                             block.height() + 0.4);
            if (qAlpha(colors.pixel(x, y)) > 0)
                canvas.fillRect(run & clip, colors.pixelColor(x, y));
        }
    }
}

} // namespace

TileCrop::TileCrop(const Tile& tile, const HitRegion& grid, double pixelRatio, std::optional<Index> firstCoveredRow) {
    const QPointF origin = toCellRect(tile.grid.region).topLeft();
    const QSizeF block(toDouble(tile.grid.keysPerBlock), toDouble(tile.grid.rowsPerBlock));
    const double bottom = std::min(grid.cells.bottom(), toDouble(firstCoveredRow.value_or(maxTokens)));
    rows = getOverlappingRange((grid.cells.top() - origin.y()) / block.height(), (bottom - origin.y()) / block.height(),
                               {0, tile.grid.getRowCount()});
    columns = getOverlappingRange((grid.cells.left() - origin.x()) / block.width(),
                                  (grid.cells.right() - origin.x()) / block.width(), {0, tile.grid.getColumnCount()});
    const QSizeF pixelSize = grid.mapToRect(QRectF(origin, block)).size() * pixelRatio;
    rowStep = static_cast<Index>(std::ceil(0.999 / pixelSize.height()));
    columnStep = static_cast<Index>(std::ceil(0.999 / pixelSize.width()));
    cells = {origin.x() + toDouble(columns.begin) * block.width(), origin.y() + toDouble(rows.begin) * block.height(),
             toDouble(columns.size()) * block.width(), toDouble(rows.size()) * block.height()};
}

MatrixView TileCrop::extractValues(const Matrix* values, Matrix& storage) const {
    if (values == nullptr)
        return storage;
    const auto block = values->block(rows.begin, columns.begin, rows.size(), columns.size());
    if (rowStep == 1 && columnStep == 1)
        return block;
    return storage = poolMaxAbs(block, rowStep, columnStep);
}

QImage colorizeBlendedTile(const Theme& theme, const Heatmap& heatmap, const Tile& tile, const TileCrop& crop) {
    QImage image = colorizeTile(theme, heatmap, tile, crop);
    if (!heatmap.previous || heatmap.previous->grid != tile.grid || heatmap.blend >= 1)
        return image;
    QPainter painter(&image);
    painter.setCompositionMode(QPainter::CompositionMode_Source);
    painter.setOpacity(1 - heatmap.blend);
    painter.drawImage(0, 0, colorizeTile(theme, heatmap, *heatmap.previous, crop));
    painter.end();
    return image;
}

QRectF snapToPixels(const QRectF& rect, double pixelRatio) {
    const auto snapCoordinate = [pixelRatio](double value) { return std::round(value * pixelRatio) / pixelRatio; };
    return {QPointF(snapCoordinate(rect.left()), snapCoordinate(rect.top())),
            QPointF(snapCoordinate(rect.right()), snapCoordinate(rect.bottom()))};
}

void paintBlocks(Canvas& canvas, const HitRegion& grid, const TileCrop& crop, const QImage& colors) {
    const QRectF box = snapToPixels(grid.mapToRect(crop.cells), canvas.getPixelRatio());
    if (canvas.isVector)
        paintVectorBlocks(canvas, box, grid.rect, colors);
    else
        canvas.drawImage(box, colors);
}

} // namespace maskscope
