#pragma once

#include "app/rendering/canvas.h"
#include "app/rendering/color_scale.h"

namespace maskscope {

// Cells of at least these sizes in pixels are painted individually, and with rounded corners.
inline constexpr double minSeparateCellSize = 11;
inline constexpr double minRoundedCellSize = 30;

/// Part of a matrix at some resolution. Only `values` must be set.
struct Tile {
    PoolingGrid grid;
    const Matrix* values = nullptr;
    const Matrix* visibility = nullptr;
    bool hasMaskedWeight = false; ///< some masked cell has a non-zero weight
    const Vector* rowSums = nullptr;

    static Tile fromMatrix(const Matrix& cells) { return {{{{0, cells.rows()}, {0, cells.cols()}}}, &cells}; }
};

/// A matrix and the way to colour it. It points into a frame, which must outlive it.
struct Heatmap {
    /// One stage of `data`, cross-faded from the same stage of `previous`.
    static Heatmap fromStage(const HeatmapData& data, Stage stage, const HeatmapData* previous = nullptr,
                             double blend = 1);

    Tile full;
    ColorScale scale;
    std::optional<Tile> zoomed = {};
    std::optional<Tile> previous = {};
    double blend = 1;
    const Mask* mask = nullptr;
    bool colorsMaskedCells = false; ///< masked cells keep their colour under the hatching
    /// For Stage::Mask: the values shown for masked and for visible cells.
    std::optional<std::array<float, 2>> maskValues = {};
    /// If set, it replaces the default text of each cell.
    std::function<QString(Cell)> formatCell = {};
    std::optional<Index> firstCoveredRow = {};           ///< this row and those below it are not shown
    const std::vector<bool>* isColumnMeasured = nullptr; ///< if set, the other columns are not shown
    const HeatmapData* markedCells = nullptr;            ///< its visible cells are marked as errors
};

/// The indices in `bounds` whose unit intervals overlap [`begin`, `end`).
Range getOverlappingRange(double begin, double end, Range bounds);
inline Range getVisibleRows(const HitRegion& grid, Range bounds) {
    return getOverlappingRange(grid.cells.top(), grid.cells.bottom(), bounds);
}
inline Range getVisibleColumns(const HitRegion& grid, Range bounds) {
    return getOverlappingRange(grid.cells.left(), grid.cells.right(), bounds);
}

/// Paints the cells that `grid` shows, with their values where those fit.
void paintCells(Canvas& canvas, const HitRegion& grid, const Heatmap& heatmap, bool showsValues = true);

} // namespace maskscope
