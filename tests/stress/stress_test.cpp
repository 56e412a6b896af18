#include "app/document/scene_file.h"
#include "app/lessons/lesson_editor.h"
#include "app/views/common/evaluator.h"
#include "app/views/registry.h"
#include "app/views/train/train_view.h"
#include "app/widgets/controls.h"
#include "core/base/random.h"
#include "core/formats/files.h"
#include "tests/support/window_driver.h"

#include <QApplication>
#include <QDialog>
#include <QLineEdit>
#include <QMenuBar>

#include <QClipboard>
#include <QListWidget>
#include <QLoggingCategory>
#include <QMessageBox>
#include <QPointer>
#include <QSettings>
#include <QSlider>
#include <QTemporaryDir>

#if defined(__SANITIZE_ADDRESS__)
extern "C" std::size_t __sanitizer_get_current_allocated_bytes(); // GCC ships no header for it
#elif defined(__GLIBC__)
#include <malloc.h>
#endif

using namespace maskscope;

namespace {

/// Some of the masks and texts that the random actions enter never finish, fail, or throw.
GatedEvaluator::Behaviour chooseBehaviour(const SceneInput& input) {
    using enum GatedEvaluator::Behaviour;
    const QString& mask = input.scene.masking.rule.expression.getText();
    if (mask == "window(5)" || input.scene.source.randomTokenCount == 17)
        return Block;
    if (mask == "window(6)")
        return Fail;
    return mask == "window(7)" ? ThrowUnexpected : Evaluate;
}

std::vector<double> listLosses(const Frame& frame) {
    std::vector<double> losses;
    for (const EvalRecord& record : getTraining(frame).records)
        for (const EvalMetrics& metrics : record.models)
            losses.append_range(std::array{metrics.trainLoss, metrics.prefixLoss});
    return losses;
}

/// Performs random input actions, mostly without waiting for their results.
class RandomActionDriver {
public:
    explicit RandomActionDriver(std::uint32_t seed) : random_(seed) { gate->setRule(chooseBehaviour); }

    void performAction() {
        const Index kind = random_.nextIndex(100);
        if (kind < 30)
            pressKey();
        else if (kind < 55)
            clickControl();
        else if (kind < 72)
            useMouse();
        else if (kind < 88)
            editField();
        else if (kind < 96)
            useMenu();
        else if (kind < 99)
            pasteMatrix();
        else
            driver.window.resize(1'024 + static_cast<int>(random_.nextIndex(500)),
                                 600 + static_cast<int>(random_.nextIndex(300)));
        QCoreApplication::processEvents();
        closePopups();
    }

    /// Whether the figures are those of a fresh computation of the scene.
    bool isFrameCorrect() {
        // Under a sanitizer a full training takes minutes. A finished one is compared at any step; an unfinished one
        // is rewound to step 10, which also tests the cached state of a superseded training.
        const bool isTrainView = driver.getNavigation().viewId == "train";
        if (isTrainView && driver.getScheduler().isRunning())
            driver.getDocument().navigate(
                [](Navigation& navigation) { navigation.trainingStep = std::min<Index>(navigation.trainingStep, 10); });
        else if (!isTrainView && trainedModelNames.contains(driver.getScene().modelName))
            driver.getScheduler().cancelEvaluation();
        driver.waitUntilIdle();
        if (driver.getScheduler().getStatus() == EvaluationScheduler::Status::Failed)
            return chooseBehaviour(driver.getState()) != GatedEvaluator::Behaviour::Evaluate ||
                   !captureError([&] { Evaluator().evaluate(driver.getState()); });
        if (!driver.getScheduler().getCurrentFrame())
            return true;
        const Frame& shown = driver.getFrame();
        const Frame fresh = Evaluator().evaluateAttention(driver.getState());
        // Not isTrainView: an import that was pending may have changed the view since.
        if (fresh.view->usesTrainingSettings && listLosses(shown) != listLosses(fresh))
            return false;
        return shown == driver.getState() && shown.keyLabels == fresh.keyLabels &&
               shown.getAttention().getMask() == fresh.getAttention().getMask() &&
               computeMaxAbsError(shown.getAttention().compute(Stage::Weights),
                                  fresh.getAttention().compute(Stage::Weights)) == 0;
    }

    /// Types a mask and a note, whatever the evaluation is doing. Returns where they are missing; empty for nowhere.
    QString findLostText(const QString& savePath) {
        // A pasted matrix that is still being read would replace the typed mask, as a later edit.
        while (driver.window.getEditor().tasks.isBusy()) {
            QCoreApplication::processEvents();
            closePopups();
        }
        const QString mask = pickRandom(QStringList{"window(4)", "window(5)", "window(6)", "window(7)", "q % k == 0"});
        const QString note = QStringLiteral("note %1").arg(random_.nextIndex(1'000'000));
        driver.window.getEditor().viewState.setMode(&ViewState::WindowModes::isPresenting, false);
        driver.getDocument().navigate([](Navigation& navigation) { navigation.viewId = exploreViewId; });
        captureScene(driver.window.getEditor());
        typeText(*driver.window.findChild<QWidget*>("noteEditor"), note);
        auto* maskField = driver.window.findChild<QLineEdit*>("maskField");
        maskField->setFocus();
        maskField->selectAll();
        typeText(*maskField, mask);
        const auto holdsText = [&](const Scene& scene, const LessonState& lesson) {
            return lesson.content && lesson.getStep()->note == note && scene.masking.rule.expression.getText() == mask;
        };
        if (!driver.window.isWindowModified() || !holdsText(driver.getScene(), driver.getLesson()))
            return "the document";

        waitUntilWritten();
        driver.window.getFileController().getRecoveryWriter().updateCopy();
        waitUntilWritten();
        const SceneFile copy =
            driver.window.getFileController().getRecoveryWriter().getFile().loadCopy(getSceneSchema());
        if (!holdsText(copy.snapshot.scene, copy.lesson))
            return "the recovery copy";

        driver.window.getFileController().setOrigin({savePath, readFileStamp(savePath)});
        driver.window.getFileController().save();
        if (!WindowDriver::getDialogText().isEmpty())
            clickReply("Include it");
        waitUntilWritten();
        const SceneFile saved = loadScene(getSceneSchema(), savePath);
        if (!holdsText(saved.snapshot.scene, saved.lesson) ||
            serializeScene(getSceneSchema(), saved) != readFile(savePath, maxSceneFileBytes))
            return "the saved file";

        for (int step = 0; step < 2; ++step)
            driver.getDocument().undo();
        const bool isUndone = !driver.getLesson().content || driver.getLesson().getStep()->note != note;
        for (int step = 0; step < 2; ++step)
            driver.getDocument().redo();
        // Leave the editor, so that the random actions reach the side panels too.
        driver.window.getEditor().viewState.setMode(&ViewState::WindowModes::isEditingLesson, false);
        return isUndone && holdsText(driver.getScene(), driver.getLesson()) ? QString() : "the undo history";
    }

    std::shared_ptr<GatedEvaluator> gate = std::make_shared<GatedEvaluator>();
    WindowDriver driver{SceneInput(), gate};

private:
    static void typeText(QWidget& field, const QString& text) {
        QKeyEvent typed(QEvent::KeyPress, text.isEmpty() ? Qt::Key_Delete : Qt::Key_unknown, {}, text);
        QCoreApplication::sendEvent(&field, &typed);
    }

    /// Any other question gets Cancel.
    static void clickReply(const QString& label) {
        auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        const QList<QAbstractButton*> buttons = box->buttons();
        const auto reply = std::ranges::find(buttons, label, [](auto* button) { return button->text().remove(u'&'); });
        if (reply != buttons.end())
            (*reply)->click();
        else
            box->reject();
    }

    /// Unlike the driver, it does not wait for the evaluation.
    void waitUntilWritten() {
        do
            QCoreApplication::processEvents();
        while (driver.window.getFileController().isBusy());
    }

    template <typename List>
    typename List::value_type pickRandom(const List& list) {
        return list[random_.nextIndex(std::ssize(list))];
    }

    template <typename Widget>
    Widget* pickVisibleWidget(QWidget& parent) {
        QList<Widget*> widgets = parent.findChildren<Widget*>();
        widgets.removeIf([](const Widget* widget) { return !widget->isVisible() || !widget->isEnabled(); });
        return widgets.isEmpty() ? nullptr : pickRandom(widgets);
    }

    QPoint pickPoint(const QWidget& widget) {
        return widget.mapTo(widget.window(), QPoint(static_cast<int>(random_.nextIndex(widget.width())),
                                                    static_cast<int>(random_.nextIndex(widget.height()))));
    }

    void pressKey() {
        using namespace Qt;
        const std::vector<QKeyCombination> keys{
            Key_T,        Key_M,        Key_Space,    Key_Space,    Key_Backspace,  SHIFT | Key_Space,
            Key_Left,     Key_Right,    Key_Up,       Key_Down,     SHIFT | Key_Up, Key_X,
            Key_P,        Key_G,        Key_I,        Key_L,        Key_H,          Key_C,
            Key_2,        Key_Plus,     Key_Minus,    Key_0,        Key_Tab,        Key_Return,
            Key_Escape,   Key_Escape,   Key_F5,       Key_PageDown, Key_PageDown,   Key_PageUp,
            CTRL | Key_Z, CTRL | Key_Z, CTRL | Key_Y, CTRL | Key_1, CTRL | Key_1,   CTRL | Key_1,
            CTRL | Key_2, CTRL | Key_3, CTRL | Key_4, Key_S,        Key_R,          Key_Delete};
        const QKeyCombination key = pickRandom(keys);
        QTest::keyClick(driver.window.windowHandle(), key.key(), key.keyboardModifiers());
    }

    void clickControl() {
        QWidget* control = random_.nextIndex(8) == 0 ? static_cast<QWidget*>(pickVisibleWidget<QSlider>(driver.window))
                                                     : pickVisibleWidget<QAbstractButton>(driver.window);
        if (control != nullptr)
            QTest::mouseClick(driver.window.windowHandle(), Qt::LeftButton, {}, pickPoint(*control));
    }

    void useMouse() {
        auto* figure = pickVisibleWidget<FigureWidget>(driver.window);
        const QPoint from = pickPoint(*figure);
        const QPoint to = random_.nextIndex(2) == 0 ? from : pickPoint(*figure);
        if (random_.nextIndex(4) == 0) {
            QWheelEvent wheel(figure->mapFrom(&driver.window, from), {}, {},
                              {0, 120 * static_cast<int>(random_.nextIndex(9) - 3)}, Qt::NoButton, {},
                              Qt::NoScrollPhase, false);
            QCoreApplication::sendEvent(figure, &wheel);
            return;
        }
        QTest::mouseMove(driver.window.windowHandle(), from);
        QTest::mousePress(driver.window.windowHandle(), Qt::LeftButton, {}, from);
        if (random_.nextIndex(6) == 0)
            pressKey();
        QTest::mouseMove(driver.window.windowHandle(), to);
        QTest::mouseRelease(driver.window.windowHandle(), Qt::LeftButton, {}, to);
    }

    void editField() {
        const QStringList masks{"tril(-1)",
                                "window(3)",
                                "window(5)",
                                "window(6)",
                                "window(7)",
                                "none",
                                "k // (q - 2) > 0",
                                "tril & pad(2, 1)",
                                "~imported",
                                "documents(2, 3) | k == 0",
                                "((",
                                "k < 0"};
        const QStringList numbers{"0", "1", "2", "3", "17", "300", "900", "-3", "0.5", "-1e9", "99999", "nan", ""};
        const QStringList texts{"a",
                                "Mia found a red kite",
                                "<s> & %1 שלום",
                                "",
                                " the",
                                QString("One, two. ").repeated(9),
                                QString("x ").repeated(200)};
        if (auto* field = pickVisibleWidget<QLineEdit>(driver.window)) {
            const QString name = field->objectName();
            const QString text = pickRandom(name == "maskField" || name == "rivalField" || name == "expectField" ? masks
                                            : name == "textField" || random_.nextIndex(8) == 0 ? texts
                                                                                               : numbers);
            field->setFocus();
            field->selectAll();
            typeText(*field, text);
            if (random_.nextIndex(4) > 0)
                driver.window.setFocus();
        }
    }

    void useMenu() {
        auto* menu = pickRandom(driver.window.menuBar()->actions())->menu<QMenu*>();
        Q_EMIT menu->aboutToShow();
        if (QAction* action = pickRandom(menu->actions());
            !action->text().contains("Quit") && action->menu() == nullptr)
            action->trigger();
    }

    void pasteMatrix() {
        const QStringList pastes{"[[1, 0], [1, 1]]",
                                 "1,1,0\n0,1,1",
                                 "Ben had a cup.\nThen he",
                                 "[[[0.5, -inf], [2, 3]], [[1, 2], [3, 4]]]",
                                 "[[nan]]",
                                 "[[1, 2], [3]]",
                                 "a,0.1,0.2\nb,0.3,0.4\nc,1,2",
                                 "[0, 1, 1, 1]"};
        QGuiApplication::clipboard()->setText(pickRandom(pastes));
        QTest::keyClick(driver.window.windowHandle(), Qt::Key_V, Qt::ControlModifier);
    }

    /// Dialogs that would touch files or the network are only closed.
    void closePopups() {
        if (auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget())) {
            const QPointer<QAction> choice = menu->isEmpty() ? nullptr : pickRandom(menu->actions());
            menu->close();
            if (choice != nullptr)
                choice->trigger();
        }
        while (auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget())) {
            auto* roles = dialog->findChild<QListWidget*>("roles");
            if (roles != nullptr)
                roles->setCurrentRow(static_cast<int>(random_.nextIndex(roles->count())));
            if (qobject_cast<QMessageBox*>(dialog) != nullptr)
                clickReply("Discard");
            else
                dialog->done(roles != nullptr ? QDialog::Accepted : QDialog::Rejected);
            // A reply's action is queued, and a real event loop runs it before any further input.
            QCoreApplication::sendPostedEvents(nullptr, QEvent::MetaCall);
        }
        if (!driver.window.isActiveWindow())
            driver.window.activateWindow();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }

    Random random_;
};

/// The allocated heap, or 0 if it cannot be measured. Resident memory would also count what the allocator or a
/// sanitizer holds back.
qint64 measureHeapMebibytes() {
#if defined(__SANITIZE_ADDRESS__)
    return static_cast<qint64>(__sanitizer_get_current_allocated_bytes() >> 20U);
#elif defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
    return static_cast<qint64>((mallinfo2().uordblks + mallinfo2().hblkhd) >> 20U);
#else
    return 0;
#endif
}

int readEnvironmentInt(const char* name, int defaultValue) {
    return qEnvironmentVariableIsSet(name) ? qEnvironmentVariableIntValue(name) : defaultValue;
}

} // namespace

class StressTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    /// Each window is closed in the middle of whatever it is doing.
    void randomActionsPreserveInvariants() {
        QLoggingCategory::setFilterRules("default.warning=false");
        const QTemporaryDir directory;
        constexpr qint64 maxMebibytes = 256;
        const int actionCount = readEnvironmentInt("STRESS_ACTIONS", 1'200);
        const int actionsPerWindow = readEnvironmentInt("STRESS_PER_WINDOW", 400);
        for (int doneCount = 0, seed = readEnvironmentInt("STRESS_SEED", 0); doneCount < actionCount;
             doneCount += actionsPerWindow, ++seed) {
            QSettings().clear();
            RandomActionDriver actionDriver(static_cast<std::uint32_t>(seed));
            for (int action = 1; action <= actionsPerWindow; ++action) {
                actionDriver.performAction();
                if (action % 100 == 0) {
                    const QString location = actionDriver.findLostText(directory.filePath("saved.maskscope"));
                    QVERIFY2(location.isEmpty(),
                             qPrintable(QStringLiteral("seed %1, action %2: text is missing from %3")
                                            .arg(seed)
                                            .arg(action)
                                            .arg(location)));
                }
                if (action % 100 != 50)
                    continue;
                const QString context =
                    QStringLiteral("seed %1, action %2, %3 MiB").arg(seed).arg(action).arg(measureHeapMebibytes());
                QVERIFY2(actionDriver.isFrameCorrect(), qPrintable(context));
                QVERIFY2(measureHeapMebibytes() < maxMebibytes, qPrintable(context));
                if (action % 1'000 == 950)
                    qInfo("%s", qPrintable(context));
            }
        }
    }

    /// The heap limit above is vacuous wherever this test is skipped.
    void heapMeasurementSeesAnAllocation() {
        const qint64 initialMebibytes = measureHeapMebibytes();
        const QByteArray block(64 << 20, 'x');
        if (measureHeapMebibytes() == 0)
            QSKIP("The heap is measured only with glibc's allocator or the address sanitizer");
        QCOMPARE_GE(measureHeapMebibytes() - initialMebibytes, 60);
    }

    void closingDuringTrainingReleasesFrame() {
        SceneInput input;
        input.navigation.viewId = "train";
        std::weak_ptr<const Frame> frame;
        {
            WindowDriver driver(input);
            QTest::keyClick(driver.findWidget("scrubber"), Qt::Key_End);
            QVERIFY(driver.getScheduler().isRunning());
            frame = driver.getScheduler().getLatestFrame();
        }
        QVERIFY(frame.expired());
    }
};

QTEST_MAIN(StressTest)
#include "stress_test.moc"
