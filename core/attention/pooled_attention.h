#pragma once

#include "core/attention/attention.h"

#include <map>

namespace maskscope {

struct Region {
    Range rows;
    Range keys;

    bool operator==(const Region&) const = default;
};

/// A region of a matrix, divided into blocks of `rowsPerBlock` × `keysPerBlock` cells.
struct PoolingGrid {
    /// At most `resolution` blocks per axis. `region` grows to block boundaries, so that panning does not change them.
    static PoolingGrid fromRegion(const Region& region, Index resolution, const Region& fullRegion);

    Region region;
    Index rowsPerBlock = 1;
    Index keysPerBlock = 1;

    [[nodiscard]] Index getRowCount() const { return divideRoundingUp(region.rows.size(), rowsPerBlock); }
    [[nodiscard]] Index getColumnCount() const { return divideRoundingUp(region.keys.size(), keysPerBlock); }
    [[nodiscard]] bool isFullResolution() const { return rowsPerBlock == 1 && keysPerBlock == 1; }
    bool operator==(const PoolingGrid&) const = default;
};

/// Stages downsampled to screen resolution. A block holds its cell of maximum absolute value, so a one-cell diagonal
/// stays visible. Memory depends on the resolution, not on the sequence length.
struct PooledAttention {
    PoolingGrid grid;
    /// Never the context, and always the mask: 1 if a block is all visible, 0 if all hidden, else 0.5.
    std::map<Stage, Matrix> stages = {};

    /// For the weight stages, the sum of each full row of the region.
    std::map<Stage, Vector> rowSums = {};
    /// The largest weight on a hidden cell in the region's rows.
    float maxHiddenWeight = 0;
};

PooledAttention computePooledAttention(const Attention& attention, const PoolingGrid& grid,
                                       const std::vector<Stage>& stages, const CancelToken& cancel = {});

/// Approximates the mask stage of a `grid` that covers the full matrix, by evaluating one row of each block.
Matrix sampleMask(const MaskRule& rule, const PoolingGrid& grid);

/// Downsamples `values`, keeping the element of maximum absolute value in each block.
Matrix poolMaxAbs(const MatrixView& values, Index rowsPerBlock, Index columnsPerBlock);

} // namespace maskscope
