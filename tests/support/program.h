#pragma once

#include <QJsonObject>
#include <QStringList>

namespace maskscope {

struct ProgramResult {
    int exitCode;
    QByteArray output;
    QString errors;
};

/// Runs the real program with no display. Events are served meanwhile, so a test's own server can answer it.
ProgramResult runProgram(const QStringList& arguments, const QByteArray& input = {});
/// Adds --format json. An empty object unless the program succeeded.
QJsonValue runForJson(const QStringList& arguments, const QByteArray& input = {});

} // namespace maskscope
