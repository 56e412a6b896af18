#pragma once

#include "app/views/view.h"

namespace maskscope {

/// Applies the steps of View::computeStep, one at a time or on a timer.
class Playback : public QObject {
    Q_OBJECT
public:
    explicit Playback(EditorContext editor);

    void stepForward();
    void stepBack();
    void togglePlaying();
    void stopPlaying();

    [[nodiscard]] bool isPlaying() const { return timer_.isActive(); }
    [[nodiscard]] bool canGoForward() const { return computeStep(StepDirection::Forward).has_value(); }
    [[nodiscard]] bool canGoBack() const { return computeStep(StepDirection::Back).has_value(); }

Q_SIGNALS:
    void playingChanged();

private:
    [[nodiscard]] std::optional<PlaybackStep> computeStep(StepDirection direction) const;
    void applyStep(StepDirection direction);
    void handleTimeout();

    EditorContext editor_;
    QTimer timer_;
    QString viewId_;
    int pendingStepCount_ = 0; ///< steps forward that wait for the current frame
};

QWidget* createPlayButton(EditorContext editor, Playback& playback, const char* name);

} // namespace maskscope
