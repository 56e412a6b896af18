#include "app/lessons/lesson_edits.h"
#include "app/views/common/shown_scene.h"
#include "app/views/generate/generate_settings.h"

namespace maskscope {
namespace {

/// `input` at the playback position of `reference`.
SceneInput rewindPlayback(SceneInput input, const SceneInput& reference) {
    const Navigation shown = std::exchange(input.navigation, reference.navigation);
    input.navigation.viewId = shown.viewId;
    input.navigation.layoutId = shown.layoutId;
    auto& generation = input.scene.viewSettings.edit<GenerateSettings>();
    generation.generatedTokens = getGeneratedTokens(reference.scene);
    generation.spans = reference.scene.viewSettings.get<GenerateSettings>().spans;
    return input;
}

} // namespace

bool differsFromStep(const DocumentState& state) {
    const LessonStep* step = state.lesson.getStep();
    if (step == nullptr)
        return false;
    SceneInput current = step->question ? SceneInput(state) : rewindPlayback(state, step->snapshot);
    current.navigation.layoutId = step->snapshot.navigation.layoutId;
    return extractShownScene(current) != extractShownScene(step->snapshot);
}

UncapturedEdits findUncapturedEdits(const DocumentState& state) {
    if (!state.lesson.content)
        return UncapturedEdits::None;
    const SceneInput& captured = state.lesson.getStep()->snapshot;
    const SceneInput current = rewindPlayback(state, captured);
    // The two scenes are compared in the current view, and in the step's.
    for (const Navigation& navigation : {current.navigation, captured.navigation})
        if (extractShownScene({current.scene, navigation}) != extractShownScene({captured.scene, navigation}))
            return UncapturedEdits::Settings;
    if (state.navigation.viewId == generateViewId &&
        getGeneratedTokens(state.scene) != getGeneratedTokens(captured.scene))
        return UncapturedEdits::GeneratedTokens;
    return current.scene != captured.scene ? UncapturedEdits::OtherViews : UncapturedEdits::None;
}

QString translateLessonText(const Lesson& lesson, const QString& text) {
    return lesson.isBuiltin ? tr(text.toUtf8().constData()) : text;
}

SceneFile rewindLesson(SceneFile file) {
    if (!file.lesson.content)
        return file;
    const SceneInput& captured = file.lesson.getStep()->snapshot;
    const SceneInput& input = file.snapshot;
    if (captured == input ||
        (captured == extractShownScene(input) && listUnusedImports({input, file.lesson}).isEmpty()))
        return {file.lesson.content->steps[0].snapshot, {file.lesson.content}};
    return file;
}

void goToStep(DocumentState& state, Index stepIndex, bool isAnswered) {
    state = {state.lesson.content->steps.at(stepIndex).snapshot, {state.lesson.content, stepIndex, isAnswered}};
}

void editLesson(LessonState& lesson, const std::function<void(Lesson&)>& edit) {
    Lesson content = lesson.content ? *lesson.content : Lesson{.title = tr("My lesson"), .steps = {}};
    content.isBuiltin = false;
    content.nextLessonPath.clear();
    edit(content);
    lesson.stepIndex = std::max<Index>(0, std::min(lesson.stepIndex, std::ssize(content.steps) - 1));
    lesson.isAnswered = true;
    lesson.content = content.steps.empty() ? nullptr : std::make_shared<const Lesson>(std::move(content));
}

void captureStep(DocumentState& state, const DisplayState& display) {
    LessonState& lesson = state.lesson;
    if (lesson.content && std::ssize(lesson.content->steps) == maxLessonStepCount)
        throwError("A lesson can have at most %1 steps.", maxLessonStepCount);
    lesson.stepIndex += lesson.content ? 1 : 0;
    editLesson(lesson, [&](Lesson& content) {
        content.steps.insert(content.steps.begin() + lesson.stepIndex, LessonStep{{extractShownScene(state), display}});
    });
}

void updateStep(DocumentState& state, const DisplayState& display) {
    if (state.lesson.content)
        editLesson(state.lesson, [&](Lesson& content) {
            content.steps[state.lesson.stepIndex].snapshot = {extractShownScene(state), display};
        });
}

void moveStep(LessonState& lesson, Index offset) {
    const Index targetIndex = lesson.stepIndex + offset;
    if (!lesson.content || !Range{0, std::ssize(lesson.content->steps)}.contains(targetIndex))
        return;
    editLesson(lesson,
               [&](Lesson& content) { std::swap(content.steps[lesson.stepIndex], content.steps[targetIndex]); });
    lesson.stepIndex = targetIndex;
}

void removeStep(DocumentState& state) {
    LessonState& lesson = state.lesson;
    if (!lesson.content)
        return;
    const bool showsStep = findUncapturedEdits(state) == UncapturedEdits::None;
    editLesson(lesson, [&](Lesson& content) { content.steps.erase(content.steps.begin() + lesson.stepIndex); });
    // Otherwise the removed step's scene would count as an edit of the step that is now selected.
    if (showsStep && lesson.content)
        goToStep(state, lesson.stepIndex, /*isAnswered=*/true);
}

} // namespace maskscope
