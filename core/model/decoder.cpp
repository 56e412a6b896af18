#include "core/model/decoder.h"

#include "core/base/parallel.h"

namespace maskscope {
namespace {

/// Whether every hidden key so far had a weight of exactly 0, and an appended hidden key would too.
bool areMaskedWeightsZero(const MaskingConfig& masking, float minRowMaxScore) {
    // float32's exp is 0 below −104. With MaskingMethod::Add, the margin must also exceed the hidden score.
    const float margin = masking.method == MaskingMethod::Fill ? 105 : 1e6F;
    return masking.isExact() ||
           (masking.usesFill() && masking.fillValue < minRowMaxScore - margin - std::abs(minRowMaxScore) * 1e-6F);
}

} // namespace

CacheStatus Decoder::getCacheStatus(Index prefixLength, const Mask& mask, const MaskingConfig& masking) const {
    if (prefixLength == 0 || masking != masking_)
        return CacheStatus::Empty;
    if (!mask.hasSamePrefix(mask_, prefixLength))
        return CacheStatus::MaskChangesRows;
    const bool isSameSequence = prefixLength == mask.getKeyCount() && prefixLength == mask_.getKeyCount();
    if (isSameSequence || areMaskedWeightsZero(masking, getCache().minRowMaxScore))
        return CacheStatus::Reused;
    return CacheStatus::MethodReadsMasked;
}

Decoder Decoder::fork() const {
    shared_->isFrozen = true;
    return *this;
}

void Decoder::truncateCache(Index length) {
    if (shared_->isFrozen)
        shared_ = std::make_shared<SharedCache>(getCache().copyPrefix(model_->config, length));
    shared_->cache.length = length;
}

ForwardStats Decoder::runForward(std::span<const TokenId> tokens, const MaskRule& rule, const MaskingConfig& masking,
                                 bool useCache, const CancelToken& cancel) {
    model_->config.checkTokens(tokens);
    const Index tokenCount = std::ssize(tokens);
    Mask mask(rule, tokenCount, tokenCount, cancel);
    const Index prefixLength =
        std::ranges::mismatch(tokens, std::span(tokens_).first(getCache().length)).in1 - tokens.begin();
    const CacheStatus status = useCache ? getCacheStatus(prefixLength, mask, masking) : CacheStatus::Disabled;

    const Index reusedLength = status == CacheStatus::Reused ? prefixLength : 0;
    if (reusedLength != tokenCount || reusedLength != getCache().length)
        truncateCache(reusedLength);
    tokens_.assign_range(tokens);
    mask_ = std::move(mask);
    masking_ = masking;
    const ForwardStats stats{tokenCount - reusedLength, status};
    if (stats.computedRowCount == 0)
        return stats;

    Activations activations;
    activations.observer = [&](Index layer, const Matrix&) {
        cancel.reportProgress(tr("Running the model"), layer + 1, model_->config.numLayers);
    };
    const Sequence sequence{tokens_, &mask_, &shared_->cache};
    runForwardPass(*model_, {&sequence, 1}, masking, activations, cancel);
    lastHiddenState_.conservativeResize(tokenCount, model_->config.hiddenSize);
    lastHiddenState_.bottomRows(stats.computedRowCount) = activations.lastHiddenState;
    return stats;
}

Attention Decoder::createAttention(Index layer, std::optional<Index> head, const MaskRule& rule) const {
    if (head)
        return Attention(getHeadScores(layer, *head), rule, masking_);
    std::vector<Scores> heads(model_->config.numHeads);
    parallelFor(std::ssize(heads), 1, 1e4 * static_cast<double>(getCache().length),
                [&](Range job) { heads[job.begin] = getHeadScores(layer, job.begin); });
    return Attention::fromMeanOfHeads(std::move(heads), rule, masking_);
}

Vector Decoder::computeRowWeights(Index layer, std::optional<Index> head, Index row) const {
    const ModelConfig& config = model_->config;
    config.checkHead(layer, head.value_or(0));
    Matrix weights = Matrix::Zero(1, getCache().length);
    if (!head) {
        for (Index index = 0; index < config.numHeads; ++index)
            weights += computeRowWeights(layer, index, row);
        return weights / static_cast<float>(config.numHeads);
    }
    getCache().computeScores(config, layer, *head, {row, 0}, weights);
    maskedSoftmax(getRowSpan(weights, 0), mask_.getRow(row), masking_, getRowSpan(weights, 0));
    return weights;
}

Matrix Decoder::computeRowLogits(Range rows) const {
    return computeFiniteLogits(*model_, lastHiddenState_.middleRows(rows.begin, rows.size()));
}

} // namespace maskscope
