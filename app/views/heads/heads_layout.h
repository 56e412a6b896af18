#pragma once

#include "app/document/saved_fields.h"
#include "app/views/explore/layout.h"
#include "core/analysis/head_summary.h"

namespace maskscope {

enum class HeadOrder : std::uint8_t { ByLayer, PreviousToken, FirstToken, Entropy, SelectedCell };
template <>
inline const QStringList enumNames<HeadOrder>{"by-layer", "previous-token", "first-token", "spread", "selected-cell"};

struct HeadsOptions : ViewData {
    HeadOrder order = HeadOrder::ByLayer;

    void visitFields(FieldVisitor& field) override { field("head_order", order); }
    bool operator==(const HeadsOptions&) const = default;
};

/// The result, by layer and then by head.
inline const std::vector<HeadSummary>& getHeadSummaries(const Frame& frame) {
    return *frame.getResult<std::shared_ptr<const std::vector<HeadSummary>>>();
}
QString describeHead(const HeadSummary& head);

/// A thumbnail of every head.
class HeadsLayout final : public Layout {
public:
    HeadsLayout();

    std::any computeLayoutResult(EvaluationContext& evaluation) const override;
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const override;
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override;
    [[nodiscard]] QWidget* createControls(EditorContext editor) const override;
    void handleItemClick(EditorContext editor, Index itemIndex) const override;
};

} // namespace maskscope
