#pragma once

#include "app/widgets/editor_context.h"

namespace maskscope {

/// A handler that calls `action` with the current frame, or reports an error if the scene has none.
std::function<void()> bindToCurrentFrame(EditorContext editor,
                                         const std::function<void(EditorContext, const SharedFrame&)>& action);

// These do their work off the GUI thread.

void exportFigure(EditorContext editor, const SharedFrame& frame);
void copyFigure(EditorContext editor, const SharedFrame& frame);
void exportGeneration(EditorContext editor, const SharedFrame& frame);
void exportMatrix(EditorContext editor, const SharedFrame& frame, Stage stage);
void exportWorksheet(EditorContext editor, const SharedFrame& frame);
void exportRandomWorksheet(EditorContext editor);

} // namespace maskscope
