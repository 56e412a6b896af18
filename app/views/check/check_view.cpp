#include "app/views/check/check_view.h"
#include "app/document/enum_names.h"
#include "app/views/common/figure_widget.h"
#include "core/diagnosis/error_examples.h"

namespace maskscope {
namespace {

/// Gives `mask` uniform scores, so that it can be pooled and painted like any attention matrix.
HeatmapData createMaskHeatmap(const SharedMask& mask) {
    return {std::make_shared<Attention>(
        Scores::fromQueriesAndKeys(Matrix::Zero(mask->getQueryCount(), 1), Matrix::Zero(mask->getKeyCount(), 1)),
        createRuleFromMask(mask))};
}

QStringList getLabelsOrIndices(const QStringList& labels, Index count) {
    return labels.size() == count ? labels : createIndexLabels(count);
}

} // namespace

CheckView::CheckView()
    : View({.id = checkViewId,
            .title = QT_TR_NOOP("Check"),
            .settings = ViewDataMap::create<CheckSettings>(),
            .playbackPosition = &Navigation::findingIndex,
            .usesSceneMask = false}) {}

std::any CheckView::computeResult(EvaluationContext& evaluation) const {
    const auto& settings = evaluation.scene.viewSettings.get<CheckSettings>();
    Frame& frame = evaluation.frame;
    CheckResult result;
    result.matrix = settings.matrix ? *settings.matrix : getErrorExample(settings.exampleCode).matrix;
    result.diagnosis = evaluation.getOrCompute(settings, [&] {
        return std::make_shared<const Diagnosis>(
            diagnoseMask(result.matrix, settings.api, settings.expectedMask, evaluation.cancel));
    });
    const Diagnosis& diagnosis = *result.diagnosis;
    const Mask& visible = *diagnosis.visible;
    frame.heatmap = createMaskHeatmap(diagnosis.visible);
    frame.appliedRules.push_back(settings.expectedMask);
    result.expected = evaluation.addHeatmap(createMaskHeatmap(diagnosis.expected));
    result.underMasked = evaluation.addHeatmap(createMaskHeatmap(shareMask(visible - *diagnosis.expected)));
    result.overMasked = evaluation.addHeatmap(createMaskHeatmap(shareMask(*diagnosis.expected - visible)));
    if (!diagnosis.findings.empty()) {
        result.finding =
            &diagnosis.findings[std::min(frame.navigation.findingIndex, std::ssize(diagnosis.findings) - 1)];
        result.findingCells = evaluation.addHeatmap(createMaskHeatmap(result.finding->cells));
    }

    frame.keyLabels = getLabelsOrIndices(result.matrix.columnLabels, visible.getKeyCount());
    const bool areQueriesLastKeys = (result.matrix.rowLabels.isEmpty() || diagnosis.sequenceIndex >= 0) &&
                                    visible.getQueryPosition(0) >= 0 &&
                                    visible.getQueryCount() <= visible.getKeyCount();
    frame.queryLabels = areQueriesLastKeys ? frame.keyLabels.mid(visible.getQueryPosition(0), visible.getQueryCount())
                                           : getLabelsOrIndices(result.matrix.rowLabels, visible.getQueryCount());
    return result;
}

AccessibleTable CheckView::createAccessibleTable(const PaintContext& context) const {
    return createTokenTable(context, [&frame = context.frame](Cell cell) {
        const Diagnosis& diagnosis = *frame.getResult<CheckResult>().diagnosis;
        const auto formatVisibility = [cell](const SharedMask& mask) {
            return mask->isVisible(cell.row, cell.key) ? tr("visible") : tr("hidden");
        };
        return translateText("Row %1, key %2: %3, expected %4.", cell.row, cell.key,
                             formatVisibility(diagnosis.visible), formatVisibility(diagnosis.expected));
    });
}

QWidget* CheckView::createPage(EditorContext editor, Playback& /*playback*/) const {
    return createSingleFigurePage(editor, "check", *this);
}

std::optional<PlaybackStep> CheckView::computeStep(Snapshot snapshot, const Frame* frame,
                                                   StepDirection direction) const {
    const Index findingCount = frame != nullptr ? std::ssize(frame->getResult<CheckResult>().diagnosis->findings) : 0;
    const bool isForward = direction == StepDirection::Forward;
    Index& index = snapshot.navigation.findingIndex;
    if (isForward ? index + 1 >= findingCount : index == 0)
        return std::nullopt;
    index += isForward ? 1 : -1;
    return PlaybackStep{snapshot};
}

void CheckView::handleItemClick(EditorContext editor, Index itemIndex) const {
    editor.document.navigate([=](Navigation& navigation) { navigation.findingIndex = itemIndex; });
}

Options CheckView::listCommandLineOptions() const {
    return {{"api", "NAME", "The API in the check view."},
            {"expect", "EXPR|FILE", "The expected mask in the check view."}};
}

void CheckView::applyArguments(const ViewArguments& command, Snapshot& snapshot) const {
    const Arguments& arguments = command.arguments;
    if (!command.isShown)
        return arguments.rejectOptions({"api", "expect"}, tr("needs --view check."));
    auto& settings = snapshot.scene.viewSettings.edit<CheckSettings>();
    settings.api = arguments.getChoice("api", enumNames<TargetApi>, settings.api);
    if (arguments.hasOption("expect") || arguments.hasOption("align"))
        settings.expectedMask = command.readMaskRule("expect");
}

std::unique_ptr<View> createCheckView() {
    return std::make_unique<CheckView>();
}

} // namespace maskscope
