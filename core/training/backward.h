#pragma once

#include "core/model/forward.h"
#include "core/training/gradients.h"

namespace maskscope {

/// −ln of the probability of `target`. Overwrites `logits` with their softmax.
float computeCrossEntropy(std::span<float> logits, TokenId target);

/// Computes the loss of a batch and its gradients, for a GPT-2 model with tied embeddings. It reuses its buffers
/// between batches, so each thread needs its own instance.
class Backpropagation {
public:
    /// `model` must outlive this object, which does not modify it.
    Backpropagation(Model& model, MaskRule rule, const MaskingConfig& masking);

    /// The summed cross-entropy of predicting each token but the first, with teacher forcing under the mask.
    double computeLoss(std::span<const TokenIds> sequences);
    /// Computes the gradients of `scale` × the last loss.
    void computeGradients(float scale);
    [[nodiscard]] Gradients& getGradients() { return gradients_; }

private:
    void backpropagateLinear(const Matrix& input, const Linear& linear, const Matrix& outputGradient,
                             Matrix& inputGradient);
    void backpropagateNorm(const NormTrace& trace, const Norm& norm);
    void backpropagateAttention(Index layer);
    void backpropagateSoftmax(const Sequence& sequence, Index layer, Index head, const Matrix& weights);
    void backpropagateEmbeddings();

    const Model& model_;
    MaskRule rule_;
    MaskingConfig masking_;
    std::map<Index, Mask> masksByLength_;
    std::vector<KvCache> caches_;
    std::vector<Sequence> batch_;
    Activations activations_;
    Gradients gradients_;

    // Gradients with respect to activations.
    Matrix logitsGradient_;
    Matrix residualGradient_;
    Matrix normOutputGradient_;
    Matrix intermediateGradient_;
    Matrix contextGradient_;
    Matrix qkvGradient_;
    Matrix scoresGradient_;
    PackedMatrix packed_; ///< scratch for the right operand of a product
};

} // namespace maskscope
