#pragma once

#include "app/document/evaluation_context.h"
#include "app/document/task_runner.h"

#include <QElapsedTimer>
#include <QTimer>

namespace maskscope {

using EvaluationResult = std::expected<SharedFrame, ErrorInfo>;

/// Runs on the worker thread, one call at a time. Throws Cancelled, or any exception to fail.
using EvaluateFunction = std::function<SharedFrame(const EvaluationRequest&, const CancelToken&)>;

/// Evaluates the newest scene on one worker thread. At most one job runs; a newer scene waits for it to stop.
class EvaluationScheduler : public QObject {
    Q_OBJECT
public:
    enum class Status : std::uint8_t { UpToDate, Running, Failed, Cancelled };

    EvaluationScheduler(SceneInput input, const Viewport& viewport, EvaluateFunction evaluate);

    /// Supersedes the running evaluation, unless that is of the same input.
    void submitInput(const SceneInput& input);
    /// Evaluates a failed or cancelled scene again.
    void retryEvaluation();
    /// The edit stays in the document.
    void cancelEvaluation();
    /// Resamples the heatmaps where that makes them sharper. The status does not change.
    void setViewport(const Viewport& viewport);
    /// The column that the next slow evaluation computes first; noIndex leaves the choice to it.
    void setPriorityKey(Index key) { priorityKey_ = key; }
    /// The same for the running one. `key` is a column of the latest frame.
    void prioritizeColumn(Index key);

    [[nodiscard]] Status getStatus() const { return status_; }
    [[nodiscard]] bool isRunning() const { return status_ == Status::Running; }
    /// Whether it is running or resampling.
    [[nodiscard]] bool isBusy() const { return isRunning() || (job_ && !job_->isPrefetch); }
    [[nodiscard]] Progress getProgress() const { return worker_.getProgress(); }
    /// Meaningful under Status::Failed.
    [[nodiscard]] const ErrorInfo& getError() const { return error_; }
    /// The last frame, which may be partial or of an earlier scene; null before the first.
    [[nodiscard]] const SharedFrame& getLatestFrame() const { return latestFrame_; }
    /// Null unless the status is UpToDate.
    [[nodiscard]] SharedFrame getCurrentFrame() const { return status_ == Status::UpToDate ? latestFrame_ : nullptr; }

Q_SIGNALS:
    /// The submitted scene, the status or the latest frame is new.
    void stateChanged();
    /// Only the resolution of the latest frame is new.
    void frameResampled();
    void progressChanged();

private:
    struct Job {
        SceneInput input;
        bool isPrefetch = false;
        QElapsedTimer elapsedTimer = {};
    };
    struct Prefetch {
        SceneInput input;
        EvaluationResult result;
    };

    [[nodiscard]] bool needsResampling() const;
    void supersedeJob();
    void startNextJob();
    void startJob(const SceneInput& input, bool isPrefetch);
    void finishJob(const EvaluationResult& result);
    void applyResult(const EvaluationResult& result);
    void setLatestFrame(const SharedFrame& frame, bool isPartial);

    EvaluateFunction evaluate_;
    SceneInput input_;
    Viewport viewport_;
    Index priorityKey_ = noIndex;
    Status status_ = Status::Running;
    ErrorInfo error_;
    SharedFrame latestFrame_;
    bool isLatestFramePartial_ = false;
    std::optional<Job> job_;
    std::optional<Prefetch> prefetch_;
    QTimer cancelTimer_;
    TaskRunner worker_{1};
};

} // namespace maskscope
