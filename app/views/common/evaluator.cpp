#include "app/views/common/evaluator.h"
#include "app/document/resampling.h"
#include "app/views/registry.h"

namespace maskscope {
namespace {

Frame computeFrame(const EvaluationRequest& request, EvaluationCache& cache, const CancelToken& cancel,
                   bool skipsLayout) {
    // The settings of every view, or an invalid one would go unnoticed until its view is shown.
    request.input.scene.validate();
    const View& view = getShownView(request.input);
    EvaluationContext evaluation(request, view.info, cache, cancel);
    if (skipsLayout && view.info.isLayout)
        evaluation.evaluateSource();
    else
        evaluation.frame.result = std::make_shared<const std::any>(view.computeResult(evaluation));
    return std::move(evaluation.frame);
}

} // namespace

SharedFrame Evaluator::evaluateRequest(const EvaluationRequest& request, const CancelToken& cancel) {
    const bool isSameInput = cache_.lastFrame && *cache_.lastFrame == request.input;
    Frame frame = isSameInput ? *cache_.lastFrame : computeFrame(request, cache_, cancel, /*skipsLayout=*/false);
    cache_.lastFrame = resampleForViewport(std::move(frame), request.viewport, cancel);
    return cache_.lastFrame;
}

Frame Evaluator::evaluateAttention(const SceneInput& input) {
    return computeFrame({input}, cache_, CancelToken(), /*skipsLayout=*/true);
}

EvaluateFunction createEvaluateFunction() {
    return std::bind_front(&Evaluator::evaluateRequest, std::make_shared<Evaluator>());
}

} // namespace maskscope
