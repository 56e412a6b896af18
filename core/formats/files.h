#pragma once

#include <QFile>
#include <QJsonObject>

#include <functional>

namespace maskscope {

// These functions throw Error with the path and the cause.

/// For messages: the file name, or "Standard input".
QString getDisplayName(const QString& path);
/// Opens `path` for reading; "-" is standard input.
void openForReading(QFile& file, const QString& path);
QByteArray readFile(const QString& path, qint64 maxBytes);

/// Decodes `bytes` as UTF-8, or in the encoding of their byte order mark.
QString decodeText(const QByteArray& bytes, const QString& name);
/// A text for a model: decoded, with "\n" for each line ending, and cut after its last line that is not blank.
QString readTextFile(const QString& path);

QJsonObject parseJsonObject(const QByteArray& bytes, const QString& name);
QJsonObject readJsonObject(const QString& path);

/// Replaces `path` atomically after `write` returns; "-" is standard output.
/// A pipe, device or socket is rejected.
void writeFile(const QString& path, const std::function<void(QIODevice&)>& write);
void writeFile(const QString& path, const QByteArray& bytes);
/// Writes `getBytes(index)` to each of `paths`, which share one directory. None is replaced until all are on disk.
void writeFiles(const QStringList& paths, const std::function<QByteArray(qsizetype)>& getBytes);

} // namespace maskscope
