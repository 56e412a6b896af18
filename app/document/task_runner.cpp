#include "app/document/task_runner.h"

#include <QFutureWatcher>
#include <QPromise>

namespace maskscope {
namespace {

/// Expression evaluation recurses once per AST level.
constexpr uint workerStackBytes = 8 << 20;
constexpr int maxProgressValue = 1'000;

template <typename Result>
void setPromiseProgress(QPromise<Result>& promise, const Progress& progress) {
    const QFuture<Result> future = promise.future();
    const int value = std::clamp(qRound(progress.fraction * maxProgressValue), 1, maxProgressValue);
    // QPromise ignores a value that does not increase. Setting the range resets the value to 0.
    if (value < future.progressValue() || progress.activity != future.progressText())
        promise.setProgressRange(0, maxProgressValue);
    promise.setProgressValueAndText(value, progress.activity);
}

} // namespace

TaskRunner::TaskRunner(int threadCount) {
    threadPool_.setMaxThreadCount(threadCount);
    threadPool_.setStackSize(workerStackBytes);
}

TaskRunner::~TaskRunner() {
    cancelAll();
    threadPool_.waitForDone();
}

void TaskRunner::startTask(const Task& task, const CompletionCallback& onError) {
    const auto promise = std::make_shared<QPromise<TaskResult>>();
    promise->start();
    const auto runningTask = runningTasks_.insert(runningTasks_.end(), {promise->future()});
    auto* watcher = new QFutureWatcher<TaskResult>(this);
    connect(watcher, &QFutureWatcherBase::progressValueChanged, this, &TaskRunner::progressChanged);
    connect(watcher, &QFutureWatcherBase::progressRangeChanged, this, &TaskRunner::progressChanged);
    connect(watcher, &QFutureWatcherBase::finished, this, [=, this] {
        watcher->deleteLater();
        finishTask(runningTask, onError);
    });
    watcher->setFuture(promise->future());
    Q_EMIT busyChanged();
    threadPool_.start([task, promise, stopToken = runningTask->stopSource.get_token()] {
        const CancelToken cancel{stopToken, [&](const Progress& progress) { setPromiseProgress(*promise, progress); }};
        promise->addResult(captureError([&] { return task(cancel); }));
        promise->finish();
    });
}

void TaskRunner::finishTask(std::list<RunningTask>::iterator runningTask, const CompletionCallback& onError) {
    const TaskResult result = runningTask->future.takeResult();
    const std::stop_source stopSource = runningTask->stopSource;
    runningTasks_.erase(runningTask);
    Q_EMIT busyChanged();
    if (stopSource.stop_requested()) {
        Q_EMIT taskCancelled();
    } else if (!result) {
        if (onError)
            onError();
        Q_EMIT taskFailed(result.error());
    } else if (*result) {
        (*result)();
    }
}

void TaskRunner::cancelAll() {
    for (RunningTask& runningTask : runningTasks_)
        runningTask.stopSource.request_stop();
}

Progress TaskRunner::getProgress() const {
    if (!isBusy())
        return {};
    const QFuture<TaskResult>& future = runningTasks_.front().future;
    return {future.progressText(), static_cast<double>(future.progressValue()) / maxProgressValue};
}

} // namespace maskscope
