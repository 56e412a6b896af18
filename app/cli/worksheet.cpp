#include "app/export/worksheet.h"
#include "app/cli/commands.h"
#include "app/cli/file_options.h"
#include "app/cli/scene_options.h"
#include "app/views/common/evaluator.h"
#include "app/views/registry.h"

namespace maskscope {
namespace {

/// Every sentence that --seed chooses from has this many words.
constexpr Index seedWorksheetTokenCount = 5;

PageSequence createWorksheetPages(const Arguments& arguments) {
    if (arguments.hasOption("seed") && !arguments.hasOption("random")) {
        arguments.rejectOptions({"text", "text-file", "ids", "embeddings", "query", "scores", "weights", "example",
                                 "row", "key", "value", "model", "layer", "head", "queries", "scale", "tokens"},
                                tr("cannot be combined with --seed, which generates the scores."));
        if (arguments.hasPositional())
            throwError("FILE cannot be combined with --seed, which generates the scores.");
        const Masking masking = parseMaskOptions(arguments);
        printMaskSizeNotice(masking.rule, seedWorksheetTokenCount, seedWorksheetTokenCount);
        return createRandomWorksheet(arguments.getSeed(), masking);
    }
    const Snapshot snapshot = parseSceneFileOptions(arguments).snapshot;
    if (!usesModel(snapshot))
        arguments.rejectOptions({"layer", "head"}, tr("needs a model. --index selects a matrix in a file."));
    const Frame frame = Evaluator().evaluateAttention(snapshot);
    printMaskSizeNotices(frame);
    const Index selectedRow =
        createInteractionState(frame, snapshot.display).clampSelectedCell(frame.getAttention()).row;
    return createWorksheet(frame,
                           arguments.getInteger("row", selectedRow, 0, frame.getAttention().getQueryCount() - 1));
}

void runWorksheetCommand(const Arguments& arguments) {
    if (!arguments.hasOption("out"))
        throwError("--out must name a .pdf, .png or .svg file.");
    const PageSequence pages = createWorksheetPages(arguments);
    checkOutputsAreNotInputs(arguments, listPagePaths(arguments.getText("out"), pages.pageCount));
    const auto application = startOffscreenApplication();
    savePages(pages, worksheetPageSetup, arguments.getText("out"));
}

} // namespace

Command createWorksheetCommand() {
    return {"worksheet",
            "[FILE] [SOURCE | --seed S] [MASK] [--row N] --out FILE.pdf",
            "Make a printable worksheet and its answer key.",
            getSourceOptions() + getMaskOptions() +
                Options{{"out", "FILE", "Where to save the two pages: .pdf, .png or .svg."},
                        {"row", "N", "The row to work out in full."}},
            runWorksheetCommand,
            1};
}

} // namespace maskscope
