#include "app/views/heads/heads_layout.h"
#include "app/rendering/text.h"
#include "app/widgets/controls.h"

namespace maskscope {

HeadsLayout::HeadsLayout()
    : Layout({.id = "heads",
              .title = QT_TR_NOOP("Heads"),
              .options = ViewDataMap::create<HeadsOptions>(),
              .requiresModel = true,
              .supportsRowCover = false},
             {.group = LayoutGroup::WholeModel,
              .isZoomable = false,
              .describesWeights = false,
              .usageHint = QT_TR_NOOP("Click a head to open it.")}) {}

std::any HeadsLayout::computeLayoutResult(EvaluationContext& evaluation) const {
    constexpr Index thumbnailResolution = 48;
    const Masking& masking = evaluation.scene.masking;
    return evaluation.getOrCompute(evaluation.getPassKey(masking), [&] {
        return std::make_shared<const std::vector<HeadSummary>>(summarizeHeads(
            evaluation.runForwardPass(masking), masking.rule, masking.config, thumbnailResolution, evaluation.cancel));
    });
}

QString describeHead(const HeadSummary& head) {
    return translateText(
        "Layer %1, head %2: %3 on the previous token, %4 on the first token, %5 of the widest possible spread.",
        head.layer, head.head, formatPercent(head.previousTokenWeight), formatPercent(head.firstTokenWeight),
        formatPercent(head.normalizedEntropy));
}

AccessibleTable HeadsLayout::createAccessibleTable(const PaintContext& context) const {
    const Frame& frame = context.frame;
    const ModelConfig& config = frame.model->config;
    AccessibleTable table;
    for (Index layer = 0; layer < config.numLayers; ++layer)
        table.rowHeaders.append(translateText("layer %1", layer));
    for (Index head = 0; head < config.numHeads; ++head)
        table.columnHeaders.append(translateText("head %1", head));
    table.focusedCell = {frame.scene.layerIndex, frame.scene.headIndex};
    table.isTokenGrid = false;
    table.describeCell = [context, &config](Cell cell) {
        if (context.hasCoveredRows())
            return translateText("Layer %1, head %2: covered.", cell.row, cell.key);
        return describeHead(getHeadSummaries(context.frame)[cell.row * config.numHeads + cell.key]);
    };
    return table;
}

QWidget* HeadsLayout::createControls(EditorContext editor) const {
    return new SegmentedControl(
        editor, "headOrder",
        {tr("by layer"), tr("previous token"), tr("first token"), tr("spread"), tr("selected cell")},
        [=] { return static_cast<int>(editor.getOptions<HeadsOptions>().order); },
        [=](int index) { editor.setOption(&HeadsOptions::order, static_cast<HeadOrder>(index)); });
}

void HeadsLayout::handleItemClick(EditorContext editor, Index itemIndex) const {
    const SharedFrame frame = editor.scheduler.getCurrentFrame();
    if (!frame || itemIndex >= std::ssize(getHeadSummaries(*frame)))
        return;
    editor.document.applyEdit(tr("Open a head"), [&head = getHeadSummaries(*frame)[itemIndex]](SceneInput& input) {
        input.scene.selectHead(head.layer, head.head);
        input.navigation.layoutId = defaultLayoutId;
    });
}

std::unique_ptr<View> createHeadsLayout() {
    return std::make_unique<HeadsLayout>();
}

} // namespace maskscope
