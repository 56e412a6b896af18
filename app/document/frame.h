#pragma once

#include "app/document/snapshot.h"
#include "app/document/view_info.h"
#include "core/analysis/attention_sink.h"
#include "core/analysis/row_predictions.h"
#include "core/attention/pooled_attention.h"

namespace maskscope {

/// The part of the matrix that the screen shows, and the resolution to which heatmaps are pooled.
struct Viewport {
    Index resolution = 512;
    std::optional<Region> zoomRegion = std::nullopt;

    bool operator==(const Viewport&) const = default;
};

/// One attention matrix, ready to paint. A view sets the first members, and resampleForViewport the rest.
struct HeatmapData {
    std::shared_ptr<const Attention> attention = nullptr;
    std::vector<Stage> stages = {}; ///< those to pool, beside the mask
    Index colorScaleKeyCount = 0;   ///< selects the colour scale; 0 for the number of key labels
    float colorScaleMax = 1;        ///< the weight at the end of that scale

    std::shared_ptr<const PooledAttention> full = nullptr;
    std::shared_ptr<const PooledAttention> zoomed = nullptr; ///< set only where it is finer than `full`
    Index visibleCellCount = 0;
    Index emptyRowCount = 0;         ///< rows with no visible key
    Index minusInfinityRowCount = 0; ///< rows whose visible scores are all −∞
};

/// An index into Frame::extraHeatmaps. A result holds this, and not the data, which zooming replaces.
using HeatmapHandle = std::size_t;

/// Everything computed for one input. It is immutable once published, so any thread may read it.
struct Frame : SceneInput {
    const ViewInfo* view = nullptr;
    Viewport viewport = {};

    QStringList queryLabels = {}; ///< of all tokens, revealed or not
    QStringList keyLabels = {};
    /// The index in `keyLabels` of row 0's token. It differs from the mask's position if that is aligned top-left.
    Index firstQueryIndex = 0;
    HeatmapData heatmap = {}; ///< the matrix to which selection and zoom refer
    std::vector<HeatmapData> extraHeatmaps = {};
    std::vector<MaskRule> appliedRules = {}; ///< checked against the size of their imported masks

    std::shared_ptr<const Model> model = nullptr; ///< null unless the view uses one
    TokenIds tokens = {};
    std::vector<RowPrediction> rowPredictions = {}; ///< empty unless EvaluationContext::predictRows was called
    std::vector<Range> unknownWords = {}; ///< the tokens of each word that the built-in model was not trained on
    // In Explore, with a model.
    std::shared_ptr<const Decoder> forwardPass = nullptr; ///< frames of the same text and masking share it
    SinkStatistics sink = {};

    std::shared_ptr<const std::any> result = nullptr; ///< of View::computeResult
    std::optional<SceneInput> nextInput = {};         ///< one step forward; the scheduler evaluates it ahead
    std::vector<bool> isColumnComputed = {};          ///< set only in a partial frame

    /// Throws std::bad_any_cast unless the frame's view returned a `Result`.
    template <typename Result>
    [[nodiscard]] const Result& getResult() const {
        return std::any_cast<const Result&>(*result);
    }
    [[nodiscard]] const Attention& getAttention() const { return *heatmap.attention; }
    [[nodiscard]] QString getTokenLabel(TokenId token) const { return model->tokenizer->getLabel(token); }
};

using SharedFrame = std::shared_ptr<const Frame>;

inline Cell findMaxWeightCell(const Frame& frame, Index row) {
    Index maxWeightKey = 0;
    frame.getAttention().compute(Stage::Weights, {row, row + 1}).row(0).maxCoeff(&maxWeightKey);
    return {row, maxWeightKey};
}

/// The largest weight of the middle row, or of a model's last row.
inline Cell getDefaultSelectedCell(const Frame& frame) {
    const Index rowCount = frame.getAttention().getQueryCount();
    return findMaxWeightCell(frame, frame.model ? rowCount - 1 : rowCount / 2);
}

} // namespace maskscope
