#include "app/views/common/selection_worker.h"

#include "app/views/registry.h"

namespace maskscope {

SelectionWorker::SelectionWorker(EditorContext editor) : editor_(editor) {
    connect(&editor.viewState, &ViewState::changed, this, &SelectionWorker::updateTask);
    connect(&editor.viewState, &ViewState::controlsChanged, this, &SelectionWorker::updateTask);
    connect(&worker_, &TaskRunner::taskFailed, &editor.notifier, &Notifier::reportError);
}

void SelectionWorker::updateTask() {
    const SharedFrame frame = editor_.scheduler.getCurrentFrame();
    const InteractionState& interaction = editor_.viewState.getInteraction();
    const bool isNeeded =
        frame && frame.get() == editor_.getFrame() && frame->view->hasSelectionResult && frame->forwardPass;
    if (isNeeded && input_ && input_->forwardPass.lock() == frame->forwardPass &&
        input_->selectedCell == interaction.selectedCell && input_->viewOptions == interaction.viewOptions)
        return;
    ++generation_;
    worker_.cancelAll();
    input_.reset();
    if (isNeeded)
        startTask(frame);
}

void SelectionWorker::startTask(const SharedFrame& frame) {
    const InteractionState& interaction = editor_.viewState.getInteraction();
    input_ = {frame->forwardPass, interaction.selectedCell, interaction.viewOptions};
    const auto createCallback = [this, generation = generation_](std::any value) {
        return [this, generation, result = std::make_shared<const std::any>(std::move(value))] {
            if (generation == generation_)
                editor_.viewState.editInteraction([&](InteractionState& state) { state.selectionResult = result; });
        };
    };
    worker_.startTask([=, this](const CancelToken& cancel) {
        cancel.throwIfCancelled();
        const auto publish = [&](std::any value) { QMetaObject::invokeMethod(this, createCallback(std::move(value))); };
        return createCallback(getShownView(*frame).computeSelectionResult({*frame, interaction, publish}, cancel));
    });
}

} // namespace maskscope
