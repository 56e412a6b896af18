#include "app/main_window/recovery_writer.h"
#include "app/views/registry.h"

namespace maskscope {
namespace {

constexpr int recoveryDelayMs = 1'500;

} // namespace

RecoveryWriter::RecoveryWriter(EditorContext editor, const FileOrigin& origin) : editor_(editor), origin_(origin) {
    connect(&ioTasks_, &TaskRunner::taskFailed, this, [this](const ErrorInfo& error) {
        // Once until a write succeeds, or it would interrupt a class every few seconds.
        if (!std::exchange(isFailureReported_, true))
            editor_.notifier.reportError(
                {translateText("The recovery copy cannot be written, so save your work yourself. %1", error.message)});
    });
    autosaveTimer_.setSingleShot(true);
    connect(&autosaveTimer_, &QTimer::timeout, this, &RecoveryWriter::updateCopy);
    connect(&editor.document, &Document::stateChanged, this, [this] {
        if ((hasCopy_ || editor_.document.isModified()) && !autosaveTimer_.isActive())
            autosaveTimer_.start(recoveryDelayMs);
    });
}

RecoveryWriter::~RecoveryWriter() {
    removeFile();
}

void RecoveryWriter::updateCopy() {
    if (ioTasks_.isBusy()) {
        autosaveTimer_.start(recoveryDelayMs);
        return;
    }
    autosaveTimer_.stop();
    hasCopy_ = editor_.document.isModified() || isSaving_;
    ioTasks_.startTask([this, file = file_, content = SceneFile{editor_.getSnapshot(), editor_.getLesson()},
                        origin = origin_, isNeeded = hasCopy_](const CancelToken&) -> TaskRunner::CompletionCallback {
        if (!isNeeded) {
            file->removeCopy();
            return nullptr;
        }
        file->saveCopy(getSceneSchema(), content, origin);
        return [this] { isFailureReported_ = false; };
    });
}

void RecoveryWriter::adoptFile(const std::shared_ptr<RecoveryFile>& file) {
    removeFile();
    file_ = file;
    hasCopy_ = true;
}

void RecoveryWriter::removeFile() {
    ioTasks_.startTask([file = file_](const CancelToken&) {
        file->removeAllFiles();
        return nullptr;
    });
}

} // namespace maskscope
