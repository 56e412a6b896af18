#include "app/views/generate/generate_settings.h"
#include "app/document/saved_fields.h"

#include <ranges>

namespace maskscope {

template <>
const QStringList enumNames<GenerationPhase>{"mask", "attend", "predict", "append"};

void visitFields(FieldVisitor& field, GenerationSpan& span) {
    field("begin", span.begin);
    field("mask", span.masking);
}

void visitFields(FieldVisitor& field, SamplingConfig& sampling) {
    field("greedy", sampling.greedy);
    field("temperature", sampling.temperature);
    field("top_k", sampling.topK);
    field("top_p", sampling.topP);
    field("seed", sampling.seed);
}

void GenerateSettings::visitFields(FieldVisitor& field) {
    field("prompt", prompt);
    field("generated", generatedTokens);
    field("generated_under", spans);
    field("sampling", sampling);
    field("use_cache", useCache);
}

void GenerateOptions::visitFields(FieldVisitor& field) {
    field("show_before", showsUnmasked);
    field("phase", phase);
}

void GenerateSettings::migrateFields(const Scene& scene) {
    // Format version 1 does not record the masking of generated tokens; it is taken to be the scene's.
    if (!generatedTokens.empty() && spans.empty())
        spans = {{0, scene.masking}};
}

void GenerateSettings::filterImports(const ImportFilter& shouldRemove) {
    for (GenerationSpan& span : spans)
        filterRuleImport(span.masking.rule, shouldRemove);
}

void GenerateSettings::appendToken(TokenId token, const Masking& masking) {
    if (spans.empty() || spans.back().masking != masking)
        spans.push_back({std::ssize(generatedTokens), masking});
    generatedTokens.push_back(token);
}

void GenerateSettings::truncateTokens(Index count) {
    generatedTokens.resize(std::min(count, std::ssize(generatedTokens)));
    std::erase_if(spans, [count](const GenerationSpan& span) { return span.begin >= count; });
}

void GenerateSettings::resetPrompt(const ModelText& newPrompt) {
    prompt = newPrompt;
    truncateTokens(0);
}

const Masking& getGenerationMasking(const Scene& scene, Index index) {
    for (const GenerationSpan& span : scene.viewSettings.get<GenerateSettings>().spans | std::views::reverse)
        if (span.begin <= index)
            return span.masking;
    return scene.masking;
}

} // namespace maskscope
