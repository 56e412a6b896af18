#include "app/lessons/lesson_card.h"

#include "app/lessons/grading.h"
#include "app/lessons/lesson_edits.h"
#include "app/lessons/presenter.h"
#include "app/widgets/controls.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QScrollArea>
#include <QScrollBar>

namespace maskscope {
namespace {

using WindowModes = ViewState::WindowModes;

/// A step's note, as tall as its text up to maxWindowFraction. A longer one scrolls, with Page Down too, so that a
/// presentation remote shows all of it before the next step.
class NoteView : public QScrollArea {
public:
    NoteView() {
        setObjectName("noteView");
        label_->setAlignment(Qt::AlignTop);
        setWidget(label_);
        setWidgetResizable(true);
        setFrameShape(QFrame::NoFrame);
        setFocusPolicy(Qt::NoFocus);
        qApp->installEventFilter(this);
    }

    void setNote(const QString& note) {
        if (note != label_->text()) {
            label_->setText(note);
            verticalScrollBar()->setValue(0);
        }
        fitHeight();
    }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() == QEvent::Resize && (watched == this || watched == window()))
            fitHeight();
        if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress)
            return QScrollArea::eventFilter(watched, event);

        QScrollBar* bar = verticalScrollBar();
        const auto* target = qobject_cast<QWidget*>(watched);
        if (static_cast<QKeyEvent*>(event)->key() != Qt::Key_PageDown || !isVisible() ||
            bar->value() == bar->maximum() || target == nullptr || target->window() != window())
            return false;
        // One line less than a page, so that a line cut by the lower edge is fully visible next.
        if (event->type() == QEvent::KeyPress)
            bar->setValue(bar->value() + std::max(1, bar->pageStep() - label_->fontMetrics().lineSpacing()));
        event->accept();
        return true;
    }

private:
    static constexpr double maxWindowFraction = 0.25;

    void fitHeight() {
        label_->ensurePolished();
        const int lineHeight = label_->fontMetrics().lineSpacing();
        const int maxLineCount = std::max(2, static_cast<int>(window()->height() * maxWindowFraction) / lineHeight);
        setFixedHeight(std::clamp(label_->heightForWidth(width()), 0, maxLineCount * lineHeight));
    }

    QLabel* label_ = createWrappedLabel("note", "note");
};

/// A step's question, the controls for the response, and afterwards the answer.
class QuestionRow : public QWidget {
public:
    explicit QuestionRow(EditorContext editor) : editor_(editor) {
        number_->setObjectName("guess");
        number_->setAccessibleName(tr("Your prediction"));
        number_->setPlaceholderText(tr("number"));
        number_->setAlignment(Qt::AlignCenter);
        connect(number_, &QLineEdit::textEdited, this, [=](const QString& text) {
            editor.viewState.editInteraction([&](InteractionState& interaction) {
                interaction.response.number = QString(text).replace(u',', u'.');
            });
        });
        connect(number_, &QLineEdit::returnPressed, this, [=, this] {
            number_->selectAll(); // so that a second attempt replaces the first
            if (number_->text().trimmed().isEmpty())
                showNumberFormatHint(editor);
            else
                revealAnswer(editor);
        });
        choices_->setObjectName("choices");
        for (int index = 0; index < maxChoiceCount; ++index)
            choices_->layout()->addWidget(createButton("choice", {}, [=] {
                editor.viewState.editInteraction(
                    [=](InteractionState& interaction) { interaction.response.choiceIndex = index; });
                revealAnswer(editor);
            }));
        QHBoxLayout* row = createRow({question_, setScaledWidth(editor, number_, 84), choices_, nullptr}, 12);
        row->setStretch(0, 1'000);
        row->setStretch(3, 1);
        setLayout(createColumn({row, answer_}, 0));
        number_->hide();
    }

    void setQuestion(const Frame& frame, const Question& question) {
        const LessonState& lesson = editor_.getLesson();
        const std::optional<Answer> stepAnswer = computeStepAnswer(frame, lesson);
        const Answer answer = stepAnswer.value_or(
            Answer{.question = tr("This step's question does not fit this view."), .explanation = {}});
        // The author's text may name tokens that are no longer on screen.
        const bool usesOwnText = stepAnswer && !question.text.isEmpty() && !differsFromStep(editor_.getState());
        question_->setText(usesOwnText ? translateLessonText(*lesson.content, question.text) : answer.question);
        // No wider than its text, so that the response field is directly beside it.
        const TextStyle style{{}, editor_.viewState.getTheme().scaleToInt(15), QFont::DemiBold};
        question_->setMaximumWidth(qCeil(Canvas::measureText(question_->text(), style) * 1.03) + 8);

        const std::optional<bool> isCorrect = gradeResponse(answer, editor_.viewState.getInteraction().response);
        const QString grade = isCorrect.value_or(false) ? tr("✓ Right.") : tr("✗ Not quite.");
        answer_->setText((isCorrect ? grade : tr("Answer:")) + u' ' + answer.explanation);
        setStyleRole(answer_, isCorrect.value_or(true) ? "answer" : "miss");
        answer_->setVisible(stepAnswer && lesson.isAnswered);
        updateResponseControls(lesson.isAnswered ? Answer{} : answer);
    }

private:
    static constexpr int maxChoiceCount = 4;

    void updateResponseControls(const Answer& answer) {
        if (!answer.number && answer.choices.isEmpty() && isAncestorOf(window()->focusWidget()))
            window()->setFocus(); // or Qt would move the focus to an arbitrary button
        // Deferred, because a new view first gives the focus to its figure.
        if (answer.number && !number_->isVisible())
            QTimer::singleShot(0, number_, [this] {
                if (number_->isVisible())
                    number_->setFocus();
            });
        number_->setVisible(answer.number.has_value());
        if (const QString& text = editor_.viewState.getInteraction().response.number; number_->text() != text)
            number_->setText(text);
        choices_->setVisible(!answer.choices.isEmpty());
        const QList<QPushButton*> buttons = choices_->findChildren<QPushButton*>();
        for (int index = 0; index < maxChoiceCount; ++index) {
            buttons[index]->setText(escapeMnemonics(answer.choices.value(index)));
            buttons[index]->setVisible(index < answer.choices.size());
        }
    }

    EditorContext editor_;
    QLabel* question_ = createWrappedLabel("question", "question");
    QLabel* answer_ = createWrappedLabel("answer", "question");
    QLineEdit* number_ = new QLineEdit;
    QWidget* choices_ = createGroup({}, 6);
};

bool leadsToNextLesson(EditorContext editor, const Playback& playback) {
    return getNextPresenterAction(editor, playback) == PresenterAction::End &&
           !editor.getLesson().content->nextLessonPath.isEmpty();
}

QString getForwardCaption(EditorContext editor, const Playback& playback) {
    const QuizResponse& response = editor.viewState.getInteraction().response;
    switch (getNextPresenterAction(editor, playback)) {
    case PresenterAction::RevealAnswer:
        return response.number.isEmpty() && response.cells.empty() ? tr("Reveal") : tr("Check");
    case PresenterAction::UncoverRow: return tr("Reveal");
    case PresenterAction::Train: return tr("Train");
    case PresenterAction::AddToken: return tr("Add a token");
    case PresenterAction::End: return leadsToNextLesson(editor, playback) ? tr("Next lesson") : tr("The end");
    default: return tr("Next →");
    }
}

QWidget* createLessonButtons(EditorContext editor, Playback& playback,
                             const std::function<void(const QString&)>& startLesson) {
    QPushButton* back = createSymbolButton("lessonBack", "←", tr("The previous step"), [=] {
        showStep(editor, editor.getLesson().stepIndex - 1, /*isAnswered=*/true);
    });
    const auto advance = [=, &playback] {
        if (leadsToNextLesson(editor, playback))
            startLesson(editor.getLesson().content->nextLessonPath);
        else
            advancePresentation(editor, playback);
    };
    QPushButton* next = createButton("lessonNext", {}, advance, "primary");
    QPushButton* controls = createButton("lessonControls", tr("Controls"),
                                         [=] { editor.viewState.toggleMode(&WindowModes::showsControlsInLesson); });
    controls->setCheckable(true);
    controls->setToolTip(tr("Show the toolbars, to try things out"));
    // A teacher's own lesson is part of the file, so leaving it would delete it.
    QPushButton* leave = createButton("leaveLesson", {}, [=] {
        if (editor.getLesson().content && editor.getLesson().content->isBuiltin) {
            editor.document.applyEdit(/*undoText=*/{}, [](DocumentState& state) { state.lesson = {}; });
            return;
        }
        editor.viewState.setMode(&WindowModes::isEditingLesson, true);
        setQuestionAnswered(editor, true);
    });
    QWidget* buttons =
        createContainer(createColumn({createRow({back, next}, 5), createRow({controls, leave}, 5), nullptr}, 5));
    editor.bindToState(buttons, [=, &playback] {
        const LessonState& lesson = editor.getLesson();
        if (!lesson.content)
            return;
        next->setText(getForwardCaption(editor, playback));
        next->setEnabled(getNextPresenterAction(editor, playback) != PresenterAction::End ||
                         leadsToNextLesson(editor, playback));
        leave->setText(lesson.content->isBuiltin ? tr("Leave") : tr("Edit"));
        back->setEnabled(lesson.stepIndex > 0);
        controls->setChecked(editor.viewState.getModes().showsControlsInLesson);
    });
    return setScaledWidth(editor, buttons, 158);
}

} // namespace

QWidget* createLessonCard(EditorContext editor, Playback& playback,
                          const std::function<void(const QString&)>& startLesson) {
    QLabel* title = createLabel({}, "current");
    auto* note = new NoteView;
    auto* question = new QuestionRow(editor);
    QWidget* buttons = createLessonButtons(editor, playback, startLesson);
    QPushButton* restore = createButton(
        "restoreStep", tr("Back to this step's scene"),
        [=] { showStep(editor, editor.getLesson().stepIndex, editor.getLesson().isAnswered); }, "link");
    auto* card = new QFrame;
    card->setObjectName("lessonCard");
    auto* row = new QHBoxLayout(card);
    row->setContentsMargins(26, 6, 12, 8);
    row->setSpacing(20);
    row->addLayout(createColumn({createRow({title, restore, nullptr}), note, question, nullptr}, 2), 1);
    row->addWidget(buttons);
    editor.bindToState(card, [=] {
        const LessonState& lesson = editor.getLesson();
        const LessonStep* step = lesson.getStep();
        if (step == nullptr)
            return;
        const bool isPresenting = editor.viewState.getModes().isPresenting;
        const QString lessonTitle =
            title->fontMetrics().elidedText(translateLessonText(*lesson.content, lesson.content->title), Qt::ElideRight,
                                            editor.viewState.getTheme().scaleToInt(600));
        title->setText(
            translateText("%1  ·  %2 of %3", lessonTitle, lesson.stepIndex + 1, lesson.content->steps.size()));
        // The same for all steps, so that the figures do not move.
        card->setMinimumHeight(isPresenting ? 0 : editor.viewState.getTheme().scaleToInt(94));
        title->setHidden(isPresenting);
        buttons->setHidden(isPresenting);
        restore->setVisible(!isPresenting && (differsFromStep(editor.getState()) ||
                                              editor.getNavigation().layoutId != step->snapshot.navigation.layoutId));
        note->setNote(translateLessonText(*lesson.content, step->note));
        // While presenting, the answer replaces the note.
        note->setHidden(step->note.isEmpty() || (isPresenting && step->question && lesson.isAnswered));
        // A question is worded and graded from the current frame. During a quick edit, the previous text stays.
        question->setHidden(!step->question || editor.viewState.isStale() || !editor.viewState.showsCurrentStep());
        if (const SharedFrame frame = editor.scheduler.getCurrentFrame(); frame && step->question)
            question->setQuestion(*frame, *step->question);
    });
    return card;
}

} // namespace maskscope
