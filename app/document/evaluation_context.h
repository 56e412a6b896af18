#pragma once

#include "app/document/frame.h"
#include "core/model/decoder.h"
#include "core/training/corpus.h"

#include <chrono>
#include <map>
#include <tuple>
#include <typeindex>

namespace maskscope {

struct EvaluationRequest {
    SceneInput input;
    Viewport viewport = {};
    Index priorityKey = noIndex; ///< the column that a slow evaluation computes first; noIndex for the default
    /// Called on the evaluating thread; may be empty.
    std::function<void(SharedFrame)> publishPartialFrame = {};
    /// The time between partial frames. Work that is expected to end sooner publishes none.
    std::chrono::milliseconds partialFrameInterval{400};
};

/// What one evaluation keeps for the next. It belongs to one thread at a time.
struct EvaluationCache {
    SharedFrame lastFrame = nullptr;
    std::map<std::type_index, std::any> entries = {}; ///< see EvaluationContext::getOrCompute
};

/// A model's name and, for a trained one, its training settings.
using ModelKey = std::pair<QString, std::optional<TrainingSettings>>;
/// Everything on which a forward pass depends.
using ForwardPassKey = std::tuple<ModelKey, TokenIds, Masking>;

/// What a view computes with: the frame that it fills, and the cached work that views share. Its functions throw
/// Error or Cancelled.
class EvaluationContext {
public:
    EvaluationContext(const EvaluationRequest& request, const ViewInfo& view, EvaluationCache& cache,
                      const CancelToken& cancel);

    /// The result of `compute`, which runs only if `key` differs from the previous call's. Each lambda in the source
    /// has one cache entry, so `key` must hold all that it reads. If it throws, the old entry stays.
    template <typename Key, typename Compute>
    const std::invoke_result_t<Compute>& getOrCompute(const Key& key, const Compute& compute) {
        using Entry = std::pair<Key, std::invoke_result_t<Compute>>;
        std::any& entry = cache_.entries[typeid(Compute)];
        if (!entry.has_value() || std::any_cast<Entry&>(entry).first != key)
            entry = Entry(key, compute());
        return std::any_cast<Entry&>(entry).second;
    }

    /// Sets the frame's labels and main attention from the scene's masking, and its source or model.
    void evaluateSource();
    /// Sets the frame's model, tokens and labels.
    void setModelInput(const ModelText& text, const TokenIds& appendedTokens = {});
    /// Sets the frame's forward pass and sink statistics, right after `evaluateSource`. Requires a model.
    void shareForwardPass();
    /// Sets the frame's row predictions. Requires a model.
    void predictRows();
    HeatmapHandle addHeatmap(const HeatmapData& heatmap);

    /// The scene's source or head under `masking`.
    std::shared_ptr<const Attention> computeAttention(const Masking& masking);
    /// The one decoder that all views share. Its state is valid until the next pass.
    Decoder& getDecoder();
    /// Over the revealed tokens.
    Decoder& runForwardPass(const Masking& masking);
    [[nodiscard]] TokenIds getRevealedTokens() const;
    [[nodiscard]] ForwardPassKey getPassKey(const Masking& masking) const;
    const Corpus& getCorpus();

    const EvaluationRequest& request;
    const Scene& scene;
    const CancelToken& cancel;
    Frame frame;

private:
    const LabelledScores& getSourceScores();
    std::shared_ptr<const Model> loadOrTrainModel();

    EvaluationCache& cache_;
};

} // namespace maskscope
