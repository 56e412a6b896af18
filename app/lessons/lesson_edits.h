#pragma once

#include "app/document/document.h"
#include "app/document/scene_file.h"

namespace maskscope {

/// Whether the scene has changed since its step was shown, in more than its layout and its playback position.
bool differsFromStep(const DocumentState& state);

/// The most important of the edits that showing another step would drop.
enum class UncapturedEdits : std::uint8_t { None, OtherViews, GeneratedTokens, Settings };
UncapturedEdits findUncapturedEdits(const DocumentState& state);

/// A shipped lesson's text is translated; a teacher's own stays as typed.
QString translateLessonText(const Lesson& lesson, const QString& text);

/// A saved lesson opens on its first step, unless its scene is work that no step holds.
SceneFile rewindLesson(SceneFile file);

// These edits throw Error.

void goToStep(DocumentState& state, Index stepIndex, bool isAnswered);
/// Edits a copy of the lesson. A lesson with no steps left is closed.
void editLesson(LessonState& lesson, const std::function<void(Lesson&)>& edit);
/// Inserts what is shown as a step after the current one. Starts a lesson if there is none.
void captureStep(DocumentState& state, const DisplayState& display);
/// Replaces the current step's snapshot by what is shown.
void updateStep(DocumentState& state, const DisplayState& display);
void moveStep(LessonState& lesson, Index offset);
void removeStep(DocumentState& state);

} // namespace maskscope
