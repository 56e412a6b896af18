#pragma once

#include "app/rendering/heatmap.h"

namespace maskscope {

/// The visible blocks of a tile, max-pooled until each covers at least one device pixel.
struct TileCrop {
    TileCrop(const Tile& tile, const HitRegion& grid, double pixelRatio, std::optional<Index> firstCoveredRow = {});

    /// A view into `values`, or into `storage` if they are pooled. Empty if `values` is null.
    [[nodiscard]] MatrixView extractValues(const Matrix* values, Matrix& storage) const;
    [[nodiscard]] bool isEmpty() const { return rows.size() <= 0 || columns.size() <= 0; }
    /// The matrix cell in column `x` and row `y` of a crop at full resolution.
    [[nodiscard]] QRectF getCell(int x, int y) const { return {cells.topLeft() + QPointF(x, y), QSizeF(1, 1)}; }

    Range rows;
    Range columns;
    Index rowStep = 1;
    Index columnStep = 1;
    QRectF cells;
};

/// One pixel for each block, cross-faded from `heatmap.previous`. Masked blocks are transparent, so that the hatching
/// behind the image shows.
QImage colorizeBlendedTile(const Theme& theme, const Heatmap& heatmap, const Tile& tile, const TileCrop& crop);
/// Paints such an image over the cells of `crop`.
void paintBlocks(Canvas& canvas, const HitRegion& grid, const TileCrop& crop, const QImage& colors);
/// Rounds the edges of `rect` to device pixels.
QRectF snapToPixels(const QRectF& rect, double pixelRatio);

} // namespace maskscope
