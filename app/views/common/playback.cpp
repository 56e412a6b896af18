#include "app/views/common/playback.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

namespace maskscope {

Playback::Playback(EditorContext editor) : editor_(editor), viewId_(editor.getNavigation().viewId) {
    connect(&timer_, &QTimer::timeout, this, &Playback::handleTimeout);
    connect(&editor.notifier, &Notifier::errorReported, this, &Playback::stopPlaying);
    connect(&editor.viewState, &ViewState::controlsChanged, this, [this] {
        const QString viewId = editor_.getNavigation().viewId;
        const bool hasEnded = !editor_.scheduler.getCurrentFrame() || !canGoForward();
        if (std::exchange(viewId_, viewId) != viewId || (hasEnded && !editor_.scheduler.isRunning()))
            stopPlaying();
    });
    const auto applyPendingStep = [this] {
        if (pendingStepCount_ > 0 && editor_.scheduler.getCurrentFrame()) {
            --pendingStepCount_;
            stepForward();
        }
    };
    connect(&editor.scheduler, &EvaluationScheduler::stateChanged, this, applyPendingStep, Qt::QueuedConnection);
}

std::optional<PlaybackStep> Playback::computeStep(StepDirection direction) const {
    const Frame* frame = editor_.getFrame();
    const bool isSameTab = frame != nullptr && frame->navigation.viewId == editor_.getNavigation().viewId;
    return getShownView(editor_.getState()).computeStep(editor_.getSnapshot(), isSameTab ? frame : nullptr, direction);
}

void Playback::applyStep(StepDirection direction) {
    const std::optional<PlaybackStep> step = computeStep(direction);
    if (!step)
        return;
    if (const ViewDataMap& options = step->snapshot.display.viewOptions;
        options != editor_.getSnapshot().display.viewOptions)
        editor_.viewState.editInteraction([&](DisplayState& display) { display.viewOptions = options; });
    if (const SceneInput& nextInput = step->snapshot; nextInput != editor_.getState())
        editor_.document.applyEdit(step->undoText, [&](SceneInput& input) { input = nextInput; });
}

void Playback::stepForward() {
    constexpr int maxPendingStepCount = 16;
    if (getShownView(editor_.getState()).info.stepsFromResult && !editor_.scheduler.getCurrentFrame())
        pendingStepCount_ = editor_.scheduler.isRunning() ? std::min(pendingStepCount_ + 1, maxPendingStepCount) : 0;
    else
        applyStep(StepDirection::Forward);
}

void Playback::stepBack() {
    stopPlaying();
    applyStep(StepDirection::Back);
}

void Playback::togglePlaying() {
    if (isPlaying())
        return stopPlaying();
    const ViewInfo& view = getShownView(editor_.getState()).info;
    if (view.playsContinuously && !canGoForward())
        editor_.document.navigate([&](Navigation& navigation) { navigation.*view.playbackPosition = 0; });
    if (!canGoForward())
        return;
    editor_.scheduler.retryEvaluation();
    timer_.start();
    Q_EMIT playingChanged();
    handleTimeout();
}

void Playback::stopPlaying() {
    pendingStepCount_ = 0;
    if (!isPlaying())
        return;
    timer_.stop();
    Q_EMIT playingChanged();
}

void Playback::handleTimeout() {
    const PlaybackStep step = computeStep(StepDirection::Forward).value_or(PlaybackStep());
    timer_.setInterval(step.intervalMs);
    if (editor_.scheduler.isRunning())
        return;
    stepForward();
    if (step.stopsPlaying)
        stopPlaying();
}

QWidget* createPlayButton(EditorContext editor, Playback& playback, const char* name) {
    QPushButton* button = createButton(name, {}, [&playback] { playback.togglePlaying(); });
    const auto update = [button, &playback] {
        button->setText(playback.isPlaying() ? tr("Pause") : tr("Play"));
        button->setEnabled(playback.canGoForward());
    };
    QObject::connect(&playback, &Playback::playingChanged, button, update);
    editor.bindToState(button, update);
    return setScaledWidth(editor, button, 66);
}

} // namespace maskscope
