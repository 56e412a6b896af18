#include "app/views/explore/stage_pair_layout.h"

namespace maskscope {
namespace {

class BeforeAfterLayout final : public StagePairLayout {
public:
    BeforeAfterLayout()
        : StagePairLayout({defaultLayoutId, QT_TR_NOOP("Before / after")}, LayoutGroup::OneHead, Stage::UnmaskedWeights,
                          Stage::Weights) {}

    [[nodiscard]] QString describeEdgeCase(const Frame& frame) const override {
        QString edgeCase = Layout::describeEdgeCase(frame);
        if (edgeCase.isEmpty() && frame.model && frame.scene.layerIndex > 0 && frame.getAttention().getQueryCount() > 1)
            return tr("Past layer 0, “before” changes with the mask too: the layers below already ran under it.");
        return edgeCase;
    }
};

} // namespace

std::unique_ptr<View> createBeforeAfterLayout() {
    return std::make_unique<BeforeAfterLayout>();
}

} // namespace maskscope
