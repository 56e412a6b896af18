#include "app/lessons/presenter.h"

#include "app/lessons/lesson_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "app/widgets/dialogs.h"

#include <QRegularExpression>

namespace maskscope {
namespace {

void setFirstCoveredRow(EditorContext editor, Index row) {
    editor.viewState.editInteraction([=](InteractionState& interaction) { interaction.firstCoveredRow = row; });
    editor.viewState.selectCell({row - 1, editor.viewState.getInteraction().selectedCell.key});
}

bool isNumericResponse(const QString& response) {
    static const QRegularExpression number(QStringLiteral(R"(^\s*(\d+\.?\d*|\.\d+)\s*%?\s*$)"));
    return number.match(response).hasMatch();
}

bool hasCoveredRows(EditorContext editor) {
    return editor.getFrame() != nullptr && editor.viewState.getPaintContext().hasCoveredRows();
}

void replaceSceneByStep(EditorContext editor, Index stepIndex, bool isAnswered) {
    // An undo step keeps the edits that no lesson step holds.
    const bool dropsEdits = findUncapturedEdits(editor.getState()) != UncapturedEdits::None;
    if (editor.document.applyEdit(dropsEdits ? tr("Show a step") : QString(),
                                  [=](DocumentState& state) { goToStep(state, stepIndex, isAnswered); }))
        editor.viewState.restoreDisplayState(editor.getLesson().getStep()->snapshot.display);
}

} // namespace

void updateCurrentStep(EditorContext editor) {
    editor.document.applyEdit(tr("Update the step"),
                              [=](DocumentState& state) { updateStep(state, editor.viewState.getDisplayState()); });
}

void showStep(EditorContext editor, Index stepIndex, bool isAnswered) {
    const std::shared_ptr<const Lesson> lesson = editor.getLesson().content;
    if (!lesson || !Range{0, std::ssize(lesson->steps)}.contains(stepIndex))
        return;
    const ViewState::WindowModes& modes = editor.viewState.getModes();
    const Index previousIndex = editor.getLesson().stepIndex;
    const bool isEditing = modes.isEditingLesson && !modes.isPresenting;
    // Outside the editor, generating tokens is part of playing a step.
    const UncapturedEdits edits = findUncapturedEdits(editor.getState());
    const bool discardsEdits =
        edits == UncapturedEdits::Settings || (isEditing && edits == UncapturedEdits::GeneratedTokens);
    const auto show = [=] { replaceSceneByStep(editor, stepIndex, isAnswered); };
    if (stepIndex == previousIndex || !discardsEdits)
        return show();
    // No dialog interrupts a talk, or an experiment in a shipped lesson.
    if (modes.isPresenting || (lesson->isBuiltin && !isEditing)) {
        show();
        return editor.notifier.reportInfo(translateText(
            "Your changes to step %1 are not part of the lesson. Ctrl+Z brings them back.", previousIndex + 1));
    }
    const auto updateAndShow = [=] {
        updateCurrentStep(editor);
        show();
    };
    const auto restoreHighlight = [=] { editor.viewState.editInteraction([](InteractionState&) {}); };
    showQuestionDialog(&editor.window,
                       translateText("The scene has changes that step %1 does not hold.", previousIndex + 1),
                       {{tr("&Update the step"), updateAndShow}, {tr("&Discard"), show}}, restoreHighlight);
}

PresenterAction getNextPresenterAction(EditorContext editor, const Playback& playback) {
    using enum PresenterAction;
    const LessonState& lesson = editor.getLesson();
    const LessonStep* step = lesson.getStep();
    const bool isLastStep = step != nullptr && lesson.stepIndex + 1 == std::ssize(lesson.content->steps);
    const bool isCurrent = editor.scheduler.getCurrentFrame() != nullptr;
    if (step != nullptr && !isCurrent) {
        // A step that fails or is slow can be skipped, but a quick second press must not skip an unseen one.
        if ((editor.viewState.isStale() || !editor.scheduler.isRunning()) && !playback.isPlaying())
            return isLastStep ? End : NextStep;
        if (!editor.viewState.showsCurrentStep())
            return Wait;
    }
    if (lesson.hasUnansweredQuestion())
        return RevealAnswer;
    if (hasCoveredRows(editor) && isCurrent)
        return UncoverRow;
    if (getShownView(editor.getState()).info.playsContinuously && playback.canGoForward() &&
        (step == nullptr || !playback.isPlaying()))
        return Train;
    if (step == nullptr)
        return AddToken;
    const Index addedTokenCount =
        std::ssize(getGeneratedTokens(editor.getScene())) - std::ssize(getGeneratedTokens(step->snapshot.scene));
    if (editor.getNavigation().viewId == generateViewId && playback.canGoForward() && step->generatedTokenCount > 0 &&
        addedTokenCount < step->generatedTokenCount)
        return AddToken;
    return isLastStep ? End : NextStep;
}

void advancePresentation(EditorContext editor, Playback& playback) {
    switch (getNextPresenterAction(editor, playback)) {
    case PresenterAction::Wait: return;
    case PresenterAction::RevealAnswer: return revealAnswer(editor);
    case PresenterAction::UncoverRow:
        return setFirstCoveredRow(editor, editor.viewState.getInteraction().firstCoveredRow.value_or(0) + 1);
    case PresenterAction::Train: return playback.togglePlaying();
    case PresenterAction::AddToken: return playback.stepForward();
    case PresenterAction::NextStep: return showStep(editor, editor.getLesson().stepIndex + 1);
    case PresenterAction::End:
        editor.notifier.reportInfo(editor.viewState.getModes().isPresenting
                                       ? tr("The lesson ends here. Esc stops presenting.")
                                       : tr("The lesson ends here."));
    }
}

void showNumberFormatHint(EditorContext editor) {
    editor.notifier.reportInfo(tr("Type the number in digits, such as 12, 0.75 or 40%."));
}

void setQuestionAnswered(EditorContext editor, bool isAnswered) {
    editor.document.applyEdit(
        /*undoText=*/{}, [=](DocumentState& state) { state.lesson.isAnswered = isAnswered && state.lesson.content; });
}

void revealAnswer(EditorContext editor) {
    const QString& response = editor.viewState.getInteraction().response.number;
    if (editor.getLesson().hasUnansweredQuestion() && !response.trimmed().isEmpty() && !isNumericResponse(response))
        return showNumberFormatHint(editor);
    setQuestionAnswered(editor, true);
}

void rewindPresentation(EditorContext editor, Playback& playback) {
    if (const Index uncoveredRowCount = editor.viewState.getInteraction().firstCoveredRow.value_or(0);
        uncoveredRowCount > 0 && hasCoveredRows(editor))
        setFirstCoveredRow(editor, uncoveredRowCount - 1);
    else if (editor.getLesson().content)
        showStep(editor, editor.getLesson().stepIndex - 1, /*isAnswered=*/true);
    else
        playback.stepBack();
}

void toggleCover(EditorContext editor) {
    const bool isCovered = editor.viewState.getInteraction().firstCoveredRow && hasCoveredRows(editor);
    const auto firstRow = isCovered ? std::nullopt : std::optional<Index>(0);
    editor.viewState.editInteraction([=](DisplayState& display) { display.firstCoveredRow = firstRow; });
}

} // namespace maskscope
