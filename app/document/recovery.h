#pragma once

#include "app/document/scene_file.h"

#include <QJsonValue>
#include <QLockFile>

namespace maskscope {

/// A copy of one window's unsaved work, locked for as long as that window's process lives. Large matrices and texts
/// are in files of their own, each written once. Use it from one thread at a time.
class RecoveryFile {
public:
    /// Uses a new unique path. Nothing is written until `saveCopy`.
    RecoveryFile();
    /// The newest recovery file that no process has locked; null if there is none.
    static std::shared_ptr<RecoveryFile> findAbandoned();

    [[nodiscard]] FileOrigin readOrigin() const;
    [[nodiscard]] QDateTime readSaveTime() const { return QFileInfo(path_).lastModified(); }
    /// Both throw Error.
    void saveCopy(const SceneSchema& schema, const SceneFile& file, const FileOrigin& origin);
    [[nodiscard]] SceneFile loadCopy(const SceneSchema& schema) const;
    /// Removes the copy, but keeps the data files for the next edit.
    void removeCopy();
    void removeAllFiles();

private:
    explicit RecoveryFile(const QString& path);

    [[nodiscard]] QString getDataDirectory() const { return path_ + ".data"; }

    QString path_;
    QLockFile lock_;
    /// For each value in the last copy: its entry in `data`, or the name of the file that holds the entry.
    std::map<std::shared_ptr<const void>, QJsonValue> dataEntries_;
};

} // namespace maskscope
