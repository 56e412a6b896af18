#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/document/error_info.h"

#include <QFileInfo>

using namespace maskscope;

namespace {

constexpr int checkFailedExitCode = 1;
constexpr int badInputExitCode = 2;

QString formatCommandHelp(const Command& command, const std::vector<Command>& commands) {
    const QString usage = QStringList{"maskscope", command.name, command.usage}.join(u' ').simplified();
    QString help = translateText("Usage: %1\n%2\n\n", usage, command.summary);
    if (&command == commands.data()) {
        help += tr("Commands, each with its own --help:\n");
        for (const Command& other : std::span(commands).subspan(1))
            help += "  " + QString(other.name).leftJustified(12) + other.summary + u'\n';
        help += u'\n';
    }
    return help + tr("Options:\n") + formatOptionsHelp(command.options);
}

/// Qt decodes each invalid byte as U+FFFD, so such an argument would name another file, or be another text.
void checkArgumentEncoding(std::span<char*> rawArguments) {
    for (const char* rawArgument : rawArguments)
        if (const QString decoded = QString::fromLocal8Bit(rawArgument);
            decoded.contains(QChar::ReplacementCharacter) && decoded.toLocal8Bit() != rawArgument)
            throwError("The argument “%1” is not valid UTF-8. If it is a path, rename the file or its directory.",
                       decoded);
}

void printQtMessage(QtMsgType type, const QMessageLogContext& context, const QString& message) {
    printNotice(qFormatLogMessage(type, context, message));
}

void dispatchCommand(int argc, char** argv) {
    const std::span<char*> rawArguments = std::span(argv, argc).subspan(1);
    QStringList argumentTexts;
    for (const char* rawArgument : rawArguments)
        argumentTexts.append(QString::fromLocal8Bit(rawArgument));
    if (argumentTexts == QStringList{"--version"})
        return printLine(QStringLiteral("maskscope " MASKSCOPE_VERSION));

    const std::vector commands{createWindowCommand(),    createComputeCommand(),   createGenerateCommand(),
                               createTrainCommand(),     createInfluenceCommand(), createAblateCommand(),
                               createRankHeadsCommand(), createCheckCommand(),     createRenderCommand(),
                               createWorksheetCommand(), createCodeCommand(),      createFetchCommand()};
    auto command = commands.begin();
    const QString firstArgument = argumentTexts.value(0);
    const auto match = std::find_if(commands.begin() + 1, commands.end(),
                                    [&](const Command& other) { return firstArgument == other.name; });
    if (match != commands.end()) {
        command = match;
        argumentTexts.removeFirst();
        checkArgumentEncoding(rawArguments); // the window reports such a path itself, when it opens the file
    } else if (!firstArgument.isEmpty() && !firstArgument.startsWith(u'-') && !firstArgument.contains(u'.') &&
               !QFileInfo::exists(firstArgument)) {
        checkArgumentEncoding(rawArguments);
        throwError("Unknown command %1, and there is no file of that name. Try --help.", quoteText(firstArgument));
    }
    const Arguments arguments(argumentTexts, command->options, command->maxPositionalCount);
    if (arguments.hasOption("help") || arguments.hasOption("h"))
        return printBytes(formatCommandHelp(*command, commands).toUtf8());
    command->handler(arguments);
}

} // namespace

int main(int argc, char** argv) {
    qInstallMessageHandler(printQtMessage);
    try {
        dispatchCommand(argc, argv);
        return 0;
    } catch (const CheckFailed&) {
        return checkFailedExitCode;
    } catch (...) {
        const ErrorInfo error = translateCurrentException();
        printNotice("maskscope: " + error.message + (error.caretSnippet.isEmpty() ? "" : "\n" + error.caretSnippet));
    }
    return badInputExitCode;
}
