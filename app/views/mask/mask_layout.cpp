#include "app/views/explore/stage_pair_layout.h"

namespace maskscope {
namespace {

class MaskLayout final : public StagePairLayout {
public:
    MaskLayout() : StagePairLayout({"mask", QT_TR_NOOP("Mask")}, LayoutGroup::More, Stage::Mask, Stage::Weights) {}

    [[nodiscard]] QWidget* createControls(EditorContext editor) const override { return createEncodingControl(editor); }
};

} // namespace

std::unique_ptr<View> createMaskLayout() {
    return std::make_unique<MaskLayout>();
}

} // namespace maskscope
