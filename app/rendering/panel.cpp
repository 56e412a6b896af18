#include "app/rendering/panel.h"
#include "app/rendering/text.h"

namespace maskscope {
namespace {

/// Paints the cells outside `populated`, whose tokens are not revealed or generated yet.
void paintEmptyCells(Canvas& canvas, const HitRegion& grid, const Region& populated) {
    if (grid.getCellSize().width() < minSeparateCellSize)
        return;
    const Range rows = getVisibleRows(grid, {0, floorToIndex(grid.cells.bottom())});
    const Range keys = getVisibleColumns(grid, {0, floorToIndex(grid.cells.right())});
    for (Index row = rows.begin; row < rows.end; ++row)
        for (Index key = keys.begin; key < keys.end; ++key)
            if (!populated.rows.contains(row) || !populated.keys.contains(key))
                canvas.fillRect(grid.mapToRect(Cell{row, key}).adjusted(1, 1, -1, -1) & grid.rect,
                                canvas.getTint(canvas.theme.window, 0.6), canvas.radii.sm);
}

/// An outline centred on the edge of small cells would cover them, so this one lies outside. A cell that is too small
/// for an outline of its own gets two ticks outside its row or column. Either rectangle may be empty.
void paintThinSelection(Canvas& canvas, const QRectF& line, const QRectF& cell, bool isColumn) {
    const double width = canvas.strokes.thin;
    const bool outlinesCell = std::min(cell.width(), cell.height()) >= minSeparateCellSize;
    for (const QRectF& box : {line, outlinesCell ? cell : QRectF()})
        if (!box.isEmpty())
            canvas.drawOutline(box.marginsAdded(QMarginsF(1, 1, 1, 1) * width / 2), canvas.theme.selection, width, 1);
    if (outlinesCell || cell.isEmpty())
        return;
    const QPointF direction = isColumn ? QPointF(1, 0) : QPointF(0, 1);
    const double start = (isColumn ? cell.width() : cell.height()) / 2;
    canvas.painter.setPen(QPen(canvas.theme.selection, canvas.strokes.medium, Qt::SolidLine, Qt::FlatCap));
    for (const QPointF step : {direction, -direction})
        canvas.painter.drawLine(cell.center() + step * start, cell.center() + step * (start + canvas.spacing.sm));
}

void paintGridOverlays(Canvas& canvas, const HitRegion& grid, const HeatmapPanel& panel, const PaintContext& context) {
    const Region& populated = panel.heatmap.full.grid.region;
    const InteractionState& interaction = context.interaction;
    const QSizeF cellSize = grid.getCellSize();
    const double radius = grid.getMinCellSide() >= minRoundedCellSize ? canvas.radii.md : 1;
    // A `noIndex` in `cell` selects all rows or keys. An outline is at least 6 pixels wide and high.
    const auto getOutlineRect = [&](Cell cell) {
        const Range rows = cell.row == noIndex ? populated.rows : toRange(cell.row);
        const Range keys = cell.key == noIndex ? populated.keys : toRange(cell.key);
        const QRectF box = grid.mapToRect(toCellRect({rows, keys}));
        const double x = std::max(0.0, 3 - box.width() / 2);
        const double y = std::max(0.0, 3 - box.height() / 2);
        const bool isPopulated = populated.rows.contains(rows.begin) && populated.keys.contains(keys.begin);
        return isPopulated && box.intersects(grid.rect) ? (box & grid.rect).adjusted(-x, -y, x, y) : QRectF();
    };
    const auto paintOutline = [&](Cell cell, const QColor& color, double width) {
        if (const QRectF box = getOutlineRect(cell); !box.isEmpty())
            canvas.drawOutline(box, color, width, radius);
    };

    const double dotSize = canvas.px(5);
    if (panel.heatmap.mask == &context.getMask() && context.frame.view->usesSceneMask &&
        cellSize.width() >= minSeparateCellSize)
        for (const auto& [cell, isVisible] : context.frame.scene.masking.rule.cellOverrides)
            if (const QRectF box = getOutlineRect(cell); !box.isEmpty())
                canvas.fillRect({box.left() + 3, box.top() + 3, dotSize, dotSize}, canvas.theme.text, dotSize / 2);

    if (interaction.hoveredCell != noCell)
        paintOutline(interaction.hoveredCell, canvas.theme.text, canvas.strokes.thin);

    if (const std::set<Cell>& responseCells = interaction.response.cells;
        panel.heatmap.mask != nullptr && !responseCells.empty()) {
        const std::set<Cell> correctCells = interaction.question.correctCells.value_or(responseCells);
        std::set<Cell> allCells = correctCells;
        allCells.insert_range(responseCells);
        for (const Cell cell : allCells) {
            const QRectF box = getOutlineRect(cell);
            const bool isCorrect = responseCells.contains(cell) == correctCells.contains(cell);
            const QColor color = isCorrect ? canvas.theme.accent : canvas.theme.danger;
            if (!box.isEmpty() && responseCells.contains(cell))
                canvas.drawOutline(box.adjusted(4, 4, -4, -4), color, 2 * canvas.strokes.medium, radius);
            else if (!box.isEmpty())
                canvas.drawOutline(box.adjusted(4, 4, -4, -4), color, canvas.strokes.thick, radius, Qt::DotLine);
        }
    }

    const Cell selected = context.getHighlightedCell();
    if (selected.row == noIndex)
        return;
    const Cell line = panel.highlightsColumn ? Cell{noIndex, selected.key} : Cell{selected.row, noIndex};
    const QRectF lineRect = getOutlineRect(line);
    const QRectF cellRect = selected != interaction.question.concealedCell ? getOutlineRect(selected) : QRectF();
    if (grid.getMinCellSide() < minRoundedCellSize)
        return paintThinSelection(canvas, lineRect, cellRect, panel.highlightsColumn);
    for (const QRectF& box : {lineRect, cellRect})
        if (!box.isEmpty())
            canvas.drawSelectionOutline(box, radius);
}

/// Paints the full matrix in a corner of `grid`, and outlines `zoomRect`.
void paintMinimap(Canvas& canvas, const QRectF& grid, Heatmap heatmap, const Frame& frame, const QRectF& zoomRect) {
    const double maxSide = canvas.px(84);
    const double side = std::round(std::min({maxSide, grid.height() * 0.4, grid.width() * 0.4}));
    const double margin = canvas.theme.scaleToInt(8);
    const QRectF box(grid.right() - side - margin, grid.top() + margin, side, side);
    const HitRegion minimap{.kind = HitRegion::Kind::Minimap, .rect = box, .cells = getAllCells(frame)};
    const QRectF border = box.adjusted(-3.5, -3.5, 3.5, 3.5);
    canvas.fillRect(border, canvas.theme.card, canvas.radii.md);
    canvas.drawOutline(border, canvas.theme.muted, 1, canvas.radii.md);
    heatmap.zoomed.reset();
    paintCells(canvas, minimap, heatmap, /*showsValues=*/false);
    canvas.drawOutline(minimap.mapToRect(zoomRect).adjusted(-1, -1, 1, 1), canvas.theme.selection,
                       canvas.strokes.medium);
    canvas.hitRegions.push_back(minimap);
}

/// The largest size for `cells` within `availableSize` that keeps cells close to square.
QSizeF computeGridSize(const Canvas& canvas, QSizeF availableSize, QSizeF cells) {
    const double maxCellSize = canvas.px(92);
    double width = std::min(maxCellSize, std::max(availableSize.width(), 20.0) / cells.width());
    double height = std::min(maxCellSize, std::max(availableSize.height(), 20.0) / cells.height());
    // Cells of small matrices may be non-square, to fit their values. A thin matrix keeps `minGridSize`.
    const double maxAspectRatio = std::max(cells.width(), cells.height()) <= 24 ? 1.4 : 1;
    const double minGridSize = canvas.px(60);
    width = std::min(width, std::max(height * maxAspectRatio, minGridSize / cells.width()));
    height = std::min(height, std::max(width * std::min(maxAspectRatio, 1.12), minGridSize / cells.height()));
    return {std::floor(width * cells.width()), std::floor(height * cells.height())};
}

} // namespace

Heatmap PaintContext::createHeatmap(Stage stage) const {
    const HeatmapData* previous = interaction.previousFrame ? &interaction.previousFrame->heatmap : nullptr;
    Heatmap heatmap = Heatmap::fromStage(frame.heatmap, stage, previous, interaction.animationProgress);
    if (stage != Stage::Scores && stage != Stage::UnmaskedWeights && stage != Stage::Mask && hasCoveredRows())
        heatmap.firstCoveredRow = getFirstCoveredRow();
    if (heatmap.maskValues) {
        const float fill = getMaskingConfig().usesFill() ? getMaskingConfig().fillValue : minusInfinity;
        const float maskedValue = encodeMaskCell(/*visible=*/false, interaction.encoding, fill);
        heatmap.maskValues = {maskedValue, encodeMaskCell(/*visible=*/true, interaction.encoding)};
        if (getMask().hasBias() && interaction.encoding == MaskEncoding::Additive)
            heatmap.formatCell = [&mask = getMask(), maskedValue](Cell cell) {
                return formatFill(mask.isVisible(cell.row, cell.key) ? mask.getBias(cell.row, cell.key) : maskedValue);
            };
    }
    return heatmap;
}

Vector PaintContext::computeAnimatedRow(Stage stage, Index row) const {
    Vector weights = frame.getAttention().compute(stage, {row, row + 1});
    const Attention* previous = interaction.previousFrame ? &interaction.previousFrame->getAttention() : nullptr;
    if (previous != nullptr && previous->getKeyCount() == weights.size() && row < previous->getQueryCount())
        weights += static_cast<float>(1 - interaction.animationProgress) *
                   (previous->compute(stage, {row, row + 1}) - weights);
    return weights;
}

HeatmapPanel createPanel(const Canvas& canvas, const PaintContext& context, Heatmap heatmap, const QString& title,
                         const QString& subtitle) {
    return {title, subtitle, std::move(heatmap), context.createRowAxis(canvas), context.createKeyAxis(canvas)};
}

int countSubtitleLines(const Canvas& canvas, double width, const QString& left, const QString& right) {
    return std::min(2, std::max(Canvas::countLines(width, left, canvas.getMutedStyle()),
                                Canvas::countLines(width, right, canvas.getMutedStyle())));
}

QString describeMaskEncoding(const Heatmap& mask) {
    const auto [maskedValue, visibleValue] = mask.maskValues.value_or(std::array<float, 2>{0, 1});
    if (mask.formatCell)
        return translateText("bias = visible, %1 = hidden", formatFill(maskedValue));
    return translateText("%1 = visible, %2 = hidden", formatNumber(visibleValue, 0), formatFill(maskedValue));
}

HitRegion paintPanel(Canvas& canvas, QRectF area, const HeatmapPanel& panel, const PaintContext& context,
                     const std::optional<QRectF>& shownCells) {
    const QRectF cells = shownCells.value_or(context.getVisibleCells());
    const QSizeF allCells = context.interaction.zoomRect ? getAllCells(context.frame).size() : cells.size();
    const bool usesSceneMask = context.frame.view->usesSceneMask;
    const bool reservesRowSums = panel.heatmap.full.rowSums != nullptr || usesSceneMask;
    const double marginWidth =
        panel.rowAxis.getWidth() + (reservesRowSums ? getRowSumsWidth(canvas) : canvas.spacing.xxl);
    double topMargin = panel.columnTitle.isEmpty() ? 0 : canvas.getLineHeight();
    if (!panel.title.isEmpty())
        topMargin += canvas.getTitleHeight() + canvas.spacing.xs + panel.subtitleLineCount * canvas.getLineHeight();
    const auto computeSize = [&](double labelHeight) {
        return computeGridSize(canvas, area.size() - QSizeF(marginWidth, topMargin + labelHeight), allCells);
    };
    const double labelHeight =
        panel.columnAxis.computeHeight(canvas, computeSize(canvas.getLabelHeight()).width() / allCells.width());
    const QSizeF size = computeSize(labelHeight);

    const double left = std::round(area.center().x() - (size.width() + marginWidth) / 2 + panel.rowAxis.getWidth());
    const double top = std::round(area.center().y() - (size.height() + topMargin + labelHeight) / 2);
    const auto grid = HitRegion::fromGrid({QPointF(left, std::round(top + topMargin + labelHeight)), size}, cells);
    const double minHeadingWidth = usesSceneMask ? canvas.px(330) : 0;
    const double headingWidth = std::max({Canvas::measureText(panel.title, canvas.getTitleStyle()),
                                          canvas.measureMutedText(panel.subtitle) + 2, minHeadingWidth});
    const double headingLeft = std::max(area.left(), std::min(left, area.right() - headingWidth));
    QRectF heading(headingLeft, top, area.right() - headingLeft, topMargin);
    if (!panel.title.isEmpty())
        canvas.drawHeading(heading, panel.title, panel.subtitle, panel.subtitleLineCount);
    const double titleWidth = std::min(area.width(), canvas.measureMutedText(panel.columnTitle));
    const double titleLeft = std::min(grid.rect.center().x() - titleWidth / 2, area.right() - titleWidth);
    canvas.drawMutedText({std::max(area.left(), titleLeft), heading.top(), titleWidth, canvas.getLineHeight()},
                         panel.columnTitle);
    paintGrid(canvas, grid, panel, context, labelHeight);
    return grid;
}

void paintThumbnail(Canvas& canvas, const QRectF& rect, const PaintContext& context, Stage stage) {
    HeatmapPanel panel{.heatmap = context.createHeatmap(stage), .hasMinimap = false};
    panel.heatmap.full.rowSums = nullptr;
    paintGrid(canvas, HitRegion::fromGrid(rect.toRect(), context.getVisibleCells()), panel, context, 0);
}

void paintGrid(Canvas& canvas, const HitRegion& grid, const HeatmapPanel& panel, const PaintContext& context,
               double columnLabelHeight) {
    paintEmptyCells(canvas, grid, panel.heatmap.full.grid.region);
    paintCells(canvas, grid, panel.heatmap);
    panel.rowAxis.paintRows(canvas, grid);
    panel.columnAxis.paintColumns(canvas, grid, columnLabelHeight);
    if (panel.heatmap.full.rowSums != nullptr)
        paintRowSums(canvas, grid, panel.heatmap);
    paintGridOverlays(canvas, grid, panel, context);
    canvas.hitRegions.push_back(grid);
    if (panel.hasMinimap && context.interaction.zoomRect)
        paintMinimap(canvas, grid.rect, panel.heatmap, context.frame, *context.interaction.zoomRect);
}

} // namespace maskscope
