#include "core/model/kv_cache.h"

#include "core/base/memory.h"
#include "core/kernels/multiply.h"

#include <ranges>

namespace maskscope {

void KvCache::KvHead::copyPrefix(const KvHead& source, Index tokenCount) {
    if (tokenCount == 0)
        return;
    keys.copyTopLeft(source.keys, keys.rows(), tokenCount);
    values.copyTopLeft(source.values, tokenCount, values.cols());
}

void KvCache::reserveTokens(const ModelConfig& config, Index tokenCount) {
    if (tokenCount <= capacity_)
        return;
    const Index capacity = std::max(tokenCount, std::min(config.maxPositions, tokenCount + tokenCount / 4 + 32));
    const Index floatsPerToken = config.numLayers * (config.getQueryDim() + 2 * config.getKvDim());
    checkMemory(static_cast<double>((capacity - capacity_) * floatsPerToken) * sizeof(float),
                translateText("A text of %1 tokens", formatInteger(tokenCount)));
    queries_.resize(config.numLayers);
    for (Matrix& queries : queries_)
        queries.conservativeResize(capacity, config.getQueryDim());
    kvHeads_.resize(config.numLayers * config.numKvHeads);
    for (KvHead& kvHead : kvHeads_) {
        KvHead grown{.keys = {config.headDim, capacity}, .values = {capacity, config.headDim}};
        grown.copyPrefix(kvHead, length);
        kvHead = std::move(grown);
    }
    capacity_ = capacity;
}

void KvCache::storeQkv(const ModelConfig& config, Index layer, const MatrixView& qkv) {
    queries_[layer].middleRows(length, qkv.rows()) = qkv.leftCols(config.getQueryDim());
    for (Index index = 0; index < config.numKvHeads; ++index) {
        KvHead& kvHead = kvHeads_[layer * config.numKvHeads + index];
        const Index column = config.getQueryDim() + index * config.headDim;
        kvHead.keys.setColumns(length, qkv.middleCols(column, config.headDim));
        kvHead.values.setRows(length, qkv.middleCols(column + config.getKvDim(), config.headDim));
    }
}

void copyKeysAndValues(const ModelConfig& config, const KvCache& source, KvCache& target) {
    target.length = 0;
    target.reserveTokens(config, source.length);
    for (auto&& [targetHead, sourceHead] : std::views::zip(target.kvHeads_, source.kvHeads_))
        targetHead.copyPrefix(sourceHead, source.length);
    target.length = source.length;
    target.minRowMaxScore = source.minRowMaxScore;
}

KvCache KvCache::copyPrefix(const ModelConfig& config, Index tokenCount) const {
    KvCache copy;
    if (tokenCount == 0)
        return copy;
    copyKeysAndValues(config, *this, copy);
    for (auto&& [target, source] : std::views::zip(copy.queries_, queries_))
        target.topRows(tokenCount) = source.topRows(tokenCount);
    copy.length = tokenCount;
    return copy;
}

void KvCache::computeScores(const ModelConfig& config, Index layer, Index head, Cell topLeft,
                            const MutableMatrixView& scores) const {
    maskscope::computeScores(queries_[layer].block(topLeft.row, head * config.headDim, scores.rows(), config.headDim),
                             getKvHead(config, layer, head).keys,
                             computeScoreScale(Scaling::SquareRoot, config.headDim), scores, topLeft.key);
}

void KvCache::computeContext(const ModelConfig& config, Index layer, Index head, const MatrixView& weights,
                             Index firstKey, const MutableMatrixView& context) const {
    multiplyMatrices(weights, getKvHead(config, layer, head).values, context, {.firstRow = firstKey});
}

Scores KvCache::getHeadScores(const ModelConfig& config, Index layer, Index head) const {
    config.checkHead(layer, head);
    const KvHead& kvHead = getKvHead(config, layer, head);
    return Scores::fromQueriesAndKeys(queries_[layer].block(0, head * config.headDim, length, config.headDim),
                                      kvHead.keys.toMatrix(config.headDim, length).transpose(),
                                      kvHead.values.toMatrix(length, config.headDim));
}

} // namespace maskscope
