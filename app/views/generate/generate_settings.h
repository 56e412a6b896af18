#pragma once

#include "app/document/snapshot.h"
#include "core/model/sampling.h"

namespace maskscope {

inline const QString generateViewId = QStringLiteral("generate");

/// The masking under which the tokens from index `begin` up to the next span were generated.
struct GenerationSpan {
    Index begin = 0;
    Masking masking;

    bool operator==(const GenerationSpan&) const = default;
};

struct GenerateSettings : ViewData {
    ModelText prompt{"Your journey"};
    TokenIds generatedTokens; ///< changed through the functions below, which keep `spans` consistent
    std::vector<GenerationSpan> spans;
    SamplingConfig sampling;
    bool useCache = true;

    void appendToken(TokenId token, const Masking& masking);
    /// Keeps the first `count` generated tokens.
    void truncateTokens(Index count);
    /// Also removes all generated tokens.
    void resetPrompt(const ModelText& newPrompt);

    void visitFields(FieldVisitor& field) override;
    void validate() const override { sampling.checkRanges(); }
    void resetForModelChange() override { resetPrompt(prompt.ids.empty() ? prompt : GenerateSettings().prompt); }
    void filterImports(const ImportFilter& shouldRemove) override;
    void migrateFields(const Scene& scene) override;
    bool operator==(const GenerateSettings&) const = default;
};

inline const TokenIds& getGeneratedTokens(const Scene& scene) {
    return scene.viewSettings.get<GenerateSettings>().generatedTokens;
}
/// The masking under which the generated token at `index` was sampled.
const Masking& getGenerationMasking(const Scene& scene, Index index);

/// The parts of one generation step, in order.
enum class GenerationPhase : std::uint8_t { Mask, Attend, Predict, Append };

struct GenerateOptions : ViewData {
    bool showsUnmasked = false;
    std::optional<GenerationPhase> phase; ///< set in slow mode

    void visitFields(FieldVisitor& field) override;
    bool operator==(const GenerateOptions&) const = default;
};

} // namespace maskscope
