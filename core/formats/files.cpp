#include "core/formats/files.h"

#include "core/base/error.h"

#include <QDir>
#include <QFileInfo>
#include <QJsonDocument>
#include <QSaveFile>
#include <QStringDecoder>
#include <QTemporaryDir>

#include <cerrno>
#include <filesystem>

namespace maskscope {
namespace {

/// QSaveFile does not treat a short write, as on a full disk, as an error, and would commit a truncated file.
class CheckedSaveFile : public QSaveFile {
public:
    using QSaveFile::QSaveFile;

    QString firstError;

protected:
    qint64 writeData(const char* data, qint64 size) override {
        const qint64 written = QSaveFile::writeData(data, size);
        if (written == size)
            return size;
        if (firstError.isEmpty())
            firstError = written < 0 ? errorString() : qt_error_string(errno);
        cancelWriting();
        return -1;
    }
};

/// Qt decodes the invalid bytes of a path as U+FFFD, and the result names no file.
QString describeOpenFailure(const QString& path, const QString& systemCause) {
    const QFileInfo file(path);
    return !file.exists() && file.absoluteFilePath().contains(QChar::ReplacementCharacter)
               ? tr("its path is not valid UTF-8. Rename the file or its directory")
               : systemCause;
}

/// A file is replaced by renaming another over it, which would destroy a special file.
void checkReplaceable(const QString& path) {
    const QFileInfo file(path);
    if (!file.exists())
        return;
    if (file.isDir())
        throwError("Cannot write %1: it is a directory.", path);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path.toStdU16String(), error))
        throwError("Cannot write %1: it is a pipe, device or socket, not a regular file.", path);
    if (!file.isWritable())
        throwError("Cannot write %1: it is read-only.", path);
}

} // namespace

QString getDisplayName(const QString& path) {
    return path == u"-" ? tr("Standard input") : QFileInfo(path).fileName();
}

void openForReading(QFile& file, const QString& path) {
    if (QFileInfo(path).isDir())
        throwError("Cannot read %1: it is a directory.", path);
    file.setFileName(path);
    if (!(path == u"-" ? file.open(stdin, QIODevice::ReadOnly) : file.open(QIODevice::ReadOnly)))
        throwError("Cannot read %1: %2.", path, describeOpenFailure(path, file.errorString()));
}

QByteArray readFile(const QString& path, qint64 maxBytes) {
    QFile file;
    openForReading(file, path);
    const auto checkSize = [&](qint64 size) {
        if (size > maxBytes)
            throwError("%1 exceeds the limit of %2 MiB.", path, formatInteger(maxBytes >> 20));
    };
    checkSize(file.size());
    // A pipe has no size, so it is read in chunks until it ends or exceeds `maxBytes`.
    QByteArray bytes(file.size(), Qt::Uninitialized);
    bytes.resize(std::max<qint64>(0, file.read(bytes.data(), bytes.size())));
    for (QByteArray chunk; !(chunk = file.read(1 << 20)).isEmpty(); bytes += chunk)
        checkSize(bytes.size() + chunk.size());
    if (file.error() != QFile::NoError)
        throwError("Cannot read %1: %2.", path, file.errorString());
    return bytes;
}

QString decodeText(const QByteArray& bytes, const QString& name) {
    QStringDecoder decoder(QStringConverter::encodingForData(bytes).value_or(QStringConverter::Utf8));
    QString text = decoder(bytes);
    if (decoder.hasError())
        throwError("%1 is not UTF-8 text. Save it again as UTF-8.", name);
    return text;
}

QString readTextFile(const QString& path) {
    constexpr qint64 maxBytes = qint64{1} << 20; // 64 for each of `maxTokens` tokens
    QString text = decodeText(readFile(path, maxBytes), getDisplayName(path));
    text.replace("\r\n", "\n").replace(u'\r', u'\n');
    qsizetype contentEnd = text.size();
    while (contentEnd > 0 && text[contentEnd - 1].isSpace())
        --contentEnd;
    if (const qsizetype lastLineEnd = text.indexOf(u'\n', contentEnd); lastLineEnd >= 0)
        text.truncate(lastLineEnd);
    if (text.isEmpty())
        throwError("%1 holds no text.", getDisplayName(path));
    if (text.contains(QChar::Null))
        throwError("%1 contains NUL characters, so it is not plain text. Save it as UTF-8.", getDisplayName(path));
    return text;
}

QJsonObject parseJsonObject(const QByteArray& bytes, const QString& name) {
    QJsonParseError error{};
    const QJsonDocument document = QJsonDocument::fromJson(bytes, &error);
    if (error.error != QJsonParseError::NoError)
        throwError("%1 is not valid JSON: %2 at byte %3.", name, error.errorString(), error.offset);
    if (!document.isObject())
        throwError("%1 must contain a JSON object.", name);
    return document.object();
}

QJsonObject readJsonObject(const QString& path) {
    return parseJsonObject(readFile(path, qint64{128} << 20), path);
}

void writeFile(const QString& path, const std::function<void(QIODevice&)>& write) {
    if (path == u"-") {
        QFile output;
        if (output.open(stdout, QIODevice::WriteOnly))
            write(output);
        if (!output.flush() || output.error() != QFile::NoError)
            throwError("Cannot write to standard output: %1.", output.errorString());
        return;
    }
    checkReplaceable(path);
    CheckedSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly))
        throwError("Cannot write %1: %2.", path, describeOpenFailure(path, file.errorString()));
    write(file);
    // Qt 6.4's commit ignores a failure of its final flush.
    if (!file.flush() || !file.commit())
        throwError("Cannot write %1: %2.", path, file.firstError.isEmpty() ? file.errorString() : file.firstError);
}

void writeFile(const QString& path, const QByteArray& bytes) {
    writeFile(path, [&](QIODevice& device) { device.write(bytes); });
}

void writeFiles(const QStringList& paths, const std::function<QByteArray(qsizetype)>& getBytes) {
    if (paths.size() == 1)
        return writeFile(paths[0], getBytes(0));
    for (const QString& path : paths)
        checkReplaceable(path);
    const QDir directory = QFileInfo(paths.first()).dir();
    const QTemporaryDir staging(directory.filePath(QStringLiteral(".maskscope-XXXXXX")));
    if (!staging.isValid())
        throwError("Cannot write %1: %2.", paths[0], describeOpenFailure(paths[0], staging.errorString()));
    const auto getStagedPath = [&](const QString& path) { return staging.filePath(QFileInfo(path).fileName()); };
    for (qsizetype index = 0; index < paths.size(); ++index)
        writeFile(getStagedPath(paths[index]), getBytes(index));
    for (const QString& path : paths) {
        std::error_code error;
        std::filesystem::rename(getStagedPath(path).toStdU16String(), path.toStdU16String(), error);
        if (error)
            throwError("Cannot write %1: %2.", path, QString::fromLocal8Bit(error.message().c_str()));
    }
}

} // namespace maskscope
