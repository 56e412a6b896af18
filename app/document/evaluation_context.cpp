#include "app/document/evaluation_context.h"
#include "app/document/unknown_words.h"
#include "core/training/trainer.h"

namespace maskscope {
namespace {

ModelKey getModelKey(const Scene& scene) {
    return {scene.modelName,
            trainedModelNames.contains(scene.modelName) ? std::optional(scene.training) : std::nullopt};
}

/// Rows that carry the labels of the last keys are those tokens, wherever the mask's alignment puts its diagonal.
Index findFirstQueryIndex(const Frame& frame) {
    const Index offset = frame.keyLabels.size() - frame.queryLabels.size();
    const bool areLastTokens = offset >= 0 && frame.keyLabels.sliced(offset) == frame.queryLabels;
    return areLastTokens ? offset : frame.getAttention().getMask().getQueryPosition(0);
}

} // namespace

EvaluationContext::EvaluationContext(const EvaluationRequest& request, const ViewInfo& view, EvaluationCache& cache,
                                     const CancelToken& cancel)
    : request(request), scene(request.input.scene), cancel(cancel), frame{request.input, &view}, cache_(cache) {
    if (view.usesSceneMask)
        frame.appliedRules.push_back(scene.masking.rule);
}

const LabelledScores& EvaluationContext::getSourceScores() {
    return getOrCompute(scene.source, [&] { return computeSourceScores(scene.source); });
}

void EvaluationContext::evaluateSource() {
    if (!frame.view->usesModel(scene)) {
        frame.queryLabels = getSourceScores().queryLabels;
        frame.keyLabels = getSourceScores().keyLabels;
    } else {
        setModelInput(scene.sentence);
        if (frame.view->usesSource() && !scene.source.labels.isEmpty())
            frame.queryLabels = frame.keyLabels = scene.source.labels;
        checkLabelCount(frame.keyLabels, std::ssize(frame.tokens));
    }
    frame.heatmap.attention = computeAttention(scene.masking);
    frame.firstQueryIndex = findFirstQueryIndex(frame);
}

void EvaluationContext::setModelInput(const ModelText& text, const TokenIds& appendedTokens) {
    frame.model = getDecoder().getSharedModel();
    frame.tokens = text.toTokenIds(*frame.model);
    frame.tokens.append_range(appendedTokens);
    frame.model->config.checkHead(scene.layerIndex, scene.headIndex);
    frame.queryLabels = frame.keyLabels = frame.model->tokenizer->getLabels(frame.tokens);
    if (scene.modelName == QLatin1String(builtinModelName))
        frame.unknownWords = findUnknownWords(frame.keyLabels);
}

void EvaluationContext::shareForwardPass() {
    const Frame* last = cache_.lastFrame.get();
    const bool isSamePass = last != nullptr && last->forwardPass && last->model == frame.model &&
                            last->forwardPass->getTokens() == getRevealedTokens() &&
                            last->scene.masking == scene.masking;
    frame.forwardPass = isSamePass ? last->forwardPass : std::make_shared<const Decoder>(getDecoder().fork());
    frame.sink = measureAttentionSink(frame.getAttention(), cancel);
    if (scene.omitsFirstKeyFromScale && frame.sink.maxOtherWeight > 0)
        frame.heatmap.colorScaleMax = frame.sink.maxOtherWeight;
}

void EvaluationContext::predictRows() {
    frame.rowPredictions = getOrCompute(std::pair(getPassKey(scene.masking), frame.tokens), [&] {
        return predictEveryRow(runForwardPass(scene.masking), frame.tokens, cancel);
    });
}

HeatmapHandle EvaluationContext::addHeatmap(const HeatmapData& heatmap) {
    frame.extraHeatmaps.push_back(heatmap);
    frame.extraHeatmaps.back().colorScaleMax = frame.heatmap.colorScaleMax;
    return frame.extraHeatmaps.size() - 1;
}

std::shared_ptr<const Attention> EvaluationContext::computeAttention(const Masking& masking) {
    if (frame.model) {
        const Decoder& decoder = runForwardPass(masking);
        return std::make_shared<Attention>(decoder.createAttention(scene.layerIndex, scene.getHead(), masking.rule));
    }
    std::shared_ptr<const Scores> scores = getSourceScores().scores;
    const Index revealedCount = frame.navigation.revealedTokenCount;
    if (const Index hiddenCount = scores->getKeyCount() - revealedCount; revealedCount > 0 && hiddenCount > 0)
        scores = std::make_shared<Scores>(
            scores->slicePrefix(std::max<Index>(1, scores->getQueryCount() - hiddenCount), revealedCount));
    return std::make_shared<Attention>(scores, masking.rule, masking.config, cancel);
}

Decoder& EvaluationContext::getDecoder() {
    // The last frame keeps its model alive, so returning to it after a model that failed loads nothing.
    const SharedFrame& lastFrame = cache_.lastFrame;
    const bool isLoaded = lastFrame && lastFrame->model && getModelKey(lastFrame->scene) == getModelKey(scene);
    return *getOrCompute(getModelKey(scene),
                         [&] { return std::make_shared<Decoder>(isLoaded ? lastFrame->model : loadOrTrainModel()); });
}

Decoder& EvaluationContext::runForwardPass(const Masking& masking) {
    Decoder& decoder = getDecoder();
    decoder.runForward(getRevealedTokens(), masking.rule, masking.config, /*useCache=*/true, cancel);
    return decoder;
}

TokenIds EvaluationContext::getRevealedTokens() const {
    TokenIds tokens = frame.tokens;
    if (frame.navigation.isExplore() && frame.navigation.revealedTokenCount > 0)
        tokens.resize(std::min(frame.navigation.revealedTokenCount, std::ssize(tokens)));
    return tokens;
}

ForwardPassKey EvaluationContext::getPassKey(const Masking& masking) const {
    return {getModelKey(scene), getRevealedTokens(), masking};
}

const Corpus& EvaluationContext::getCorpus() {
    const std::shared_ptr<const QString>& text = scene.training.corpus;
    return getOrCompute(text, [&] {
        return text ? Corpus::fromText(demoTrainingConfig, *text, cancel) : Corpus::fromGrammar(demoTrainingConfig);
    });
}

std::shared_ptr<const Model> EvaluationContext::loadOrTrainModel() {
    if (!trainedModelNames.contains(scene.modelName))
        return loadModel(scene.modelName, cancel);
    const MaskRule rule = scene.modelName == trainedModelNames[0] ? MaskRule() : scene.training.variantMask;
    Trainer trainer(demoTrainingConfig, getCorpus(), rule, MaskingConfig(), scene.training.seed);
    for (; trainer.getStepCount() < demoTrainingConfig.stepCount; trainer.runStep()) {
        cancel.throwIfCancelled();
        cancel.reportProgress(tr("Training"), trainer.getStepCount(), demoTrainingConfig.stepCount);
    }
    return trainer.getSharedModel();
}

} // namespace maskscope
