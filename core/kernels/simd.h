#pragma once

// The vectorized loops. Each is written once, compiled for every instruction set, and chosen at run time.
// No Eigen type crosses this header: Eigen's layout depends on the instruction set it is compiled for.

#include <cstddef>
#include <cstdint>
#include <span>

namespace maskscope::simd {

using Size = std::ptrdiff_t;

/// out = scale × (left · right) + (bias or the old out).
struct Product {
    const float* left;
    Size leftRowStride;
    Size leftDepthStride;
    const float* right; ///< panels of 16 columns
    Size rightPanelStride;
    float* out = nullptr;
    Size outRowStride = 0;
    Size outPanelStride = 0;
    Size rows;
    Size depth; ///< the inner dimension: columns of `left`, rows of `right`
    Size columns = 0;
    float scale;
    const float* bias; ///< may be null; padded to full panels
    bool accumulate;
};

/// Every cell sums its terms in order of depth, so a row's result does not depend on the other rows.
void multiplyMatrices(const Product& product);

struct SoftmaxStats {
    float maxScore; ///< of the visible cells; −∞ if there are none
    float expSum;   ///< Σ exp(score − maxScore)
};

/// Softmax over the cells whose bit in `visible` is set (all, if it is null); the others become exactly 0.
/// `weights` may be `scores` itself.
SoftmaxStats computeSoftmax(std::span<const float> scores, const std::uint64_t* visible, std::span<float> weights);

/// Where the bit in `visible` is clear, out = value. Elsewhere out = in.
void replaceHidden(std::span<const float> in, const std::uint64_t* visible, float value, std::span<float> out);

/// maxima = max(maxima, values), element-wise.
void accumulateMax(std::span<const float> values, std::span<float> maxima);

/// The natural logarithm of positive values, in place. NaN stays NaN.
void applyLog(std::span<float> values);

struct NormWeights {
    const float* weight;
    const float* bias; ///< null for RMSNorm, which also does not subtract the mean
    float epsilon;
};

/// normalized = (in − mean) / std, and out = normalized × weight + bias. `normalized` may be null. Returns 1 / std.
float normalizeVector(std::span<const float> in, const NormWeights& weights, std::span<float> out, float* normalized);

/// GPT-2's tanh form of GELU. Also fills `derivative`, unless it is empty.
void applyGelu(std::span<float> values, std::span<float> derivative);

/// gate = silu(gate) × up.
void applySwiglu(std::span<float> gate, std::span<const float> up);

/// Sets bit i to left[i] < right[i], or to left[i] == right[i]. Both arrays hold 64 numbers for each word.
void compareIntegers(const std::int64_t* left, const std::int64_t* right, bool testsEquality,
                     std::span<std::uint64_t> bits);

/// Sets bit i to low <= values[i] <= high, which is false for NaN.
void setBitsInRange(std::span<const float> values, float low, float high, std::span<std::uint64_t> bits);

} // namespace maskscope::simd
