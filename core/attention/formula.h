#pragma once

// Masked attention for one query, as a textbook states it:
//
//     context = softmax(mask(scale × q·Kᵀ + bias)) · V
//
// The mask sets each hidden score to −∞. Since exp(−∞) = 0, that key gets no weight, and the others share all of it.
// The bias is an optional number for each key, as in an additive mask. computeContext, at the end, is the full formula.
//
// This file defines every masking method. The program uses SIMD kernels for the two matrix products, the softmax, and
// masking with −∞; attention_test.cpp compares those fast paths with this file.

#include "core/attention/masking_config.h"

#include <cmath>

namespace maskscope::formula {

/// One number for each key. Arithmetic on an Eigen array is element-wise.
using Row = Eigen::Array<float, 1, Eigen::Dynamic>;

/// The input of the softmax. `mask` is 1 for a visible key and 0 for a hidden one. Keys past the end of `bias` have
/// no bias.
inline Row maskScores(Row scores, const Row& mask, const Row& bias, const MaskingConfig& config) {
    scores.head(bias.size()) += bias;
    switch (config.method) {
    case MaskingMethod::Fill: return (mask == 1).select(scores, config.fillValue);
    case MaskingMethod::Add: return (mask == 1).select(scores, scores + config.fillValue);
    case MaskingMethod::Multiply: return scores * mask; // a hidden key keeps exp(0) = 1
    case MaskingMethod::After:
    case MaskingMethod::AfterRenormalize: break; // maskWeights applies the mask
    }
    return scores;
}

/// softmax(x) = exp(x) / Σ exp(x). Subtracting the maximum cancels in the quotient, and prevents overflow.
inline Row computeSoftmax(const Row& scores) {
    if ((scores == minusInfinity).all())
        return Row::Zero(scores.size()); // in place of 0 / 0, as in PyTorch's scaled_dot_product_attention
    // Eigen's own exp is an approximation that never returns 0.
    const Row exponentials = (scores - scores.maxCoeff()).unaryExpr([](float x) { return std::exp(x); });
    return exponentials / static_cast<float>(exponentials.cast<double>().sum());
}

/// The weights, from the softmax of `maskedScores`. Only After and AfterRenormalize change it.
inline Row maskWeights(Row softmax, const Row& maskedScores, const Row& mask, const MaskingConfig& config) {
    if (config.masksAfterSoftmax())
        softmax *= mask;
    // An empty row stays all zeros. If the visible weights of another row have all underflowed, 0 / 0 gives NaN.
    if (config.method == MaskingMethod::AfterRenormalize && !(mask == 0 || maskedScores == minusInfinity).all())
        softmax /= static_cast<float>(softmax.cast<double>().sum());
    return softmax;
}

///  `keys` and `values` have one row for each key; `scale` is usually 1 / √d.
inline Vector computeContext(const Vector& query, const Matrix& keys, const Matrix& values, float scale,
                             const Row& mask, const Row& bias, const MaskingConfig& config) {
    const Row scores = scale * query * keys.transpose();
    const Row maskedScores = maskScores(scores, mask, bias, config);
    const Row weights = maskWeights(computeSoftmax(maskedScores), maskedScores, mask, config);
    return weights.matrix() * values;
}

} // namespace maskscope::formula
