#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"

namespace maskscope {

void setSourceKind(SceneInput& input, SourceKind kind) {
    auto& [scene, navigation] = input;
    Source& source = scene.source;
    // A sentence that the user typed into the example becomes the model's input.
    if (kind == SourceKind::Model && source.isExample() && source.example.words != ExampleSource().words &&
        scene.sentence == Scene().sentence)
        scene.sentence = {source.example.words.join(u' ')};
    source.kind = kind;
    source.labels.clear();
    source.scaling.reset();
    source.queryCount = 0;
    navigation.revealedTokenCount = 0;
    if (kind != SourceKind::Model && getView(navigation.layoutId).info.requiresModel)
        navigation.layoutId = defaultLayoutId;
}

void setModelName(SceneInput& input, const QString& name) {
    auto& [scene, navigation] = input;
    if (!usesModel(input))
        navigation.viewId = exploreViewId;
    if (navigation.isExplore())
        setSourceKind(input, SourceKind::Model);
    if (name == scene.modelName)
        return;
    const bool isBuiltin = name == QLatin1String(builtinModelName);
    scene.modelName = name;
    scene.selectHead(isBuiltin ? Scene::defaultLayerIndex : 0, isBuiltin ? Scene::defaultHeadIndex : 0);
    // Token ids are not valid in another vocabulary.
    if (!scene.sentence.ids.empty())
        scene.sentence = Scene().sentence;
    for (ViewData* settings : scene.viewSettings.listValues())
        settings->resetForModelChange();
}

void setTrainingSettings(SceneInput& input, const TrainingSettings& settings) {
    Scene& scene = input.scene;
    if (settings == scene.training)
        return;
    // Another corpus gives another vocabulary and context length, which the current text may not fit.
    if (settings.corpus != scene.training.corpus && trainedModelNames.contains(scene.modelName)) {
        const Scene defaults;
        scene.modelName = defaults.modelName;
        scene.selectHead(defaults.layerIndex, defaults.headIndex);
        scene.sentence = defaults.sentence;
        scene.viewSettings.edit<GenerateSettings>().resetPrompt(GenerateSettings().prompt);
    }
    scene.training = settings;
    input.navigation.trainingStep = 0;
}

void setInputText(SceneInput& input, const QString& text) {
    Scene& scene = input.scene;
    if (usesModel(input) && scene.viewSettings.get<GenerateSettings>().prompt != ModelText{text})
        scene.viewSettings.edit<GenerateSettings>().resetPrompt({text});
    if (input.navigation.viewId == generateViewId)
        return;
    input.navigation.revealedTokenCount = 0;
    scene.source.labels.clear();
    if (usesModel(input)) {
        scene.sentence = {text};
    } else if (scene.source.isExample()) {
        scene.source.example.setSentence(text);
        if (scene.source.queryCount >= scene.source.example.words.size())
            scene.source.queryCount = 0;
    } else {
        scene.source.labels = text.simplified().split(u' ', Qt::SkipEmptyParts);
    }
}

} // namespace maskscope
