#include "core/analysis/influence.h"

#include "core/base/memory.h"

#include <cmath>
#include <ranges>

namespace maskscope {
namespace {

Replacement getDefaultReplacement(const Model& model) {
    const auto getLastToken = [&](const char* word, TokenId fallback) {
        const TokenIds tokens = model.tokenizer->encodeWithoutSpecialTokens(word);
        return !tokens.empty() && tokens.back() < model.config.vocabSize ? tokens.back() : fallback;
    };
    const TokenId token = getLastToken(" the", 0);
    const TokenId fallbackToken = getLastToken(" a", token);
    return {token, fallbackToken != token ? fallbackToken : static_cast<TokenId>((token + 1) % model.config.vocabSize)};
}

/// The result of one forward pass over all tokens.
struct ResidualPass {
    KvCache cache;
    std::vector<Matrix> residuals; ///< after each measured layer
};

ResidualPass runResidualPass(const Model& model, const TokenIds& tokens, const Mask& mask, const MaskingConfig& masking,
                             Range layers, const CancelToken& cancel) {
    ResidualPass pass;
    Activations activations;
    activations.observer = [&](Index layer, const Matrix& residual) {
        if (layers.contains(layer))
            pass.residuals.push_back(residual);
    };
    const Sequence sequence{tokens, &mask, &pass.cache};
    runForwardPass(model, {&sequence, 1}, masking, activations, cancel);
    return pass;
}

/// Under tril, `fill` and `after-renormalize` are equal in exact arithmetic, so they differ only by rounding error.
std::vector<Vector> measureRounding(const Model& model, const TokenIds& tokens, const InfluenceOptions& options,
                                    const std::vector<Matrix>& baseline, const CancelToken& cancel) {
    constexpr float normFraction = 1e-5F;
    constexpr float distanceFactor = 10;
    const auto runUnderTril = [&](const MaskingConfig& masking) {
        if (options.rule == MaskRule() && options.masking == masking)
            return baseline;
        const Mask tril(MaskRule(), std::ssize(tokens), std::ssize(tokens), cancel);
        return runResidualPass(model, tokens, tril, masking, options.layers, cancel).residuals;
    };
    const std::vector<Matrix> filled = runUnderTril({MaskingMethod::Fill});
    const std::vector<Matrix> renormalized = runUnderTril({MaskingMethod::AfterRenormalize});

    std::vector<Vector> rounding;
    for (std::size_t layer = 0; layer < baseline.size(); ++layer) {
        Vector distances = (filled[layer] - renormalized[layer]).rowwise().norm();
        // Under after-renormalize each replaced token causes new rounding errors, and one row's distance is only one
        // sample of them.
        if (options.masking.method == MaskingMethod::AfterRenormalize)
            distances.setConstant(distances.maxCoeff<Eigen::PropagateNumbers>());
        // fmax ignores the NaN that an underflow in after-renormalize gives.
        for (Index row = 0; row < distances.size(); ++row)
            distances[row] = std::fmax(normFraction * baseline[layer].row(row).norm(), distanceFactor * distances[row]);
        rounding.push_back(std::move(distances));
    }
    return rounding;
}

/// Writes the columns of `batch` in `distances`.
void measureReplacements(const Model& model, const TokenIds& tokens, const Mask& mask, const InfluenceOptions& options,
                         const ResidualPass& baseline, std::span<const Variant> batch, std::vector<Matrix>& distances,
                         const CancelToken& cancel) {
    std::vector<TokenIds> replacedTokens(batch.size(), tokens);
    std::vector<Sequence> sequences;
    for (auto&& [variant, ids] : std::views::zip(batch, replacedTokens)) {
        ids[variant.tokenIndex] = options.replacement.getReplacementFor(tokens[variant.tokenIndex]);
        sequences.push_back({ids, &mask, variant.cache});
    }
    Activations activations;
    activations.observer = [&](Index layer, const Matrix& residual) {
        if (!options.layers.contains(layer))
            return;
        const Index layerIndex = layer - options.layers.begin;
        Index firstRow = 0;
        for (const Variant& variant : batch) {
            const Index rowCount = std::ssize(tokens) - variant.prefixLength;
            const auto change =
                residual.middleRows(firstRow, rowCount) - baseline.residuals[layerIndex].bottomRows(rowCount);
            distances[layerIndex].col(variant.tokenIndex).tail(rowCount) = change.rowwise().norm();
            firstRow += rowCount;
        }
    };
    runForwardPass(model, sequences, options.masking, activations, cancel);
}

} // namespace

Replacement Replacement::fromWord(const Model& model, const QString& word) {
    const Replacement fallback = getDefaultReplacement(model);
    if (word.isEmpty())
        return fallback;
    for (const QString& candidate : {QString(u' ' + word), word})
        if (const TokenIds tokens = model.tokenizer->encodeWithoutSpecialTokens(candidate); tokens.size() == 1)
            return {tokens[0], fallback.getReplacementFor(tokens[0])};
    throwError("The replacement must be one token, but this model splits %1 into %2.", quoteText(word),
               std::ssize(model.tokenizer->encodeWithoutSpecialTokens(word)));
}

void completeInfluence(Influence& influence, const Model& model, const TokenIds& tokens,
                       const InfluenceOptions& options, const CancelToken& cancel) {
    if (influence.isComplete())
        return;
    model.config.checkTokens(tokens);
    model.config.checkHead(options.layers.begin, 0);
    model.config.checkHead(options.layers.end - 1, 0);
    const Index tokenCount = std::ssize(tokens);
    const Index floatCount = options.layers.size() * tokenCount * (tokenCount + 3 * model.config.hiddenSize);
    checkMemory(static_cast<double>(floatCount) * sizeof(float), tr("The leak test"));

    const QString activity = tr("Replacing each token in turn");
    cancel.reportProgress(activity, 0, 1);
    const Mask mask(options.rule, tokenCount, tokenCount, cancel);
    const ResidualPass baseline = runResidualPass(model, tokens, mask, options.masking, options.layers, cancel);
    if (influence.byLayer.empty())
        influence = {std::vector<Matrix>(options.layers.size(), Matrix::Zero(tokenCount, tokenCount)),
                     measureRounding(model, tokens, options, baseline.residuals, cancel),
                     std::vector<bool>(tokenCount, false)};

    const std::vector<Index> prefixLengths = findIndependentPrefixes(mask, options.masking);
    VariantJob job{.variants = {}, .tokenCount = tokenCount, .priorityTokenIndex = options.priorityColumn};
    Index earlierRowCount = 0; // of the columns that a cancelled run measured
    for (Index column = 0; column < tokenCount; ++column) {
        if (influence.isColumnMeasured[column])
            earlierRowCount += tokenCount - prefixLengths[column];
        else
            job.variants.push_back({column, prefixLengths[column]});
    }
    job.runBatch = [&](std::span<const Variant> batch) {
        measureReplacements(model, tokens, mask, options, baseline, batch, influence.byLayer, cancel);
    };
    job.onGroupFinished = [&](std::span<const Variant> group, const VariantProgress& passes) {
        for (const Variant& variant : group)
            influence.isColumnMeasured[variant.tokenIndex] = true;
        // The baseline pass is work too.
        const VariantProgress progress{tokenCount + passes.computedRowCount, tokenCount + passes.totalRowCount};
        cancel.reportProgress(activity, earlierRowCount + progress.computedRowCount,
                              earlierRowCount + progress.totalRowCount);
        if (options.onProgress)
            options.onProgress(progress);
    };
    runVariants(model.config, baseline.cache, std::move(job));
}

InfluenceSummary summarizeInfluence(const Influence& influence, Index layerIndex) {
    const Matrix& distances = influence.byLayer[layerIndex];
    InfluenceSummary summary;
    for (Index row = 0; row < distances.rows(); ++row) {
        const float rounding = influence.roundingByLayer[layerIndex][row];
        for (Index column = 0; column < distances.cols(); ++column) {
            const float distance = distances(row, column);
            if (distance == 0 || !influence.isColumnMeasured[column])
                continue;
            if (std::isnan(distance))
                ++summary.nanCount;
            else if (column > row && distance > rounding)
                ++summary.leakCount;
            else if (column > row)
                ++summary.roundingCount;
            else if (distance > rounding)
                summary.maxLookback = std::max(summary.maxLookback, row - column);
        }
    }
    return summary;
}

} // namespace maskscope
