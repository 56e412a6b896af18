#include "app/document/scene_file.h"

#include "app/document/saved_fields.h"
#include "core/formats/files.h"

#include <QJsonDocument>
#include <QRegularExpression>

namespace maskscope {

QByteArray serializeScene(const SceneSchema& schema, SceneFile file, const QDir& directory,
                          const StoreDataEntry& storeEntry) {
    SceneWriter writer(schema, directory, storeEntry);
    FieldVisitor visitor{&writer, schema};
    visitFields(visitor, file);
    writer.object["data"] = writer.data;
    // Qt sorts keys, but isSceneFile looks for the format in the first bytes.
    QByteArray bytes = QJsonDocument(writer.object).toJson();
    bytes.insert(2,
                 "    \"format\": \"maskscope\",\n    \"version\": " + QByteArray::number(sceneFormatVersion) + ",\n");
    if (bytes.size() > maxSceneFileBytes)
        throwError("The scene's matrices are too large to save: a scene file holds at most 2 GiB.");
    return bytes;
}

SceneFile parseScene(const SceneSchema& schema, const QByteArray& bytes, const QString& name, const QDir& directory,
                     const LoadDataEntry& loadEntry) {
    QJsonObject root = parseJsonObject(bytes, name);
    const qint64 version = root.take(u"version").toInteger();
    if (root.take(u"format") != QJsonValue("maskscope") || version < 1)
        throwError("%1 is not a Maskscope file: the field format or version is missing or invalid.", name);
    if (version > sceneFormatVersion)
        throwError("%1 was saved by a newer Maskscope, in format %2; this one reads up to format %3. "
                   "Update Maskscope to open it.",
                   name, version, sceneFormatVersion);
    SceneFile file;
    try {
        const bool startsAtStep = !root.contains(u"scene");
        SceneReader reader(schema, root, directory, loadEntry);
        FieldVisitor visitor{&reader, schema};
        visitFields(visitor, file);
        reader.rejectUnknownFields();
        if (file.lesson.content ? file.lesson.stepIndex >= std::ssize(file.lesson.content->steps) : startsAtStep)
            throwError("the field scene is missing, or lesson_step is invalid: there is no such lesson step");
        if (startsAtStep)
            file.snapshot = file.lesson.getStep()->snapshot;
    } catch (const Error& error) {
        throwError("%1 is damaged: %2.", name,
                   error.getMessage().endsWith(u'.') ? error.getMessage().chopped(1) : error.getMessage());
    }
    return file;
}

void saveScene(const SceneSchema& schema, const SceneFile& file, const QString& path) {
    writeFile(path, serializeScene(schema, file, QFileInfo(path).absoluteDir()));
}

SceneFile loadScene(const SceneSchema& schema, const QString& path) {
    SceneFile file =
        parseScene(schema, readFile(path, maxSceneFileBytes), getDisplayName(path), QFileInfo(path).absoluteDir());
    if (path.startsWith(u":/") && file.lesson.content) {
        Lesson lesson = *file.lesson.content;
        lesson.isBuiltin = true;
        const QStringList paths = listBuiltinLessonFiles();
        lesson.nextLessonPath = paths.value(paths.indexOf(path) + 1);
        file.lesson.content = std::make_shared<const Lesson>(std::move(lesson));
    }
    return file;
}

bool hasSceneExtension(const QString& path) {
    return path.endsWith(u".maskscope", Qt::CaseInsensitive);
}

bool isSceneFile(const QString& path) {
    static const QRegularExpression header(QStringLiteral(R"(^\s*\{.*"format"\s*:\s*"maskscope")"),
                                           QRegularExpression::DotMatchesEverythingOption);
    constexpr qint64 headerBytes = 1 << 16;
    QFile file(path);
    // Only a regular file, since reading from a pipe would consume its bytes.
    return hasSceneExtension(path) || (QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) &&
                                       QString::fromUtf8(file.read(headerBytes)).contains(header));
}

QStringList listBuiltinLessonFiles() {
    QStringList files;
    for (const QFileInfo& file : QDir(QStringLiteral(":/lessons")).entryInfoList(QDir::Files, QDir::Name))
        files.append(file.filePath());
    return files;
}

} // namespace maskscope
