#pragma once

#include "app/views/explore/layout.h"

namespace maskscope {

/// A layout of two stages of the main heatmap. They stand side by side for as long as their axes keep their words;
/// beyond that, one is large and the other a thumbnail.
class StagePairLayout : public Layout {
public:
    StagePairLayout(ViewInfo viewInfo, LayoutGroup group, Stage first, Stage second);

    std::any computeLayoutResult(EvaluationContext& /*evaluation*/) const override { return {}; }
    [[nodiscard]] QWidget* createControls(EditorContext /*editor*/) const override { return nullptr; }
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override {
        return createTokenTable(context);
    }
    virtual void addLegendEntries(const PaintContext& context, Legend& legend) const {
        legend.addWeightEntries(context.frame.heatmap);
    }

    [[nodiscard]] bool isCramped(const Theme& theme, QSizeF size, const Frame& frame) const final;
    void paintCard(Canvas& canvas, QRectF area, const PaintContext& context, QSizeF controlsSize) const final;
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const final;
    void handleItemClick(EditorContext editor, Index itemIndex) const final;

private:
    Stage first_;
    Stage second_;
};

} // namespace maskscope
