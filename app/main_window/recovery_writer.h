#pragma once

#include "app/document/recovery.h"
#include "app/widgets/editor_context.h"

#include <QTimer>

namespace maskscope {

/// Synchronizes the recovery copy with the document, off the GUI thread, and removes it at a normal exit.
class RecoveryWriter : public QObject {
public:
    RecoveryWriter(EditorContext editor, const FileOrigin& origin);
    ~RecoveryWriter() override;

    /// Writes the copy now, or removes it if nothing is unsaved.
    void updateCopy();
    /// Continues in a copy that was restored, so that the work is never without one.
    void adoptFile(const std::shared_ptr<RecoveryFile>& file);
    /// During a save the document counts as unmodified, but the copy must stay.
    void setSaving(bool isSaving) { isSaving_ = isSaving; }
    /// Requires that it is not busy.
    [[nodiscard]] const RecoveryFile& getFile() const { return *file_; }
    [[nodiscard]] bool isBusy() const { return ioTasks_.isBusy(); }

private:
    void removeFile();

    EditorContext editor_;
    const FileOrigin& origin_;
    std::shared_ptr<RecoveryFile> file_ = std::make_shared<RecoveryFile>();
    bool isSaving_ = false;
    bool hasCopy_ = false;
    bool isFailureReported_ = false;
    QTimer autosaveTimer_;
    TaskRunner ioTasks_{1};
};

} // namespace maskscope
