#pragma once

#include "app/views/check/check_settings.h"
#include "app/views/view.h"

namespace maskscope {

/// The frame's main heatmap is the checked mask.
struct CheckResult {
    StridedMatrix matrix;
    std::shared_ptr<const Diagnosis> diagnosis;
    const Finding* finding = nullptr; ///< the selected one of `diagnosis`; null if there is none
    HeatmapHandle expected = 0;
    HeatmapHandle underMasked = 0;  ///< visible, but expected to be hidden
    HeatmapHandle overMasked = 0;   ///< hidden, but expected to be visible
    HeatmapHandle findingCells = 0; ///< requires `finding`
};

/// Diagnoses a user's mask.
class CheckView final : public View {
public:
    CheckView();

    std::any computeResult(EvaluationContext& evaluation) const override;
    void paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const override;
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override;
    QWidget* createPage(EditorContext editor, Playback& playback) const override;
    [[nodiscard]] std::optional<PlaybackStep> computeStep(Snapshot snapshot, const Frame* frame,
                                                          StepDirection direction) const override;
    [[nodiscard]] QWidget* createUpperToolbar(EditorContext editor) const override;
    QWidget* createLowerToolbar(EditorContext editor, Playback& playback) const override;
    /// `itemIndex` is the index of a finding.
    void handleItemClick(EditorContext editor, Index itemIndex) const override;
    [[nodiscard]] Options listCommandLineOptions() const override;
    void applyArguments(const ViewArguments& command, Snapshot& snapshot) const override;
};

} // namespace maskscope
