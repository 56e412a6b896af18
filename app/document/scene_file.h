#pragma once

#include "app/document/lesson.h"

#include <QDateTime>
#include <QDir>
#include <QJsonObject>

namespace maskscope {

// Reads and writes .maskscope files. All functions throw Error.

inline constexpr int sceneFormatVersion = 2;
inline constexpr qint64 maxSceneFileBytes = (qint64{2} << 30) - (1 << 20);

struct SceneFile {
    Snapshot snapshot = {};
    LessonState lesson = {};
};

/// Identifies one version of a file on disk. The default matches no existing file.
struct FileStamp {
    qint64 modifiedMs = -1; ///< since the epoch
    qint64 size = -1;

    bool operator==(const FileStamp&) const = default;
};

inline FileStamp readFileStamp(const QString& path) {
    const QFileInfo file(path);
    return file.exists() ? FileStamp{file.lastModified().toMSecsSinceEpoch(), file.size()} : FileStamp{};
}

/// The file that a document belongs to, and the version of it that the document was read from or last saved as.
struct FileOrigin {
    QString path; ///< empty for a document that has no file
    FileStamp stamp = {};

    /// Whether saving would replace a version that this document has not seen.
    [[nodiscard]] bool hasChangedOnDisk() const { return QFileInfo::exists(path) && readFileStamp(path) != stamp; }
};

/// The ids and fields that the registered views add to the format; see getSceneSchema.
struct SceneSchema {
    QStringList viewIds; ///< of the tabs
    QStringList layoutIds;
    QStringList questionTypeIds;
    ViewDataMap settings;
    ViewDataMap options;
};

// Hooks with which the recovery copy keeps entries of `data` outside the file. By default every entry is inline.
using StoreDataEntry =
    std::function<QJsonValue(const std::shared_ptr<const void>& value, const std::function<QJsonObject()>& encode)>;
using LoadDataEntry = std::function<QJsonObject(const QJsonValue& entry)>;

/// `directory` is that of the file, to which model paths are relative.
QByteArray serializeScene(const SceneSchema& schema, SceneFile file, const QDir& directory = {},
                          const StoreDataEntry& storeEntry = {});
SceneFile parseScene(const SceneSchema& schema, const QByteArray& bytes, const QString& name,
                     const QDir& directory = {}, const LoadDataEntry& loadEntry = {});

/// Atomic: an error or a crash leaves an existing file unchanged.
void saveScene(const SceneSchema& schema, const SceneFile& file, const QString& path);
SceneFile loadScene(const SceneSchema& schema, const QString& path);
bool hasSceneExtension(const QString& path);
/// By its extension, or by the format that its first bytes state.
bool isSceneFile(const QString& path);

/// The resource paths of the shipped lessons, in order.
QStringList listBuiltinLessonFiles();

} // namespace maskscope
