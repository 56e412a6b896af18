#include "app/rendering/text.h"
#include "app/views/explore/stage_pair_layout.h"

namespace maskscope {
namespace {

class DifferenceLayout final : public StagePairLayout {
public:
    DifferenceLayout()
        : StagePairLayout({"difference", QT_TR_NOOP("Difference")}, LayoutGroup::More, Stage::Weights,
                          Stage::Difference) {}

    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override {
        return createTokenTable(context, [&frame = context.frame](Cell cell) {
            const float change = frame.getAttention().compute(Stage::Difference, {cell.row, cell.row + 1})(0, cell.key);
            return translateText("%1 The change is %2.", describeCell(frame, cell), formatNumber(change, 4));
        });
    }
    void addLegendEntries(const PaintContext& context, Legend& legend) const override {
        legend.addColorbar(tr("weight"), context.createHeatmap(Stage::Weights).scale)
            .addColorbar(tr("change"), context.createHeatmap(Stage::Difference).scale)
            .addHatchedSwatch(tr("hidden"));
    }
};

} // namespace

std::unique_ptr<View> createDifferenceLayout() {
    return std::make_unique<DifferenceLayout>();
}

} // namespace maskscope
