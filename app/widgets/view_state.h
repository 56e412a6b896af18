#pragma once

#include "app/document/document.h"
#include "app/document/evaluation_scheduler.h"
#include "app/rendering/panel.h"

#include <QVariantAnimation>

namespace maskscope {

/// The frame on screen, and the state that all views share outside the document: selection, hover, zoom and theme.
class ViewState : public QObject {
    Q_OBJECT
public:
    /// Switches that change the window and not the figures.
    struct WindowModes {
        bool isAnimated = true;
        bool isPresenting = false;
        bool isEditingLesson = false;
        bool showsControlsInLesson = false;
        bool showsOptions = false;
    };

    using ComputeQuestionOverlay = std::function<QuestionOverlay(const Frame&, const LessonState&)>;

    ViewState(const Document& document, EvaluationScheduler& scheduler, Index resolution,
              ComputeQuestionOverlay computeQuestionOverlay);

    /// The frame that the figures paint, which may be of an earlier scene. Null before the first frame, and once a
    /// frame of another view, lesson step or file is stale.
    [[nodiscard]] const Frame* getFrame() const;
    /// Requires a frame.
    [[nodiscard]] PaintContext getPaintContext() const { return {*frame_, interaction_}; }
    /// The frame's tab if there is a frame, so that switching tabs shows no empty page in between.
    [[nodiscard]] const QString& getShownViewId() const;
    /// Whether there is a frame, and it was shown for the document's lesson step.
    [[nodiscard]] bool showsCurrentStep() const;
    /// Whether the figures are marked as out of date, which happens after a delay.
    [[nodiscard]] bool isStale() const { return isStale_; }
    [[nodiscard]] bool isFrameOutdated() const { return isStale_ && !showsDocumentScene(); }
    /// The key that will be selected once the document's scene has a frame; −1 if that depends on the frame.
    [[nodiscard]] Index predictSelectedKey() const;
    /// The display state that belongs to the document's scene.
    [[nodiscard]] DisplayState getDisplayState() const { return pendingDisplayState_.value_or(interaction_); }
    [[nodiscard]] const InteractionState& getInteraction() const { return interaction_; }
    [[nodiscard]] const Theme& getTheme() const { return theme_; }
    [[nodiscard]] const WindowModes& getModes() const { return modes_; }
    [[nodiscard]] SidePanel getSidePanel() const { return interaction_.sidePanel; }

    /// Shows `panel`. If it is already shown, shows the inspector instead, or hides the inspector itself.
    void toggleSidePanel(SidePanel panel);
    void editInteraction(const std::function<void(InteractionState&)>& edit);
    void setMode(bool WindowModes::* mode, bool isEnabled);
    void toggleMode(bool WindowModes::* mode) { setMode(mode, !(modes_.*mode)); }
    void togglePainting() {
        editInteraction([](InteractionState& interaction) { interaction.isPainting = !interaction.isPainting; });
    }
    /// Takes effect once the document's scene has a frame.
    void restoreDisplayState(const DisplayState& display);

    void setColorScheme(ColorScheme colorScheme) { updateTheme(colorScheme); }
    /// 1 is the normal size. The window's own size limits how far text can grow.
    void setTextSize(double factor);
    /// To the next larger (1) or smaller (−1) size that looks different. Returns whether there was one.
    bool stepTextSize(int direction);
    [[nodiscard]] double getTextSize() const { return textSize_; }
    void setWindowSize(QSizeF size);
    void setResolution(Index resolution);

    /// Clamps to the matrix, and pans to keep the cell in view.
    void selectCell(Cell cell);
    void setHoveredCell(Cell cell, Index itemIndex = noIndex, Index headIndex = noIndex);
    /// Keeps `anchor`, in cells, where it is on screen.
    void zoomBy(double factor, QPointF anchor);
    void zoomBy(double factor);
    void zoomToFit() { setZoom({{}, getFullSize()}); }
    void centerOn(QPointF cell);

Q_SIGNALS:
    /// Figures must repaint.
    void changed();
    /// Controls must update; not emitted for hover, zoom and animation.
    void controlsChanged();
    void themeChanged();

private:
    [[nodiscard]] bool showsDocumentScene() const { return frame_ && *frame_ == document_.getState(); }
    void syncWithScheduler();
    void updateStaleness();
    void updateQuestionOverlay();
    void setFrame(const SharedFrame& frame);
    void animateFrom(const SharedFrame& previous);
    [[nodiscard]] Theme createTheme(ColorScheme colorScheme, double textSize) const;
    void updateTheme(ColorScheme colorScheme);
    void setZoom(QRectF cells);
    void requestViewport();
    [[nodiscard]] QSizeF getFullSize() const;

    const Document& document_;
    EvaluationScheduler& scheduler_;
    ComputeQuestionOverlay computeQuestionOverlay_;
    SharedFrame frame_;
    LessonState frameLesson_; ///< the lesson state at the time when `frame_` last matched the document
    bool isStale_ = false;
    QTimer staleTimer_;
    InteractionState interaction_;
    WindowModes modes_;
    QSizeF windowSize_{1'280, 720};
    double textSize_ = 1;
    std::optional<DisplayState> pendingDisplayState_;
    Theme theme_;
    Index resolution_;
    QVariantAnimation animation_;
};

} // namespace maskscope
