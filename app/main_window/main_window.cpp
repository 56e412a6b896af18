#include "app/main_window/main_window.h"

#include "app/lessons/grading.h"
#include "app/lessons/lesson_card.h"
#include "app/lessons/lesson_editor.h"
#include "app/main_window/evaluation_messages.h"
#include "app/main_window/menus.h"
#include "app/main_window/toolbars.h"
#include "app/views/common/figure_widget.h"
#include "app/views/common/import/import_actions.h"
#include "app/views/registry.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMenuBar>
#include <QScreen>
#include <QSettings>

namespace maskscope {
namespace {

constexpr QSize titleBarSize(0, 40);

/// Two heatmaps side by side take a little under a third of the window each.
Index computeResolution(int width, double pixelRatio) {
    return std::max<Index>(256, qRound(width * pixelRatio * 0.28 / 64) * Index{64});
}

QSize computeInitialSize() {
    const QSize screen = QGuiApplication::primaryScreen()->availableSize();
    return screen.width() >= 1'800 && screen.height() >= 1'000 ? QSize(1'600, 900)
                                                               : QSize(1'280, 720).boundedTo(screen);
}

Index computeInitialResolution() {
    return computeResolution(computeInitialSize().width(), qApp->devicePixelRatio());
}

ColorScheme readSavedColorScheme() {
    static const bool isSystemDark = QGuiApplication::palette().color(QPalette::Window).lightness() < 128;
    const qsizetype savedIndex = colorSchemeNames.indexOf(QSettings().value("theme").toString());
    if (savedIndex >= 0)
        return static_cast<ColorScheme>(savedIndex);
    return isSystemDark ? ColorScheme::Dark : ColorScheme::Light;
}

QWidget* createPresentationPage(EditorContext editor) {
    auto* figure = new FigureWidget(editor, "slide", [](Canvas& canvas, QRectF area, const PaintContext& context) {
        InteractionState interaction = context.interaction;
        interaction.isInteractive = false;
        getShownView(context.frame).paintPage(canvas, area, {context.frame, interaction});
    });
    return createCard({figure->setAsMainFigure()});
}

} // namespace

MainWindow::MainWindow(const SceneFile& file, std::optional<ColorScheme> colorScheme, EvaluateFunction evaluate)
    : document_({file.snapshot, file.lesson}),
      scheduler_(file.snapshot, {computeInitialResolution()}, std::move(evaluate)),
      viewState_(document_, scheduler_, computeInitialResolution(), computeQuestionOverlay), tasks_(2),
      selectionWorker_(getEditor()), playback_(getEditor()), fileController_(getEditor()) {
    connect(&document_, &Document::stateChanged, this, [this] {
        scheduler_.setPriorityKey(viewState_.predictSelectedKey());
        scheduler_.submitInput(document_.getState());
    });
    connect(&document_, &Document::editRejected, &notifier_, &Notifier::reportError);
    connect(&tasks_, &TaskRunner::taskFailed, &notifier_, &Notifier::reportError);
    const auto closeIfIdle = [this] {
        if (!tasks_.isBusy() && std::exchange(closesAfterTasks_, false))
            close();
    };
    // Queued, so that a task's error is reported first and keeps the window open.
    connect(&tasks_, &TaskRunner::busyChanged, this, closeIfIdle, Qt::QueuedConnection);
    connect(&notifier_, &Notifier::errorReported, this, [this] { closesAfterTasks_ = false; });
    const QSize screenSize = screen()->availableSize();
    setMinimumSize(minWindowSize.boundedTo(screenSize - titleBarSize));
    resize(computeInitialSize());
    if (screenSize.height() < computeInitialSize().height() + titleBarSize.height())
        setWindowState(Qt::WindowMaximized);
    setAcceptDrops(true);
    viewState_.setColorScheme(colorScheme.value_or(readSavedColorScheme()));
    viewState_.setTextSize(std::clamp(QSettings().value("textSize", 1).toDouble(), 1.0, 1.45));
    viewState_.setWindowSize(size());
    viewState_.setMode(&ViewState::WindowModes::isAnimated, QSettings().value("animate", true).toBool());
    applyStyle(*this, viewState_.getTheme());
    connect(&viewState_, &ViewState::themeChanged, this, [this] { applyStyle(*this, viewState_.getTheme()); });

    const auto showsLessonCard = [this] {
        return document_.getState().lesson.content &&
               (!viewState_.getModes().isEditingLesson || viewState_.getModes().isPresenting);
    };
    toolbars_ = createToolbars(getEditor(), playback_);
    QWidget* lessonCard = createLazyWidget(getEditor(), showsLessonCard, [this] {
        return createLessonCard(getEditor(), playback_,
                                std::bind_front(&FileController::startLesson, &fileController_));
    });
    QWidget* contentArea = createContentArea();
    QVBoxLayout* column = createColumn({toolbars_, lessonCard}, 0);
    column->addWidget(contentArea, 1);
    setCentralWidget(createContainer(column));

    connectFrameNotes(getEditor(), this);
    addMenus(*this, getEditor(), playback_, fileController_);

    connect(&viewState_, &ViewState::controlsChanged, this, &MainWindow::updateLayout);
    viewState_.restoreDisplayState(file.snapshot.display);
    qApp->installEventFilter(this);
    QTimer::singleShot(0, this, [this, contentArea] { fileController_.offerRecovery(contentArea); });
}

QWidget* MainWindow::createContentArea() {
    const EditorContext editor = getEditor();
    const ViewState::WindowModes& modes = viewState_.getModes();
    for (const QString& id : getSceneSchema().viewIds) {
        const auto isShown = [&, id] { return !modes.isPresenting && viewState_.getShownViewId() == id; };
        pages_.append(
            createLazyWidget(editor, isShown, [=, this] { return getView(id).createPage(editor, playback_); }));
    }
    pages_.append(
        createLazyWidget(editor, [&] { return modes.isPresenting; }, [=] { return createPresentationPage(editor); }));
    QHBoxLayout* row = createRow({}, 10);
    row->setContentsMargins(10, 10, 10, 10);
    QWidget* contentArea = createContainer(row);
    for (QWidget* page : std::as_const(pages_))
        row->addWidget(page, 1);
    const auto showsLessonEditor = [&] { return modes.isEditingLesson && !modes.isPresenting; };
    row->addWidget(createLazyWidget(editor, showsLessonEditor, [=] { return createLessonEditor(editor); }));
    new EvaluationBanner(editor, contentArea);
    new MessageBanner(editor, contentArea);
    new ProgressBanner(editor, contentArea);
    return contentArea;
}

/// The widgets are deleted first, because they refer to the members.
MainWindow::~MainWindow() {
    qApp->removeEventFilter(this);
    viewState_.disconnect();
    currentPage_ = nullptr;
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
}

void MainWindow::updateLayout() {
    const ViewState::WindowModes& modes = viewState_.getModes();
    const bool isInLesson = document_.getState().lesson.content && !modes.isEditingLesson;
    toolbars_->setHidden(modes.isPresenting || (isInLesson && !modes.showsControlsInLesson));
    if (std::exchange(isPresenting_, modes.isPresenting) != modes.isPresenting) {
        menuBar()->setHidden(modes.isPresenting);
        setWindowState(windowState().setFlag(Qt::WindowFullScreen, modes.isPresenting));
    }
    const auto page = std::ranges::find(std::as_const(pages_), false, &QWidget::isHidden);
    // The lesson editor's list changes the view, but keeps the focus.
    const bool isStepListFocused =
        modes.isEditingLesson && focusWidget() != nullptr && focusWidget()->objectName() == u"steps";
    if (page != pages_.cend() && std::exchange(currentPage_, *page) != *page && !isStepListFocused)
        focusFigure();
}

void MainWindow::focusFigure() {
    for (FigureWidget* figure : currentPage_->findChildren<FigureWidget*>())
        if (figure->focusPolicy() == Qt::StrongFocus)
            figure->setFocus();
}

/// Not a focus proxy, which would make Tab skip everything before the figure.
void MainWindow::focusInEvent(QFocusEvent* /*event*/) {
    if (currentPage_ != nullptr)
        focusFigure();
}

void MainWindow::resizeEvent(QResizeEvent* event) {
    QMainWindow::resizeEvent(event);
    viewState_.setWindowSize(size());
    viewState_.setResolution(computeResolution(width(), devicePixelRatioF()));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(isCloseConfirmed_ || (!fileController_.hasUnsavedWork() && !tasks_.isBusy()));
    if (!event->isAccepted())
        confirmClose();
}

void MainWindow::confirmClose() {
    const auto closeUnlessUnsaved = [this] {
        fileController_.confirmDiscard([this] {
            isCloseConfirmed_ = true;
            close();
        });
    };
    if (!tasks_.isBusy())
        return closeUnlessUnsaved();
    const auto closeAfterTasks = [this] {
        closesAfterTasks_ = tasks_.isBusy();
        if (!closesAfterTasks_)
            close();
    };
    showQuestionDialog(this, tr("Maskscope is still exporting or reading a file. Quitting now abandons that."),
                       {{tr("&Finish, then quit"), closeAfterTasks}, {tr("&Quit now"), closeUnlessUnsaved}});
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (event->mimeData()->hasUrls() || event->mimeData()->hasText()) {
        event->setDropAction(Qt::CopyAction); // a move would delete the text where it came from
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    if (const QString path = event->mimeData()->urls().value(0).toLocalFile(); isSceneFile(path))
        fileController_.openFile(path);
    else
        importMimeData(getEditor(), *event->mimeData());
}

bool MainWindow::eventFilter(QObject* watched, QEvent* event) {
    // A click on a control that takes no focus sends it to the figure, so that the keys work right after.
    if (event->type() == QEvent::MouseButtonPress && watched->isWidgetType()) {
        const auto* widget = static_cast<QWidget*>(watched);
        const bool isControl = qobject_cast<const QAbstractButton*>(widget) != nullptr ||
                               qobject_cast<const QSlider*>(widget) != nullptr ||
                               widget->testAttribute(Qt::WA_OpaquePaintEvent);
        if (isControl && widget->window() == this && (widget->focusPolicy() & Qt::ClickFocus) == 0 &&
            widget->parentWidget()->focusPolicy() == Qt::NoFocus)
            setFocus();
    }
    // Space presses a button that was reached with Tab.
    if (event->type() == QEvent::ShortcutOverride && qobject_cast<QAbstractButton*>(watched) != nullptr &&
        static_cast<QKeyEvent*>(event)->key() == Qt::Key_Space) {
        event->accept();
        return true;
    }
    return false;
}

} // namespace maskscope
