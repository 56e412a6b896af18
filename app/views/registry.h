#pragma once

#include "app/document/scene_file.h"
#include "app/views/view.h"

namespace maskscope {

/// In the order of the tabs and layouts. The views live as long as the process.
const std::vector<std::unique_ptr<const View>>& listViews();
/// For exploreViewId, the default layout. Throws std::out_of_range for an unknown `id`.
const View& getView(const QString& id);
inline const View& getShownView(const SceneInput& input) {
    return getView(input.navigation.getShownId());
}
/// Pass this to the functions of scene_file.h.
const SceneSchema& getSceneSchema();

/// Explore, or a view's own title; translated.
QString getTabTitle(const QString& viewId);
bool usesSceneMask(const SceneInput& input);
bool usesModel(const SceneInput& input);

/// The type with that id, in any view. Throws std::out_of_range for an unknown `typeId`.
QuestionType getQuestionType(const QString& typeId);
/// About the selected cell of `display`; unset if the frame's view has no such question type.
std::optional<Answer> computeAnswer(const QString& typeId, const Frame& frame, const DisplayState& display);

} // namespace maskscope
