// A register-tiled matrix product. The textbook triple loop loads two numbers for each multiply-add, so memory limits
// its speed. Here `out` is divided into tiles of up to 6 rows × 2 SIMD vectors, whose 12 sums stay in registers. One
// step along the depth loads 6 numbers of `left` and 2 vectors of `right`, and does 12 vector multiply-adds with them.
// `right` is stored in panels of 16 columns (see PackedMatrix), so consecutive steps read consecutive memory.

#include "core/kernels/simd.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd_multiply.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace maskscope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr Size panelWidth = 16;
constexpr Size maxTileRows = 6; // 6 rows × 2 vectors, plus operands, fill AVX2's 16 registers
using Tag = hn::CappedTag<float, panelWidth>;
constexpr Size lanes = hn::MaxLanes(Tag());
constexpr Size maxTileColumns = std::max(panelWidth, 2 * lanes);

/// Computes one tile of `Rows` × `Width` cells; `Width` is one or two panels. Each step also prefetches the next
/// `prefetchStride` floats from `prefetchStart`.
template <Size Rows, Size Width>
HWY_NOINLINE void multiplyTile(const Product& tile, const float* prefetchStart, Size prefetchStride) {
    constexpr Size vectorsPerRow = std::min<Size>(2, Width / lanes);
    const Tag d;
    const Size rowStride = tile.leftRowStride;
    const Size depthStride = tile.leftDepthStride;
    const Size rightStride = Width > panelWidth ? tile.rightPanelStride : lanes;
    const Size outStride = Width > panelWidth ? tile.outPanelStride : lanes;
    // Where two vectors are narrower than a panel, the tile takes several passes.
    for (Size lane = 0; lane < Width; lane += vectorsPerRow * lanes) {
        hn::Vec<Tag> sums[Rows * vectorsPerRow]; // row-major; unrolling turns it into registers
        HWY_UNROLL(12)
        for (auto& sum : sums)
            sum = hn::Zero(d);

        const float* left = tile.left;
        const float* right = tile.right + lane;
        const float* prefetch = prefetchStart;
        for (Size step = tile.depth; step > 0; --step, left += depthStride, right += panelWidth) {
            hwy::Prefetch(prefetch);
            if constexpr (Width > panelWidth)
                hwy::Prefetch(prefetch + rightStride);
            prefetch += prefetchStride;
            HWY_UNROLL(12)
            for (Size index = 0; index < Rows * vectorsPerRow; ++index)
                sums[index] = hn::MulAdd(hn::Set(d, left[index / vectorsPerRow * rowStride]),
                                         hn::LoadU(d, right + index % vectorsPerRow * rightStride), sums[index]);
        }

        const auto scale = hn::Set(d, tile.scale);
        const Product epilogue = tile; // a copy, so that the compiler knows that no store below aliases it
        HWY_UNROLL(12)
        for (Size index = 0; index < Rows * vectorsPerRow; ++index) {
            float* out =
                epilogue.out + index / vectorsPerRow * epilogue.outRowStride + index % vectorsPerRow * outStride + lane;
            const float* addend = epilogue.accumulate ? out : epilogue.bias + index % vectorsPerRow * lanes + lane;
            hn::StoreU(hn::MulAdd(sums[index], scale, hn::LoadU(d, addend)), d, out);
        }
    }
}

template <Size Width>
constexpr std::array kernelsByRowCount{multiplyTile<1, Width>, multiplyTile<2, Width>, multiplyTile<3, Width>,
                                       multiplyTile<4, Width>, multiplyTile<5, Width>, multiplyTile<6, Width>};

/// Selects the instantiation of `multiplyTile` for the shape of `tile`.
void multiplyAnyTile(const Product& tile, const float* prefetchStart, Size prefetchStride) {
    static constexpr std::array kernelsByWidth{kernelsByRowCount<panelWidth>, kernelsByRowCount<maxTileColumns>};
    const auto kernel = kernelsByWidth[tile.columns > panelWidth ? 1 : 0][tile.rows - 1];
    if (tile.columns >= panelWidth) {
        kernel(tile, prefetchStart, prefetchStride);
        return;
    }
    // A partial panel goes through a buffer, so that nothing is written past the end of a row.
    std::array<float, maxTileRows * panelWidth> buffer; // NOLINT(*-member-init): written before it is read
    Product padded = tile;
    padded.out = buffer.data();
    padded.outRowStride = panelWidth;
    padded.accumulate = false;
    kernel(padded, prefetchStart, prefetchStride);
    for (Size row = 0; row < tile.rows; ++row) {
        float* out = tile.out + row * tile.outRowStride;
        for (Size column = 0; column < tile.columns; ++column)
            out[column] = buffer[row * panelWidth + column] + (tile.accumulate ? out[column] : 0.0F);
    }
}

/// Computes the tiles column by column, so that a panel of `right` stays in the cache for all rows.
void multiplyPanels(const Product& product) {
    static constexpr std::array<float, maxTileColumns> noBias{};
    // Rows are divided evenly: 7 rows become tiles of 4 and 3, which use the registers better than 6 and 1.
    const Size tileCount = (product.rows + maxTileRows - 1) / maxTileRows;
    const Size minTileRows = product.rows / tileCount;
    const Size extraRowCount = product.rows % tileCount;
    // Each tile of a column prefetches an equal part of the next column's panels.
    const Size prefetchStride = (panelWidth + tileCount - 1) / tileCount;
    Product tile = product;
    for (Size firstColumn = 0; firstColumn < product.columns; firstColumn += tile.columns) {
        const Size panel = firstColumn / panelWidth;
        const Size remaining = product.columns - firstColumn;
        tile.columns = remaining >= maxTileColumns ? maxTileColumns : std::min(panelWidth, remaining);
        tile.right = product.right + panel * product.rightPanelStride;
        tile.bias = product.bias != nullptr && !product.accumulate ? product.bias + firstColumn : noBias.data();
        const Size panelsAhead = remaining > 2 * tile.columns - panelWidth ? tile.columns / panelWidth : 0;
        const float* nextPanel = tile.right + panelsAhead * product.rightPanelStride;
        for (Size index = 0, row = 0; index < tileCount; ++index, row += tile.rows) {
            tile.rows = minTileRows + (index < extraRowCount ? 1 : 0);
            tile.left = product.left + row * product.leftRowStride;
            tile.out = product.out + row * product.outRowStride + panel * product.outPanelStride;
            const Size prefetchOffset = std::min(index * prefetchStride, panelWidth - prefetchStride) * product.depth;
            multiplyAnyTile(tile, nextPanel + prefetchOffset, prefetchStride);
        }
    }
}

} // namespace maskscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace maskscope::simd {

HWY_EXPORT(multiplyPanels);

void multiplyMatrices(const Product& product) {
    if (product.rows > 0)
        HWY_DYNAMIC_DISPATCH(multiplyPanels)(product);
}

} // namespace maskscope::simd
#endif
