#pragma once

#include "app/widgets/editor_context.h"

namespace maskscope {

/// The panel beside the figure. It shows one of the pages below, as DisplayState::sidePanel says.
QWidget* createSidePanel(EditorContext editor);

/// The selected row, cell and context, and the mask as code.
QWidget* createInspector(EditorContext editor);
/// The preset masks, each with a live thumbnail and its parameters on sliders.
QWidget* createMaskGallery(EditorContext editor);
/// The worked example's vectors in a table. Every keystroke edits the scene.
QWidget* createVectorEditor(EditorContext editor);

} // namespace maskscope
