#include "app/cli/commands.h"
#include "app/cli/file_options.h"
#include "app/cli/scene_options.h"
#include "app/document/enum_names.h"
#include "app/export/export.h"
#include "app/views/check/check_settings.h"
#include "app/views/common/evaluator.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "core/training/training_config.h"

#include <QLoggingCategory>

namespace maskscope {
namespace {

/// Generates or trains for --steps steps.
SharedFrame evaluateAfterSteps(const Arguments& arguments, SceneInput input, const Viewport& viewport) {
    Evaluator evaluator;
    const ViewInfo& view = getShownView(input).info;
    if (view.usesTrainingSettings) {
        const Index maxStep = demoTrainingConfig.stepCount;
        Index& step = input.navigation.trainingStep;
        step = arguments.getInteger("steps", arguments.hasPositional() ? step : maxStep, 0, maxStep);
    } else if (view.stepsFromResult) {
        for (qint64 remainingCount = arguments.getInteger("steps", 0); remainingCount > 0; --remainingCount) {
            const std::optional<SceneInput> nextInput = evaluator.evaluateAttention(input).nextInput;
            if (!nextInput)
                break;
            input = *nextInput;
        }
    } else {
        arguments.rejectOptions({"steps"}, tr("needs --view generate or --view train."));
    }
    return evaluator.evaluate(input, viewport);
}

/// The window keeps such options for its other views, but a figure shows only one.
void rejectOptionsOfOtherViews(const Arguments& arguments, const SceneInput& input) {
    const QString& viewId = input.navigation.viewId;
    const QString reason = translateText("does not apply to --view %1.", viewId);
    if (viewId != exploreViewId)
        arguments.rejectOptions(
            {"example", "embeddings", "query", "scores", "weights", "random", "queries", "scale", "tokens"}, reason);
    if (!usesSceneMask(input))
        arguments.rejectOptions({"method", "fill"}, reason);
    if (viewId == checkViewId)
        arguments.rejectOptions({"mask"},
                                tr("does not apply to --view check. Pass the mask as FILE, or with --expect."));
    if (viewId != generateViewId)
        arguments.rejectOptions({"frames"}, tr("needs --view generate."));
    for (const auto& view : listViews())
        if (view.get() != &getShownView(input))
            for (const Option& option : view->listCommandLineOptions())
                arguments.rejectOptions({option.name}, translateText("needs --view %1.", view->info.id));
    if (!usesModel(input))
        arguments.rejectOptions({"layer", "head"}, tr("needs a model. --index selects a matrix in a file."));
}

void runRenderCommand(const Arguments& arguments) {
    const QString path = arguments.getText("out");
    if (path.isEmpty())
        throwError("--out must name a .png, .svg or .pdf file.");
    checkFigurePath(path);
    const auto width = static_cast<int>(arguments.getInteger("width", 1'600, 800, 8'000));
    const auto height = static_cast<int>(arguments.getInteger("height", 900, 450, 8'000));
    const PageSetup pageSetup{{width, height}, 1, arguments.getChoice<ColorScheme>("theme", colorSchemeNames)};
    Snapshot snapshot = parseSceneFileOptions(arguments).snapshot;
    rejectOptionsOfOtherViews(arguments, snapshot);
    const SharedFrame frame =
        evaluateAfterSteps(arguments, snapshot, pageSetup.computeViewport(snapshot.display.zoomRect));
    printMaskSizeNotices(*frame);

    const bool hasSelection = snapshot.display.selectedCell.row != noIndex;
    if (arguments.hasOption("row") || !hasSelection)
        snapshot.display.sidePanel = arguments.hasOption("row") ? SidePanel::Inspector : SidePanel::None;
    InteractionState interaction = createInteractionState(*frame, snapshot.display);
    interaction.encoding = arguments.getChoice("encoding", enumNames<MaskEncoding>, interaction.encoding);
    Cell& cell = interaction.selectedCell;
    cell.row = arguments.getInteger("row", cell.row, 0, frame->getAttention().getQueryCount() - 1);
    const bool hasSelectionResult = frame->view->hasSelectionResult;
    if (hasSelectionResult && !hasSelection)
        cell = findMaxWeightCell(*frame, cell.row);
    cell.key = arguments.getInteger("column", cell.key, 0, frame->getAttention().getKeyCount() - 1);
    interaction.highlightsSelection =
        hasSelection || arguments.hasOption("row") || arguments.hasOption("column") || frame->view->requiresSelection;
    if (hasSelectionResult && frame->forwardPass)
        interaction.selectionResult =
            std::make_shared<const std::any>(getShownView(*frame).computeSelectionResult({*frame, interaction}, {}));

    const auto application = startOffscreenApplication();
    const PageSequence pages = arguments.hasOption("frames")
                                   ? createGenerationPages(frame, snapshot.display, pageSetup)
                                   : PageSequence::fromPage(createPagePainter(frame, interaction));
    checkOutputsAreNotInputs(arguments, listPagePaths(path, pages.pageCount));
    savePages(pages, pageSetup, path);
}

} // namespace

std::unique_ptr<QGuiApplication> startOffscreenApplication() {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QLoggingCategory::setFilterRules("default.warning=false"); // warnings about the missing desktop
    return startApplication<QGuiApplication>();
}

Command createRenderCommand() {
    return {"render",
            "[FILE] [SOURCE] [MASK] [--view NAME] [--row N] --out FILE.png|.svg|.pdf",
            "Draw a figure into a file, with no display.",
            getSourceOptions() + getMaskOptions() + getViewOptions() +
                Options{{"out", "FILE", "Where to save the figure: .png, .svg or .pdf."},
                        {"row", "N", "Select this row and add the row inspector."},
                        {"column", "N", "Select this key."},
                        {"steps", "N", "Generate so many tokens, or train so far (default 300), first."},
                        {"frames", nullptr, "One page, or one numbered file, for each step of the generation."},
                        {"encoding", "NAME", "Show the mask as keep (default), block or additive."},
                        {"width", "PIXELS", "Default 1600."},
                        {"height", "PIXELS", "Default 900."}},
            runRenderCommand,
            1};
}

} // namespace maskscope
