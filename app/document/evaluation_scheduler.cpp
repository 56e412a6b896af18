#include "app/document/evaluation_scheduler.h"

namespace maskscope {
namespace {

/// A superseded job may run this long. Otherwise a dragged slider would cancel every frame before it is finished.
constexpr qint64 gracePeriodMs = 25;

} // namespace

EvaluationScheduler::EvaluationScheduler(SceneInput input, const Viewport& viewport, EvaluateFunction evaluate)
    : evaluate_(std::move(evaluate)), input_(std::move(input)), viewport_(viewport) {
    connect(&worker_, &TaskRunner::progressChanged, this, &EvaluationScheduler::progressChanged);
    connect(&worker_, &TaskRunner::taskCancelled, this, [this] {
        job_.reset();
        startNextJob();
    });
    cancelTimer_.setSingleShot(true);
    connect(&cancelTimer_, &QTimer::timeout, this, &EvaluationScheduler::supersedeJob);
    startNextJob();
}

void EvaluationScheduler::submitInput(const SceneInput& input) {
    if (std::exchange(input_, input) != input)
        status_ = Status::Running;
    if (latestFrame_ && *latestFrame_ == input_ && !isLatestFramePartial_)
        status_ = Status::UpToDate;
    else if (prefetch_ && prefetch_->input == input_)
        applyResult(prefetch_->result);
    supersedeJob();
    startNextJob();
    Q_EMIT stateChanged();
}

void EvaluationScheduler::retryEvaluation() {
    if (status_ == Status::UpToDate)
        return;
    status_ = Status::Running;
    prefetch_.reset();
    startNextJob();
    Q_EMIT stateChanged();
}

void EvaluationScheduler::cancelEvaluation() {
    if (!isRunning())
        return;
    status_ = Status::Cancelled;
    worker_.cancelAll();
    Q_EMIT stateChanged();
}

void EvaluationScheduler::setViewport(const Viewport& viewport) {
    viewport_ = viewport;
    startNextJob();
}

void EvaluationScheduler::prioritizeColumn(Index key) {
    priorityKey_ = key;
    // The next job resumes where this one stops.
    if (isLatestFramePartial_ && *latestFrame_ == input_ && !latestFrame_->isColumnComputed.at(key))
        worker_.cancelAll();
}

bool EvaluationScheduler::needsResampling() const {
    const Attention& attention = latestFrame_->getAttention();
    const bool isSharp = latestFrame_->heatmap.full->grid.isFullResolution() &&
                         std::max(attention.getQueryCount(), attention.getKeyCount()) <= viewport_.resolution;
    return latestFrame_->viewport != viewport_ && !isSharp;
}

void EvaluationScheduler::supersedeJob() {
    if (!job_ || job_->input == input_ || (job_->isPrefetch && !isRunning()))
        return;
    const qint64 remainingMs = job_->isPrefetch ? 0 : gracePeriodMs - job_->elapsedTimer.elapsed();
    if (remainingMs > 0)
        cancelTimer_.start(static_cast<int>(remainingMs));
    else
        worker_.cancelAll();
}

void EvaluationScheduler::startNextJob() {
    if (job_ || status_ == Status::Failed || status_ == Status::Cancelled)
        return;
    if (isRunning() || needsResampling())
        return startJob(input_, /*isPrefetch=*/false);
    // The next step is computed while the user looks at this one, so that stepping forward finds it ready.
    const std::optional<SceneInput>& nextInput = latestFrame_->nextInput;
    if (!nextInput)
        prefetch_.reset();
    else if (!prefetch_ || prefetch_->input != *nextInput)
        startJob(*nextInput, /*isPrefetch=*/true);
}

void EvaluationScheduler::startJob(const SceneInput& input, bool isPrefetch) {
    job_.emplace(input, isPrefetch).elapsedTimer.start();
    // Not through the task's QPromise, which would keep every partial frame until the task ends.
    const auto publishPartialFrame = [this](const SharedFrame& frame) {
        QMetaObject::invokeMethod(this, [this, frame] {
            if (!isRunning() || *frame != input_)
                return;
            setLatestFrame(frame, /*isPartial=*/true);
            Q_EMIT stateChanged();
        });
    };
    const EvaluationRequest request{input, viewport_, priorityKey_, publishPartialFrame};
    worker_.startTask([this, request](const CancelToken& cancel) {
        return [this, result = captureError([&] { return evaluate_(request, cancel); })] { finishJob(result); };
    });
}

void EvaluationScheduler::finishJob(const EvaluationResult& result) {
    const Job job = std::exchange(job_, std::nullopt).value_or(Job());
    const bool isResampled = result && status_ == Status::UpToDate && job.input == input_;
    const SharedFrame previousFrame = latestFrame_;
    const Status previousStatus = status_;
    if (job.input == input_)
        applyResult(result);
    else if (job.isPrefetch)
        prefetch_ = {job.input, result};
    else if (result && isRunning())
        setLatestFrame(*result, /*isPartial=*/false); // superseded, but newer than the frame on screen
    startNextJob();
    if (isResampled)
        Q_EMIT frameResampled();
    else if (latestFrame_ != previousFrame || status_ != previousStatus)
        Q_EMIT stateChanged();
}

void EvaluationScheduler::applyResult(const EvaluationResult& result) {
    status_ = result ? Status::UpToDate : Status::Failed;
    if (result)
        setLatestFrame(*result, /*isPartial=*/false);
    else
        error_ = result.error();
}

void EvaluationScheduler::setLatestFrame(const SharedFrame& frame, bool isPartial) {
    latestFrame_ = frame;
    isLatestFramePartial_ = isPartial;
}

} // namespace maskscope
