#pragma once

// The steps of formula.h on packed mask bits. Masking with −∞ is fused with the SIMD softmax; any other masking
// calls the formula around it. The output of each function may be its input.

#include "core/attention/masking_config.h"
#include "core/kernels/simd.h"
#include "core/mask/mask.h"

namespace maskscope {

void zeroHiddenCells(std::span<float> values, const MaskRow& mask);

/// One row of the softmax's input: `scores` plus the mask's bias, masked as `config` specifies.
void maskScores(std::span<const float> scores, const MaskRow& mask, const MaskingConfig& config,
                std::span<float> maskedScores);

/// The softmax of one row, with no mask.
simd::SoftmaxStats computeSoftmax(std::span<const float> scores, std::span<float> weights);

/// One row of attention weights; every part of the program gets its weights here. Returns the maximum masked score.
float maskedSoftmax(std::span<const float> scores, const MaskRow& mask, const MaskingConfig& config,
                    std::span<float> weights);

/// All rows, in parallel. Throws Error if the shapes differ.
void maskedSoftmax(const MatrixView& scores, const Mask& mask, const MaskingConfig& config, MutableMatrixView weights);

} // namespace maskscope
