#include "core/analysis/attention_sink.h"

namespace maskscope {

SinkStatistics measureAttentionSink(const Attention& attention, const CancelToken& cancel) {
    constexpr Index minVisibleKeyCount = 4;
    const Index rowCount = attention.getQueryCount();
    SinkStatistics statistics;
    if (attention.getKeyCount() < 2)
        return statistics;
    forEachRowChunk(attention, Stage::Weights, {1, rowCount}, [&](Index /*firstRow*/, const Matrix& chunk) {
        cancel.throwIfCancelled();
        statistics.firstKeyWeight += chunk.col(0).sum() / static_cast<float>(rowCount - 1);
        statistics.maxOtherWeight = std::fmax(statistics.maxOtherWeight, chunk.rightCols(chunk.cols() - 1).maxCoeff());
    });
    statistics.isSink =
        statistics.firstKeyWeight > 0.5F && attention.getMask().countVisibleKeys(rowCount - 1) >= minVisibleKeyCount;
    return statistics;
}

} // namespace maskscope
