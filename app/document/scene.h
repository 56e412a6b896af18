#pragma once

#include "app/document/source.h"
#include "app/document/view_data.h"
#include "core/attention/softmax.h"
#include "core/model/model_folder.h"

namespace maskscope {

/// A model's input: `ids` if there are any, else `text`.
struct ModelText {
    QString text;
    TokenIds ids = {};

    /// Throws Error if the tokens do not fit the model's vocabulary or context length.
    [[nodiscard]] TokenIds toTokenIds(const Model& model) const;
    bool operator==(const ModelText&) const = default;
};

struct Masking {
    MaskRule rule;
    MaskingConfig config;

    bool operator==(const Masking&) const = default;
};

/// Defines the two models of `trainedModelNames`: a baseline trained under tril, and a variant.
struct TrainingSettings {
    MaskRule variantMask{Expression(QStringLiteral("none"))};
    std::uint32_t seed = 0;
    std::shared_ptr<const QString> corpus = nullptr; ///< null for the built-in stories
    QString corpusName = {};

    bool operator==(const TrainingSettings&) const = default;
};

/// Training is quick and deterministic, so the weights of these models are never saved.
inline const QStringList trainedModelNames{"trained:tril", "trained:rival"};

/// The settings that decide the numbers on screen. An edit is undoable. A copy is cheap: matrices are shared.
struct Scene {
    /// The built-in model's clearest head: it attends to the name or the object that comes next.
    static constexpr Index defaultLayerIndex = 3;
    static constexpr Index defaultHeadIndex = 0;

    Source source;
    Masking masking;
    MaskRule lastEnabledMask; ///< what switching the mask back on restores

    QString modelName = builtinModelName;
    Index layerIndex = defaultLayerIndex;
    Index headIndex = defaultHeadIndex;
    bool showsHeadMean = false;          ///< the mean over the layer's heads replaces `headIndex`
    bool omitsFirstKeyFromScale = false; ///< in Explore, a model's colour scale ends at the largest other weight
    ModelText sentence{"Mary found a red ball. Then she gave the ball"};
    TrainingSettings training;

    ViewDataMap viewSettings;

    /// Unset for the mean over heads.
    [[nodiscard]] std::optional<Index> getHead() const {
        return showsHeadMean ? std::nullopt : std::optional(headIndex);
    }
    void selectHead(Index layer, std::optional<Index> head);
    /// Throws Error for a value that is out of range. It reads no file and loads no model.
    void validate() const;
    bool operator==(const Scene&) const = default;
};

// These edits throw Error.

/// Replaces the expression and clears the cell overrides. An imported mask stays available.
void setMaskExpression(Scene& scene, const QString& expression);
/// tril(d) ↔ triu(−d); any other mask becomes tril.
void flipTriangle(Scene& scene);
/// Disables the mask, or restores the last enabled one.
void toggleMask(Scene& scene);

} // namespace maskscope
