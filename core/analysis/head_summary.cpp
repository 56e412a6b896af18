#include "core/analysis/head_summary.h"

#include "core/base/parallel.h"

namespace maskscope {
namespace {

void computeHeadStatistics(const Attention& attention, HeadSummary& summary) {
    const Index tokenCount = attention.getQueryCount();
    float entropyRowCount = 0;
    forEachRowChunk(attention, Stage::Weights, {0, tokenCount}, [&](Index firstRow, const Matrix& chunk) {
        for (Index index = 0, row = firstRow; index < chunk.rows(); ++index, ++row) {
            if (row > 0) {
                summary.previousTokenWeight += chunk(index, row - 1) / static_cast<float>(tokenCount - 1);
                summary.firstTokenWeight += chunk(index, 0) / static_cast<float>(tokenCount - 1);
            }
            if (const Index visibleKeyCount = attention.getMask().countVisibleKeys(row); visibleKeyCount > 1) {
                const Range keyRange = attention.getMask().getVisibleKeyRange({row, row + 1});
                const auto weights = chunk.row(index).segment(keyRange.begin, keyRange.size()).array().max(1e-30F);
                summary.normalizedEntropy -=
                    (weights * weights.log()).sum() / std::log(static_cast<float>(visibleKeyCount));
                ++entropyRowCount;
            }
        }
    });
    summary.normalizedEntropy = std::min(1.0F, summary.normalizedEntropy / std::max(entropyRowCount, 1.0F));
}

} // namespace

std::vector<HeadSummary> summarizeHeads(const Decoder& decoder, const MaskRule& rule, const MaskingConfig& masking,
                                        Index resolution, const CancelToken& cancel) {
    const ModelConfig& config = decoder.model().config;
    const Region fullRegion{{0, decoder.getCache().length}, {0, decoder.getCache().length}};
    std::vector<HeadSummary> summaries(config.numLayers * config.numHeads);
    parallelFor(std::ssize(summaries), 1, 1e6, [&](Range job) {
        cancel.reportProgress(tr("Drawing every head"), job.begin, std::ssize(summaries));
        HeadSummary& summary = summaries[job.begin];
        summary.layer = job.begin / config.numHeads;
        summary.head = job.begin % config.numHeads;
        const Attention attention(decoder.getHeadScores(summary.layer, summary.head), rule, masking);
        summary.pooledWeights = computePooledAttention(
            attention, PoolingGrid::fromRegion(fullRegion, resolution, fullRegion), {Stage::Weights}, cancel);
        computeHeadStatistics(attention, summary);
    });
    return summaries;
}

} // namespace maskscope
