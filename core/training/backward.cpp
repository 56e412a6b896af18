#include "core/training/backward.h"

#include "core/attention/attention.h"

#include <cmath>

namespace maskscope {

float computeCrossEntropy(std::span<float> logits, TokenId target) {
    const float targetLogit = logits[target];
    const simd::SoftmaxStats stats = computeSoftmax(logits, logits);
    return std::log(stats.expSum) + (stats.maxScore - targetLogit);
}

Backpropagation::Backpropagation(Model& model, MaskRule rule, const MaskingConfig& masking)
    : model_(model), rule_(std::move(rule)), masking_(masking), activations_{.keepForBackward = true},
      gradients_(bindParameters(model.config, model.weights)) {}

double Backpropagation::computeLoss(std::span<const TokenIds> sequences) {
    caches_.resize(std::max(caches_.size(), sequences.size()));
    batch_.clear();
    for (const TokenIds& tokens : sequences) {
        const Index length = std::ssize(tokens) - 1;
        KvCache& cache = caches_[batch_.size()];
        cache.length = 0;
        const Mask& mask = masksByLength_.try_emplace(length, rule_, length, length).first->second;
        batch_.push_back({std::span(tokens).first(length), &mask, &cache});
    }
    runForwardPass(model_, batch_, masking_, activations_);
    computeLogits(model_, activations_.lastHiddenState, logitsGradient_);

    // Overwrite the logits with their gradient: softmax − one-hot.
    double sum = 0;
    Index row = 0;
    for (const TokenIds& tokens : sequences) {
        for (const TokenId target : std::span(tokens).subspan(1)) {
            const std::span<float> logits = getRowSpan(logitsGradient_, row++);
            sum += static_cast<double>(computeCrossEntropy(logits, target));
            logits[target] -= 1;
        }
    }
    return sum;
}

void Backpropagation::computeGradients(float scale) {
    gradients_.setZero();

    // logits = lastHiddenState · tokenEmbeddings
    packed_.assign(logitsGradient_);
    accumulateTransposed(activations_.lastHiddenState, packed_, gradients_[model_.weights.tokenEmbeddings], scale);
    packed_.assignTransposed(model_.weights.tokenEmbeddings.getStorage());
    normOutputGradient_.resizeLike(activations_.lastHiddenState);
    multiplyMatrices(logitsGradient_, packed_, normOutputGradient_, {.scale = scale});
    residualGradient_.setZero(normOutputGradient_.rows(), normOutputGradient_.cols());
    backpropagateNorm(activations_.finalNorm, model_.weights.finalNorm);

    for (Index layer = model_.config.numLayers - 1; layer >= 0; --layer) {
        const LayerWeights& weights = model_.weights.layers[layer];
        const LayerActivations& saved = activations_.layers[layer];

        backpropagateLinear(saved.intermediate, weights.mlpOut, residualGradient_, intermediateGradient_);
        intermediateGradient_.array() *= saved.activationDerivative.array();
        backpropagateLinear(saved.mlpInput, weights.mlpIn, intermediateGradient_, normOutputGradient_);
        backpropagateNorm(saved.mlpNorm, weights.mlpNorm);

        backpropagateLinear(saved.context, weights.attentionOut, residualGradient_, contextGradient_);
        backpropagateAttention(layer);
        backpropagateLinear(saved.attentionInput, weights.qkv, qkvGradient_, normOutputGradient_);
        backpropagateNorm(saved.attentionNorm, weights.attentionNorm);
    }
    backpropagateEmbeddings();
}

void Backpropagation::backpropagateLinear(const Matrix& input, const Linear& linear, const Matrix& outputGradient,
                                          Matrix& inputGradient) {
    packed_.assign(outputGradient);
    accumulateTransposed(input, packed_, gradients_[linear.weight]);
    accumulateTransposed(Matrix::Ones(input.rows(), 1), packed_, gradients_[linear.bias]);
    packed_.assignTransposed(linear.weight.getStorage());
    inputGradient.resizeLike(input);
    multiplyMatrices(outputGradient, packed_, inputGradient);
}

/// Reads `normOutputGradient_`, and adds the gradient of the norm's input to `residualGradient_`.
void Backpropagation::backpropagateNorm(const NormTrace& trace, const Norm& norm) {
    auto weightGradient = gradients_[norm.weight].getVector();
    auto biasGradient = gradients_[norm.bias].getVector();
    for (Index row = 0; row < normOutputGradient_.rows(); ++row) {
        const auto normalized = trace.normalized.row(row).array();
        auto gradient = normOutputGradient_.row(row).array();
        biasGradient.array() += gradient;
        weightGradient.array() += gradient * normalized;
        gradient *= norm.weight.getVector().array();
        residualGradient_.row(row).array() +=
            trace.inverseStd[row] * (gradient - gradient.mean() - normalized * (gradient * normalized).mean());
    }
}

/// Computes `qkvGradient_` from `contextGradient_`.
void Backpropagation::backpropagateAttention(Index layer) {
    const ModelConfig& config = model_.config;
    const LayerActivations& saved = activations_.layers[layer];
    const float scale = computeScoreScale(Scaling::SquareRoot, config.headDim);
    qkvGradient_.resizeLike(saved.qkv);
    Index firstRow = 0;
    auto weights = saved.attentionWeights.begin();
    for (const Sequence& sequence : batch_) {
        const Index length = std::ssize(sequence.tokens);
        for (Index head = 0; head < config.numHeads; ++head, ++weights) {
            enum Projection : std::uint8_t { Queries, Keys, Values };
            const auto getHeadBlock = [&](auto& matrix, Projection projection) {
                return matrix.block(firstRow, projection * config.hiddenSize + head * config.headDim, length,
                                    config.headDim);
            };
            // context = weights · V
            packed_.assign(getHeadBlock(contextGradient_, Queries));
            multiplyTransposed(*weights, packed_, getHeadBlock(qkvGradient_, Values));
            packed_.assignTransposed(getHeadBlock(saved.qkv, Values));
            scoresGradient_.resize(length, length);
            multiplyMatrices(getHeadBlock(contextGradient_, Queries), packed_, scoresGradient_);

            backpropagateSoftmax(sequence, layer, head, *weights);

            // scores = scale × Q·Kᵀ
            packed_.assign(getHeadBlock(saved.qkv, Keys));
            multiplyMatrices(scoresGradient_, packed_, getHeadBlock(qkvGradient_, Queries), {.scale = scale});
            packed_.assign(getHeadBlock(saved.qkv, Queries));
            multiplyTransposed(scoresGradient_, packed_, getHeadBlock(qkvGradient_, Keys), scale);
        }
        firstRow += length;
    }
}

/// Converts `scoresGradient_` in place from the gradient of the weights to that of the scores.
void Backpropagation::backpropagateSoftmax(const Sequence& sequence, Index layer, Index head, const Matrix& weights) {
    // Masking after the softmax leaves hidden scores in every denominator.
    Matrix unmasked;
    if (masking_.method == MaskingMethod::After) {
        unmasked = Attention(sequence.cache->getHeadScores(model_.config, layer, head)).compute(Stage::Scores);
        for (Index row = 0; row < unmasked.rows(); ++row) {
            const std::span<float> cells = getRowSpan(unmasked, row);
            maskScores(cells, sequence.mask->getRow(row), masking_, cells); // adds the mask's bias
            computeSoftmax(cells, cells);
        }
    }
    const Matrix& probabilities = masking_.method == MaskingMethod::After ? unmasked : weights;
    const bool hiddenAreConstants =
        !masking_.isExact() && (masking_.method == MaskingMethod::Fill || masking_.method == MaskingMethod::Multiply);

    scoresGradient_.array() *= weights.array();
    for (Index row = 0; row < scoresGradient_.rows(); ++row) {
        scoresGradient_.row(row) -= scoresGradient_.row(row).sum() * probabilities.row(row);
        if (hiddenAreConstants)
            zeroHiddenCells(getRowSpan(scoresGradient_, row), sequence.mask->getRow(row));
    }
}

void Backpropagation::backpropagateEmbeddings() {
    PackedMatrix& tokenGradient = gradients_[model_.weights.tokenEmbeddings];
    PackedMatrix& positionGradient = gradients_[model_.weights.positionEmbeddings];
    Index row = 0;
    for (const Sequence& sequence : batch_) {
        for (Index position = 0; position < std::ssize(sequence.tokens); ++position, ++row) {
            tokenGradient.getColumn(sequence.tokens[position]) += residualGradient_.row(row);
            positionGradient.getColumn(position) += residualGradient_.row(row);
        }
    }
}

} // namespace maskscope
