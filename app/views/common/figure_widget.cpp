#include "app/views/common/figure_widget.h"
#include "app/views/common/selection_actions.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

#include <QGestureEvent>
#include <QMouseEvent>

#include <ranges>

namespace maskscope {

using Kind = HitRegion::Kind;

FigureWidget::FigureWidget(EditorContext editor, const char* name, PaintFunction paint)
    : editor_(editor), paint_(std::move(paint)) {
    setObjectName(name);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    grabGesture(Qt::PinchGesture);
    connect(&editor.viewState, &ViewState::changed, this, [this] {
        if (editor_.getFrame() == nullptr)
            drag_.reset();
        update();
    });
}

FigureWidget* FigureWidget::setAsMainFigure() {
    setFocusPolicy(Qt::StrongFocus);
    exposeCells(*this); // before the name, which makes Qt create and cache an interface
    setAccessibleName(tr("Attention figure"));
    return this;
}

QRectF FigureWidget::getPaintArea(QSize size) const {
    const Theme& theme = editor_.viewState.getTheme();
    return QRectF(QPointF(), size).adjusted(theme.scaleToInt(7), 2, -theme.scaleToInt(11), -2);
}

void FigureWidget::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = editor_.viewState.getTheme();
    QPainter painter(this);
    painter.fillRect(rect(), theme.card);
    hitRegions_.clear();
    if (editor_.getFrame() == nullptr)
        return;
    Canvas canvas(painter, theme);
    paint_(canvas, getPaintArea(size()), getPaintContext());
    hitRegions_ = std::move(canvas.hitRegions);
    paintedView_ = editor_.getFrame()->view;
    if (editor_.viewState.isFrameOutdated())
        painter.fillRect(rect(), withAlpha(theme.card, 0.55));
}

std::optional<HitRegion> FigureWidget::findHitRegion(QPointF point, std::optional<Kind> kind) const {
    if (editor_.getFrame() == nullptr)
        return std::nullopt;
    for (const HitRegion& region : hitRegions_ | std::views::reverse)
        if (region.rect.contains(point) && kind.value_or(region.kind) == region.kind)
            return region;
    return std::nullopt;
}

Cell FigureWidget::getTargetCell(const HitRegion& region, QPointF point) const {
    const Mask& mask = getPaintContext().getAttention().getMask();
    if (region.kind == Kind::Grid)
        return {std::clamp<Index>(floorToIndex(region.mapToCell(point).y()), 0, mask.getQueryCount() - 1),
                std::clamp<Index>(floorToIndex(region.mapToCell(point).x()), 0, mask.getKeyCount() - 1)};
    return {region.kind == Kind::Row ? region.index : noIndex,
            region.kind == Kind::Key || region.kind == Kind::Token ? region.index : noIndex};
}

bool FigureWidget::isPainting(const HitRegion& region) const {
    return region.kind == Kind::Grid && editor_.viewState.getInteraction().isPainting &&
           usesSceneMask(editor_.getState());
}

void FigureWidget::handleClick(const HitRegion& region, QPointF point) {
    const Cell selected = getPaintContext().getSelectedCell();
    const Cell target = getTargetCell(region, point);
    const Frame& frame = getPaintContext().frame;
    switch (region.kind) {
    case Kind::Grid:
        if (getPaintContext().interaction.question.acceptsCells)
            return toggleResponseCell(target);
        return editor_.viewState.selectCell(target);
    case Kind::Row: return selectCellInList({target.row, selected.key}, point);
    case Kind::Key: return selectCellInList({selected.row, target.key}, point);
    case Kind::Head: return openHead(editor_, region.index);
    case Kind::Token: return editor_.viewState.selectCell({target.key - frame.firstQueryIndex, selected.key});
    case Kind::SortOrder:
        return editor_.viewState.editInteraction([&](InteractionState& interaction) {
            interaction.sortByWeight = region.index == 0;
            interaction.tableScrollRow.reset();
        });
    case Kind::Item:
        if (frame.view == paintedView_)
            getShownView(frame).handleItemClick(editor_, region.index);
        return;
    default: return;
    }
}

void FigureWidget::selectCellInList(Cell cell, QPointF point) {
    editor_.viewState.selectCell(cell);
    const auto list = findHitRegion(point, Kind::Table);
    if (list)
        editor_.viewState.editInteraction(
            [scrollPosition = list->scrollPosition, top = list->cells.top()](InteractionState& interaction) {
                interaction.*scrollPosition = floorToIndex(top);
            });
}

void FigureWidget::selectOnOtherAxis(const HitRegion& region, QPointF point) {
    const PaintContext context = getPaintContext();
    const Index firstQueryIndex = context.frame.firstQueryIndex;
    if (region.kind == Kind::Row)
        selectCellInList({context.getSelectedCell().row, firstQueryIndex + region.index}, point);
    else if (const Index row = region.index - firstQueryIndex;
             Range{0, context.getAttention().getQueryCount()}.contains(row))
        selectCellInList(context.isRowCovered(row) ? Cell{row, region.index} : findMaxWeightCell(context.frame, row),
                         point);
}

void FigureWidget::toggleResponseCell(Cell cell) {
    editor_.viewState.editInteraction([=](InteractionState& interaction) {
        if (interaction.response.cells.erase(cell) == 0)
            interaction.response.cells.insert(cell);
    });
}

void FigureWidget::overrideCellsAlongLine(Cell from, Cell to, bool isVisible) {
    // Cells are addressed in the frame, so it may lag behind the scene only in its mask.
    SceneInput shownInput = getPaintContext().frame;
    shownInput.scene.masking = editor_.getScene().masking;
    if (!usesSceneMask(shownInput) || shownInput != editor_.getState())
        return;
    const Index queryCount = getPaintContext().getAttention().getQueryCount();
    const Index keyCount = getPaintContext().getAttention().getKeyCount();
    const Index stepCount = std::max({std::abs(to.row - from.row), std::abs(to.key - from.key), Index{1}});
    const auto interpolate = [stepCount](Index a, Index b, Index step) {
        return a + std::lround(toDouble((b - a) * step) / toDouble(stepCount));
    };
    editor_.document.applyEdit(
        tr("Paint cells"),
        [&](Scene& scene) {
            for (Index step = 0; step <= stepCount; ++step)
                if (const Cell cell{interpolate(from.row, to.row, step), interpolate(from.key, to.key, step)};
                    cell.row < queryCount && cell.key < keyCount)
                    scene.masking.rule.setCellOverride(cell, isVisible, queryCount, keyCount);
        },
        this);
    editor_.viewState.selectCell(to);
}

void FigureWidget::mousePressEvent(QMouseEvent* event) {
    const auto region = findHitRegion(event->position());
    if (!region || event->button() != Qt::LeftButton)
        return;
    drag_ = {*region, event->position()};
    drag_->swapsAxes = (region->kind == Kind::Row || region->kind == Kind::Key) &&
                       (event->type() == QEvent::MouseButtonDblClick || event->modifiers().testFlag(Qt::ShiftModifier));
    if (isPainting(*region)) {
        const Cell cell = drag_->lastPainted = getTargetCell(*region, event->position());
        drag_->paintsVisible = !getPaintContext().getAttention().getMask().isVisible(cell.row, cell.key);
        editor_.document.endMerge();
        overrideCellsAlongLine(cell, cell, drag_->paintsVisible);
    } else if (region->kind == Kind::Minimap || region->kind == Kind::Scrollbar) {
        dragTo(*drag_, event->position());
    }
}

void FigureWidget::dragTo(Drag& drag, QPointF point) {
    const HitRegion& region = drag.region;
    drag.hasMoved = drag.hasMoved || (point - drag.start).manhattanLength() > 4;
    if (isPainting(region)) {
        if (const Cell cell = getTargetCell(region, point); cell != drag.lastPainted)
            overrideCellsAlongLine(std::exchange(drag.lastPainted, cell), cell, drag.paintsVisible);
    } else if (region.kind == Kind::Minimap) {
        editor_.viewState.centerOn(region.mapToCell(point));
    } else if (region.kind == Kind::Scrollbar) {
        editor_.viewState.editInteraction([&](InteractionState& interaction) {
            interaction.*region.scrollPosition = floorToIndex(region.mapToCell(point).y());
        });
    } else if (region.kind == Kind::Grid && drag.hasMoved) {
        if (editor_.viewState.getInteraction().zoomRect)
            editor_.viewState.centerOn(region.cells.center() + region.mapToCell(drag.start) - region.mapToCell(point));
        else
            editor_.viewState.selectCell(getTargetCell(region, point));
    }
}

void FigureWidget::mouseMoveEvent(QMouseEvent* event) {
    if (drag_) {
        editor_.viewState.setHoveredCell({noIndex, noIndex});
        return dragTo(*drag_, event->position());
    }
    const auto region = findHitRegion(event->position());
    if (!region)
        return leaveEvent(event);
    editor_.viewState.setHoveredCell(getTargetCell(*region, event->position()),
                                     region->kind == Kind::Item ? region->index : noIndex,
                                     region->kind == Kind::Head ? region->index : noIndex);
    if (isPainting(*region))
        setCursor(Qt::CrossCursor);
    else if (region->kind == Kind::Grid && editor_.viewState.getInteraction().zoomRect)
        setCursor(Qt::OpenHandCursor);
    else
        setCursor(region->kind == Kind::Table || region->kind == Kind::Scrollbar ? Qt::ArrowCursor
                                                                                 : Qt::PointingHandCursor);
}

void FigureWidget::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
    if (drag && isPainting(drag->region))
        editor_.document.endMerge();
    else if (drag && drag->swapsAxes && editor_.getFrame() != nullptr)
        selectOnOtherAxis(drag->region, event->position());
    else if (drag && drag->region.rect.contains(event->position()) &&
             (!drag->hasMoved || drag->region.kind != Kind::Grid))
        handleClick(drag->region, event->position());
}

void FigureWidget::leaveEvent(QEvent* /*event*/) {
    unsetCursor();
    editor_.viewState.setHoveredCell({noIndex, noIndex});
}

void FigureWidget::zoomAt(QPointF point, double factor) {
    if (auto grid = findHitRegion(point, Kind::Grid)) {
        grid->cells = getPaintContext().getVisibleCells(); // newer than the last repaint, in a burst of events
        editor_.viewState.zoomBy(factor, grid->mapToCell(point));
    } else if (findHitRegion(point, Kind::Row) || findHitRegion(point, Kind::Key)) {
        editor_.viewState.zoomBy(factor);
    }
}

void FigureWidget::wheelEvent(QWheelEvent* event) {
    const double notchCount = event->angleDelta().y() / 120.0;
    const auto table = findHitRegion(event->position(), Kind::Table);
    if (!table) {
        if (focusPolicy() != Qt::NoFocus)
            zoomAt(event->position(), std::exp2(notchCount / 2));
        return;
    }
    wheelRemainder_ -= 3 * notchCount;
    const auto rowCount = static_cast<Index>(wheelRemainder_);
    wheelRemainder_ -= toDouble(rowCount);
    editor_.viewState.editInteraction([&](InteractionState& interaction) {
        const Index maxScrollRow = table->index - floorToIndex(table->cells.height());
        std::optional<Index>& position = interaction.*table->scrollPosition;
        const Index scrollRow = std::clamp<Index>(position.value_or(floorToIndex(table->cells.top())), 0, maxScrollRow);
        position = std::clamp<Index>(scrollRow + rowCount, 0, maxScrollRow);
    });
}

bool FigureWidget::event(QEvent* event) {
    // A trackpad pinches through a native gesture, a touch screen through Qt's own.
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture)
            zoomAt(gesture->position(), 1 + gesture->value());
        return true;
    }
    if (event->type() == QEvent::Gesture) {
        if (const auto* pinch =
                static_cast<QPinchGesture*>(static_cast<QGestureEvent*>(event)->gesture(Qt::PinchGesture)))
            zoomAt(mapFromGlobal(pinch->centerPoint()), pinch->scaleFactor());
        return true;
    }
    return QWidget::event(event);
}

void FigureWidget::keyPressEvent(QKeyEvent* event) {
    if (editor_.getFrame() == nullptr)
        return QWidget::keyPressEvent(event);
    const Mask& mask = getPaintContext().getAttention().getMask();
    const Cell from = getPaintContext().getSelectedCell();
    const bool isVisible = mask.isVisible(from.row, from.key);
    const Index stride =
        event->modifiers().testFlag(Qt::ControlModifier) ? std::max<Index>(2, mask.getKeyCount() / 32) : 1;
    if (getShownView(*editor_.getFrame()).handleKey(editor_, event->key()))
        return;
    Cell to = from;
    switch (event->key()) {
    case Qt::Key_Left: to.key = std::max<Index>(0, from.key - stride); break;
    case Qt::Key_Right: to.key = std::min(mask.getKeyCount() - 1, from.key + stride); break;
    case Qt::Key_Up: to.row = std::max<Index>(0, from.row - stride); break;
    case Qt::Key_Down: to.row = std::min(mask.getQueryCount() - 1, from.row + stride); break;
    case Qt::Key_Home: to.row = 0; break;
    case Qt::Key_End: to.row = mask.getQueryCount() - 1; break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (getPaintContext().interaction.question.acceptsCells)
            return toggleResponseCell(from);
        return QWidget::keyPressEvent(event);
    case Qt::Key_X: editor_.document.endMerge(); return overrideCellsAlongLine(from, from, !isVisible);
    default: return QWidget::keyPressEvent(event);
    }
    if (event->modifiers().testFlag(Qt::ShiftModifier))
        overrideCellsAlongLine(from, to, isVisible);
    else
        editor_.viewState.selectCell(to);
}

QWidget* createSingleFigurePage(EditorContext editor, const char* name, const View& view) {
    auto* figure = new FigureWidget(editor, name, std::bind_front(&View::paintPage, &view));
    return createCard({figure->setAsMainFigure()});
}

} // namespace maskscope
