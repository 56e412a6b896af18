#pragma once

#include "app/main_window/file_controller.h"
#include "app/views/common/playback.h"

class QMainWindow;

namespace maskscope {

/// The menu bar, whose actions are also the window's keyboard shortcuts.
void addMenus(QMainWindow& window, EditorContext editor, Playback& playback, FileController& fileController);

/// Lists the shortcuts of the menus and of the figure.
void showShortcutsDialog(QMainWindow& window);
void showAboutDialog(QMainWindow& window);

} // namespace maskscope
