#pragma once

#include "core/attention/softmax.h"
#include "core/model/kv_cache.h"
#include "core/model/layers.h"
#include "core/model/model.h"

#include <functional>

namespace maskscope {

/// One input of a batch. The forward pass computes the tokens that are not in `cache` yet.
struct Sequence {
    std::span<const TokenId> tokens;
    const Mask* mask; ///< tokens × tokens; it applies in every layer and head
    KvCache* cache;
};

/// Rows are the new tokens of all sequences, one sequence after another.
struct LayerActivations {
    Matrix attentionInput;
    Matrix qkv;
    Matrix context;
    Matrix mlpInput;
    Matrix intermediate;

    // Filled only for the backward pass.
    NormTrace attentionNorm;
    NormTrace mlpNorm;
    Matrix activationDerivative;
    std::vector<Matrix> attentionWeights; ///< per sequence and head
};

struct Activations {
    /// Keep each layer's activations for the backward pass. Otherwise all layers share one set.
    bool keepForBackward = false;
    /// Called with the residual stream after each layer.
    std::function<void(Index layer, const Matrix& residual)> observer = {};
    /// If not empty, `lastHiddenState` holds only these rows, and the last layer's MLP skips the others.
    std::vector<Index> outputRows = {};

    std::vector<LayerActivations> layers = {};
    Matrix residual = {};
    Matrix update = {};
    NormTrace finalNorm = {};
    Matrix lastHiddenState = {}; ///< the input of computeLogits
};

/// The one forward pass, for every architecture, for generation and for training.
void runForwardPass(const Model& model, std::span<const Sequence> batch, const MaskingConfig& masking,
                    Activations& activations, const CancelToken& cancel = {});

void computeLogits(const Model& model, const MatrixView& lastHiddenState, Matrix& logits);
/// The same, but throws Error if the pass produced NaN.
Matrix computeFiniteLogits(const Model& model, const MatrixView& lastHiddenState);

} // namespace maskscope
