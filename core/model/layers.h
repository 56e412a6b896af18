#pragma once

#include "core/model/weights.h"

namespace maskscope {

// The position-wise layers of a transformer. Rows are tokens.

/// The values that a norm's backward pass needs.
struct NormTrace {
    Matrix normalized; ///< the input at mean 0 and variance 1
    Vector inverseStd;
};

/// LayerNorm, or RMSNorm if `norm` has no bias. `output` may be `input`.
void applyNorm(const MatrixView& input, const Norm& norm, float epsilon, MutableMatrixView output,
               NormTrace* trace = nullptr);

/// output = input · weight + bias.
void applyLinear(const MatrixView& input, const Linear& linear, Matrix& output);

/// GELU in place, or SwiGLU into the left half. `derivative`, if given, receives GELU's derivative.
void applyActivation(const ModelConfig& config, Matrix& intermediate, Matrix* derivative);

/// Rotary position embedding of concatenated heads. The first row is at `firstPosition`.
void applyRope(const Vector& frequencies, Index firstPosition, MutableMatrixView heads);

} // namespace maskscope
