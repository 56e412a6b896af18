#include "app/document/recovery.h"

#include "core/formats/files.h"

#include <QJsonDocument>
#include <QStandardPaths>
#include <QUuid>

#include <ranges>

namespace maskscope {
namespace {

constexpr qsizetype maxInlineEntryBytes = 1 << 16;

QDir getRecoveryDirectory() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/maskscope/recovery"};
}

QString createUniqueName() {
    return QUuid::createUuid().toString(QUuid::Id128);
}

/// Empty if the file cannot be read.
QByteArray readSidecar(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace

RecoveryFile::RecoveryFile() : RecoveryFile(getRecoveryDirectory().filePath(createUniqueName() + ".maskscope")) {}

RecoveryFile::RecoveryFile(const QString& path) : path_(path), lock_(path + ".lock") {
    // A lock file from another computer, or an empty one, has no process id to check, so every lock counts as stale.
    // QLockFile still does not remove one on which a live process holds the operating system's lock.
    lock_.setStaleLockTime(1);
}

std::shared_ptr<RecoveryFile> RecoveryFile::findAbandoned() {
    const QDir directory = getRecoveryDirectory();
    for (const QFileInfo& dataDirectory : directory.entryInfoList({"*.maskscope.data"}, QDir::Dirs))
        if (RecoveryFile orphan(directory.filePath(dataDirectory.completeBaseName()));
            !QFileInfo::exists(orphan.path_) && orphan.lock_.tryLock(0))
            orphan.removeAllFiles();
    for (const QFileInfo& file : directory.entryInfoList({"*.maskscope"}, QDir::Files, QDir::Time))
        if (std::shared_ptr<RecoveryFile> recoveryFile(new RecoveryFile(file.filePath()));
            recoveryFile->lock_.tryLock(0))
            return recoveryFile;
    return nullptr;
}

FileOrigin RecoveryFile::readOrigin() const {
    const QByteArrayList stamp = readSidecar(path_ + ".stamp").split(' ');
    return {QString::fromUtf8(readSidecar(path_ + ".origin")),
            stamp.size() == 2 ? FileStamp{stamp[0].toLongLong(), stamp[1].toLongLong()} : FileStamp{}};
}

void RecoveryFile::saveCopy(const SceneSchema& schema, const SceneFile& file, const FileOrigin& origin) {
    if (!lock_.isLocked() && getRecoveryDirectory().mkpath(".")) {
        QFile::setPermissions(getRecoveryDirectory().path(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        lock_.tryLock(0);
    }
    QDir dataDirectory(getDataDirectory());
    decltype(dataEntries_) usedEntries;
    const auto storeEntry = [&](const std::shared_ptr<const void>& value, const std::function<QJsonObject()>& encode) {
        QJsonValue& entry = dataEntries_[value];
        if (entry.isNull() || (entry.isString() && !dataDirectory.exists(entry.toString()))) {
            const QJsonObject object = encode();
            const QByteArray bytes = QJsonDocument(object).toJson(QJsonDocument::Compact);
            const QString fileName = createUniqueName() + ".json";
            const bool isInline = bytes.size() <= maxInlineEntryBytes;
            if (!isInline) {
                dataDirectory.mkpath(".");
                writeFile(dataDirectory.filePath(fileName), bytes);
            }
            entry = isInline ? QJsonValue(object) : QJsonValue(fileName);
        }
        return usedEntries[value] = entry;
    };
    const QByteArray bytes = serializeScene(schema, file, getRecoveryDirectory(), storeEntry);

    // In this order, a crash cannot pair the origin of one file with the content of another.
    QFile::remove(path_ + ".origin");
    writeFile(path_, bytes);
    writeFile(path_ + ".stamp",
              QByteArray::number(origin.stamp.modifiedMs) + ' ' + QByteArray::number(origin.stamp.size));
    writeFile(path_ + ".origin", origin.path.toUtf8());

    dataEntries_ = std::move(usedEntries);
    for (const QString& fileName : dataDirectory.entryList(QDir::Files))
        if (!std::ranges::contains(dataEntries_ | std::views::values, QJsonValue(fileName)))
            dataDirectory.remove(fileName);
}

SceneFile RecoveryFile::loadCopy(const SceneSchema& schema) const {
    const auto loadEntry = [this](const QJsonValue& entry) {
        if (!entry.isString())
            return entry.toObject();
        const QString path = QDir(getDataDirectory()).filePath(QFileInfo(entry.toString()).fileName());
        return parseJsonObject(readFile(path, maxSceneFileBytes), path);
    };
    return parseScene(schema, readFile(path_, maxSceneFileBytes), tr("The recovery copy"), getRecoveryDirectory(),
                      loadEntry);
}

void RecoveryFile::removeCopy() {
    for (const char* suffix : {"", ".origin", ".stamp"})
        QFile::remove(path_ + suffix);
}

void RecoveryFile::removeAllFiles() {
    removeCopy();
    QDir(getDataDirectory()).removeRecursively();
    dataEntries_.clear();
}

} // namespace maskscope
