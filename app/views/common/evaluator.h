#pragma once

#include "app/document/evaluation_scheduler.h"

namespace maskscope {

/// Turns inputs into frames, synchronously, and caches what the next input may need again. Use it from one thread at
/// a time. Its functions throw Error or Cancelled.
class Evaluator {
public:
    /// The model of `lastFrame` is not loaded again.
    explicit Evaluator(SharedFrame lastFrame = nullptr) : cache_{std::move(lastFrame)} {}

    SharedFrame evaluateRequest(const EvaluationRequest& request, const CancelToken& cancel = {});
    SharedFrame evaluate(const SceneInput& input, const Viewport& viewport = {}) {
        return evaluateRequest({input, viewport});
    }
    /// Only the labels, the attention and a tab's result. The frame cannot be painted.
    Frame evaluateAttention(const SceneInput& input);

private:
    EvaluationCache cache_;
};

/// For EvaluationScheduler: an Evaluator with its own cache.
EvaluateFunction createEvaluateFunction();

} // namespace maskscope
