#pragma once

#include "app/views/view.h"
#include "core/training/mask_ablation.h"

namespace maskscope {

struct TrainingProgress {
    std::vector<EvalRecord> records; ///< up to Navigation::trainingStep
    std::optional<double> entropyLowerBound;
    HeatmapHandle baselineHeatmap = 0; ///< the frame's main heatmap is the variant's
};

inline const TrainingProgress& getTraining(const Frame& frame) {
    return frame.getResult<TrainingProgress>();
}

/// Trains a baseline model under tril (model index 0) and a variant under another mask (1), side by side.
class TrainView final : public View {
public:
    TrainView();

    std::any computeResult(EvaluationContext& evaluation) const override;
    void paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const override;
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override;
    QWidget* createPage(EditorContext editor, Playback& playback) const override;
    [[nodiscard]] std::optional<PlaybackStep> computeStep(Snapshot snapshot, const Frame* frame,
                                                          StepDirection direction) const override;
    [[nodiscard]] QWidget* createUpperToolbar(EditorContext editor) const override;
    QWidget* createLowerToolbar(EditorContext editor, Playback& playback) const override;
    [[nodiscard]] std::vector<QuestionType> listQuestionTypes() const override;
    void applyArguments(const ViewArguments& command, Snapshot& snapshot) const override;
};

/// The expression of the model's mask.
QString getModelLabel(const Scene& scene, std::size_t modelIndex);
QColor getModelColor(const Theme& theme, std::size_t modelIndex);
/// What the two models' losses show so far.
QString describeTraining(const Frame& frame);
/// One loss of both models by step, with the corpus's entropy if that is known.
void paintLossChart(Canvas& canvas, QRectF area, const Frame& frame, double EvalMetrics::* loss);

} // namespace maskscope
