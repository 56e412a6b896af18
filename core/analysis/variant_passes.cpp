#include "core/analysis/variant_passes.h"

#include "core/base/parallel.h"

#include <QThread>

#include <ranges>

namespace maskscope {
namespace {

/// A batch of this many rows spends its time on arithmetic, and not on reading the weights.
constexpr Index targetBatchRowCount = 240;

struct VariantCache {
    KvCache cache;
    Index sharedLength = 0; ///< the number of leading tokens whose keys and values are the baseline's
};

/// Each variant of a batch needs a cache of its own, so long texts get smaller batches.
Index computeMaxBatchSize(Index tokenCount) {
    constexpr Index maxCachedTokenCount = 512;
    return std::clamp<Index>(maxCachedTokenCount / tokenCount, 1, 8);
}

/// Gives each variant of `group` one of `caches`, and runs one batch on each core.
void runGroup(const ModelConfig& config, const KvCache& baseline, const VariantJob& job, std::span<const Variant> group,
              std::span<VariantCache> caches) {
    const Index batchCount = std::min<Index>(QThread::idealThreadCount(), std::ssize(group));
    parallelFor(batchCount, 1, 1e6, [&](Range batchIndex) {
        std::vector<Variant> batch;
        // Neighbours have about equal row counts, so taking turns balances the cores.
        for (Index index = batchIndex.begin; index < std::ssize(group); index += batchCount) {
            Variant& variant = batch.emplace_back(group[index]);
            auto& [cache, sharedLength] = caches[index];
            if (variant.prefixLength > sharedLength)
                copyKeysAndValues(config, baseline, cache);
            cache.length = sharedLength = variant.prefixLength;
            variant.cache = &cache;
        }
        job.runBatch(batch);
    });
}

} // namespace

std::vector<Index> findIndependentPrefixes(const Mask& mask, const MaskingConfig& masking) {
    std::vector<Index> lengths(mask.getKeyCount() + 1, 0);
    Index keyEnd = 0;
    for (Index length = 1; masking.isExact() && length < mask.getKeyCount(); ++length) {
        keyEnd = std::max(keyEnd, mask.getVisibleKeyRange({length - 1, length}).end);
        lengths[length] = keyEnd <= length ? length : lengths[length - 1];
    }
    lengths.back() = mask.getKeyCount();
    return lengths;
}

void runVariants(const ModelConfig& config, const KvCache& baseline, VariantJob job) {
    const auto countRows = [&](const Variant& variant) { return job.tokenCount - variant.prefixLength; };
    VariantProgress progress;
    for (const Variant& variant : job.variants)
        progress.totalRowCount += countRows(variant);

    // Prefixes descend, so that each pass leaves the prefix of the next one intact in its cache.
    std::ranges::reverse(job.variants);
    const auto isPriority = [&](const Variant& variant) { return variant.tokenIndex == job.priorityTokenIndex; };
    std::ranges::stable_partition(job.variants, isPriority);

    const Index threadCount = QThread::idealThreadCount();
    const Index maxBatchSize = computeMaxBatchSize(job.tokenCount);
    std::vector<VariantCache> caches(threadCount * maxBatchSize);
    for (std::span<const Variant> remaining = job.variants; !remaining.empty();) {
        const Index batchSize = std::min(divideRoundingUp(targetBatchRowCount, countRows(remaining[0])), maxBatchSize);
        const auto group =
            remaining.first(isPriority(remaining[0]) ? 1 : std::min(threadCount * batchSize, std::ssize(remaining)));
        remaining = remaining.subspan(group.size());
        runGroup(config, baseline, job, group, caches);
        for (const Variant& variant : group)
            progress.computedRowCount += countRows(variant);
        job.onGroupFinished(group, progress);
    }
}

} // namespace maskscope
