#include "core/kernels/multiply.h"

#include "core/base/parallel.h"
#include "core/kernels/simd.h"

namespace maskscope {
namespace {

constexpr Index panelWidth = PackedMatrix::panelWidth;

/// Divides a product into blocks whose left operand fits in a core's L2 cache, and computes them in parallel.
void multiplyInBlocks(const simd::Product& product) {
    constexpr Index cacheFloatCount = 48 * 1024;
    constexpr Index rowsPerTile = 6;
    // With fewer than 8 rows, loading the right operand costs more than the arithmetic.
    const double costNs = static_cast<double>(std::max<Index>(product.rows, 8) * product.depth * product.columns) / 40;
    if (costNs < 20'000)
        return simd::multiplyMatrices(product);
    const Index maxBlockRows = std::clamp<Index>(cacheFloatCount / product.depth / rowsPerTile, 6, 32) * rowsPerTile;
    const Index rowBlockCount = divideRoundingUp(product.rows, maxBlockRows);
    const Index blockRows = divideRoundingUp(product.rows, rowBlockCount);
    const Index blockPanels = std::max<Index>(4, 2 * 1024 / product.depth * 2); // even: a tile can span two panels
    const Index columnBlockCount = divideRoundingUp(product.columns, blockPanels * panelWidth);
    parallelFor(rowBlockCount * columnBlockCount, 1, costNs, [&](Range block) {
        const Index row = block.begin / columnBlockCount * blockRows;
        const Index panel = block.begin % columnBlockCount * blockPanels;
        simd::Product blockProduct = product;
        blockProduct.rows = std::min(blockRows, product.rows - row);
        blockProduct.columns = std::min(blockPanels * panelWidth, product.columns - panel * panelWidth);
        blockProduct.left += row * product.leftRowStride;
        blockProduct.right += panel * product.rightPanelStride;
        blockProduct.out += row * product.outRowStride + panel * product.outPanelStride;
        if (blockProduct.bias != nullptr)
            blockProduct.bias += panel * panelWidth;
        simd::multiplyMatrices(blockProduct);
    });
}

simd::Product createProduct(const MatrixView& left, const PackedMatrix& right, const ProductOptions& options) {
    return {.left = left.data(),
            .leftRowStride = left.outerStride(),
            .leftDepthStride = 1,
            .right = right.getPointer(options.firstRow, options.firstColumn),
            .rightPanelStride = right.rows() * panelWidth,
            .rows = left.rows(),
            .depth = left.cols(),
            .scale = options.scale,
            .bias = options.bias != nullptr ? options.bias->getPointer(0, options.firstColumn) : nullptr,
            .accumulate = options.accumulate};
}

simd::Product transposeLeftOperand(simd::Product product) {
    std::swap(product.leftRowStride, product.leftDepthStride);
    std::swap(product.rows, product.depth);
    return product;
}

void multiplyInto(simd::Product product, MutableMatrixView& out) {
    product.out = out.data();
    product.outRowStride = out.outerStride();
    product.outPanelStride = panelWidth;
    product.columns = out.cols();
    multiplyInBlocks(product);
}

} // namespace

void multiplyMatrices(const MatrixView& left, const PackedMatrix& right, MutableMatrixView out,
                      const ProductOptions& options) {
    multiplyInto(createProduct(left, right, options), out);
}

void multiplyTransposed(const MatrixView& left, const PackedMatrix& right, MutableMatrixView out, float scale) {
    multiplyInto(transposeLeftOperand(createProduct(left, right, {.scale = scale})), out);
}

void accumulateTransposed(const MatrixView& left, const PackedMatrix& right, PackedMatrix& sum, float scale) {
    simd::Product product = transposeLeftOperand(createProduct(left, right, {.scale = scale, .accumulate = true}));
    product.out = sum.getPointer(0, 0);
    product.outRowStride = panelWidth;
    product.outPanelStride = sum.rows() * panelWidth;
    product.columns = divideRoundingUp(sum.cols(), panelWidth) * panelWidth;
    multiplyInBlocks(product);
}

} // namespace maskscope
