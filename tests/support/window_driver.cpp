#include "tests/support/window_driver.h"

#include <QAbstractButton>
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QMessageBox>
#include <QThread>

namespace maskscope {

namespace {

/// A control that is shown before it has a parent flashes up as a window, and takes the keys.
struct StrayWindowGuard : QObject {
    bool eventFilter(QObject* watched, QEvent* event) override {
        const auto* widget = event->type() == QEvent::Show ? qobject_cast<QWidget*>(watched) : nullptr;
        if (widget != nullptr && widget->windowType() == Qt::Window && !widget->inherits("QMainWindow"))
            qFatal("A stray %s is shown as a window.", widget->metaObject()->className());
        return false;
    }
};

void installStrayWindowGuard() {
    auto* guard = new StrayWindowGuard;
    // Not qApp: suites with no window link this too, and have no QApplication.
    guard->setParent(QCoreApplication::instance());
    QCoreApplication::instance()->installEventFilter(guard);
}

Q_COREAPP_STARTUP_FUNCTION(installStrayWindowGuard)

} // namespace

WindowDriver::WindowDriver(const SceneFile& file, const std::shared_ptr<GatedEvaluator>& evaluator,
                           ColorScheme colorScheme)
    : window(file, colorScheme, evaluator ? evaluator->createFunction() : createEvaluateFunction()),
      evaluator_(evaluator) {
    window.resize(1'280, 720);
    window.show();
    window.activateWindow();
    if (!QTest::qWaitForWindowActive(&window))
        qFatal("The window did not become active.");
    waitUntilIdle();
}

void WindowDriver::waitUntilIdle() {
    const auto isBusy = [this] {
        const bool isBlocked = evaluator_ && evaluator_->isBlocking(getState());
        return (getScheduler().isBusy() && !isBlocked) || window.getEditor().tasks.isBusy() ||
               window.getFileController().isBusy() || window.getSelectionWorker().isBusy();
    };
    // One result may queue the next action, as a reply does with a save.
    for (int idlePassCount = 0; idlePassCount < 3; idlePassCount = isBusy() ? 0 : idlePassCount + 1) {
        QCoreApplication::processEvents();
        if (isBusy())
            QThread::usleep(200);
    }
    window.repaint();
}

QWidget* WindowDriver::findVisible(const char* name) {
    for (QWidget* widget : window.findChildren<QWidget*>(name))
        if (widget->isVisible())
            return widget;
    qFatal("No visible widget is called %s.", name);
}

const Frame& WindowDriver::getFrame() {
    const Frame* frame = window.getEditor().getFrame();
    if (frame == nullptr)
        qFatal("The window shows no frame.");
    return *frame;
}

QString WindowDriver::waitForMessage() {
    const auto* message = window.findChild<QLabel*>("errorMessage");
    const auto* evaluationMessage = window.findChild<QLabel*>("evaluationMessage");
    if (!QTest::qWaitFor([&] { return message->isVisible() || evaluationMessage->isVisible(); }, 60'000))
        return QStringLiteral("(no message)");
    return message->isVisible() ? message->text() : evaluationMessage->text();
}

QString WindowDriver::getDialogText() {
    const auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    return box != nullptr ? box->text() : QString();
}

void WindowDriver::pressKey(Qt::Key key, Qt::KeyboardModifiers modifiers, int repeatCount) {
    for (int index = 0; index < repeatCount; ++index) {
        QTest::keyClick(window.windowHandle(), key, modifiers);
        waitUntilIdle();
    }
}

void WindowDriver::clickWidget(QWidget* widget, QPoint point) {
    // Through the window, so that a widget which is covered or cut off does not get the click.
    QTest::mouseClick(widget->window()->windowHandle(), Qt::LeftButton, {},
                      widget->mapTo(widget->window(), point.isNull() ? widget->rect().center() : point));
    waitUntilIdle();
}

void WindowDriver::clickWidget(const char* group, const QString& text) {
    for (QAbstractButton* button : findWidget(group)->findChildren<QAbstractButton*>())
        if (button->text().endsWith(text))
            return clickWidget(button);
    qFatal("%s has no button %s.", group, qPrintable(text));
}

void WindowDriver::selectLayout(const QString& title) {
    for (QAbstractButton* tab : findWidget("layouts")->findChildren<QAbstractButton*>())
        if (tab->isCheckable() && tab->text() == title)
            return clickWidget(tab);
    selectDropdownItem("moreLayouts", title);
}

void WindowDriver::selectDropdownItem(const char* dropdown, const QString& text) {
    clickWidget(dropdown);
    auto* menu = findWidget(dropdown)->findChild<QMenu*>();
    for (QAction* action : menu->actions()) {
        if (action->text().startsWith(text)) {
            QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
            if (QApplication::activeModalWidget() == nullptr)
                window.activateWindow();
            return waitUntilIdle();
        }
    }
    qFatal("%s has no choice %s.", dropdown, qPrintable(text));
}

void WindowDriver::triggerMenuItem(const QString& text) {
    for (QMenu* menu : window.menuBar()->findChildren<QMenu*>()) {
        Q_EMIT menu->aboutToShow();
        for (QAction* action : menu->actions()) {
            if (!action->text().remove(u'&').contains(text) || action->menu() != nullptr || !action->isEnabled())
                continue;
            menu->popup({});
            QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
            if (QApplication::activeModalWidget() == nullptr)
                window.activateWindow();
            return waitUntilIdle();
        }
    }
    qFatal("No menu has the item %s.", qPrintable(text));
}

void WindowDriver::acceptFileDialog(const QString& path) {
    auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
    if (dialog == nullptr)
        qFatal("No file dialog is open.");
    dialog->findChild<QLineEdit*>()->setText(path);
    QTest::keyClick(dialog->findChild<QLineEdit*>(), Qt::Key_Return);
    window.activateWindow();
    waitUntilIdle();
}

void WindowDriver::clickDialogButton(const QString& button) {
    if (auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())) {
        for (QAbstractButton* candidate : box->buttons()) {
            if (candidate->text().remove(u'&') != button)
                continue;
            QTest::mouseClick(candidate, Qt::LeftButton);
            window.activateWindow();
            return waitUntilIdle();
        }
    }
    qFatal("No message box has the button %s.", qPrintable(button));
}

void WindowDriver::pasteText(const QString& text) {
    QGuiApplication::clipboard()->setText(text);
    pressKey(Qt::Key_V, Qt::ControlModifier);
}

void WindowDriver::typeText(const char* name, const QString& text) {
    clickWidget(name);
    pressKey(Qt::Key_A, Qt::ControlModifier);
    if (text.isEmpty())
        pressKey(Qt::Key_Backspace);
    for (const QChar character : text) {
        QTest::keyClick(window.windowHandle(), character.toLatin1());
        waitUntilIdle();
    }
}

void WindowDriver::dragMouse(QWidget* widget, QPoint from, QPoint to) {
    QTest::mousePress(window.windowHandle(), Qt::LeftButton, {}, widget->mapTo(&window, from));
    for (const QPoint point : {(from + to) / 2, to}) {
        QTest::mouseMove(window.windowHandle(), widget->mapTo(&window, point));
        waitUntilIdle();
    }
    QTest::mouseRelease(window.windowHandle(), Qt::LeftButton, {}, widget->mapTo(&window, to));
    waitUntilIdle();
}

void WindowDriver::scrollWheel(QWidget* widget, QPoint point, int notches) {
    QWheelEvent event(point, widget->mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton, {}, Qt::NoScrollPhase,
                      false);
    QCoreApplication::sendEvent(widget, &event);
    waitUntilIdle();
}

HitRegion WindowDriver::findHitRegion(const char* figure, HitRegion::Kind kind, int index) {
    std::vector<HitRegion> found = findWidget<FigureWidget>(figure)->getHitRegions();
    std::erase_if(found, [kind](const HitRegion& region) { return region.kind != kind; });
    return found.at(index < 0 ? found.size() + index : index);
}

QPoint WindowDriver::getCellCenter(const char* figure, Cell cell) {
    return findHitRegion(figure, HitRegion::Kind::Grid, -1).mapToRect(cell).center().toPoint();
}

} // namespace maskscope
