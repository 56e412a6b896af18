#include "core/analysis/token_ablation.h"

#include "core/mask/hidden_keys.h"

#include <ranges>

namespace maskscope {
namespace {

using LogProbabilities = Eigen::Array<double, 1, Eigen::Dynamic>;

/// In double precision, because a divergence is a small difference of these.
LogProbabilities computeLogSoftmax(const Vector& logits) {
    const LogProbabilities shifted = logits.cast<double>().array() - static_cast<double>(logits.maxCoeff());
    return shifted - std::log(shifted.exp().sum());
}

TokenId findTopToken(const Vector& logits) {
    return static_cast<TokenId>(std::ranges::max_element(logits) - logits.begin());
}

/// Compares predictions with the baseline's.
class PredictionComparator {
public:
    explicit PredictionComparator(const Vector& baselineLogits)
        : logProbabilities_(computeLogSoftmax(baselineLogits)), probabilities_(logProbabilities_.exp()),
          target_(findTopToken(baselineLogits)) {}

    [[nodiscard]] Candidate getTarget() const { return {target_, static_cast<float>(probabilities_[target_])}; }

    [[nodiscard]] AblationResult compareLogits(Index tokenIndex, const Vector& logits) const {
        const LogProbabilities ablated = computeLogSoftmax(logits);
        const double divergence = (probabilities_ * (logProbabilities_ - ablated)).sum();
        return {tokenIndex, static_cast<float>(std::exp(ablated[target_])), findTopToken(logits),
                static_cast<float>(std::max(0.0, divergence))};
    }

private:
    LogProbabilities logProbabilities_;
    LogProbabilities probabilities_;
    TokenId target_;
};

/// The first of `rowCount` rows from which hiding `key` takes anything; `rowCount` if there is none.
Index findFirstReader(const Mask& mask, Index key, Index rowCount) {
    Index row = 0;
    while (row < rowCount && (row == key || !mask.isVisible(row, key)))
        ++row;
    return row;
}

/// The logits of `row` in each variant of `batch`, which run on the first `tokenCount` tokens.
Matrix computeAblatedLogits(const Decoder& baseline, const MaskRule& rule, Index row, Index tokenCount,
                            std::span<const Variant> batch, const CancelToken& cancel) {
    // Masks have the size of the whole text, since their terms may depend on it.
    const Index maskSize = std::ssize(baseline.getTokens());
    std::vector<Mask> masks(batch.size());
    std::vector<Sequence> sequences;
    Activations activations;
    Index firstRow = 0;
    for (auto&& [variant, mask] : std::views::zip(batch, masks)) {
        mask = Mask(addHiddenKey(rule, variant.tokenIndex), maskSize, maskSize, cancel);
        sequences.push_back({std::span(baseline.getTokens()).first(tokenCount), &mask, variant.cache});
        activations.outputRows.push_back(firstRow + row - variant.prefixLength);
        firstRow += tokenCount - variant.prefixLength;
    }
    runForwardPass(baseline.model(), sequences, baseline.getMaskingConfig(), activations, cancel);
    return computeFiniteLogits(baseline.model(), activations.lastHiddenState);
}

} // namespace

std::vector<AblationResult> TokenAblation::rankResults() const {
    std::vector<AblationResult> ranked = results;
    std::ranges::stable_sort(ranked, std::greater(), &AblationResult::klDivergence);
    return ranked;
}

void completeTokenAblation(TokenAblation& ablation, const Decoder& baseline, const MaskRule& rule,
                           const std::function<void(const VariantProgress&)>& onProgress, const CancelToken& cancel) {
    if (ablation.isComplete)
        return;
    const Mask& mask = baseline.getMask();
    const Index row = ablation.row;
    if (!Range{0, mask.getQueryCount()}.contains(row))
        throwError("Row %1 is out of range: the rows are 0 to %2.", row, mask.getQueryCount() - 1);
    const PredictionComparator comparator(baseline.computeRowLogits({row, row + 1}));
    ablation.target = comparator.getTarget();
    const auto insertResult = [&](const AblationResult& result) {
        ablation.results.insert(
            std::ranges::lower_bound(ablation.results, result.tokenIndex, {}, &AblationResult::tokenIndex), result);
    };

    // The passes need only the shortest independent prefix that holds the row: under a causal mask, it ends there.
    const std::vector<Index> prefixLengths = findIndependentPrefixes(mask, baseline.getMaskingConfig());
    VariantJob job{.variants = {}, .tokenCount = *std::ranges::upper_bound(prefixLengths, row)};
    job.priorityTokenIndex = ablation.priorityTokenIndex;
    for (Index key = 0; key < mask.getKeyCount(); ++key) {
        if (key == row || std::ranges::binary_search(ablation.results, key, {}, &AblationResult::tokenIndex))
            continue;
        if (const Index firstReader = findFirstReader(mask, key, job.tokenCount); firstReader < job.tokenCount)
            job.variants.push_back({key, prefixLengths[firstReader]});
        else
            insertResult({key, ablation.target.probability, ablation.target.token, 0});
    }
    std::ranges::stable_sort(job.variants, {}, &Variant::prefixLength);

    std::vector<AblationResult> resultsByKey(mask.getKeyCount());
    job.runBatch = [&, tokenCount = job.tokenCount](std::span<const Variant> batch) {
        const Matrix logits = computeAblatedLogits(baseline, rule, row, tokenCount, batch, cancel);
        for (const auto [index, variant] : std::views::enumerate(batch))
            resultsByKey[variant.tokenIndex] = comparator.compareLogits(variant.tokenIndex, logits.row(index));
    };
    job.onGroupFinished = [&](std::span<const Variant> group, const VariantProgress& progress) {
        for (const Variant& variant : group)
            insertResult(resultsByKey[variant.tokenIndex]);
        if (onProgress)
            onProgress(progress);
    };
    runVariants(baseline.model().config, baseline.getCache(), std::move(job));
    ablation.isComplete = true;
}

} // namespace maskscope
