#pragma once

#include "app/options/arguments.h"

#include <QGuiApplication>

namespace maskscope {

struct Command {
    const char* name;
    const char* usage;
    const char* summary;
    Options options;
    /// Throws Error.
    void (*handler)(const Arguments&);

    qsizetype maxPositionalCount = 0;
};

/// Thrown by `check`, after its report, to end the program with status 1.
struct CheckFailed {};

/// Starts the kind of Qt application that a command needs. Qt sees no arguments: it would take a --text of
/// "-style" for an option of its own.
template <typename Application>
std::unique_ptr<Application> startApplication() {
    static int argumentCount = 1;
    static char name[] = "maskscope";
    static char* arguments[] = {name, nullptr};
    return std::make_unique<Application>(argumentCount, arguments);
}

/// For commands that draw: fonts, but no display.
std::unique_ptr<QGuiApplication> startOffscreenApplication();

Command createWindowCommand();
Command createComputeCommand();
Command createGenerateCommand();
Command createTrainCommand();
Command createInfluenceCommand();
Command createAblateCommand();
Command createRankHeadsCommand();
Command createCheckCommand();
Command createWorksheetCommand();
Command createRenderCommand();
Command createCodeCommand();
Command createFetchCommand();

} // namespace maskscope
