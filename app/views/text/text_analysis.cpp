#include "app/views/text/text_layout.h"
#include "core/mask/hidden_keys.h"
#include "core/model/generation.h"

namespace maskscope {
namespace {

RowOutcome predictRow(const Decoder& decoder, Index row, std::optional<TokenId> target) {
    const Vector logits = decoder.computeRowLogits({row, row + 1});
    const Prediction prediction = sampleNextToken(logits, SamplingConfig(), row + 1);
    return {prediction.top, computeProbabilities(logits)[target.value_or(prediction.chosen.token)], std::nullopt};
}

/// Continues the text after `row`. That is defined only if the row predicts the same without the tokens after it.
TokenIds continueRow(Decoder decoder, const Masking& masking, Index row, const CancelToken& cancel) {
    constexpr Index continuationLength = 10;
    TokenIds tokens = decoder.getTokens();
    const Index length = row + 1;
    if (length < std::ssize(tokens) &&
        !(masking.config.isExact() && Mask(masking.rule, length, length).hasSamePrefix(decoder.getMask(), length)))
        return {};
    tokens.resize(length);
    generate(decoder, tokens, continuationLength, {masking.rule, masking.config}, /*observer=*/{}, cancel);
    return {tokens.begin() + length, tokens.end()};
}

Decoder runToggledPass(const Decoder& baseline, const Masking& masking, Index key, const CancelToken& cancel) {
    Decoder decoder = baseline.fork();
    const TokenIds& tokens = baseline.getTokens();
    // The decoder reuses its cache only as a whole, so it is first cut to the rows that the key cannot reach.
    if (const Index length = findIndependentPrefixes(baseline.getMask(), masking.config)[key]; length > 0)
        decoder.runForward(std::span(tokens).first(length), masking.rule, masking.config, /*useCache=*/true, cancel);
    decoder.runForward(tokens, masking.rule, masking.config, /*useCache=*/true, cancel);
    return decoder;
}

/// Fills in what `analysis` lacks of its two outcomes, the quickest parts first.
void completeOutcomes(TextAnalysis& analysis, const Frame& frame, const std::function<void()>& publish,
                      const CancelToken& cancel) {
    const Decoder& baseline = *frame.forwardPass;
    const auto [row, key] = analysis.cell;
    RowOutcome& current =
        analysis.current ? *analysis.current : analysis.current.emplace(predictRow(baseline, row, {}));
    if (analysis.toggled && analysis.toggled->continuation)
        return;
    publish();
    const Masking toggledMasking{toggleHiddenKey(frame.scene.masking.rule, key), frame.scene.masking.config};
    Decoder decoder = runToggledPass(baseline, toggledMasking, key, cancel);
    RowOutcome& toggled = analysis.toggled.emplace(predictRow(decoder, row, current.candidates[0].token));
    publish();
    if (!current.continuation)
        current.continuation = continueRow(baseline.fork(), frame.scene.masking, row, cancel);
    toggled.continuation = continueRow(std::move(decoder), toggledMasking, row, cancel);
    publish();
}

} // namespace

const TextAnalysis* findTextAnalysis(const PaintContext& context) {
    const auto* analysis = std::any_cast<TextAnalysis>(context.interaction.selectionResult.get());
    const bool isCurrent = analysis != nullptr && context.frame.forwardPass &&
                           analysis->forwardPass.lock() == context.frame.forwardPass &&
                           analysis->cell.row == context.getSelectedCell().row;
    return isCurrent ? analysis : nullptr;
}

bool shouldRunAblation(const PaintContext& context) {
    constexpr Index maxAutomaticTokenCount = 256;
    const auto& options = context.getOptions<TextOptions>();
    return options.runsAblation.value_or(context.getAttention().getKeyCount() <= maxAutomaticTokenCount ||
                                         options.shading == TextShading::Effect);
}

TextAnalysis analyzeSelection(const SelectionRequest& request, const CancelToken& cancel) {
    const PaintContext context{request.frame, request.interaction};
    const Frame& frame = request.frame;
    const Cell cell = context.getSelectedCell();
    const TextAnalysis* previous = findTextAnalysis(context);
    TextAnalysis analysis = previous != nullptr
                                ? *previous
                                : TextAnalysis{.forwardPass = frame.forwardPass, .cell = cell, .ablation = {cell.row}};
    if (std::exchange(analysis.cell, cell) != cell)
        analysis.toggled.reset();
    analysis.ablation.priorityTokenIndex = cell.key;
    const auto publish = [&] {
        if (request.publishPartialResult)
            request.publishPartialResult(analysis);
    };
    const auto publishProgress = [&](const VariantProgress& progress) {
        const double remainingFraction = previous != nullptr ? 1 - previous->ablationProgress : 1;
        analysis.ablationProgress =
            1 - remainingFraction * (1 - toDouble(progress.computedRowCount) / toDouble(progress.totalRowCount));
        publish();
    };
    try {
        analysis.errorMessage.clear();
        completeOutcomes(analysis, frame, publish, cancel);
        if (shouldRunAblation(context))
            completeTokenAblation(analysis.ablation, *frame.forwardPass, frame.scene.masking.rule, publishProgress,
                                  cancel);
    } catch (const Error&) {
        analysis.errorMessage = translateCurrentException().message;
    }
    return analysis;
}

} // namespace maskscope
