#pragma once

#include "app/document/saved_fields.h"
#include "app/views/explore/layout.h"
#include "core/analysis/token_ablation.h"

namespace maskscope {

/// What shades the tokens: the selected row's weights, the selected key's column, or each token's ablation.
enum class TextShading : std::uint8_t { Row, Column, Effect };
template <>
inline const QStringList enumNames<TextShading>{"row", "column", "effect"};

struct TextOptions : ViewData {
    TextShading shading = TextShading::Row;
    std::optional<bool> runsAblation; ///< set by Cancel and Rank; not saved

    void visitFields(FieldVisitor& field) override { field("text_shading", shading); }
    bool operator==(const TextOptions&) const = default;
};

/// The HitRegion::Kind::Item indices.
enum class TextButton : std::uint8_t { ToggleKey, ToggleAblation };

// ---- text_analysis.cpp

/// The selected row's prediction under one mask.
struct RowOutcome {
    std::vector<Candidate> candidates;
    float targetProbability = 0;          ///< of the top token under the scene's mask
    std::optional<TokenIds> continuation; ///< greedy; unset until computed, and empty if later tokens affect the row
};

/// The selection result. Its parts are filled in this order.
struct TextAnalysis {
    std::weak_ptr<const Decoder> forwardPass;
    Cell cell;
    std::optional<RowOutcome> current = {};
    std::optional<RowOutcome> toggled = {}; ///< under `toggleHiddenKey` of the cell's key
    TokenAblation ablation = {};
    double ablationProgress = 0;
    QString errorMessage = {};
};

TextAnalysis analyzeSelection(const SelectionRequest& request, const CancelToken& cancel);
/// The latest analysis if it is of this frame's pass and the selected row, else null. Its key may be another one.
const TextAnalysis* findTextAnalysis(const PaintContext& context);
/// Unless the user has decided, it runs on rows that take seconds and not minutes, and whenever it shades the text.
bool shouldRunAblation(const PaintContext& context);

// ---- Painting

/// The option, or Row where it is Effect and there is no model.
TextShading getTextShading(const PaintContext& context);
/// The tokens as wrapped, shaded text.
void paintShadedText(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend);
/// The button that adds the selected key to `hide_keys`, or removes it.
void paintToggleKeyButton(Canvas& canvas, QRectF& line, const PaintContext& context);
/// The prediction with and without the selected key.
void paintOutcomes(Canvas& canvas, QRectF area, const PaintContext& context);
void paintAblationRanking(Canvas& canvas, QRectF area, const PaintContext& context);

} // namespace maskscope
