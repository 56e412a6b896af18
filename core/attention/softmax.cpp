#include "core/attention/softmax.h"

#include "core/attention/formula.h"
#include "core/base/parallel.h"

namespace maskscope {
namespace {

formula::Row unpackMask(const MaskRow& mask, Index keyCount) {
    formula::Row cells = formula::Row::Ones(keyCount);
    zeroHiddenCells(getRowSpan(cells, 0), mask);
    return cells;
}

/// The forward pass may pass fewer scores than the mask has keys.
auto getBiasRow(const MaskRow& mask, Index keyCount) {
    return formula::Row::Map(mask.bias.data(), std::min(std::ssize(mask.bias), keyCount));
}

/// For the fast path. Returns scores + bias, computed in `buffer`, or `scores` itself if there is no bias.
std::span<const float> addBias(std::span<const float> scores, const MaskRow& mask, std::span<float> buffer) {
    if (mask.bias.empty())
        return scores;
    const auto bias = getBiasRow(mask, std::ssize(scores));
    toArrayView(buffer) = toArrayView(scores);
    toArrayView(buffer).head(bias.size()) += bias;
    return buffer;
}

} // namespace

void zeroHiddenCells(std::span<float> values, const MaskRow& mask) {
    simd::replaceHidden(values, mask.data(), 0, values);
}

void maskScores(std::span<const float> scores, const MaskRow& mask, const MaskingConfig& config,
                std::span<float> maskedScores) {
    const Index keyCount = std::ssize(scores);
    if (config.isExact())
        simd::replaceHidden(addBias(scores, mask, maskedScores), mask.data(), minusInfinity, maskedScores);
    else
        toArrayView(maskedScores) =
            formula::maskScores(toArrayView(scores), unpackMask(mask, keyCount), getBiasRow(mask, keyCount), config);
}

simd::SoftmaxStats computeSoftmax(std::span<const float> scores, std::span<float> weights) {
    return simd::computeSoftmax(scores, nullptr, weights);
}

float maskedSoftmax(std::span<const float> scores, const MaskRow& mask, const MaskingConfig& config,
                    std::span<float> weights) {
    // exp(−∞) is 0, so the kernel can skip hidden cells.
    if (config.isExact())
        return simd::computeSoftmax(addBias(scores, mask, weights), mask.data(), weights).maxScore;

    const formula::Row cells = unpackMask(mask, std::ssize(scores));
    const formula::Row maskedScores =
        formula::maskScores(toArrayView(scores), cells, getBiasRow(mask, cells.size()), config);
    const float maxScore = computeSoftmax(getRowSpan(maskedScores, 0), weights).maxScore;
    toArrayView(weights) = formula::maskWeights(toArrayView(weights), maskedScores, cells, config);
    return maxScore;
}

void maskedSoftmax(const MatrixView& scores, const Mask& mask, const MaskingConfig& config, MutableMatrixView weights) {
    if (scores.rows() != mask.getQueryCount() || scores.cols() != mask.getKeyCount() ||
        weights.rows() != scores.rows() || weights.cols() != scores.cols())
        throwError("The shapes of scores (%1 × %2), mask (%3 × %4) and weights (%5 × %6) must be equal.", scores.rows(),
                   scores.cols(), mask.getQueryCount(), mask.getKeyCount(), weights.rows(), weights.cols());
    parallelFor(scores.rows(), 32, 0.4 * static_cast<double>(scores.size()), [&](Range rows) {
        for (Index row = rows.begin; row < rows.end; ++row)
            maskedSoftmax(getRowSpan(scores, row), mask.getRow(row), config, getRowSpan(weights, row));
    });
}

} // namespace maskscope
