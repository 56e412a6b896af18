#include "app/document/saved_fields.h"

namespace maskscope {

void visitFields(FieldVisitor& field, MaskRule& rule) {
    field("expression", rule.expression);
    field("align", rule.alignment);
    field("painted", rule.cellOverrides);
    field("imported", rule.imported);
}

void visitFields(FieldVisitor& field, Masking& masking) {
    visitFields(field, masking.rule);
    field("method", masking.config.method);
    field("fill", masking.config.fillValue);
}

void visitFields(FieldVisitor& field, ExampleSource& example) {
    field("words", example.words);
    field("embeddings", example.embeddings);
    field("query_weights", example.queryWeights);
    field("key_weights", example.keyWeights);
    field("value_weights", example.valueWeights);
}

void visitFields(FieldVisitor& field, ImportedSource& imported) {
    field("name", imported.name);
    field("query_labels", imported.queryLabels);
    field("key_labels", imported.keyLabels);
    field("scores", imported.scores);
    field("queries", imported.queries);
    field("keys", imported.keys);
    field("values", imported.values);
}

void visitFields(FieldVisitor& field, Source& source) {
    field("kind", source.kind);
    field("example", source.example);
    field("imported", source.imported);
    field("random_tokens", source.randomTokenCount);
    field("seed", source.seed);
    field("scale", source.scaling);
    field("labels", source.labels);
    field("queries", source.queryCount);
}

void visitFields(FieldVisitor& field, ModelText& input) {
    field("text", input.text);
    field("ids", input.ids);
}

void visitFields(FieldVisitor& field, TrainingSettings& training) {
    field("rival", training.variantMask);
    field("seed", training.seed);
    field("corpus", training.corpus);
    field("corpus_name", training.corpusName);
}

/// Every registered view is saved, not only the one that is shown.
void visitViewData(FieldVisitor& field, ViewDataMap& values, const ViewDataMap& defaults) {
    const ViewDataMap registeredValues = defaults.withValuesFrom(values);
    if (registeredValues != values)
        throw std::logic_error("a ViewData type is missing from its view's ViewInfo, so it cannot be saved");
    values = registeredValues;
    for (ViewData* data : values.listValues())
        data->visitFields(field);
}

void visitFields(FieldVisitor& field, SceneInput& input) {
    auto& [scene, navigation] = input;
    field("view", ChoiceField{navigation.viewId, field.schema.viewIds});
    field("layout", ChoiceField{navigation.layoutId, field.schema.layoutIds});
    field("revealed", navigation.revealedTokenCount);
    field("training_step", navigation.trainingStep);
    field("finding", navigation.findingIndex);
    field("source", scene.source);
    field("mask", scene.masking);
    field("mask_before_none", scene.lastEnabledMask);
    field("model", ModelNameField{scene.modelName});
    field("layer", scene.layerIndex);
    field("head", scene.headIndex);
    field("head_mean", scene.showsHeadMean);
    field("first_key_off_scale", scene.omitsFirstKeyFromScale);
    field("sentence", scene.sentence);
    field("training", scene.training);
    visitViewData(field, scene.viewSettings, field.schema.settings);
    if (field.isReading()) {
        scene.source.validate();
        for (ViewData* data : scene.viewSettings.listValues())
            data->migrateFields(scene);
    }
}

void visitFields(FieldVisitor& field, DisplayState& display) {
    field("selected", display.selectedCell);
    field("zoom", display.zoomRect);
    field("encoding", display.encoding);
    field("side", display.sidePanel);
    field("inspector_tab", display.inspectorTab);
    field("enlarge_first_panel", display.enlargesFirstPanel);
    field("covered_from", display.firstCoveredRow);
    visitViewData(field, display.viewOptions, field.schema.options);
}

void visitFields(FieldVisitor& field, Snapshot& snapshot) {
    field("scene", static_cast<SceneInput&>(snapshot));
    field("viewpoint", snapshot.display);
}

void visitFields(FieldVisitor& field, Question& question) {
    field("measure", ChoiceField{question.typeId, field.schema.questionTypeIds});
    field("text", question.text);
}

void visitFields(FieldVisitor& field, LessonStep& step) {
    visitFields(field, step.snapshot);
    field("note", step.note);
    field("question", step.question);
    field("clicks", step.generatedTokenCount);
}

void visitFields(FieldVisitor& field, Lesson& lesson) {
    field("title", lesson.title);
    field("steps", lesson.steps);
}

void visitFields(FieldVisitor& field, SceneFile& file) {
    visitFields(field, file.snapshot);
    field("lesson", file.lesson.content);
    field("lesson_step", file.lesson.stepIndex);
}

} // namespace maskscope
