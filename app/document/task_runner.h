#pragma once

#include "app/document/error_info.h"
#include "core/base/cancel.h"

#include <QFuture>
#include <QThreadPool>

#include <list>

namespace maskscope {

/// Runs tasks on worker threads: evaluations, imports, exports, saves and downloads. Call it from the GUI thread,
/// which also receives its signals and callbacks.
class TaskRunner : public QObject {
    Q_OBJECT
public:
    using CompletionCallback = std::function<void()>;
    /// Returns what to do with its result on the GUI thread; that may be empty. Any exception fails the task.
    using Task = std::function<CompletionCallback(const CancelToken&)>;

    /// With one thread, tasks run in the order in which they were started.
    explicit TaskRunner(int threadCount);
    /// Requests cancellation of all tasks and blocks until the thread pool is idle.
    ~TaskRunner() override;

    /// `onError` is called before `taskFailed` is emitted. A cancelled task calls neither callback.
    void startTask(const Task& task, const CompletionCallback& onError = {});
    void cancelAll();
    [[nodiscard]] bool isBusy() const { return !runningTasks_.empty(); }
    /// Of the oldest running task.
    [[nodiscard]] Progress getProgress() const;

Q_SIGNALS:
    void busyChanged();
    void progressChanged();
    void taskFailed(const maskscope::ErrorInfo& error);
    void taskCancelled();

private:
    using TaskResult = std::expected<CompletionCallback, ErrorInfo>;
    struct RunningTask {
        QFuture<TaskResult> future;
        std::stop_source stopSource = {};
    };

    void finishTask(std::list<RunningTask>::iterator runningTask, const CompletionCallback& onError);

    std::list<RunningTask> runningTasks_;
    QThreadPool threadPool_;
};

} // namespace maskscope
