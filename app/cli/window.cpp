#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/scene_options.h"
#include "app/lessons/lesson_edits.h"
#include "app/main_window/main_window.h"
#include "app/views/registry.h"
#include "app/widgets/translator.h"

#include <QApplication>
#include <QLibraryInfo>
#include <QStandardPaths>

namespace maskscope {
namespace {

bool hasDisplay() {
#ifdef Q_OS_LINUX
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
#else
    return true;
#endif
}

void installTranslations() {
    const auto install = [](QTranslator* translator, const QString& name, const QString& directory) {
        if (translator->load(QLocale(), name, QStringLiteral("_"), directory))
            QApplication::installTranslator(translator);
    };
    for (const QString& directory : QStandardPaths::locateAll(
             QStandardPaths::GenericDataLocation, "maskscope/translations", QStandardPaths::LocateDirectory)) {
        install(new QTranslator(qApp), QStringLiteral("qtbase"), QLibraryInfo::path(QLibraryInfo::TranslationsPath));
        install(new Translator(qApp), QStringLiteral("maskscope"), directory);
    }
}

SceneFile readInitialFile(const Arguments& arguments) {
    SceneFile file = rewindLesson(parseSceneFileOptions(arguments));
    Scene& scene = file.snapshot.scene;
    if (!isSceneFile(arguments.getPositional()) && usesModel(file.snapshot) && scene.modelName == Scene().modelName &&
        !arguments.hasOption("layer") && !arguments.hasOption("head")) {
        scene.layerIndex = Scene::defaultLayerIndex;
        scene.headIndex = Scene::defaultHeadIndex;
    }
    return file;
}

/// A file manager passes a file and no option, and has no terminal to show a message in.
bool isDesktopLaunch(const Arguments& arguments) {
    return QFileInfo::exists(arguments.getPositional()) && hasDisplay() &&
           std::ranges::none_of(createWindowCommand().options,
                                [&](const Option& option) { return arguments.hasOption(option.name); });
}

void runWindowCommand(const Arguments& arguments) {
    const QString path = arguments.getPositional();
    const FileOrigin origin{path, readFileStamp(path)};
    SceneFile file;
    std::optional<ErrorInfo> error;
    try {
        file = readInitialFile(arguments);
    } catch (...) {
        if (!isDesktopLaunch(arguments))
            throw;
        error = translateCurrentException();
        printNotice("maskscope: " + error->message);
    }
    std::optional<ColorScheme> colorScheme;
    if (arguments.hasOption("theme"))
        colorScheme = arguments.getChoice<ColorScheme>("theme", colorSchemeNames);
    if (!hasDisplay())
        throwError("There is no display to open the window on. The commands in --help work without one.");

    QApplication::setStyle(QStringLiteral("Fusion"));
    const auto application = startApplication<QApplication>();
    QApplication::setOrganizationName(QStringLiteral("Maskscope"));
    QApplication::setDesktopFileName(QStringLiteral(MASKSCOPE_DESKTOP_ID));
    QApplication::setWindowIcon(QIcon(QStringLiteral(":/icons/maskscope.png")));
    installTranslations();
    MainWindow window(file, colorScheme);
    window.show();
    if (error)
        window.getEditor().notifier.reportError(*error);
    else if (isSceneFile(path))
        window.getFileController().setOrigin(origin);
    QApplication::exec();
}

} // namespace

Command createWindowCommand() {
    return {"",
            "[FILE] [SOURCE] [MASK] [--view NAME]",
            "Open the window, on a .maskscope file or a matrix if one is given.",
            getSourceOptions() + getMaskOptions() + getViewOptions(),
            runWindowCommand,
            1};
}

} // namespace maskscope
