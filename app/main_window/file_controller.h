#pragma once

#include "app/main_window/recovery_writer.h"

namespace maskscope {

/// The window's file: opening, saving, their confirmation dialogs, and restoring a recovery copy.
class FileController : public QObject {
public:
    using Callback = std::function<void()>;

    explicit FileController(EditorContext editor);

    /// A scene file or a matrix.
    void openFile(const QString& path);
    void promptForFile();
    void createNewScene();
    void startLesson(const QString& path);
    void save(const Callback& onDone = {});
    void saveAs(const Callback& onDone = {});
    /// Calls `onDone` once any unsaved changes are saved or discarded; not if the user cancels.
    void confirmDiscard(const Callback& onDone);
    /// Offers an abandoned recovery copy, if there is one, in a banner over `parent`.
    void offerRecovery(QWidget* parent);

    /// Records the file that the document was loaded from or saved to.
    void setOrigin(const FileOrigin& origin);
    [[nodiscard]] bool hasUnsavedWork() const { return editor_.document.isModified() || isSaving_; }
    [[nodiscard]] bool isBusy() const { return isSaving_ || recovery_.isBusy(); }
    [[nodiscard]] RecoveryWriter& getRecoveryWriter() { return recovery_; }
    static QStringList getRecentFiles();

private:
    void showFile(const SceneFile& file, const FileOrigin& origin);
    /// Calls `write` once the user has chosen to remove or include the unused imports.
    void confirmUnusedImports(const Callback& write);
    void saveTo(const QString& path, const Callback& onDone);
    void writeSceneFile(const QString& path, const Callback& onDone);
    void setSaving(bool isSaving);

    EditorContext editor_;
    QWidget* window_;
    FileOrigin origin_;
    bool isSaving_ = false;
    QStringList approvedImports_; ///< unused, but the user chose to include them in this file
    RecoveryWriter recovery_;
    TaskRunner ioTasks_{1};
};

} // namespace maskscope
