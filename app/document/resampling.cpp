#include "app/document/resampling.h"

namespace maskscope {
namespace {

Region getFullRegion(const Attention& attention) {
    return {{0, attention.getQueryCount()}, {0, attention.getKeyCount()}};
}

void poolFullHeatmap(HeatmapData& heatmap, const Viewport& viewport, const CancelToken& cancel) {
    const Attention& attention = *heatmap.attention;
    const Region region = getFullRegion(attention);
    const PoolingGrid grid = PoolingGrid::fromRegion(region, viewport.resolution, region);
    heatmap.full = std::make_shared<PooledAttention>(computePooledAttention(attention, grid, heatmap.stages, cancel));
    heatmap.visibleCellCount = attention.getMask().countVisibleCells();
    heatmap.emptyRowCount = std::ssize(attention.getMask().findEmptyRows());
    heatmap.minusInfinityRowCount = std::ssize(attention.findEmptyRows()) - heatmap.emptyRowCount;
}

void poolZoomedHeatmap(HeatmapData& heatmap, const Viewport& viewport, const CancelToken& cancel) {
    const Attention& attention = *heatmap.attention;
    const PoolingGrid& fullGrid = heatmap.full->grid;
    heatmap.zoomed = nullptr;
    if (!viewport.zoomRegion || fullGrid.isFullResolution())
        return;
    Region region = *viewport.zoomRegion;
    region.rows.end = std::min(region.rows.end, attention.getQueryCount());
    region.keys.end = std::min(region.keys.end, attention.getKeyCount());
    if (region.rows.size() <= 0 || region.keys.size() <= 0)
        return;
    const PoolingGrid grid = PoolingGrid::fromRegion(region, viewport.resolution, getFullRegion(attention));
    if (grid.rowsPerBlock < fullGrid.rowsPerBlock || grid.keysPerBlock < fullGrid.keysPerBlock)
        heatmap.zoomed =
            std::make_shared<PooledAttention>(computePooledAttention(attention, grid, heatmap.stages, cancel));
}

} // namespace

SharedFrame resampleForViewport(Frame frame, const Viewport& viewport, const CancelToken& cancel) {
    const bool isSameResolution = std::exchange(frame.viewport, viewport).resolution == viewport.resolution;
    const auto resampleHeatmap = [&](HeatmapData& heatmap) {
        if (heatmap.colorScaleKeyCount == 0)
            heatmap.colorScaleKeyCount = frame.keyLabels.size();
        if (!heatmap.full || !isSameResolution)
            poolFullHeatmap(heatmap, viewport, cancel);
        poolZoomedHeatmap(heatmap, viewport, cancel);
    };
    resampleHeatmap(frame.heatmap);
    std::ranges::for_each(frame.extraHeatmaps, resampleHeatmap);
    return std::make_shared<const Frame>(std::move(frame));
}

} // namespace maskscope
