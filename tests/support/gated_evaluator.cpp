#include "tests/support/gated_evaluator.h"

#include "app/views/common/evaluator.h"

#include <QThread>

namespace maskscope {

void GatedEvaluator::setRule(Rule rule) {
    const std::scoped_lock lock(mutex_);
    rule_ = std::move(rule);
    blockedJob_.reset();
}

bool GatedEvaluator::isBlocking(const SceneInput& input) const {
    const std::scoped_lock lock(mutex_);
    return blockedJob_ && blockedJob_->first == input && !blockedJob_->second.isCancelled();
}

GatedEvaluator::Behaviour GatedEvaluator::waitWhileBlocked(const SceneInput& input, const CancelToken& cancel) {
    for (;; QThread::msleep(1)) {
        const std::scoped_lock lock(mutex_);
        blockedJob_.reset();
        cancel.throwIfCancelled();
        if (const Behaviour behaviour = rule_ ? rule_(input) : Behaviour::Evaluate; behaviour != Behaviour::Block)
            return behaviour;
        blockedJob_ = {input, cancel};
    }
}

EvaluateFunction GatedEvaluator::createFunction() {
    return [self = shared_from_this(), evaluate = createEvaluateFunction()](const EvaluationRequest& request,
                                                                            const CancelToken& cancel) {
        ++self->callCount_;
        const Behaviour behaviour = self->waitWhileBlocked(request.input, cancel);
        if (behaviour == Behaviour::Fail)
            throwError("Injected failure.");
        if (behaviour == Behaviour::ThrowUnexpected)
            throw std::logic_error("injected exception");
        return evaluate(request, cancel);
    };
}

GatedEvaluator::Rule createMaskRule(const QString& text, GatedEvaluator::Behaviour behaviour) {
    return [=](const SceneInput& input) {
        return input.scene.masking.rule.expression.getText().contains(text) ? behaviour
                                                                            : GatedEvaluator::Behaviour::Evaluate;
    };
}

} // namespace maskscope
