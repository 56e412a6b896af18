#pragma once

#include "app/views/view.h"

namespace maskscope {

/// Shows one paint function. The hit regions that it adds turn mouse and key events into selection, zoom and edits.
class FigureWidget : public QWidget {
    Q_OBJECT
public:
    using PaintFunction = std::function<void(Canvas&, QRectF, const PaintContext&)>;

    FigureWidget(EditorContext editor, const char* name, PaintFunction paint);

    /// From the last repaint.
    [[nodiscard]] const std::vector<HitRegion>& getHitRegions() const { return hitRegions_; }
    /// What the paint function gets in a widget of `size`.
    [[nodiscard]] QRectF getPaintArea(QSize size) const;
    [[nodiscard]] EditorContext getEditor() const { return editor_; }
    /// Makes this the figure that takes the keys, and that screen readers see as a table of cells. Returns it.
    FigureWidget* setAsMainFigure();

Q_SIGNALS:
    void resized();

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { Q_EMIT resized(); }
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Drag {
        HitRegion region;
        QPointF start;
        bool hasMoved = false;
        Cell lastPainted = {};
        bool paintsVisible = false;
        bool swapsAxes = false; ///< a double click or a Shift+click takes a key as the query, and a query as the key
    };

    [[nodiscard]] PaintContext getPaintContext() const { return editor_.viewState.getPaintContext(); }
    [[nodiscard]] std::optional<HitRegion> findHitRegion(QPointF point, std::optional<HitRegion::Kind> kind = {}) const;
    /// The cell, row or key at `point`; a missing coordinate is `noIndex`.
    [[nodiscard]] Cell getTargetCell(const HitRegion& region, QPointF point) const;
    [[nodiscard]] bool isPainting(const HitRegion& region) const;
    void handleClick(const HitRegion& region, QPointF point);
    void selectOnOtherAxis(const HitRegion& region, QPointF point);
    /// The same as ViewState::selectCell, but the list at `point` keeps its scroll position.
    void selectCellInList(Cell cell, QPointF point);
    void toggleResponseCell(Cell cell);
    void dragTo(Drag& drag, QPointF point);
    void overrideCellsAlongLine(Cell from, Cell to, bool isVisible);
    void zoomAt(QPointF point, double factor);

    EditorContext editor_;
    PaintFunction paint_;
    std::vector<HitRegion> hitRegions_;
    const ViewInfo* paintedView_ = nullptr; ///< the view to which `hitRegions_` belong
    std::optional<Drag> drag_;
    double wheelRemainder_ = 0;
};

/// Lets screen readers navigate a figure's matrix as a table, and announce the selected cell.
void exposeCells(FigureWidget& figure);
/// For View::createPage: one main figure that shows `view.paintPage`.
QWidget* createSingleFigurePage(EditorContext editor, const char* name, const View& view);

} // namespace maskscope
