#include "app/main_window/menus.h"

#include "app/lessons/lesson_editor.h"
#include "app/lessons/lesson_edits.h"
#include "app/lessons/presenter.h"
#include "app/main_window/export_actions.h"
#include "app/main_window/text_input.h"
#include "app/views/check/check_settings.h"
#include "app/views/common/import/import_actions.h"
#include "app/views/common/selection_actions.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

#include <QMainWindow>
#include <QMenuBar>
#include <QSettings>

namespace maskscope {
namespace {

using WindowModes = ViewState::WindowModes;

/// Adds actions to one menu.
struct MenuBuilder {
    /// The action is disabled unless `isEnabled`, if that is given.
    QAction* addAction(const QString& text, const QList<QKeySequence>& keys, const std::function<void()>& onTrigger,
                       const std::function<bool()>& isEnabled = {}) const {
        QAction* action = menu->addAction(text, menu, onTrigger);
        action->setShortcuts(keys);
        // On the window too, because the shortcuts of a hidden menu bar are inactive.
        if (!keys.isEmpty())
            editor.window.addAction(action);
        if (isEnabled)
            editor.bindToState(action, [=] { action->setEnabled(isEnabled()); });
        return action;
    }

    QAction* addToggle(const QString& text, const QList<QKeySequence>& keys, const std::function<void()>& onTrigger,
                       const std::function<bool()>& isChecked) const {
        QAction* action = addAction(text, keys, onTrigger);
        action->setCheckable(true);
        editor.bindToState(action, [=] { action->setChecked(isChecked()); });
        return action;
    }

    QAction* addModeToggle(const QString& text, const QList<QKeySequence>& keys, bool WindowModes::* mode) const {
        ViewState& state = editor.viewState;
        return addToggle(
            text, keys, [&state, mode] { state.toggleMode(mode); }, [&state, mode] { return state.getModes().*mode; });
    }

    void addPanelToggle(const QString& text, Qt::Key key, SidePanel panel) const {
        ViewState& state = editor.viewState;
        addToggle(
            text, {key}, [&state, panel] { state.toggleSidePanel(panel); },
            [&state, panel] { return state.getSidePanel() == panel; });
    }

    [[nodiscard]] MenuBuilder addSubmenu(const QString& title) const { return {editor, menu->addMenu(title)}; }

    EditorContext editor;
    QMenu* menu;
};

bool canExportStage(EditorContext editor, Stage stage) {
    if (editor.getNavigation().viewId == checkViewId)
        return stage == Stage::Mask;
    const Frame* frame = editor.getFrame();
    return frame != nullptr ? frame->getAttention().hasStage(stage) : stage != Stage::Context;
}

void addExportActions(EditorContext editor, const MenuBuilder& file) {
    file.addAction(tr("Export the &figure…"), {Qt::CTRL | Qt::Key_E}, bindToCurrentFrame(editor, exportFigure));
    file.addAction(tr("Export e&very step of the generation…"), {}, bindToCurrentFrame(editor, exportGeneration),
                   [=] { return editor.getNavigation().viewId == generateViewId; });
    const MenuBuilder matrices = file.addSubmenu(tr("Export a matri&x"));
    const QStringList titles{tr("Scores…"),  tr("Mask…"),       tr("Masked scores…"), tr("Weights before masking…"),
                             tr("Weights…"), tr("Difference…"), tr("Context…")};
    for (int index = 0; index < titles.size(); ++index) {
        const auto stage = static_cast<Stage>(index);
        matrices.addAction(titles[index], {}, bindToCurrentFrame(editor, std::bind_back(exportMatrix, stage)),
                           [=] { return canExportStage(editor, stage); });
    }
    const MenuBuilder worksheets = file.addSubmenu(tr("Export a &worksheet"));
    worksheets.addAction(tr("From this scene…"), {}, bindToCurrentFrame(editor, exportWorksheet),
                         [=] { return usesSceneMask(editor.getState()); });
    worksheets.addAction(tr("From a seed…"), {}, [=] { exportRandomWorksheet(editor); });
}

void fillFileMenu(EditorContext editor, const MenuBuilder& file, FileController& controller) {
    file.addAction(tr("&New"), {QKeySequence::New}, [&] { controller.createNewScene(); });
    file.addAction(tr("&Open a scene or a matrix…"), {QKeySequence::Open}, [&] { controller.promptForFile(); });
    QMenu* recent = file.menu->addMenu(tr("Open &recent"));
    recent->setObjectName("recent");
    QObject::connect(file.menu, &QMenu::aboutToShow, recent, [recent, &controller] {
        recent->clear();
        for (const QString& path : FileController::getRecentFiles())
            recent->addAction(escapeMnemonics(path), recent, [path, &controller] { controller.openFile(path); });
        recent->setEnabled(!recent->isEmpty());
    });
    file.addAction(tr("&Save"), {QKeySequence::Save}, [&] { controller.save(); });
    file.addAction(tr("Save &as…"), {Qt::CTRL | Qt::SHIFT | Qt::Key_S}, [&] { controller.saveAs(); });
    file.menu->addSeparator();
    file.addAction(tr("Open a &model's folder…"), {}, [=] { promptForModelDirectory(editor); });
    file.addAction(tr("&Download a model…"), {}, [=] { downloadModel(editor); });
    file.menu->addSeparator();
    addExportActions(editor, file);
    file.menu->addSeparator();
    file.addAction(tr("&Quit"), {Qt::CTRL | Qt::Key_Q}, [=] { editor.window.close(); });
}

void fillEditMenu(EditorContext editor, const MenuBuilder& edit) {
    const QUndoStack& stack = editor.document.getUndoStack();
    QAction* undo =
        edit.addAction({}, {QKeySequence::Undo}, [=] { editor.document.undo(); }, [&] { return stack.canUndo(); });
    QAction* redo = edit.addAction(
        {}, {Qt::CTRL | Qt::Key_Y, Qt::CTRL | Qt::SHIFT | Qt::Key_Z}, [=] { editor.document.redo(); },
        [&] { return stack.canRedo(); });
    editor.bindToState(edit.menu, [=, &stack] {
        const auto formatTitle = [](const QString& verb, const QString& step) {
            return step.isEmpty() ? verb : translateText("%1: %2", verb, step);
        };
        undo->setText(formatTitle(tr("&Undo"), stack.undoText()));
        redo->setText(formatTitle(tr("&Redo"), stack.redoText()));
    });
    edit.menu->addSeparator();
    edit.addAction(tr("&Copy the figure"), {Qt::CTRL | Qt::SHIFT | Qt::Key_C}, bindToCurrentFrame(editor, copyFigure));
    edit.addAction(tr("&Paste a matrix or a text"), {QKeySequence::Paste}, [=] { pasteMatrix(editor); });
}

void fillMaskMenu(EditorContext editor, const MenuBuilder& mask) {
    mask.addAction(tr("Flip &tril and triu"), {Qt::Key_T},
                   [=] { editor.document.applyEdit(tr("Mask"), flipTriangle); });
    mask.addAction(tr("&Mask off or on"), {Qt::Key_M}, [=] { editor.document.applyEdit(tr("Mask"), toggleMask); });
    mask.menu->addSeparator();
    mask.addPanelToggle(tr("&Gallery of masks"), Qt::Key_G, SidePanel::Gallery);
    mask.addToggle(
        tr("&Paint cells with the mouse"), {Qt::Key_P}, [=] { editor.viewState.togglePainting(); },
        [=] { return editor.viewState.getInteraction().isPainting; });
    mask.addAction(tr("&Hide or show the selected key"), {Qt::Key_Delete}, [=] { toggleSelectedKey(editor); });
    mask.addAction(tr("Use a mask from a &file…"), {}, [=] { promptForMatrix(editor, ImportRole::Mask); });
    for (QAction* action : mask.menu->actions())
        editor.bindToState(action, [=] { action->setEnabled(usesSceneMask(editor.getState())); });
    const auto clearOverrides = [=] {
        editor.document.applyEdit(tr("Clear painted cells"),
                                  [](Scene& scene) { scene.masking.rule.cellOverrides.clear(); });
    };
    mask.addAction(tr("&Clear painted cells"), {}, clearOverrides, [=] {
        return usesSceneMask(editor.getState()) && !editor.getScene().masking.rule.cellOverrides.empty();
    });
}

void fillGoMenu(EditorContext editor, const MenuBuilder& go, Playback& playback) {
    go.addAction(tr("One step &forward"), {Qt::Key_Space}, [&] { playback.stepForward(); });
    go.addAction(tr("One step &back"), {Qt::Key_Backspace}, [&] { playback.stepBack(); });
    go.addAction(tr("&Play or pause"), {Qt::SHIFT | Qt::Key_Space}, [&] { playback.togglePlaying(); });
    go.menu->addSeparator();
    const auto addCycle = [&](const QString& text, QKeyCombination key, Index Scene::* index,
                              Index ModelConfig::* count, Index offset) {
        const auto cycleIndex = [=] {
            if (const Model* model = editor.getModel())
                editor.document.applyEdit(text, [&](Scene& scene) {
                    scene.*index = (scene.*index + offset + model->config.*count) % model->config.*count;
                    scene.showsHeadMean = scene.showsHeadMean && index != &Scene::headIndex;
                });
        };
        go.addAction(text, {key}, cycleIndex, [=] { return usesModel(editor.getState()); });
    };
    addCycle(tr("Next layer"), Qt::Key_L, &Scene::layerIndex, &ModelConfig::numLayers, 1);
    addCycle(tr("Previous layer"), Qt::SHIFT | Qt::Key_L, &Scene::layerIndex, &ModelConfig::numLayers, -1);
    addCycle(tr("Next head"), Qt::Key_H, &Scene::headIndex, &ModelConfig::numHeads, 1);
    addCycle(tr("Previous head"), Qt::SHIFT | Qt::Key_H, &Scene::headIndex, &ModelConfig::numHeads, -1);
    go.addAction(
        tr("Strongest head for the cell"), {Qt::Key_S}, [=] { openStrongestHead(editor); },
        [=] { return editor.getNavigation().isExplore() && usesModel(editor.getState()); });
}

void fillLessonsMenu(EditorContext editor, const MenuBuilder& lessons, Playback& playback, FileController& controller) {
    const auto insertLessons = [&controller, menu = lessons.menu, separator = lessons.menu->addSeparator()] {
        int number = 0;
        for (const QString& path : listBuiltinLessonFiles()) {
            const auto lesson = loadScene(getSceneSchema(), path).lesson.content;
            auto* action =
                new QAction(translateText("&%1  %2", ++number, translateLessonText(*lesson, lesson->title)), menu);
            QObject::connect(action, &QAction::triggered, menu, [path, &controller] { controller.startLesson(path); });
            menu->insertAction(separator, action);
        }
    };
    // The lessons are read when the menu first opens, to keep the launch quick.
    QObject::connect(lessons.menu, &QMenu::aboutToShow, lessons.menu, insertLessons, Qt::SingleShotConnection);
    lessons.addAction(tr("&Capture this scene as a step"), {Qt::CTRL | Qt::Key_K}, [=] { captureScene(editor); });
    QAction* edit =
        lessons.addModeToggle(tr("&Edit the lesson"), {Qt::CTRL | Qt::Key_L}, &WindowModes::isEditingLesson);
    QObject::connect(edit, &QAction::triggered, edit, [=](bool isEditing) { setQuestionAnswered(editor, isEditing); });
    lessons.menu->addSeparator();
    lessons.addModeToggle(tr("&Present"), {Qt::Key_F5}, &WindowModes::isPresenting);
    lessons.addAction(
        tr("&Stop presenting"), {Qt::Key_Escape}, [=] { editor.viewState.setMode(&WindowModes::isPresenting, false); },
        [=] { return editor.viewState.getModes().isPresenting; });
    lessons.addAction(tr("C&over or uncover the results"), {Qt::Key_C}, [=] { toggleCover(editor); });
    lessons.addAction(tr("&Reveal, or go on"), {Qt::Key_PageDown},
                      [=, &playback] { advancePresentation(editor, playback); });
    lessons.addAction(tr("Go &back"), {Qt::Key_PageUp}, [=, &playback] { rewindPresentation(editor, playback); });
}

void addAppearanceActions(EditorContext editor, const MenuBuilder& view) {
    ViewState& state = editor.viewState;
    const auto addScheme = [&](const QString& text, const QKeySequence& key, ColorScheme scheme) {
        const auto isCurrent = [&state, scheme] { return state.getTheme().colorScheme == scheme; };
        const auto toggleScheme = [=, &state] {
            state.setColorScheme(isCurrent() ? ColorScheme::Light : scheme);
            QSettings().setValue("theme", colorSchemeNames[static_cast<int>(state.getTheme().colorScheme)]);
        };
        view.addToggle(text, {key}, toggleScheme, isCurrent);
    };
    addScheme(tr("&Dark theme"), Qt::CTRL | Qt::Key_D, ColorScheme::Dark);
    addScheme(tr("&High contrast"), Qt::CTRL | Qt::SHIFT | Qt::Key_D, ColorScheme::Contrast);
    const auto stepTextSize = [=](int direction) {
        if (editor.viewState.stepTextSize(direction))
            QSettings().setValue("textSize", editor.viewState.getTextSize());
        else if (direction > 0)
            editor.notifier.reportInfo(tr("The text is as large as fits here."));
    };
    view.addAction(tr("&Larger text"), {Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal}, [=] { stepTextSize(1); });
    view.addAction(tr("&Smaller text"), {Qt::CTRL | Qt::Key_Minus}, [=] { stepTextSize(-1); });
    QAction* animate = view.addModeToggle(tr("&Animate changes"), {}, &WindowModes::isAnimated);
    QObject::connect(animate, &QAction::triggered, animate,
                     [&state] { QSettings().setValue("animate", state.getModes().isAnimated); });
}

void fillViewMenu(EditorContext editor, const MenuBuilder& view) {
    int digitKey = Qt::Key_1;
    for (const QString& id : getSceneSchema().viewIds) {
        const auto showTab = [=] { editor.document.navigate([&](Navigation& navigation) { navigation.viewId = id; }); };
        view.addToggle(u'&' + getTabTitle(id), {Qt::CTRL | static_cast<Qt::Key>(digitKey++)}, showTab,
                       [=] { return editor.getNavigation().viewId == id; });
    }
    view.menu->addSeparator();
    view.addAction(tr("Zoom &in"), {Qt::Key_Plus, Qt::Key_Equal}, [=] { editor.viewState.zoomBy(2); });
    view.addAction(tr("Zoom &out"), {Qt::Key_Minus}, [=] { editor.viewState.zoomBy(0.5); });
    view.addAction(tr("&Fit the whole matrix"), {Qt::Key_0}, [=] { editor.viewState.zoomToFit(); });
    view.menu->addSeparator();
    view.addPanelToggle(tr("I&nspector"), Qt::Key_I, SidePanel::Inspector);
    addAppearanceActions(editor, view);
}

} // namespace

void addMenus(QMainWindow& window, EditorContext editor, Playback& playback, FileController& fileController) {
    QMenuBar* bar = window.menuBar();
    const auto addMenu = [=](const QString& title) { return MenuBuilder{editor, bar->addMenu(title)}; };
    fillFileMenu(editor, addMenu(tr("&File")), fileController);
    fillEditMenu(editor, addMenu(tr("&Edit")));
    fillMaskMenu(editor, addMenu(tr("&Mask")));
    fillGoMenu(editor, addMenu(tr("&Go")), playback);
    fillViewMenu(editor, addMenu(tr("&View")));
    fillLessonsMenu(editor, addMenu(tr("&Lessons")), playback, fileController);
    const MenuBuilder help = addMenu(tr("&Help"));
    help.addAction(tr("&Keys"), {Qt::Key_F1}, [&window] { showShortcutsDialog(window); });
    help.addAction(tr("&About Maskscope"), {}, [&window] { showAboutDialog(window); });

    QPushButton* firstLesson = createButton(
        "firstLesson", tr("New to attention masks? Take the first lesson →"),
        [&fileController] { fileController.startLesson(listBuiltinLessonFiles().at(0)); }, "link");
    QWidget* links = createGroup({createUnknownWordsLink(editor), firstLesson});
    bar->setCornerWidget(links);
    editor.bindToState(links, [=] {
        firstLesson->setVisible(!editor.getLesson().content && editor.getNavigation().isExplore() &&
                                editor.getScene().source.isExample());
        if (links->width() != links->sizeHint().width())
            bar->setCornerWidget(links); // a menu bar does not follow the size of its corner by itself
    });
}

} // namespace maskscope
