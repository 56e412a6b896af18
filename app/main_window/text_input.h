#pragma once

#include "app/widgets/editor_context.h"

namespace maskscope {

/// What setInputText would replace.
QString getInputText(EditorContext editor);
/// An editor for a text of several lines, which can also load a file.
void showTextDialog(EditorContext editor);
/// In Explore, texts that open on a row and a head; in Generate, prompts.
QWidget* createExampleMenu(EditorContext editor);
/// Names the words that the built-in model does not know, and switches to GPT-2. Hidden if there are none.
QWidget* createUnknownWordsLink(EditorContext editor);

} // namespace maskscope
