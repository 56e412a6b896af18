#include "app/views/train/train_view.h"
#include "app/rendering/text.h"
#include "app/views/common/figure_widget.h"
#include "app/widgets/controls.h"

namespace maskscope {
namespace {

Answer computeLowerLossAnswer(const PaintContext& context, const QString& question, double EvalMetrics::* loss) {
    const Frame& frame = context.frame;
    const auto& [baseline, variant] = getTraining(frame).records.back().models;
    const QStringList names{getModelLabel(frame.scene, 0), getModelLabel(frame.scene, 1), tr("About equal")};
    const bool isAboutEqual = std::abs(baseline.*loss - variant.*loss) < 0.1;
    const Index lower = isAboutEqual ? 2 : (baseline.*loss < variant.*loss ? 0 : 1);
    return createChoiceAnswer(
        question, names, lower,
        translateText("%1. The loss is %2 under tril and %3 under %4, in nats per token; lower is better.",
                      names[lower], formatNumber(baseline.*loss, 2), formatNumber(variant.*loss, 2), names[1]));
}

} // namespace

TrainView::TrainView()
    : View({.id = "train",
            .title = QT_TR_NOOP("Train"),
            .playbackPosition = &Navigation::trainingStep,
            .usesTrainingSettings = true,
            .usesSceneMask = false,
            .playsContinuously = true}) {}

std::any TrainView::computeResult(EvaluationContext& evaluation) const {
    const TrainingSettings& settings = evaluation.scene.training;
    Frame& frame = evaluation.frame;
    // The cache entry keeps its records, so a later step continues the training and an earlier one trains nothing.
    MaskAblation& ablation = *evaluation.getOrCompute(settings, [&] {
        return std::make_shared<MaskAblation>(evaluation.getCorpus(), settings.variantMask, settings.seed);
    });
    const Corpus& corpus = ablation.getCorpus();
    TrainingProgress progress{ablation.trainToStep(frame.navigation.trainingStep, evaluation.cancel),
                              corpus.entropyLowerBound};
    frame.tokens = corpus.validationSet[0];
    frame.queryLabels = frame.keyLabels = corpus.tokenizer->getLabels(frame.tokens);
    const auto& [baseline, variant] = progress.records.back().models;
    progress.baselineHeatmap = evaluation.addHeatmap({std::make_shared<Attention>(baseline.scores), {Stage::Weights}});
    frame.heatmap = {std::make_shared<Attention>(variant.scores, settings.variantMask), {Stage::Weights}};
    frame.appliedRules.push_back(settings.variantMask);
    return progress;
}

AccessibleTable TrainView::createAccessibleTable(const PaintContext& context) const {
    return createTokenTable(context, [&frame = context.frame](Cell cell) {
        const auto formatWeight = [cell](const HeatmapData& heatmap) {
            return formatNumber(heatmap.attention->compute(Stage::Weights, {cell.row, cell.row + 1})(0, cell.key), 4);
        };
        return translateText("Row %1, key %2: weight %3 in the model trained under tril, and %4 under %5.",
                             quoteToken(frame.queryLabels[cell.row]), quoteToken(frame.keyLabels[cell.key]),
                             formatWeight(frame.extraHeatmaps[getTraining(frame).baselineHeatmap]),
                             formatWeight(frame.heatmap), getModelLabel(frame.scene, 1));
    });
}

QWidget* TrainView::createPage(EditorContext editor, Playback& /*playback*/) const {
    return createSingleFigurePage(editor, "training", *this);
}

std::optional<PlaybackStep> TrainView::computeStep(Snapshot snapshot, const Frame* /*frame*/,
                                                   StepDirection direction) const {
    const bool isForward = direction == StepDirection::Forward;
    Index& step = snapshot.navigation.trainingStep;
    if (isForward ? step >= demoTrainingConfig.stepCount : step == 0)
        return std::nullopt;
    step = std::clamp<Index>(step + (isForward ? 1 : -1) * MaskAblation::evalInterval, 0, demoTrainingConfig.stepCount);
    return PlaybackStep{.snapshot = snapshot, .intervalMs = 250}; // 15 seconds in all
}

std::vector<QuestionType> TrainView::listQuestionTypes() const {
    using enum QuestionType::Kind;
    return {{"lower-train-loss", Choice, tr("Choice: the lower whole-sentence loss"),
             std::bind_back(computeLowerLossAnswer, tr("Under which mask is the loss on whole sentences lower?"),
                            &EvalMetrics::trainLoss)},
            {"lower-prefix-loss", Choice, tr("Choice: the lower prefix loss"),
             std::bind_back(computeLowerLossAnswer, tr("Which model predicts better from the prefix alone?"),
                            &EvalMetrics::prefixLoss)}};
}

void TrainView::applyArguments(const ViewArguments& command, Snapshot& snapshot) const {
    if (!command.isShown)
        return;
    Scene& scene = snapshot.scene;
    if (command.arguments.hasOption("mask"))
        scene.training.variantMask = std::exchange(scene.masking.rule, {});
    scene.training.seed = static_cast<std::uint32_t>(command.arguments.getInteger("seed", scene.training.seed));
}

std::unique_ptr<View> createTrainView() {
    return std::make_unique<TrainView>();
}

} // namespace maskscope
