#include "app/views/leak/leak_layout.h"
#include "app/document/resampling.h"
#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"

namespace maskscope {

LeakLayout::LeakLayout()
    : Layout({.id = "leak",
              .title = QT_TR_NOOP("Leak test"),
              .settings = ViewDataMap::create<LeakSettings>(),
              .options = ViewDataMap::create<LeakOptions>(),
              .requiresModel = true,
              .requiresSelection = true},
             {.group = LayoutGroup::WholeModel,
              .describesWeights = false,
              .usageHint = QT_TR_NOOP("Click a column to choose the token that is replaced.")}) {}

std::any LeakLayout::computeLayoutResult(EvaluationContext& evaluation) const {
    using Clock = std::chrono::steady_clock;
    const EvaluationRequest& request = evaluation.request;
    const Masking& masking = evaluation.scene.masking;
    const Model& model = *evaluation.frame.model;
    const TokenIds tokens = evaluation.getRevealedTokens();
    const QString& word = evaluation.scene.viewSettings.get<LeakSettings>().replacement;
    // The cache entry is filled in place, so a cancelled test resumes. Frames share it only once it is complete.
    const auto result = evaluation.getOrCompute(std::pair(evaluation.getPassKey(masking), word), [&] {
        return std::make_shared<InfluenceResult>(Influence{}, Replacement::fromWord(model, word));
    });

    const Clock::time_point startTime = Clock::now();
    Clock::time_point nextPublishTime = startTime;
    const auto publishIfDue = [&](const VariantProgress& progress) {
        const Index remainingRowCount = progress.totalRowCount - progress.computedRowCount;
        const auto remainingTime = (Clock::now() - startTime) / progress.computedRowCount * remainingRowCount;
        if (remainingRowCount == 0 || remainingTime < request.partialFrameInterval || Clock::now() < nextPublishTime)
            return;
        Frame frame = evaluation.frame;
        frame.result = std::make_shared<const std::any>(std::make_shared<const InfluenceResult>(*result));
        frame.isColumnComputed = result->isColumnMeasured;
        request.publishPartialFrame(resampleForViewport(std::move(frame), request.viewport, evaluation.cancel));
        nextPublishTime = Clock::now() + request.partialFrameInterval;
    };

    InfluenceOptions options{masking.rule, masking.config, result->replacement, {0, model.config.numLayers}};
    if (request.publishPartialFrame) {
        options.priorityColumn = request.priorityKey == noIndex ? getDefaultSelectedCell(evaluation.frame).key
                                                                : std::min(request.priorityKey, std::ssize(tokens) - 1);
        options.onProgress = publishIfDue;
    }
    completeInfluence(*result, model, tokens, options, evaluation.cancel);
    return std::shared_ptr<const InfluenceResult>(result);
}

QWidget* LeakLayout::createControls(EditorContext editor) const {
    auto* replacement = new BoundLineEdit(
        editor, "replacement", tr("The replacement"), [=] { return editor.getSettings<LeakSettings>().replacement; },
        [](SceneInput& input, const QString& word) {
            input.scene.viewSettings.edit<LeakSettings>().replacement = word;
        });
    replacement->setPlaceholderText("the");
    QLabel* label = createLabel();
    QSlider* slider =
        createSlider(editor, "leakLayer", [=](int layer) { editor.setOption(&LeakOptions::layerIndex, layer); });
    slider->setPageStep(1);
    slider->setAccessibleName(tr("Measure after this layer"));
    editor.bindToState(slider, [=, this] {
        const Frame* frame = editor.getFrame();
        const bool hasResult = frame != nullptr && frame->view == &info;
        slider->setEnabled(hasResult);
        if (!hasResult)
            return;
        slider->setMaximum(static_cast<int>(getInfluence(*frame).byLayer.size()) - 1);
        slider->setValue(static_cast<int>(getLeakLayerIndex(editor.viewState.getPaintContext())));
        label->setText(translateText("after layer %1", slider->value()));
    });
    return createGroup({createLabel(tr("replace by")), setScaledWidth(editor, replacement, 84),
                        setScaledWidth(editor, label, 92), setScaledWidth(editor, slider, 150)});
}

void LeakLayout::applyArguments(const ViewArguments& command, Snapshot& snapshot) const {
    if (snapshot.navigation.layoutId == info.id && command.arguments.hasOption("layer"))
        snapshot.display.viewOptions.edit<LeakOptions>().layerIndex = snapshot.scene.layerIndex;
}

std::unique_ptr<View> createLeakLayout() {
    return std::make_unique<LeakLayout>();
}

} // namespace maskscope
