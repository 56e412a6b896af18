#include "app/widgets/view_state.h"

#include <QApplication>
#include <QLineEdit>

namespace maskscope {
namespace {

constexpr int animationMs = 250;
constexpr int staleDelayMs = 400;
constexpr double minZoomedCellCount = 4;

bool hasDifferentTokens(const Frame& before, const Frame& after) {
    return before.navigation.viewId != after.navigation.viewId || before.scene.source.kind != after.scene.source.kind ||
           before.queryLabels.size() != after.queryLabels.size() || before.keyLabels.size() != after.keyLabels.size();
}

} // namespace

ViewState::ViewState(const Document& document, EvaluationScheduler& scheduler, Index resolution,
                     ComputeQuestionOverlay computeQuestionOverlay)
    : document_(document), scheduler_(scheduler), computeQuestionOverlay_(std::move(computeQuestionOverlay)),
      resolution_(resolution) {
    animation_.setDuration(animationMs);
    animation_.setEasingCurve(QEasingCurve::OutQuad);
    animation_.setStartValue(0.0);
    animation_.setEndValue(1.0);
    connect(&animation_, &QVariantAnimation::valueChanged, this, [this](const QVariant& value) {
        interaction_.animationProgress = value.toDouble();
        if (interaction_.animationProgress >= 1)
            interaction_.previousFrame = nullptr;
        Q_EMIT changed();
    });
    staleTimer_.setSingleShot(true);
    connect(&staleTimer_, &QTimer::timeout, this, [this] {
        isStale_ = true;
        syncWithScheduler();
    });
    connect(&scheduler, &EvaluationScheduler::stateChanged, this, &ViewState::syncWithScheduler);
    connect(&scheduler, &EvaluationScheduler::frameResampled, this, [this] {
        frame_ = scheduler_.getLatestFrame();
        Q_EMIT changed();
    });
}

const Frame* ViewState::getFrame() const {
    if (!frame_)
        return nullptr;
    const bool isUnrelated =
        pendingDisplayState_ || frame_->navigation.viewId != document_.getState().navigation.viewId;
    return isStale_ && isUnrelated ? nullptr : frame_.get();
}

const QString& ViewState::getShownViewId() const {
    return getFrame() != nullptr ? frame_->navigation.viewId : document_.getState().navigation.viewId;
}

bool ViewState::showsCurrentStep() const {
    return getFrame() != nullptr && frameLesson_.content &&
           frameLesson_.stepIndex == document_.getState().lesson.stepIndex;
}

Index ViewState::predictSelectedKey() const {
    const Scene& scene = document_.getState().scene;
    const bool keepsTokens = frame_ && frame_->navigation.viewId == document_.getState().navigation.viewId &&
                             frame_->scene.source == scene.source && frame_->scene.modelName == scene.modelName &&
                             frame_->scene.sentence == scene.sentence;
    return pendingDisplayState_ || keepsTokens ? getDisplayState().selectedCell.key : noIndex;
}

void ViewState::syncWithScheduler() {
    const bool wasStale = isStale_;
    const DocumentState& state = document_.getState();
    const SharedFrame& latestFrame = scheduler_.getLatestFrame();
    // In a lesson, a superseded frame could show results that the question of its own step covers.
    const bool hasNewFrame = frame_ != latestFrame && (!state.lesson.content || *latestFrame == state);
    const bool restoresDisplayState = pendingDisplayState_.has_value();
    if (hasNewFrame)
        setFrame(latestFrame);
    const bool hasNewLessonState = showsDocumentScene() && frameLesson_ != state.lesson;
    if (hasNewFrame || hasNewLessonState)
        updateQuestionOverlay();
    updateStaleness();
    if (pendingDisplayState_ && showsDocumentScene()) {
        static_cast<DisplayState&>(interaction_) = createInteractionState(*frame_, *pendingDisplayState_);
        pendingDisplayState_.reset();
        interaction_.response = {};
        interaction_.resetScrolling();
        QMetaObject::invokeMethod(this, &ViewState::requestViewport, Qt::QueuedConnection);
    }
    if (hasNewFrame || hasNewLessonState || wasStale || isStale_ || restoresDisplayState)
        Q_EMIT changed();
    Q_EMIT controlsChanged();
}

void ViewState::updateQuestionOverlay() {
    const LessonState& lesson = document_.getState().lesson;
    if (!lesson.content || lesson.stepIndex != frameLesson_.stepIndex)
        interaction_.response = {};
    frameLesson_ = lesson;
    interaction_.question = computeQuestionOverlay_(*frame_, lesson);
}

void ViewState::updateStaleness() {
    // Incomplete input usually fails, so the error is delayed while a field has the focus.
    const bool isTyping = qobject_cast<QLineEdit*>(QApplication::focusWidget()) != nullptr;
    if (scheduler_.getStatus() == EvaluationScheduler::Status::UpToDate) {
        isStale_ = false;
        staleTimer_.stop();
    } else if (!scheduler_.isRunning() && !isTyping) {
        isStale_ = true;
    } else if (!isStale_ && !staleTimer_.isActive()) {
        staleTimer_.start(staleDelayMs);
    }
}

void ViewState::setFrame(const SharedFrame& frame) {
    const SharedFrame previous = std::exchange(frame_, frame);
    if (!previous || hasDifferentTokens(*previous, *frame)) {
        interaction_.selectedCell = getDefaultSelectedCell(*frame);
        interaction_.hoveredCell = {noIndex, noIndex};
        interaction_.hoveredItemIndex = noIndex;
        interaction_.resetScrolling();
        interaction_.zoomRect.reset();
        QMetaObject::invokeMethod(this, &ViewState::requestViewport, Qt::QueuedConnection);
    } else if (previous->view != frame->view && frame->view->resetsZoom) {
        interaction_.zoomRect.reset();
    } else if (previous->navigation.revealedTokenCount != frame->navigation.revealedTokenCount) {
        interaction_.selectedCell.row = frame->getAttention().getQueryCount() - 1;
    }
    if (previous)
        animateFrom(previous);
}

void ViewState::animateFrom(const SharedFrame& previous) {
    const Scene& before = previous->scene;
    const Scene& after = frame_->scene;
    const auto [previousEnd, end] = std::ranges::mismatch(previous->tokens, frame_->tokens);
    const bool isStep =
        frame_->view->stepsFromResult && (previousEnd == previous->tokens.end()) != (end == frame_->tokens.end());
    const bool isAnimated =
        modes_.isAnimated && (isStep || before.masking != after.masking || before.layerIndex != after.layerIndex ||
                              before.getHead() != after.getHead());
    // Changes that follow each other closely, as from a slider, need no interpolation.
    const bool isRapid =
        animation_.state() == QAbstractAnimation::Running && animation_.currentTime() < animationMs / 2;
    animation_.stop();
    if (isAnimated)
        animation_.start();
    const bool isSameView = previous->navigation.viewId == frame_->navigation.viewId;
    interaction_.previousFrame = isAnimated && !isRapid && isSameView ? previous : nullptr;
    interaction_.animationProgress = 0;
}

void ViewState::editInteraction(const std::function<void(InteractionState&)>& edit) {
    edit(interaction_);
    if (pendingDisplayState_) { // the controls work while the first frame is still missing
        InteractionState pending;
        static_cast<DisplayState&>(pending) = *pendingDisplayState_;
        edit(pending);
        pendingDisplayState_ = pending;
    }
    Q_EMIT changed();
    Q_EMIT controlsChanged();
}

void ViewState::setMode(bool WindowModes::* mode, bool isEnabled) {
    if (std::exchange(modes_.*mode, isEnabled) == isEnabled)
        return;
    updateTheme(theme_.colorScheme);
    Q_EMIT changed();
    Q_EMIT controlsChanged();
}

void ViewState::restoreDisplayState(const DisplayState& display) {
    pendingDisplayState_ = display;
    syncWithScheduler();
}

void ViewState::toggleSidePanel(SidePanel panel) {
    modes_.isEditingLesson = false;
    const SidePanel fallback = panel == SidePanel::Inspector ? SidePanel::None : SidePanel::Inspector;
    const SidePanel nextPanel = panel != interaction_.sidePanel ? panel : fallback;
    editInteraction([=](DisplayState& display) { display.sidePanel = nextPanel; });
}

void ViewState::setTextSize(double factor) {
    textSize_ = factor;
    updateTheme(theme_.colorScheme);
    Q_EMIT controlsChanged();
}

void ViewState::setWindowSize(QSizeF size) {
    windowSize_ = size;
    updateTheme(theme_.colorScheme);
}

bool ViewState::stepTextSize(int direction) {
    constexpr double step = 0.15;
    for (int stepIndex = qRound((textSize_ - 1) / step) + direction; stepIndex >= 0 && stepIndex <= 3;
         stepIndex += direction) {
        if (!createTheme(theme_.colorScheme, 1 + step * stepIndex).hasSameAppearance(theme_)) {
            setTextSize(1 + step * stepIndex);
            return true;
        }
    }
    return false;
}

Theme ViewState::createTheme(ColorScheme colorScheme, double textSize) const {
    return modes_.isPresenting
               ? Theme::createForPresenting(colorScheme, windowSize_, textSize, qGuiApp->devicePixelRatio())
               : Theme::createForWindow(colorScheme, windowSize_, textSize);
}

void ViewState::updateTheme(ColorScheme colorScheme) {
    const Theme theme = createTheme(colorScheme, textSize_);
    if (theme.hasSameAppearance(theme_))
        return;
    theme_ = theme;
    Q_EMIT themeChanged();
    Q_EMIT changed();
    Q_EMIT controlsChanged();
}

void ViewState::setResolution(Index resolution) {
    resolution_ = resolution;
    requestViewport();
}

void ViewState::selectCell(Cell cell) {
    if (getFrame() == nullptr)
        return;
    const bool isSameRow = cell.row == interaction_.selectedCell.row;
    interaction_.resetScrolling();
    interaction_.scrollsToKey = isSameRow && cell != interaction_.selectedCell;
    interaction_.selectedCell = cell;
    interaction_.selectedCell = interaction_.clampSelectedCell(frame_->getAttention());
    scheduler_.prioritizeColumn(interaction_.selectedCell.key);
    if (interaction_.zoomRect) {
        QRectF shown = *interaction_.zoomRect;
        const QPointF corner(toDouble(interaction_.selectedCell.key), toDouble(interaction_.selectedCell.row));
        shown.moveTo(std::min(corner.x(), std::max(shown.x(), corner.x() + 1 - shown.width())),
                     std::min(corner.y(), std::max(shown.y(), corner.y() + 1 - shown.height())));
        setZoom(shown);
    }
    Q_EMIT changed();
}

void ViewState::setHoveredCell(Cell cell, Index itemIndex, Index headIndex) {
    if (cell == interaction_.hoveredCell && itemIndex == interaction_.hoveredItemIndex &&
        headIndex == interaction_.hoveredHeadIndex)
        return;
    interaction_.hoveredHeadIndex = headIndex;
    interaction_.hoveredCell = cell;
    interaction_.hoveredItemIndex = itemIndex;
    Q_EMIT changed();
}

QSizeF ViewState::getFullSize() const {
    return frame_ ? QSizeF(toDouble(frame_->keyLabels.size()), toDouble(frame_->queryLabels.size())) : QSizeF(0, 0);
}

void ViewState::zoomBy(double factor, QPointF anchor) {
    if (getFrame() == nullptr)
        return;
    const QSizeF fullSize = getFullSize();
    const QRectF shown = getPaintContext().getVisibleCells();
    const double maxSide = std::max(fullSize.width(), fullSize.height());
    const double fraction =
        std::min(1.0, std::max(minZoomedCellCount, std::max(shown.width(), shown.height()) / factor) / maxSide);
    // The short side of a thin matrix stops shrinking first.
    const QSizeF size = (fullSize * fraction).expandedTo(fullSize.boundedTo({minZoomedCellCount, minZoomedCellCount}));
    setZoom({QPointF(anchor.x() - (anchor.x() - shown.x()) * size.width() / shown.width(),
                     anchor.y() - (anchor.y() - shown.y()) * size.height() / shown.height()),
             size});
}

void ViewState::zoomBy(double factor) {
    if (getFrame() == nullptr)
        return;
    const Cell cell = getPaintContext().getSelectedCell();
    const QPointF selected(toDouble(cell.key) + 0.5, toDouble(cell.row) + 0.5);
    const QRectF shown = getPaintContext().getVisibleCells();
    zoomBy(factor, shown.contains(selected) ? selected : shown.center());
}

void ViewState::centerOn(QPointF cell) {
    if (getFrame() == nullptr)
        return;
    QRectF shown = getPaintContext().getVisibleCells();
    shown.moveCenter(cell);
    setZoom(shown);
}

void ViewState::setZoom(QRectF cells) {
    const QSizeF maxOffset = (getFullSize() - cells.size()).expandedTo({0, 0});
    cells.moveTo(std::clamp(cells.x(), 0.0, maxOffset.width()), std::clamp(cells.y(), 0.0, maxOffset.height()));
    interaction_.zoomRect = maxOffset.width() + maxOffset.height() > 1e-6 ? std::optional(cells) : std::nullopt;
    requestViewport();
    Q_EMIT changed();
}

void ViewState::requestViewport() {
    Viewport viewport{resolution_};
    if (interaction_.zoomRect && frame_) {
        // A margin precomputes cells for panning, as far as it does not reduce the resolution.
        const QRectF shown = *interaction_.zoomRect;
        const double margin =
            std::clamp((toDouble(resolution_) - std::max(shown.width(), shown.height())) / 2 - 1, 0.0, 48.0);
        viewport.zoomRegion = {
            getOverlappingRange(shown.top() - margin, shown.bottom() + margin, {0, frame_->queryLabels.size()}),
            getOverlappingRange(shown.left() - margin, shown.right() + margin, {0, frame_->keyLabels.size()})};
    }
    scheduler_.setViewport(viewport);
}

} // namespace maskscope
