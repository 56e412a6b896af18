#include "app/views/generate/generate_view.h"
#include "core/model/kv_cache.h"

namespace maskscope {
namespace {

std::vector<bool> findChangedRows(const Attention& before, const Attention& after) {
    // Under after-renormalize, a hidden key changes nothing but the rounding.
    const bool isRoundingOnly = after.getMaskingConfig().method == MaskingMethod::AfterRenormalize &&
                                after.getMask().hasSamePrefix(before.getMask(), before.getQueryCount());
    const float tolerance = isRoundingOnly ? 1e-3F : 1e-6F;
    std::vector<bool> isRowChanged;
    forEachRowChunk(before, Stage::Weights, {0, before.getQueryCount()}, [&](Index firstRow, const Matrix& previous) {
        Matrix change = after.compute(Stage::Weights, {firstRow, firstRow + previous.rows()});
        change.leftCols(previous.cols()) -= previous;
        for (const auto row : change.rowwise())
            isRowChanged.push_back(row.cwiseAbs().maxCoeff() > tolerance);
    });
    return isRowChanged;
}

/// The next token's logits if the decoder's cache, of all of `tokens` but the last, is reused, valid or not.
Vector computeLogitsWithCache(const Decoder& decoder, const TokenIds& tokens, const Mask& mask,
                              const MaskingConfig& config, const CancelToken& cancel) {
    KvCache cache;
    copyKeysAndValues(decoder.model().config, decoder.getCache(), cache);
    const Sequence sequence{tokens, &mask, &cache};
    Activations activations;
    runForwardPass(decoder.model(), {&sequence, 1}, config, activations, cancel);
    Matrix logits;
    computeLogits(decoder.model(), activations.lastHiddenState, logits);
    return logits;
}

/// The part of a step that does not depend on the sampling settings.
struct StepOutput {
    std::shared_ptr<const Attention> attention;
    Vector logits;
    GenerationStep step;
};

/// The last step is really run, from the text without its last token, so that its cost is counted and not assumed.
StepOutput runGenerationStep(EvaluationContext& evaluation, const GenerateSettings& settings) {
    const Scene& scene = evaluation.scene;
    const TokenIds& tokens = evaluation.frame.tokens;
    const CancelToken& cancel = evaluation.cancel;
    const auto& [rule, config] = scene.masking;
    Decoder& decoder = evaluation.getDecoder();
    const auto createAttention = [&] {
        return std::make_shared<const Attention>(decoder.createAttention(scene.layerIndex, scene.getHead(), rule));
    };
    std::shared_ptr<const Attention> previous;
    std::optional<Vector> logitsWithCache;
    if (!settings.generatedTokens.empty()) {
        decoder.runForward(std::span(tokens).first(tokens.size() - 1), rule, config, /*useCache=*/true, cancel);
        previous = createAttention();
        const Mask mask(rule, std::ssize(tokens), std::ssize(tokens), cancel);
        if (!config.isExact() || !mask.hasSamePrefix(previous->getMask(), previous->getQueryCount()))
            logitsWithCache = computeLogitsWithCache(decoder, tokens, mask, config, cancel);
    }
    GenerationStep step;
    step.forwardStats = decoder.runForward(tokens, rule, config, settings.useCache || !previous, cancel);
    const std::shared_ptr<const Attention> attention = createAttention();
    const Vector logits = decoder.computeNextLogits();
    step.modelProbabilities = computeProbabilities(logits);
    if (logitsWithCache)
        step.cacheError = (computeProbabilities(*logitsWithCache) - step.modelProbabilities)
                              .cwiseAbs()
                              .maxCoeff<Eigen::PropagateNaN>();
    if (!previous)
        step.forwardStats = {std::ssize(tokens), CacheStatus::Empty};
    else if (step.forwardStats.cacheStatus != CacheStatus::Reused)
        step.changedRows = findChangedRows(*previous, *attention);
    return {attention, logits, step};
}

} // namespace

std::any GenerateView::computeResult(EvaluationContext& evaluation) const {
    const Scene& scene = evaluation.scene;
    const auto& settings = scene.viewSettings.get<GenerateSettings>();
    Frame& frame = evaluation.frame;
    evaluation.setModelInput(settings.prompt, settings.generatedTokens);
    const Index promptLength = std::ssize(frame.tokens) - std::ssize(settings.generatedTokens);
    const std::tuple key(evaluation.getPassKey(scene.masking), scene.layerIndex, scene.getHead(), promptLength,
                         settings.useCache);
    const StepOutput& output = evaluation.getOrCompute(key, [&] { return runGenerationStep(evaluation, settings); });
    // The prompt selects the colour scale, so that it stays the same while tokens are added.
    frame.heatmap = {output.attention, {Stage::UnmaskedWeights, Stage::Weights}, /*colorScaleKeyCount=*/promptLength};

    GenerationStep step = output.step;
    step.promptLength = promptLength;
    step.stopReason = getStopReason(frame.model->config, frame.tokens, promptLength);
    step.nextPrediction = sampleNextToken(output.logits, settings.sampling, std::ssize(frame.tokens));
    if (step.stopReason == StopReason::None) {
        SceneInput& nextInput = frame.nextInput.emplace(evaluation.request.input);
        nextInput.scene.viewSettings.edit<GenerateSettings>().appendToken(step.nextPrediction.chosen.token,
                                                                          scene.masking);
    }
    return step;
}

} // namespace maskscope
