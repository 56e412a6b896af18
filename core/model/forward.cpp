#include "core/model/forward.h"

#include "core/base/parallel.h"

namespace maskscope {
namespace {

/// A sequence, and the rows that its new tokens occupy in the activations.
struct BatchEntry : Sequence {
    Range rows;
};

std::vector<BatchEntry> prepareBatch(const ModelConfig& config, std::span<const Sequence> batch) {
    std::vector<BatchEntry> entries;
    Index row = 0;
    for (const Sequence& sequence : batch) {
        config.checkTokens(sequence.tokens);
        sequence.cache->reserveTokens(config, std::ssize(sequence.tokens));
        if (sequence.cache->length == 0)
            sequence.cache->minRowMaxScore = -minusInfinity;
        entries.push_back({sequence, {row, row + std::ssize(sequence.tokens) - sequence.cache->length}});
        row = entries.back().rows.end;
    }
    return entries;
}

void embedTokens(const Model& model, const std::vector<BatchEntry>& entries, Matrix& residual) {
    residual.resize(entries.back().rows.end, model.config.hiddenSize);
    for (const BatchEntry& entry : entries) {
        for (Index row = entry.rows.begin, position = entry.cache->length; row < entry.rows.end; ++row, ++position) {
            residual.row(row) = model.weights.tokenEmbeddings.getColumn(entry.tokens[position]);
            if (model.config.architecture->positionEncoding == PositionEncoding::Learned)
                residual.row(row) += model.weights.positionEmbeddings.getColumn(position);
        }
    }
}

/// Applies the per-head query and key norms and the rotary embedding, if the architecture has them.
void transformQueriesAndKeys(const ModelConfig& config, const LayerWeights& weights, Index firstPosition,
                             MutableMatrixView qkv) {
    for (Index head = 0; head < config.numHeads + config.numKvHeads; ++head) {
        auto vectors = qkv.middleCols(head * config.headDim, config.headDim);
        if (const Norm& norm = head < config.numHeads ? weights.queryNorm : weights.keyNorm; !norm.weight.empty())
            applyNorm(vectors, norm, config.normEpsilon, vectors);
    }
    if (config.architecture->positionEncoding == PositionEncoding::Rotary)
        applyRope(config.ropeFrequencies, firstPosition, qkv.leftCols(config.getQueryDim() + config.getKvDim()));
}

/// context = softmax(masked Q·Kᵀ / √d) · V for one head's new rows. Returns the smallest row maximum.
/// `savedWeights`, unless null, receives the full matrix of attention weights.
float computeHeadContext(const ModelConfig& config, const Sequence& sequence, Index layer, Index head,
                         const MaskingConfig& masking, MutableMatrixView context, Matrix* savedWeights) {
    constexpr Index rowChunkSize = 24;
    const KvCache& cache = *sequence.cache;
    const Index tokenCount = std::ssize(sequence.tokens);
    Matrix scratch(std::min(rowChunkSize, context.rows()), tokenCount);
    if (savedWeights != nullptr)
        savedWeights->setZero(tokenCount, tokenCount);

    float minRowMaxScore = -minusInfinity;
    for (Index firstRow = cache.length; firstRow < tokenCount; firstRow += rowChunkSize) {
        const Range rows{firstRow, std::min(firstRow + rowChunkSize, tokenCount)};
        // Skip the keys that are hidden from all of these rows, whose weights are exactly 0. The first key is rounded
        // down to the start of a mask word.
        Range keys = masking.isExact() ? sequence.mask->getVisibleKeyRange(rows) : Range{0, tokenCount};
        keys = {keys.begin / wordBits * wordBits, std::max<Index>(keys.end, 1)};
        MutableMatrixView weights = savedWeights != nullptr
                                        ? savedWeights->block(firstRow, keys.begin, rows.size(), keys.size())
                                        : scratch.block(0, 0, rows.size(), keys.size());
        cache.computeScores(config, layer, head, {firstRow, keys.begin}, weights);
        for (Index row = 0; row < rows.size(); ++row) {
            const auto maskRow = sequence.mask->getRow(firstRow + row).subspan(keys.begin / wordBits);
            const std::span<float> cells = getRowSpan(weights, row);
            minRowMaxScore = std::min(minRowMaxScore, maskedSoftmax(cells, maskRow, masking, cells));
        }
        cache.computeContext(config, layer, head, weights, keys.begin,
                             context.middleRows(firstRow - cache.length, rows.size()));
    }
    return minRowMaxScore;
}

void applyAttention(const Model& model, const std::vector<BatchEntry>& entries, Index layer,
                    const MaskingConfig& masking, bool keepWeights, LayerActivations& current) {
    const ModelConfig& config = model.config;
    double costNs = 0; // an estimate for parallelFor
    for (const BatchEntry& entry : entries) {
        MutableMatrixView qkv = current.qkv.middleRows(entry.rows.begin, entry.rows.size());
        transformQueriesAndKeys(config, model.weights.layers[layer], entry.cache->length, qkv);
        entry.cache->storeQkv(config, layer, qkv);
        costNs += static_cast<double>((entry.rows.size() + 6) * std::ssize(entry.tokens) * config.getQueryDim()) / 15;
    }

    // One job for each sequence and head.
    const Index jobCount = std::ssize(entries) * config.numHeads;
    std::vector<float> minRowMaxScores(jobCount);
    current.context.resize(current.qkv.rows(), config.getQueryDim());
    current.attentionWeights.resize(keepWeights ? jobCount : 0);
    parallelFor(jobCount, 1, costNs, [&](Range job) {
        const BatchEntry& entry = entries[job.begin / config.numHeads];
        const Index head = job.begin % config.numHeads;
        minRowMaxScores[job.begin] = computeHeadContext(
            config, entry, layer, head, masking,
            current.context.block(entry.rows.begin, head * config.headDim, entry.rows.size(), config.headDim),
            keepWeights ? &current.attentionWeights[job.begin] : nullptr);
    });
    for (Index job = 0; job < jobCount; ++job) {
        float& minScore = entries[job / config.numHeads].cache->minRowMaxScore;
        minScore = std::min(minScore, minRowMaxScores[job]);
    }
}

} // namespace

void runForwardPass(const Model& model, std::span<const Sequence> batch, const MaskingConfig& masking,
                    Activations& activations, const CancelToken& cancel) {
    const ModelConfig& config = model.config;
    const bool keepForBackward = activations.keepForBackward;
    const std::vector<BatchEntry> entries = prepareBatch(config, batch);
    Matrix& residual = activations.residual; // tokens × hiddenSize
    const auto normalizeResidual = [&](const Norm& norm, Matrix& output, NormTrace& trace) {
        output.resizeLike(residual);
        applyNorm(residual, norm, config.normEpsilon, output, keepForBackward ? &trace : nullptr);
    };

    embedTokens(model, entries, residual);
    activations.layers.resize(keepForBackward ? config.numLayers : 1);
    for (Index layer = 0; layer < config.numLayers; ++layer) {
        cancel.throwIfCancelled();
        const LayerWeights& weights = model.weights.layers[layer];
        LayerActivations& current = activations.layers[keepForBackward ? layer : 0];

        normalizeResidual(weights.attentionNorm, current.attentionInput, current.attentionNorm);
        applyLinear(current.attentionInput, weights.qkv, current.qkv);
        applyAttention(model, entries, layer, masking, keepForBackward, current);
        if (layer + 1 == config.numLayers && !activations.outputRows.empty()) {
            for (Matrix* matrix : {&residual, &current.context})
                *matrix = Matrix((*matrix)(activations.outputRows, Eigen::seqN(0, matrix->cols())));
        }
        applyLinear(current.context, weights.attentionOut, activations.update);
        residual += activations.update;

        normalizeResidual(weights.mlpNorm, current.mlpInput, current.mlpNorm);
        applyLinear(current.mlpInput, weights.mlpIn, current.intermediate);
        applyActivation(config, current.intermediate, keepForBackward ? &current.activationDerivative : nullptr);
        applyLinear(current.intermediate.leftCols(config.intermediateSize), weights.mlpOut, activations.update);
        residual += activations.update;

        if (activations.observer)
            activations.observer(layer, residual);
    }
    normalizeResidual(model.weights.finalNorm, activations.lastHiddenState, activations.finalNorm);
    for (const Sequence& sequence : batch)
        sequence.cache->length = std::ssize(sequence.tokens);
}

void computeLogits(const Model& model, const MatrixView& lastHiddenState, Matrix& logits) {
    model.weights.getLmHead().multiply(lastHiddenState, logits);
}

Matrix computeFiniteLogits(const Model& model, const MatrixView& lastHiddenState) {
    if (!lastHiddenState.allFinite())
        throwError("The model's output is NaN under this mask and method.");
    Matrix logits;
    computeLogits(model, lastHiddenState, logits);
    return logits;
}

} // namespace maskscope
