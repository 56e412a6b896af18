#pragma once

#include "app/document/saved_fields.h"
#include "app/views/explore/layout.h"
#include "core/analysis/influence.h"

namespace maskscope {

struct LeakSettings : ViewData {
    QString replacement; ///< empty for the default token

    void visitFields(FieldVisitor& field) override { field("replacement", replacement); }
    void resetForModelChange() override { replacement.clear(); }
    bool operator==(const LeakSettings&) const = default;
};

struct LeakOptions : ViewData {
    std::optional<Index> layerIndex; ///< unset for the last

    void visitFields(FieldVisitor& field) override { field("leak_layer", layerIndex); }
    bool operator==(const LeakOptions&) const = default;
};

/// In a partial frame, some columns are not measured yet.
struct InfluenceResult : Influence {
    Replacement replacement;
};

inline const InfluenceResult& getInfluence(const Frame& frame) {
    return *frame.getResult<std::shared_ptr<const InfluenceResult>>();
}
/// LeakOptions::layerIndex, limited to the model's layers.
inline Index getLeakLayerIndex(const PaintContext& context) {
    const Index lastIndex = std::ssize(getInfluence(context.frame).byLayer) - 1;
    return std::min(context.getOptions<LeakOptions>().layerIndex.value_or(lastIndex), lastIndex);
}
/// Whether the future leaks, and how far a change reaches.
QString describeInfluence(const Influence& influence, Index layerIndex);

/// Replaces each token in turn, and shows how far the output at each position moves.
class LeakLayout final : public Layout {
public:
    LeakLayout();

    std::any computeLayoutResult(EvaluationContext& evaluation) const override;
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const override;
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override;
    [[nodiscard]] QWidget* createControls(EditorContext editor) const override;
    [[nodiscard]] std::vector<QuestionType> listQuestionTypes() const override;
    void applyArguments(const ViewArguments& command, Snapshot& snapshot) const override;
};

} // namespace maskscope
