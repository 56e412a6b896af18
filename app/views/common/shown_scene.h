#pragma once

#include "app/document/document.h"

namespace maskscope {

// A scene keeps the settings and imports of every view and source, so that switching back loses nothing. A file that
// is shared should not include the private ones unnoticed.

/// The fields that the view shows; all others have their defaults.
SceneInput extractShownScene(const SceneInput& input);

/// The names of the imports that neither the scene nor any step of the lesson shows.
QStringList listUnusedImports(DocumentState state);
void removeUnusedImports(DocumentState& state);

} // namespace maskscope
