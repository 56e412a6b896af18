#include "app/main_window/file_controller.h"

#include "app/lessons/lesson_edits.h"
#include "app/views/common/import/import_actions.h"
#include "app/views/common/shown_scene.h"
#include "app/views/registry.h"
#include "app/widgets/banners.h"

#include <QSettings>

namespace maskscope {
namespace {

constexpr qsizetype maxRecentFileCount = 8;
constexpr int savePollIntervalMs = 50;

QString formatTime(const QDateTime& time) {
    return QLocale().toString(time, QStringLiteral("d MMM yyyy, HH:mm"));
}

QString describeRecoveryCopy(const RecoveryFile& copy) {
    const FileOrigin origin = copy.readOrigin();
    const QString time = formatTime(copy.readSaveTime());
    if (origin.path.isEmpty())
        return translateText("Maskscope stopped with unsaved work on an untitled scene, from %1.", time);
    const QFileInfo file(origin.path);
    const QString text = translateText("Maskscope stopped with unsaved changes to %1, from %2.", file.fileName(), time);
    return origin.hasChangedOnDisk() ? translateText("%1 They do not include what was saved to that file on %2.", text,
                                                     formatTime(file.lastModified()))
                                     : text;
}

} // namespace

FileController::FileController(EditorContext editor)
    : editor_(editor), window_(&editor.window), recovery_(editor, origin_) {
    connect(&ioTasks_, &TaskRunner::taskFailed, &editor.notifier, &Notifier::reportError);
    setOrigin({});
    connect(&editor.document.getUndoStack(), &QUndoStack::cleanChanged, this,
            [this](bool isClean) { window_->setWindowModified(!isClean); });
}

QStringList FileController::getRecentFiles() {
    return QSettings().value("recent").toStringList();
}

void FileController::setOrigin(const FileOrigin& origin) {
    origin_ = origin;
    if (origin.path.isEmpty()) {
        window_->setWindowTitle(QStringLiteral("Maskscope[*]"));
        return;
    }
    const QFileInfo file(origin.path);
    origin_.path = file.absoluteFilePath();
    window_->setWindowTitle(file.fileName().replace("[*]", "[*][*]") + "[*] – Maskscope");
    QStringList recentPaths = QStringList{origin_.path} + getRecentFiles();
    recentPaths.removeDuplicates();
    QSettings().setValue("recent", recentPaths.mid(0, maxRecentFileCount));
}

void FileController::showFile(const SceneFile& file, const FileOrigin& origin) {
    setOrigin(origin);
    approvedImports_.clear();
    editor_.document.loadState({file.snapshot, file.lesson});
    editor_.viewState.restoreDisplayState(file.snapshot.display);
    editor_.viewState.setMode(&ViewState::WindowModes::isEditingLesson, false);
}

void FileController::openFile(const QString& path) {
    if (!isSceneFile(path))
        return importMatrixFile(editor_, path);
    // Confirmation follows the read, so that it covers edits made meanwhile and is skipped for a corrupt file.
    editor_.tasks.startTask([=, this](const CancelToken&) {
        const FileOrigin origin{path, readFileStamp(path)};
        return [=, this, file = rewindLesson(loadScene(getSceneSchema(), path))] {
            confirmDiscard([=, this] {
                if (origin.hasChangedOnDisk()) // the confirmation saved to this same path
                    openFile(path);
                else
                    showFile(file, origin);
            });
        };
    });
}

void FileController::promptForFile() {
    const QString filter = translateText("Scenes, lessons and matrices (*.maskscope %1)", matrixFilePatterns);
    showOpenDialog(window_, tr("Open"), filter, [this](const QString& path) { openFile(path); });
}

void FileController::createNewScene() {
    confirmDiscard([this] { showFile({}, {}); });
}

void FileController::startLesson(const QString& path) {
    const SceneFile file = loadScene(getSceneSchema(), path);
    const auto& current = editor_.getLesson().content;
    if (!editor_.document.isModified() || !origin_.path.isEmpty() || (current && !current->isBuiltin))
        return confirmDiscard([=, this] { showFile(file, {}); });
    // Unsaved experiments between lessons need no confirmation, because Undo restores them.
    editor_.viewState.setMode(&ViewState::WindowModes::isEditingLesson, false);
    editor_.document.applyEdit(tr("Start a lesson"),
                               [&](DocumentState& state) { state = {file.snapshot, file.lesson}; });
    editor_.viewState.restoreDisplayState(file.snapshot.display);
}

void FileController::save(const Callback& onDone) {
    if (origin_.path.isEmpty())
        saveAs(onDone);
    else
        saveTo(origin_.path, onDone);
}

void FileController::saveAs(const Callback& onDone) {
    const auto saveWithExtension = [=, this](const QString& path) {
        approvedImports_.clear(); // another file may be for other recipients
        if (hasSceneExtension(path))
            saveTo(path, onDone);
        else if (!QFileInfo::exists(path + ".maskscope"))
            saveTo(path + ".maskscope", onDone);
        else
            editor_.notifier.reportError(
                {translateText("%1.maskscope exists already. To replace it, include the extension.", path)});
    };
    const QString defaultName = editor_.getLesson().content ? tr("lesson") : tr("scene");
    showSaveDialog(window_, tr("Save"), origin_.path.isEmpty() ? defaultName : origin_.path,
                   {tr("Maskscope scenes and lessons (*.maskscope)")}, saveWithExtension);
}

void FileController::saveTo(const QString& path, const Callback& onDone) {
    if (isSaving_) // its result decides whether the file has changed on disk
        return QTimer::singleShot(savePollIntervalMs, this, [=, this] { saveTo(path, onDone); });
    const Callback write = [=, this] { confirmUnusedImports([=, this] { writeSceneFile(path, onDone); }); };
    const QFileInfo file(path);
    if (file != QFileInfo(origin_.path) || !origin_.hasChangedOnDisk())
        return write();
    const QString text =
        translateText("%1 has changed on disk: it was saved from elsewhere on %2. Replacing it loses those changes.",
                      file.fileName(), formatTime(file.lastModified()));
    showQuestionDialog(window_, text, {{tr("Save &as…"), [=, this] { saveAs(onDone); }}, {tr("&Replace"), write}});
}

void FileController::confirmUnusedImports(const Callback& write) {
    const QStringList names = listUnusedImports(editor_.getState());
    if (std::ranges::all_of(names, [this](const QString& name) { return approvedImports_.contains(name); }))
        return write();
    const Callback removeAndWrite = [=, this] {
        editor_.document.applyEdit(tr("Remove unused imports"), removeUnusedImports);
        write();
    };
    const Callback approveAndWrite = [=, this] {
        approvedImports_ = names;
        write();
    };
    const QString text = translateText(
        "This file would include imported data that is not shown: %1. Anyone who gets the file can read it.",
        names.join(", "));
    showQuestionDialog(window_, text, {{tr("&Leave it out"), removeAndWrite}, {tr("&Include it"), approveAndWrite}});
}

void FileController::setSaving(bool isSaving) {
    isSaving_ = isSaving;
    recovery_.setSaving(isSaving);
}

void FileController::writeSceneFile(const QString& path, const Callback& onDone) {
    // Marked before the write, so that edits made during it count as unsaved.
    setSaving(true);
    editor_.document.setModified(false);
    const auto write = [=, this, file = SceneFile{editor_.getSnapshot(), editor_.getLesson()}](const CancelToken&) {
        saveScene(getSceneSchema(), file, path);
        return [=, this, stamp = readFileStamp(path)] {
            setSaving(false);
            setOrigin({path, stamp});
            recovery_.updateCopy();
            if (onDone)
                confirmDiscard(onDone);
        };
    };
    ioTasks_.startTask(write, /*onError=*/[this] {
        setSaving(false);
        editor_.document.setModified(true);
        recovery_.updateCopy();
    });
}

void FileController::confirmDiscard(const Callback& onDone) {
    if (!hasUnsavedWork())
        return onDone();
    if (isSaving_)
        return QTimer::singleShot(savePollIntervalMs, this, [=, this] { confirmDiscard(onDone); });
    const QString text = origin_.path.isEmpty()
                             ? tr("Save your changes first?")
                             : translateText("Save your changes to %1 first?", QFileInfo(origin_.path).fileName());
    showQuestionDialog(window_, text, {{tr("&Save"), [=, this] { save(onDone); }}, {tr("&Discard"), onDone}});
}

void FileController::offerRecovery(QWidget* parent) {
    const std::shared_ptr<RecoveryFile> recoveryFile = RecoveryFile::findAbandoned();
    if (!recoveryFile)
        return;
    const Callback restore = [=, this] {
        editor_.tasks.startTask([=, this](const CancelToken&) {
            return [=, this, file = recoveryFile->loadCopy(getSceneSchema())] {
                confirmDiscard([=, this] {
                    // With the old stamp, a save asks before it replaces a newer file.
                    showFile(file, recoveryFile->readOrigin());
                    recovery_.adoptFile(recoveryFile);
                    editor_.document.setModified(true);
                });
            };
        });
    };
    const Callback discard = [=, this] {
        recoveryFile->removeAllFiles();
        offerRecovery(parent);
    };
    new ConfirmationBanner(parent, describeRecoveryCopy(*recoveryFile), {tr("Restore it"), restore},
                           {tr("Discard"), discard});
}

} // namespace maskscope
