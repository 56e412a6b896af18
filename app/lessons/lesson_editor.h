#pragma once

#include "app/widgets/editor_context.h"

namespace maskscope {

/// Makes a lesson from captured scenes: their order, notes and questions.
QWidget* createLessonEditor(EditorContext editor);
/// Adds what is on screen as a step, and opens the editor on its note.
void captureScene(EditorContext editor);

} // namespace maskscope
