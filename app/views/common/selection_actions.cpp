#include "app/views/common/selection_actions.h"

#include "core/analysis/head_ranking.h"
#include "core/mask/hidden_keys.h"

namespace maskscope {

void toggleSelectedKey(EditorContext editor) {
    if (editor.getFrame() == nullptr)
        return;
    const Index key = editor.viewState.getPaintContext().getSelectedCell().key;
    editor.document.applyEdit(tr("Hide or show a token"),
                              [=](Scene& scene) { scene.masking.rule = toggleHiddenKey(scene.masking.rule, key); });
}

void openHead(EditorContext editor, Index headIndex) {
    const Model* model = editor.getModel();
    if (model == nullptr || headIndex >= model->config.numLayers * model->config.numHeads)
        return;
    editor.document.applyEdit(tr("Open a head"), [headIndex, headCount = model->config.numHeads](Scene& scene) {
        scene.selectHead(headIndex / headCount, headIndex % headCount);
    });
}

void openStrongestHead(EditorContext editor) {
    const Frame* frame = editor.getFrame();
    if (frame == nullptr || !frame->forwardPass)
        return;
    const HeadWeight strongest =
        rankHeads(*frame->forwardPass, editor.viewState.getPaintContext().getSelectedCell())[0];
    if (strongest.weight > 0)
        openHead(editor, strongest.layer * frame->model->config.numHeads + strongest.head);
}

} // namespace maskscope
