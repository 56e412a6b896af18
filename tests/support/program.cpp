#include "tests/support/program.h"

#include <QEventLoop>
#include <QJsonDocument>
#include <QProcess>

namespace maskscope {

ProgramResult runProgram(const QStringList& arguments, const QByteArray& input) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    QEventLoop loop;
    QObject::connect(&process, &QProcess::finished, &loop, &QEventLoop::quit);
    process.start(MASKSCOPE_PROGRAM, arguments);
    process.write(input);
    process.closeWriteChannel();
    if (process.waitForStarted())
        loop.exec();
    return {process.error() == QProcess::UnknownError ? process.exitCode() : -1, process.readAllStandardOutput(),
            QString::fromUtf8(process.readAllStandardError())};
}

QJsonValue runForJson(const QStringList& arguments, const QByteArray& input) {
    const ProgramResult result = runProgram(arguments + QStringList{"--format", "json"}, input);
    if (result.exitCode != 0)
        qWarning("%s", qPrintable(result.errors));
    return result.exitCode == 0 ? QJsonDocument::fromJson(result.output).object() : QJsonObject();
}

} // namespace maskscope
