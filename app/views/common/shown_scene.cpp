#include "app/views/common/shown_scene.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"

namespace maskscope {
namespace {

Source extractShownSource(const Source& source) {
    const Source defaults;
    Source shown = source;
    if (!source.isExample())
        shown.example = defaults.example;
    if (source.kind != SourceKind::Imported)
        shown.imported = defaults.imported;
    if (source.kind != SourceKind::Random) {
        shown.randomTokenCount = defaults.randomTokenCount;
        shown.seed = defaults.seed;
    }
    return shown;
}

void filterImports(SceneInput& input, const ImportFilter& shouldRemove) {
    Scene& scene = input.scene;
    filterRuleImport(scene.masking.rule, shouldRemove);
    filterRuleImport(scene.lastEnabledMask, shouldRemove);
    filterRuleImport(scene.training.variantMask, shouldRemove, TrainingSettings().variantMask);
    const ImportedSource& imported = scene.source.imported;
    if (const SharedMatrix data = imported.scores ? imported.scores : imported.queries;
        data && shouldRemove({data.get(), imported.name})) {
        scene.source.imported = {};
        if (scene.source.kind == SourceKind::Imported)
            setSourceKind(input, SourceKind::Example);
    }
    for (ViewData* settings : scene.viewSettings.listValues())
        settings->filterImports(shouldRemove);
    if (scene.training.corpus && shouldRemove({scene.training.corpus.get(), scene.training.corpusName}))
        setTrainingSettings(input, {scene.training.variantMask, scene.training.seed});
}

/// Visits the document's own input, and that of each step in a copy of the lesson.
void visitInputs(DocumentState& state, const std::function<void(SceneInput&)>& visit) {
    visit(state);
    if (!state.lesson.content)
        return;
    Lesson lesson = *state.lesson.content;
    for (LessonStep& step : lesson.steps)
        visit(step.snapshot);
    state.lesson.content = std::make_shared<const Lesson>(std::move(lesson));
}

std::set<const void*> findShownImports(DocumentState state) {
    std::set<const void*> shownImports;
    visitInputs(state, [&](const SceneInput& input) {
        SceneInput shown = extractShownScene(input);
        filterImports(shown, [&](const ImportInfo& import) {
            shownImports.insert(import.data);
            return false;
        });
    });
    return shownImports;
}

} // namespace

SceneInput extractShownScene(const SceneInput& input) {
    const auto& [scene, navigation] = input;
    const ViewInfo& view = getShownView(input).info;
    SceneInput shown;
    shown.navigation.viewId = navigation.viewId;
    if (view.playbackPosition != nullptr)
        shown.navigation.*view.playbackPosition = navigation.*view.playbackPosition;
    shown.scene.viewSettings = view.settings.withValuesFrom(scene.viewSettings);
    if (view.usesSceneMask) {
        shown.scene.masking = scene.masking;
        // While the mask is disabled, one key restores this one.
        if (scene.masking.rule.expression.isNone() && !scene.lastEnabledMask.usesImported())
            shown.scene.lastEnabledMask = scene.lastEnabledMask;
    }
    if (usesModel(input)) {
        shown.scene.modelName = scene.modelName;
        shown.scene.layerIndex = scene.layerIndex;
        shown.scene.headIndex = scene.headIndex;
        shown.scene.showsHeadMean = scene.showsHeadMean;
        shown.scene.omitsFirstKeyFromScale = view.isLayout && scene.omitsFirstKeyFromScale;
        if (navigation.viewId != generateViewId)
            shown.scene.sentence = scene.sentence;
    }
    if (view.usesTrainingSettings || trainedModelNames.contains(shown.scene.modelName))
        shown.scene.training = scene.training;
    if (view.usesSource())
        shown.scene.source = extractShownSource(scene.source);
    if (view.isLayout)
        shown.navigation.layoutId = navigation.layoutId;
    filterImports(shown, [](const ImportInfo& import) { return !import.isReferenced; });
    return shown;
}

QStringList listUnusedImports(DocumentState state) {
    const std::set<const void*> shownImports = findShownImports(state);
    QStringList names;
    visitInputs(state, [&](SceneInput& input) {
        filterImports(input, [&](const ImportInfo& import) {
            if (!shownImports.contains(import.data) && !names.contains(import.name))
                names.append(import.name);
            return false;
        });
    });
    return names;
}

void removeUnusedImports(DocumentState& state) {
    const std::set<const void*> shownImports = findShownImports(state);
    visitInputs(state, [&](SceneInput& input) {
        filterImports(input, [&](const ImportInfo& import) { return !shownImports.contains(import.data); });
    });
}

} // namespace maskscope
