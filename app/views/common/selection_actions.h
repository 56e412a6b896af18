#pragma once

#include "app/widgets/editor_context.h"

namespace maskscope {

// Edits that start from the selected cell of the frame on screen.

/// Adds the selected key to the mask's `hide_keys`, or removes it.
void toggleSelectedKey(EditorContext editor);
/// `headIndex` is layer × numHeads + head.
void openHead(EditorContext editor, Index headIndex);
/// Opens the head that gives the selected cell the most weight.
void openStrongestHead(EditorContext editor);

} // namespace maskscope
