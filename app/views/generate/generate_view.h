#pragma once

#include "app/views/generate/generate_settings.h"
#include "app/views/view.h"
#include "core/model/generation.h"

namespace maskscope {

/// The result: the last step, and the prediction for the next.
struct GenerationStep {
    Index promptLength = 0;
    StopReason stopReason = StopReason::None;
    Prediction nextPrediction;
    ForwardStats forwardStats;
    /// For each earlier row, whether the last token changed its weights in the shown head.
    std::vector<bool> changedRows;
    /// The next token's probabilities before temperature, top-k and top-p, by token id.
    Vector modelProbabilities;
    /// The maximum change in one of those if the previous step's cache is reused. Measured unless the cache is exact.
    float cacheError = 0;
};

inline const GenerationStep& getStep(const Frame& frame) {
    return frame.getResult<GenerationStep>();
}
inline std::optional<GenerationPhase> getPhase(const PaintContext& context) {
    return context.getOptions<GenerateOptions>().phase;
}

/// Generates a text one token at a time.
class GenerateView final : public View {
public:
    GenerateView();

    std::any computeResult(EvaluationContext& evaluation) const override;
    void paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const override;
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override;
    QWidget* createPage(EditorContext editor, Playback& playback) const override;
    [[nodiscard]] std::optional<PlaybackStep> computeStep(Snapshot snapshot, const Frame* frame,
                                                          StepDirection direction) const override;
    /// `itemIndex` is the id of a candidate token, which is appended.
    void handleItemClick(EditorContext editor, Index itemIndex) const override;
    [[nodiscard]] bool handleKey(EditorContext editor, int key) const override;
    [[nodiscard]] bool concealsWeights(const PaintContext& context) const override {
        return getPhase(context) == GenerationPhase::Mask;
    }
    [[nodiscard]] std::vector<QuestionType> listQuestionTypes() const override;
};

QLayout* createSamplingControls(EditorContext editor);

// Figures.

/// The text so far, and the sampled next token.
void paintGeneratedText(Canvas& canvas, QRectF area, const PaintContext& context);
/// The shown head's matrix, which grows by a row and a column at each step.
void paintGrowingMatrix(Canvas& canvas, QRectF area, const PaintContext& context);
void paintNextToken(Canvas& canvas, QRectF area, const PaintContext& context);
/// The shown head's keys and values, and the cost of the last step with and without them.
void paintCache(Canvas& canvas, QRectF area, const PaintContext& context);

// Captions.

QString describeStopReason(StopReason stopReason, const ModelConfig& config);
/// The effect of the last step on earlier rows, and why the cache was or was not used.
QString describeStep(const Frame& frame);
/// The number of rows and scores that the last step computes, with and without a cache.
QString describeStepCost(const Frame& frame);
/// The rows of the mask that the newest step needs.
QString describeMaskPhase(const Frame& frame);
/// "sampling: top-k 3"; empty if sampling uses the model's unmodified probabilities.
QString describeSampling(const SamplingConfig& sampling);
/// Whether the generated token at `index` was sampled under another masking than the scene's.
bool isFromOtherMasking(const Scene& scene, Index index);
/// The number of such tokens, and their masking; empty if there are none.
QString describeOtherMaskings(const Scene& scene);

} // namespace maskscope
