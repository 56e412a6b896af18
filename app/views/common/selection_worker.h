#pragma once

#include "app/widgets/editor_context.h"

namespace maskscope {

/// Runs View::computeSelectionResult for the current frame and selection. Any change cancels it, and the next run
/// starts from the last result that was published.
class SelectionWorker : public QObject {
public:
    explicit SelectionWorker(EditorContext editor);

    [[nodiscard]] bool isBusy() const { return worker_.isBusy(); }

private:
    struct Input {
        std::weak_ptr<const Decoder> forwardPass;
        Cell selectedCell;
        ViewDataMap viewOptions;
    };

    void updateTask();
    void startTask(const SharedFrame& frame);

    EditorContext editor_;
    std::optional<Input> input_;
    int generation_ = 0; ///< results of earlier tasks are dropped
    TaskRunner worker_{1};
};

} // namespace maskscope
