#pragma once

#include "app/views/common/playback.h"

namespace maskscope {

/// The tab switch, and two rows of controls for the current view.
QWidget* createToolbars(EditorContext editor, Playback& playback);

// The two rows of every view that uses the scene's mask.

QWidget* createSourceBar(EditorContext editor);
QWidget* createMaskBar(EditorContext editor);
/// The settings that the first screen leaves out.
QWidget* createOptionsBar(EditorContext editor);
/// Shows and hides that bar. A chip beside it names the options that are not at their defaults.
QWidget* createOptionsButton(EditorContext editor);

} // namespace maskscope
