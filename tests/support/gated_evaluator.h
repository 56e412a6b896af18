#pragma once

#include "app/document/evaluation_scheduler.h"

#include <atomic>
#include <mutex>

namespace maskscope {

/// The real evaluation behind a gate, so that a test decides which scenes are slow or fail on any machine.
class GatedEvaluator : public std::enable_shared_from_this<GatedEvaluator> {
public:
    enum class Behaviour : std::uint8_t { Evaluate, Block, Fail, ThrowUnexpected };
    using Rule = std::function<Behaviour(const SceneInput&)>;

    explicit GatedEvaluator(Rule rule = {}) : rule_(std::move(rule)) {}

    /// A blocked evaluation waits until it is cancelled or the rule lets it pass. An empty rule lets all pass.
    void setRule(Rule rule);
    EvaluateFunction createFunction();

    /// Whether the worker waits at the gate with `input`, and will stay there.
    [[nodiscard]] bool isBlocking(const SceneInput& input) const;
    [[nodiscard]] int getCallCount() const { return callCount_; }

private:
    Behaviour waitWhileBlocked(const SceneInput& input, const CancelToken& cancel);

    mutable std::mutex mutex_;
    Rule rule_;
    std::optional<std::pair<SceneInput, CancelToken>> blockedJob_;
    std::atomic<int> callCount_ = 0;
};

/// Applies `behaviour` to the scenes whose mask expression contains `text`.
GatedEvaluator::Rule createMaskRule(const QString& text, GatedEvaluator::Behaviour behaviour);

} // namespace maskscope
