#pragma once

#include "app/document/snapshot.h"

namespace maskscope {

/// What the program knows about a view without including it.
struct ViewInfo {
    QString id;                ///< the value of --view, and of "view" or "layout" in files, so it never changes
    const char* title;         ///< in QT_TR_NOOP
    ViewDataMap settings = {}; ///< its type in Scene::viewSettings: `ViewDataMap::create<Type>()`
    ViewDataMap options = {};  ///< its type in DisplayState::viewOptions

    Index Navigation::* playbackPosition = nullptr; ///< the member that its steps change, if any

    bool requiresModel = false;        ///< a tab then always runs the model, and a layout switches the source to it
    bool usesTrainingSettings = false; ///< it shows Scene::training
    bool usesSceneMask = true; ///< it shows Scene::masking, and gets the source and mask toolbars in place of its own
    bool supportsRowCover = true;    ///< if false, covering one row covers the whole figure
    bool requiresSelection = false;  ///< `render` marks a cell even if none was chosen
    bool resetsZoom = false;         ///< when the user switches to it
    bool stepsFromResult = false;    ///< a step forward waits for the current frame
    bool playsContinuously = false;  ///< the presenter's forward button plays it, and Play restarts at the end
    bool hasSelectionResult = false; ///< on a model, View::computeSelectionResult runs in the background
    bool isLayout = false;           ///< set by Layout

    [[nodiscard]] bool usesSource() const { return usesSceneMask && (isLayout || !requiresModel); }
    [[nodiscard]] bool usesModel(const Scene& scene) const {
        return usesSource() ? scene.source.kind == SourceKind::Model : requiresModel;
    }
};

} // namespace maskscope
