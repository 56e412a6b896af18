#include "app/lessons/lesson_editor.h"

#include "app/lessons/grading.h"
#include "app/lessons/lesson_edits.h"
#include "app/lessons/presenter.h"
#include "app/views/registry.h"
#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"

#include <QListWidget>
#include <QMenu>
#include <QPlainTextEdit>

namespace maskscope {
namespace {

void editStep(DocumentState& state, const std::function<void(LessonStep&)>& edit) {
    if (state.lesson.content)
        editLesson(state.lesson, [&](Lesson& lesson) { edit(lesson.steps[state.lesson.stepIndex]); });
}

QWidget* createStepList(EditorContext editor) {
    auto* list = new QListWidget;
    list->setObjectName("steps");
    list->setAccessibleName(tr("The lesson's steps"));
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setMinimumHeight(40);
    QObject::connect(list, &QListWidget::currentRowChanged, list,
                     [=](int row) { showStep(editor, row, /*isAnswered=*/true); });
    editor.bindToState(list, [=] {
        const QSignalBlocker blocker(list);
        const LessonState& lesson = editor.getLesson();
        const int stepCount = lesson.content ? static_cast<int>(lesson.content->steps.size()) : 0;
        while (list->count() > stepCount)
            delete list->takeItem(stepCount);
        for (int index = 0; index < stepCount; ++index) {
            const LessonStep& step = lesson.content->steps[index];
            const QString name =
                step.note.isEmpty() ? step.snapshot.scene.masking.rule.expression.getText() : step.note;
            const QString summary = name.left(80).simplified();
            if (index == list->count())
                list->addItem(QString());
            list->item(index)->setText(step.question ? translateText("%1.  Question: %2", index + 1, summary)
                                                     : translateText("%1.  %2", index + 1, summary));
        }
        list->setCurrentRow(lesson.content ? static_cast<int>(lesson.stepIndex) : -1);
    });
    return list;
}

QLayout* createStepButtons(EditorContext editor) {
    const auto createSquareButton = [=](const char* name, const QString& symbol, const QString& description,
                                        const Document::Edit& edit) {
        QPushButton* button =
            createSymbolButton(name, symbol, description, [=] { editor.document.applyEdit(description, edit); });
        button->setToolTip(description);
        return button;
    };
    QPushButton* capture = createButton("capture", tr("Capture"), [=] { captureScene(editor); }, "primary");
    capture->setToolTip(tr("Add what is on screen as the next step (Ctrl+K)"));
    QPushButton* update = createButton("recapture", tr("Update"), [=] { updateCurrentStep(editor); });
    update->setToolTip(tr("Replace this step's scene by what is on screen"));
    const auto moveUp = [](DocumentState& state) { moveStep(state.lesson, -1); };
    const auto moveDown = [](DocumentState& state) { moveStep(state.lesson, 1); };
    QWidget* stepButtons = createGroup({update, createSquareButton("stepUp", "↑", tr("Move the step up"), moveUp),
                                        createSquareButton("stepDown", "↓", tr("Move the step down"), moveDown),
                                        createSquareButton("removeStep", "×", tr("Remove the step"), removeStep)},
                                       4);
    editor.bindToState(stepButtons, [=] { stepButtons->setEnabled(editor.getLesson().content != nullptr); });
    return createRow({capture, nullptr, stepButtons}, 4);
}

QWidget* createNoteEditor(EditorContext editor) {
    struct NoteEditor : QPlainTextEdit {
        explicit NoteEditor(Document& document) : document(document) { setUndoRedoEnabled(false); }

        bool event(QEvent* event) override { return !isUndoShortcut(*event) && QPlainTextEdit::event(event); }
        void keyPressEvent(QKeyEvent* event) override {
            if (event->key() == Qt::Key_Escape)
                return window()->setFocus();
            QPlainTextEdit::keyPressEvent(event);
        }
        void focusOutEvent(QFocusEvent* event) override {
            QPlainTextEdit::focusOutEvent(event);
            document.endMerge();
        }

        Document& document;
    };
    auto* note = new NoteEditor(editor.document);
    note->setObjectName("noteEditor");
    note->setAccessibleName(tr("The step's note"));
    note->setPlaceholderText(tr("A note for this step. Esc returns to the figure."));
    note->setTabChangesFocus(true);
    QObject::connect(note, &QPlainTextEdit::textChanged, note, [=] {
        const LessonStep* step = editor.getLesson().getStep();
        const auto setNote = [=](LessonStep& edited) { edited.note = note->toPlainText(); };
        if (step != nullptr && step->note != note->toPlainText())
            editor.document.applyEdit(tr("Note"), [=](DocumentState& state) { editStep(state, setNote); }, note);
    });
    editor.bindToState(note, [=] {
        const LessonStep* step = editor.getLesson().getStep();
        note->setFixedHeight(editor.viewState.getTheme().scaleToInt(92));
        if (const QString text = step != nullptr ? step->note : QString(); text != note->toPlainText()) {
            const QSignalBlocker blocker(note);
            note->setPlainText(text);
        }
    });
    return note;
}

QWidget* createQuestionTypeChooser(EditorContext editor) {
    const auto setQuestion = [=](std::optional<Question> question) {
        editor.document.applyEdit(tr("Question"), [&](DocumentState& state) {
            editStep(state, [&](LessonStep& step) { step.question = question; });
        });
    };
    auto* chooser = new Dropdown("measure", [=](QMenu& menu) {
        const LessonStep* step = editor.getLesson().getStep();
        Dropdown::addChoice(menu, tr("No question"), !editor.getLesson().getQuestion(),
                            [=] { setQuestion(std::nullopt); });
        if (step == nullptr)
            return;
        std::vector<QuestionType> types = getShownView(step->snapshot).listQuestionTypes();
        std::ranges::stable_sort(types, {}, &QuestionType::kind);
        for (const QuestionType& type : types)
            Dropdown::addChoice(menu, type.label, step->question && step->question->typeId == type.id,
                                [=] { setQuestion(Question{type.id}); });
    });
    editor.bindToState(chooser, [=] {
        const std::optional<Question> question = editor.getLesson().getQuestion();
        chooser->setText(question ? getQuestionType(question->typeId).label : tr("No question"));
    });
    return chooser;
}

QWidget* createStepDetails(EditorContext editor) {
    auto* questionField = new BoundLineEdit(
        editor, "questionText", tr("The question"),
        [=] { return editor.getLesson().getQuestion().value_or(Question()).text; },
        [](DocumentState& state, const QString& text) {
            editStep(state,
                     [&](LessonStep& step) { step.question = {step.question.value_or(Question()).typeId, text}; });
        });
    QLabel* preview = createWrappedLabel();
    QWidget* details = createContainer(
        createColumn({createNoteEditor(editor), createQuestionTypeChooser(editor), questionField, preview}));
    editor.bindToState(details, [=] {
        const SharedFrame frame = editor.scheduler.getCurrentFrame();
        const LessonState& lesson = editor.getLesson();
        details->setEnabled(lesson.content != nullptr);
        questionField->setVisible(lesson.getQuestion().has_value());
        preview->setText(lesson.content ? QString() : tr("Set up a scene, select a cell, and press Capture."));
        if (const std::optional<Answer> answer = frame ? computeStepAnswer(*frame, lesson) : std::nullopt) {
            questionField->setPlaceholderText(answer->question);
            preview->setText(translateText("Answer: %1", answer->explanation));
        }
    });
    return details;
}

} // namespace

void captureScene(EditorContext editor) {
    editor.document.applyEdit(tr("Capture a step"),
                              [=](DocumentState& state) { captureStep(state, editor.viewState.getDisplayState()); });
    editor.viewState.setMode(&ViewState::WindowModes::isEditingLesson, true);
    // What is typed next is the note, and must not fire the one-letter shortcuts.
    if (auto* note = editor.window.findChild<QWidget*>("noteEditor"); note != nullptr && note->isVisible())
        note->setFocus();
}

QWidget* createLessonEditor(EditorContext editor) {
    auto* title = new BoundLineEdit(
        editor, "lessonTitle", tr("The lesson's title"),
        [=] { return editor.getLesson().content ? editor.getLesson().content->title : QString(); },
        [](DocumentState& state, const QString& text) {
            editLesson(state.lesson, [&](Lesson& lesson) { lesson.title = text; });
        });
    title->setPlaceholderText(tr("A new lesson"));
    editor.bindToState(title, [=] { title->setEnabled(editor.getLesson().content != nullptr); });
    QPushButton* done = createButton("closeEditor", tr("Done"), [=] {
        editor.viewState.setMode(&ViewState::WindowModes::isEditingLesson, false);
        setQuestionAnswered(editor, false);
    });
    QWidget* list = createStepList(editor);
    QFrame* card =
        createCard({createRow({title, done}, 6), createStepButtons(editor), list, createStepDetails(editor)});
    card->layout()->setSpacing(6);
    static_cast<QBoxLayout*>(card->layout())->setStretchFactor(list, 1);
    return setScaledWidth(editor, card, 340);
}

} // namespace maskscope
