#pragma once

#include "app/document/saved_fields.h"
#include "app/views/explore/layout.h"
#include "core/model/sampling.h"

namespace maskscope {

struct CompareSettings : ViewData {
    Masking pinnedMasking;

    void visitFields(FieldVisitor& field) override { field("pinned", pinnedMasking); }
    void filterImports(const ImportFilter& shouldRemove) override {
        filterRuleImport(pinnedMasking.rule, shouldRemove);
    }
    bool operator==(const CompareSettings&) const = default;
};

/// A model's greedy continuation under one masking.
struct ContinuationPreview {
    Prediction nextPrediction;
    TokenIds continuation;
};

struct CompareResult {
    HeatmapHandle pinnedHeatmap = 0;
    std::optional<ContinuationPreview> preview; ///< the previews are set only for a model
    std::optional<ContinuationPreview> pinnedPreview;
};

/// The scene's mask beside a pinned one.
class CompareLayout final : public Layout {
public:
    CompareLayout();

    std::any computeLayoutResult(EvaluationContext& evaluation) const override;
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const override;
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override;
    [[nodiscard]] QWidget* createControls(EditorContext editor) const override;
    [[nodiscard]] Options listCommandLineOptions() const override;
    void applyArguments(const ViewArguments& command, Snapshot& snapshot) const override;
};

} // namespace maskscope
