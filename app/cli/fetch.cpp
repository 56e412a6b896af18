#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/hub/download.h"
#include "core/base/memory.h"

#include <QTimer>

namespace maskscope {
namespace {

void runFetchCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    if (!arguments.hasPositional())
        throwError("Missing argument HUB_ID. Example: maskscope fetch distilbert/distilgpt2");
    const auto application = startApplication<QCoreApplication>();
    QString activity;
    const CancelToken cancel{.onProgress = [&](const Progress& progress) { activity = progress.activity; }};
    QTimer progressTimer;
    QObject::connect(&progressTimer, &QTimer::timeout, &progressTimer, [&] {
        if (!activity.isEmpty())
            printNotice(activity);
    });
    progressTimer.start(1'000);

    const DownloadPlan plan = planDownload(arguments.getPositional(), cancel);
    printNotice(translateText("%1 is %2; %3 to download.", plan.hubId,
                              formatByteSize(static_cast<double>(plan.totalBytes)),
                              formatByteSize(static_cast<double>(plan.missingBytes))));
    const QString directory = downloadModelFiles(plan, cancel);
    if (!isJson)
        return printLine(directory);
    JsonPrinter printer;
    printer.printMember("folder", directory);
    printer.printMember("bytes", plan.totalBytes);
    printer.closeObject();
}

} // namespace

Command createFetchCommand() {
    return {"fetch", "HUB_ID", "Download a model into the Hugging Face cache.", formatOption, runFetchCommand, 1};
}

} // namespace maskscope
