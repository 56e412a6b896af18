#pragma once

#include "app/document/snapshot.h"

namespace maskscope {

// Edits that affect more than one view. They throw Error.

void setSourceKind(SceneInput& input, SourceKind kind);
/// Also switches to a view and a source that show the model.
void setModelName(SceneInput& input, const QString& name);
/// Restarts the training.
void setTrainingSettings(SceneInput& input, const TrainingSettings& settings);
/// The prompt, the model's sentence, the example's words or the labels: whichever the view shows.
void setInputText(SceneInput& input, const QString& text);

} // namespace maskscope
