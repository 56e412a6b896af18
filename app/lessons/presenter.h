#pragma once

#include "app/views/common/playback.h"

namespace maskscope {

/// Shows a step of the open lesson as it was captured. Uncaptured edits require confirmation, or stay in the undo
/// history, with a message.
void showStep(EditorContext editor, Index stepIndex, bool isAnswered = false);
void updateCurrentStep(EditorContext editor);
void setQuestionAnswered(EditorContext editor, bool isAnswered);
/// Shows a hint instead if the typed response is not a number.
void revealAnswer(EditorContext editor);
void showNumberFormatHint(EditorContext editor);

enum class PresenterAction : std::uint8_t { Wait, RevealAnswer, UncoverRow, Train, AddToken, NextStep, End };

/// The current action of a presentation remote's forward button.
PresenterAction getNextPresenterAction(EditorContext editor, const Playback& playback);
void advancePresentation(EditorContext editor, Playback& playback);
void rewindPresentation(EditorContext editor, Playback& playback);
/// Covers all results, or uncovers them.
void toggleCover(EditorContext editor);

} // namespace maskscope
