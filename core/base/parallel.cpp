#include "core/base/parallel.h"

#include <QScopedValueRollback>
#include <QThreadPool>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

namespace maskscope {
namespace {

constexpr double minParallelCostNs = 60'000;
thread_local bool isInsideParallelJob = false;

/// Busy-waits, with a timeout of about the cost of sleeping and waking a thread.
template <typename Condition>
void spinWhile(const Condition& isWaiting) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    while (isWaiting() && std::chrono::steady_clock::now() < deadline) {
    }
}

/// Threads claim one chunk at a time, so a worker that starts late, or never, does not delay the job.
class ParallelJob {
public:
    ParallelJob(Index count, Index chunkSize, const std::function<void(Range)>& body)
        : count_(count), chunkSize_(chunkSize), body_(body),
          pendingChunkCount_(static_cast<int>(divideRoundingUp(count, chunkSize))) {}

    void runChunks() {
        const QScopedValueRollback insideGuard(isInsideParallelJob, true);
        for (Index begin = nextIndex_.fetch_add(chunkSize_); begin < count_; begin = nextIndex_.fetch_add(chunkSize_)) {
            try {
                if (!failed_)
                    body_({begin, std::min(begin + chunkSize_, count_)});
            } catch (...) {
                if (!failed_.exchange(true))
                    exception_ = std::current_exception();
            }
            if (--pendingChunkCount_ == 0)
                pendingChunkCount_.notify_one();
        }
    }

    void waitForCompletion() {
        // The last chunk usually ends sooner than a sleeping thread wakes.
        spinWhile([this] { return pendingChunkCount_ != 0; });
        for (int pendingCount = pendingChunkCount_; pendingCount != 0; pendingCount = pendingChunkCount_)
            pendingChunkCount_.wait(pendingCount);
        if (exception_)
            std::rethrow_exception(exception_);
    }

private:
    Index count_;
    Index chunkSize_;
    const std::function<void(Range)>& body_;
    std::atomic<Index> nextIndex_ = 0;
    std::atomic<int> pendingChunkCount_;
    std::atomic<bool> failed_ = false;
    std::exception_ptr exception_;
};

/// After a job, each worker spins briefly for the next one, because the interval between a model's matrix products is
/// shorter than the time to wake a thread.
class WorkerPool {
public:
    void submitJob(const std::shared_ptr<ParallelJob>& job, Index maxWorkerCount) {
        {
            const std::lock_guard lock(mutex_);
            latestJob_ = job;
            ++submissionCount_;
        }
        for (Index worker = activeWorkerCount_; worker < std::min(maxWorkerCount, threadCount_ - 1); ++worker) {
            ++activeWorkerCount_;
            pool_.start([this] { runWorker(); });
        }
    }

private:
    void runWorker() {
        for (std::uint64_t handledCount = 0; submissionCount_ != handledCount;
             spinWhile([&] { return submissionCount_ == handledCount; })) {
            std::unique_lock lock(mutex_);
            const std::shared_ptr<ParallelJob> job = latestJob_;
            handledCount = submissionCount_;
            lock.unlock();
            job->runChunks();
        }
        --activeWorkerCount_;
    }

    std::mutex mutex_;
    std::shared_ptr<ParallelJob> latestJob_;
    std::atomic<std::uint64_t> submissionCount_ = 0;
    std::atomic<Index> activeWorkerCount_ = 0;
    Index threadCount_ = QThread::idealThreadCount();
    QThreadPool pool_;
};

} // namespace

void parallelFor(Index count, Index chunkSize, double costNs, const std::function<void(Range)>& body) {
    if (isInsideParallelJob || count <= chunkSize || costNs < minParallelCostNs) {
        for (Index begin = 0; begin < count; begin += chunkSize)
            body({begin, std::min(begin + chunkSize, count)});
        return;
    }
    static WorkerPool workerPool;
    const auto job = std::make_shared<ParallelJob>(count, chunkSize, body);
    workerPool.submitJob(job, divideRoundingUp(count, chunkSize) - 1);
    job->runChunks();
    job->waitForCompletion();
}

} // namespace maskscope
