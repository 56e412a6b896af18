#include "app/views/compare/compare_layout.h"
#include "app/rendering/text.h"
#include "app/widgets/controls.h"
#include "core/model/generation.h"

namespace maskscope {
namespace {

ContinuationPreview generatePreview(EvaluationContext& evaluation, const Masking& masking) {
    constexpr Index continuationLength = 12;
    Decoder& decoder = evaluation.runForwardPass(masking);
    TokenIds tokens = evaluation.getRevealedTokens();
    const Index promptLength = std::ssize(tokens);
    const Prediction nextPrediction = sampleNextToken(decoder.computeNextLogits(), SamplingConfig(), promptLength);
    generate(decoder, tokens, continuationLength, {masking.rule, masking.config}, /*observer=*/{}, evaluation.cancel);
    return {nextPrediction, {tokens.begin() + promptLength, tokens.end()}};
}

} // namespace

CompareLayout::CompareLayout()
    : Layout({.id = "compare",
              .title = QT_TR_NOOP("Compare"),
              .settings = ViewDataMap::create<CompareSettings>(),
              .supportsRowCover = false},
             {.hasCaption = false}) {}

std::any CompareLayout::computeLayoutResult(EvaluationContext& evaluation) const {
    const Scene& scene = evaluation.scene;
    const Masking& pinned = scene.viewSettings.get<CompareSettings>().pinnedMasking;
    const auto computePinnedAttention = [&] { return evaluation.computeAttention(pinned); };
    std::shared_ptr<const Attention> pinnedAttention;
    CompareResult result;
    if (evaluation.frame.model) {
        // In this order, each masking takes one forward pass.
        const ForwardPassKey pinnedKey = evaluation.getPassKey(pinned);
        result.preview = evaluation.getOrCompute(evaluation.getPassKey(scene.masking),
                                                 [&] { return generatePreview(evaluation, scene.masking); });
        pinnedAttention =
            evaluation.getOrCompute(std::tuple(pinnedKey, scene.layerIndex, scene.getHead()), computePinnedAttention);
        result.pinnedPreview = evaluation.getOrCompute(pinnedKey, [&] { return generatePreview(evaluation, pinned); });
    } else {
        pinnedAttention = computePinnedAttention();
    }
    result.pinnedHeatmap = evaluation.addHeatmap({pinnedAttention, {Stage::Weights}});
    evaluation.frame.appliedRules.push_back(pinned.rule);
    return result;
}

AccessibleTable CompareLayout::createAccessibleTable(const PaintContext& context) const {
    return createTokenTable(context, [&frame = context.frame](Cell cell) {
        const auto formatWeight = [cell](const HeatmapData& heatmap) {
            return formatNumber(heatmap.attention->compute(Stage::Weights, {cell.row, cell.row + 1})(0, cell.key), 4);
        };
        return translateText("Row %1, key %2: weight %3 under the pinned mask and %4 now.",
                             quoteToken(frame.queryLabels[cell.row]), quoteToken(frame.keyLabels[cell.key]),
                             formatWeight(frame.extraHeatmaps[frame.getResult<CompareResult>().pinnedHeatmap]),
                             formatWeight(frame.heatmap));
    });
}

QWidget* CompareLayout::createControls(EditorContext editor) const {
    QPushButton* pin = createButton("pin", tr("Pin the current mask"), [=] {
        editor.document.applyEdit(tr("Pin the mask"), [](Scene& scene) {
            scene.viewSettings.edit<CompareSettings>().pinnedMasking = scene.masking;
        });
    });
    editor.bindToState(pin, [=] {
        pin->setEnabled(editor.getSettings<CompareSettings>().pinnedMasking != editor.getScene().masking);
    });
    return pin;
}

Options CompareLayout::listCommandLineOptions() const {
    return {{"pin", "EXPR|FILE", "The other mask in the compare view (default tril)."}};
}

void CompareLayout::applyArguments(const ViewArguments& command, Snapshot& snapshot) const {
    if (command.arguments.hasOption("pin"))
        snapshot.scene.viewSettings.edit<CompareSettings>().pinnedMasking = {command.readMaskRule("pin"),
                                                                             MaskingConfig()};
}

std::unique_ptr<View> createCompareLayout() {
    return std::make_unique<CompareLayout>();
}

} // namespace maskscope
