#include "app/document/scene_file.h"
#include "app/lessons/lesson_edits.h"
#include "app/views/common/evaluator.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "core/formats/files.h"
#include "tests/support/answers.h"
#include "tests/support/window_driver.h"

#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>
#include <QScrollArea>
#include <QScrollBar>
#include <QTemporaryDir>

using namespace maskscope;

namespace {

DocumentState loadLesson(const QString& name) {
    const SceneFile file = loadScene(getSceneSchema(), getDataPath("scenes/" + name + ".maskscope"));
    return {file.snapshot, file.lesson};
}

void clickStep(WindowDriver& driver, int index) {
    auto* list = driver.findWidget<QListWidget>("steps");
    driver.clickWidget(list->viewport(), list->visualItemRect(list->item(index)).center());
}

QString joinNotes(const LessonState& lesson) {
    QStringList notes;
    for (const LessonStep& step : lesson.content->steps)
        notes.append(step.note);
    return notes.join(u'|');
}

void overrideSelectedCell(WindowDriver& driver) {
    driver.window.setFocus();
    driver.pressKey(Qt::Key_X);
}

/// A number to 4 digits, the correct choice, or "row:key" for each cell.
QString formatAnswer(const Answer& answer) {
    if (answer.number)
        return QString::number(*answer.number, 'g', 4);
    QStringList cells;
    for (const Cell& cell : answer.cells)
        cells.append(QStringLiteral("%1:%2").arg(cell.row).arg(cell.key));
    return answer.choices.value(answer.correctChoiceIndex, cells.join(u' '));
}

QString getQuestionText(WindowDriver& driver) {
    const QLabel* answer = driver.window.findChild<QLabel*>("answer");
    return driver.findWidget<QLabel>("question")->text() + (answer->isVisible() ? u' ' + answer->text() : QString());
}

} // namespace

class LessonTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void noteTypedDuringASlowStepIsSaved() {
        const QTemporaryDir directory;
        DocumentState state = loadLesson("three-steps");
        editLesson(state.lesson, [](Lesson& lesson) { flipTriangle(lesson.steps[1].snapshot.scene); });
        const auto gate = std::make_shared<GatedEvaluator>(createMaskRule("triu", GatedEvaluator::Behaviour::Block));
        WindowDriver driver(state, gate);
        driver.pressKey(Qt::Key_L, Qt::ControlModifier);
        clickStep(driver, 1);
        driver.typeText("noteEditor", "typed");
        QVERIFY(driver.getScheduler().isRunning() && driver.window.isWindowModified());
        QCOMPARE(gate->getCallCount(), 2);

        driver.pressKey(Qt::Key_Q, Qt::ControlModifier);
        CHECK_CONTAINS(WindowDriver::getDialogText(), "Save your changes");
        driver.clickDialogButton("Cancel");
        QTRY_VERIFY(driver.window.findChild<QWidget*>("cancel")->isVisible());
        driver.clickWidget("cancel");
        QVERIFY(!driver.window.findChild<QWidget*>("undoLastEdit")->isVisible()); // it would revert the note
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.acceptFileDialog(directory.filePath("a"));
        QCOMPARE(joinNotes(loadScene(getSceneSchema(), directory.filePath("a.maskscope")).lesson), "one|typed|three");
    }

    void undoRevertsOneNote() {
        WindowDriver driver(loadLesson("three-steps"));
        driver.pressKey(Qt::Key_L, Qt::ControlModifier);
        for (int index = 0; index < 3; ++index) {
            clickStep(driver, index);
            driver.typeText("noteEditor", "new");
        }
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(joinNotes(driver.getLesson()), "new|new|three");
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(joinNotes(driver.getLesson()), "new|two|three");
        QCOMPARE(driver.findWidget<QListWidget>("steps")->currentRow(), 1);
    }

    void removeStepDeletesTheHighlightedFailingStep() {
        WindowDriver driver(loadLesson("missing-model"));
        driver.pressKey(Qt::Key_L, Qt::ControlModifier);
        clickStep(driver, 1);
        CHECK_CONTAINS(driver.waitForMessage(), "absent-model");
        driver.clickWidget("removeStep");
        QCOMPARE(joinNotes(driver.getLesson()), "one|three");
        QCOMPARE(driver.getFrame().scene.masking.rule.expression.getText(), "triu");
    }

    void editorConfirmsDroppingCellOverride() {
        WindowDriver driver(loadLesson("three-steps"));
        driver.pressKey(Qt::Key_L, Qt::ControlModifier);
        overrideSelectedCell(driver);
        clickStep(driver, 1);
        CHECK_CONTAINS(WindowDriver::getDialogText(), "step 1");
        driver.clickDialogButton("Cancel");
        QCOMPARE(driver.findWidget<QListWidget>("steps")->selectedItems().at(0)->text(), "1.  one");
        clickStep(driver, 1);
        driver.clickDialogButton("Update the step");
        QCOMPARE(driver.getLesson().stepIndex, 1);
        QCOMPARE(driver.getLesson().content->steps[0].snapshot.scene.masking.rule.cellOverrides.size(), 1U);
    }

    void nextStepConfirmsDroppingCellOverride() {
        WindowDriver driver(loadLesson("three-steps"));
        overrideSelectedCell(driver);
        driver.pressKey(Qt::Key_PageDown);
        driver.clickDialogButton("Update the step");
        QCOMPARE(driver.getLesson().stepIndex, 1);
        QCOMPARE(driver.getLesson().content->steps[0].snapshot.scene.masking.rule.cellOverrides.size(), 1U);
    }

    void presenterKeepsCellOverrideInUndoHistory() {
        WindowDriver driver(loadLesson("three-steps"));
        driver.pressKey(Qt::Key_F5);
        overrideSelectedCell(driver);
        driver.pressKey(Qt::Key_PageDown);
        CHECK_CONTAINS(driver.waitForMessage(), "step 1 are not part of the lesson");
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(driver.getLesson().stepIndex == 0 && driver.getScene().masking.rule.cellOverrides.size() == 1);
    }

    void presenterPassesStepWithMissingModel() {
        for (const char* name : {"missing-model", "missing-model-first"}) {
            WindowDriver driver(loadLesson(name));
            if (driver.getLesson().content->steps.size() == 3)
                driver.pressKey(Qt::Key_PageDown);
            CHECK_CONTAINS(driver.waitForMessage(), "absent-model");
            QCOMPARE(driver.findWidget<QLabel>("note")->text(), "two, needs a model");
            QVERIFY(driver.window.getEditor().getFrame() == nullptr); // no other step's figure under this note
            driver.pressKey(Qt::Key_PageDown);
            QCOMPARE(driver.getFrame().scene.masking.rule.expression.getText(), "triu");
            QVERIFY(!driver.window.isWindowModified());
        }
    }

    void missingHubModelOffersItsDownload() {
        DocumentState state;
        setModelName(state, "nobody/nothing");
        WindowDriver driver(state);
        CHECK_CONTAINS(driver.waitForMessage(), "nobody/nothing");
        driver.clickWidget("downloadMissingModel");
        QCOMPARE(driver.findWidget<QLineEdit>("hubId")->text(), "nobody/nothing");
    }

    void longNoteScrollsToEndBeforeNextStep() {
        DocumentState state = loadLesson("long-note");
        editLesson(state.lesson, [](Lesson& lesson) { lesson.steps = {lesson.steps[0], lesson.steps[0]}; });
        WindowDriver driver(state);
        for (const bool isPresenting : {false, true}) {
            auto* view = driver.findWidget<QScrollArea>("noteView");
            const QWidget* label = view->widget();
            QVERIFY(label->height() >= label->heightForWidth(label->width()));
            QVERIFY(view->verticalScrollBar()->maximum() > 0);
            if (!isPresenting)
                driver.pressKey(Qt::Key_F5);
        }
        const QScrollBar* bar = driver.findWidget<QScrollArea>("noteView")->verticalScrollBar();
        while (bar->value() < bar->maximum()) {
            QCOMPARE(driver.getLesson().stepIndex, 0);
            driver.pressKey(Qt::Key_PageDown);
        }
        driver.pressKey(Qt::Key_PageDown);
        QCOMPARE(driver.getLesson().stepIndex, 1);
    }

    void numberQuestionRejectsNonNumericResponse() {
        DocumentState state = loadLesson("three-steps");
        editLesson(state.lesson, [](Lesson& lesson) { lesson.steps[0].question = Question{"row-sum"}; });
        goToStep(state, 0, false);
        WindowDriver driver(state);
        for (const char* response : {"", "five", "."}) {
            driver.typeText("guess", response);
            driver.pressKey(Qt::Key_Return);
            CHECK_CONTAINS(driver.waitForMessage(), "in digits");
            QVERIFY(driver.getLesson().hasUnansweredQuestion());
        }
        driver.typeText("guess", "1,0");
        driver.pressKey(Qt::Key_Return);
        CHECK_CONTAINS(driver.findWidget<QLabel>("answer")->text(), "Right");
    }

    void saveOffersToOmitUnusedImport() {
        const QTemporaryDir directory;
        DocumentState state;
        StridedMatrix matrix = StridedMatrix::fromMatrix(Matrix{{0.125F, 7.625F}, {1, 2}}, "salaries.csv");
        matrix.rowLabels = {"secretLabel", "b"};
        state.scene.source.imported = ImportedSource::fromScores(matrix);
        setSourceKind(state, SourceKind::Imported);
        WindowDriver driver(state);
        driver.selectDropdownItem("source", "Worked example");
        driver.pressKey(Qt::Key_K, Qt::ControlModifier);
        for (const QString& reply : {QString("Include it"), QString("Leave it out")}) {
            driver.pressKey(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
            driver.acceptFileDialog(directory.filePath(reply));
            CHECK_CONTAINS(WindowDriver::getDialogText(), "salaries.csv");
            driver.clickDialogButton(reply);
            const QByteArray bytes = readFile(directory.filePath(reply + ".maskscope"), maxSceneFileBytes);
            for (const char* secret : {"salaries", "secretLabel", "7.625"})
                QCOMPARE(bytes.contains(secret), reply == "Include it");
            driver.pressKey(Qt::Key_S, Qt::ControlModifier);
            QVERIFY(WindowDriver::getDialogText().isEmpty() && !driver.window.isWindowModified());
        }
    }

    void firstLessonGradesResponses() {
        WindowDriver driver;
        driver.clickWidget("firstLesson");
        driver.clickWidget("lessonNext");
        driver.clickWidget("choices", "No");
        CHECK_CONTAINS(getQuestionText(driver), "Not quite. Yes.");
        driver.pressKey(Qt::Key_PageDown, {}, 4);
        QCOMPARE(getQuestionText(driver), "How many non-zero weights does the row for “step” have?");
        driver.pressKey(Qt::Key_6);
        driver.pressKey(Qt::Key_Return);
        CHECK_CONTAINS(getQuestionText(driver), "Right. 6 of 6");
        QCOMPARE(QApplication::focusWidget(), driver.findWidget("figure"));
        driver.clickWidget("lessonNext");
        QVERIFY(driver.window.getEditor().viewState.getPaintContext().isRowCovered(0));
        driver.clickWidget(driver.findWidget("figure"), driver.getCellCenter("figure", {5, 5}));
        driver.clickWidget("lessonNext");
        CHECK_CONTAINS(getQuestionText(driver), "Right. The weight is on “step” (1.00).");
        QVERIFY(!driver.getDocument().isModified());
        driver.clickWidget("lessonNext");
        QCOMPARE(driver.getLesson().content->title, "Why −∞ and not 0");
    }

    void questionTracksSceneUntilStepIsRestored() {
        WindowDriver driver;
        driver.triggerMenuItem("look ahead");
        driver.pressKey(Qt::Key_PageDown);
        driver.selectLayout("Heads");
        CHECK_CONTAINS(driver.waitForMessage(), "needs a model");
        CHECK_CONTAINS(getQuestionText(driver), "Can “found” read");
        driver.clickWidget("restoreStep");
        CHECK_CONTAINS(getQuestionText(driver), "can “journey” read");
        QVERIFY(driver.getScene().source.isExample() && driver.getLesson().hasUnansweredQuestion());
    }

    void presenterGeneratesTokensAndSkipsNoStep() {
        const SceneInput generating{.navigation = {generateViewId}};
        SceneInput flipped;
        flipTriangle(flipped.scene);
        DocumentState state;
        state.lesson.content =
            std::make_shared<const Lesson>(Lesson{"",
                                                  {{.snapshot = {generating}, .generatedTokenCount = 2},
                                                   {.snapshot = {flipped}, .question = Question{"empty-rows"}}}});
        goToStep(state, 0, false);
        WindowDriver driver(state);
        driver.pressKey(Qt::Key_PageDown, {}, 2);
        QCOMPARE(driver.getDecodedText(), "Your journey starts with");
        // With no event loop in between, so that the second press comes before the step's frame.
        for (QAction* action : driver.window.actions()) {
            if (action->shortcut() == QKeySequence(Qt::Key_PageDown)) {
                action->trigger();
                action->trigger();
            }
        }
        driver.waitUntilIdle();
        QVERIFY(driver.getLesson().stepIndex == 1 && driver.getLesson().hasUnansweredQuestion());
        driver.pressKey(Qt::Key_PageDown, {}, 2);
        CHECK_CONTAINS(driver.waitForMessage(), "ends here");
    }

    /// The notes claim these, so a change to the model or the scenes must not make them false.
    void builtinLessonsComputeExpectedAnswers() {
        QStringList lessons;
        Evaluator evaluator;
        for (const QString& file : listBuiltinLessonFiles()) {
            QStringList answers;
            const SceneFile sceneFile = loadScene(getSceneSchema(), file);
            for (const LessonStep& step : sceneFile.lesson.content->steps) {
                const auto frame = evaluator.evaluate(step.snapshot);
                if (!step.question)
                    continue;
                const Answer answer = requireAnswer(step.question->typeId, *frame, step.snapshot.display);
                answers.append(formatAnswer(answer));
            }
            lessons.append(answers.join(", "));
        }
        // From the worked example's scores: 0.6479 = 5 / (5 + exp(0.9995)), and 0.6085 = 0.1390 + 0.2369 + 0.2326.
        QCOMPARE(lessons, (QStringList{"Yes, 3:0 3:1 3:2 3:3, 6, 5:5", "It grows, 0.6479, 0.6085", "No, 0, 1", "7, 0",
                                       "·one, No, 1, 5, No", "tril, tril(1)", "5:3 5:4 5:5, 4, 2, 4:3 4:4"}));
    }

    void editorCapturesReordersAndSavesSteps() {
        const QTemporaryDir directory;
        WindowDriver driver;
        driver.pressKey(Qt::Key_K, Qt::ControlModifier);
        QCOMPARE(QApplication::focusWidget(), driver.findWidget("noteEditor"));
        driver.typeText("noteEditor", "<b>Tea & milk");
        driver.pressKey(Qt::Key_Escape);
        QCOMPARE(QApplication::focusWidget(), driver.findWidget("figure"));
        driver.clickWidget("triangles", "triu");
        driver.clickWidget("capture");
        driver.selectDropdownItem("measure", "Number: non-zero");
        driver.clickWidget("stepUp");
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.acceptFileDialog(directory.filePath("mine"));
        driver.pressKey(Qt::Key_N, Qt::ControlModifier);
        QVERIFY(!driver.getLesson().content);

        driver.triggerMenuItem("mine.maskscope");
        QCOMPARE(driver.getMaskText(), "triu");
        driver.pressKey(Qt::Key_PageDown);
        CHECK_CONTAINS(getQuestionText(driver), "Answer: 3 of 6");
        driver.pressKey(Qt::Key_PageDown);
        QCOMPARE(driver.getMaskText(), "tril");
        QCOMPARE(driver.findWidget<QLabel>("note")->text(), "<b>Tea & milk");
        QCOMPARE(driver.findWidget<QLabel>("note")->textFormat(), Qt::PlainText);
        driver.clickWidget("leaveLesson");
        QVERIFY(driver.getLesson().content && driver.findWidget("steps")->isVisible());
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.triggerMenuItem("mine.maskscope");
        QCOMPARE(driver.getLesson().stepIndex, 0);
    }

    void presenterUncoversRows() {
        WindowDriver driver;
        driver.pressKey(Qt::Key_F5);
        QVERIFY(driver.window.isFullScreen() && !driver.window.menuBar()->isVisible());
        QVERIFY(driver.window.getEditor().viewState.getTheme().scaleToInt(14) >= 24);
        QCOMPARE(QApplication::focusWidget(), driver.findWidget("slide"));
        driver.pressKey(Qt::Key_C);
        const QImage covered = driver.window.grab().toImage();
        driver.pressKey(Qt::Key_PageDown, {}, 3);
        driver.pressKey(Qt::Key_PageUp);
        QCOMPARE(driver.getInteraction().firstCoveredRow, 2);
        QVERIFY(driver.window.grab().toImage() != covered);
        driver.pressKey(Qt::Key_Escape);
        QVERIFY(!driver.window.isFullScreen() && driver.window.menuBar()->isVisible());
    }
};

QTEST_MAIN(LessonTest)
#include "lesson_test.moc"
