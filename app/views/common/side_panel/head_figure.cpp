#include "app/views/common/side_panel/inspector_figure.h"

#include "app/rendering/captions.h"
#include "app/rendering/figure_button.h"
#include "app/rendering/text.h"
#include "core/analysis/head_ranking.h"

namespace maskscope {
namespace {

QString formatHeadWeight(const HeadWeight& head) {
    return translateText("layer %1, head %2: %3", head.layer, head.head, formatWeight(head.weight));
}

/// Layers down, heads across. The colours run from 0 to the largest of the weights.
void paintHeadGrid(Canvas& canvas, QRectF area, const PaintContext& context, const Matrix& weights) {
    const Scene& scene = context.frame.scene;
    const QRectF layerLabels = takeLeft(area, canvas.px(56)).adjusted(0, 0, -canvas.spacing.sm, 0);
    const QRectF headLabels = canvas.takeLine(area);
    const auto grid = HitRegion::fromGrid(area, toCellRect({{0, weights.rows()}, {0, weights.cols()}}));
    paintCells(canvas, grid, {Tile::fromMatrix(weights), ColorScale::createMagnitudeScale(weights)},
               /*showsValues=*/weights.maxCoeff() > 0);

    canvas.drawMutedText({layerLabels.topLeft(), QSizeF(layerLabels.width(), headLabels.height())}, tr("head"),
                         Qt::AlignRight);
    const double headLabelWidth = canvas.px(20);
    for (Index head = 0; head < weights.cols(); head += floorToIndex(headLabelWidth / grid.getCellSize().width()) + 1) {
        const double left = grid.mapToRect(Cell{0, head}).center().x() - headLabelWidth / 2;
        canvas.drawMutedText({left, headLabels.top(), headLabelWidth, headLabels.height()}, QString::number(head),
                             Qt::AlignHCenter);
    }
    const Index layerStride = floorToIndex(canvas.getBodyStyle().pixelSize / grid.getCellSize().height()) + 1;
    for (Index layer = 0; layer < weights.rows(); layer += layerStride)
        canvas.drawMutedText(grid.mapRowToRect(layer, layerLabels), layer == 0 ? tr("layer 0") : QString::number(layer),
                             Qt::AlignRight);

    for (Index index = 0; index < weights.size(); ++index) {
        const QRectF box = grid.mapToRect(Cell{index / weights.cols(), index % weights.cols()});
        if (index == context.interaction.hoveredHeadIndex)
            canvas.drawOutline(box, canvas.theme.text, canvas.strokes.thin);
        canvas.hitRegions.push_back({HitRegion::Kind::Head, box, index});
    }
    const Range shownHeads = scene.showsHeadMean ? Range{0, weights.cols()} : toRange(scene.headIndex);
    canvas.drawOutline(grid.mapToRect(toCellRect({toRange(scene.layerIndex), shownHeads})), canvas.theme.selection,
                       canvas.strokes.medium, canvas.radii.sm);
}

void paintStrongestHead(Canvas& canvas, QRectF line, const PaintContext& context, const HeadWeight& strongest) {
    const Frame& frame = context.frame;
    if (!(strongest.weight > 0))
        return canvas.drawMutedText(line, tr("No head gives this cell any weight."));
    if (frame.scene.layerIndex != strongest.layer || frame.scene.getHead() != strongest.head)
        paintButton(canvas, line, context.interaction, tr("Open"),
                    strongest.layer * frame.model->config.numHeads + strongest.head, HitRegion::Kind::Head);
    canvas.drawText(line, translateText("Strongest is %1", formatHeadWeight(strongest)), canvas.getBoldStyle());
}

void paintShownMatrix(Canvas& canvas, QRectF area, const PaintContext& context) {
    canvas.fillRect({area.left(), std::round(takeTop(area, canvas.spacing.sm).top()), area.width(), 1},
                    canvas.theme.border);
    canvas.drawText(takeTop(area, canvas.getLabelHeight()),
                    translateText("Weights in %1", describeShownHead(context.frame.scene)), canvas.getHeaderStyle());
    area.adjust(canvas.spacing.xxs, canvas.spacing.xs, 0, -canvas.spacing.sm);
    const QString sink = describeAttentionSink(context.frame);
    const double side = std::floor(std::min(area.height(), area.width() * (sink.isEmpty() ? 1 : 0.48)));
    paintThumbnail(canvas, {takeLeft(area, side).topLeft(), QSizeF(side, side)}, context, Stage::Weights);
    canvas.drawParagraph(area.adjusted(canvas.spacing.lg, 0, 0, 0), sink, canvas.getMutedStyle());
}

} // namespace

void paintHeadInspector(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    const Cell cell = context.getSelectedCell();
    if (!frame.forwardPass || context.isRowCovered(cell.row))
        return paintRowInspector(canvas, area, context);
    const ModelConfig& config = frame.model->config;
    const std::vector<HeadWeight> heads = rankHeads(*frame.forwardPass, cell);
    Matrix weights(config.numLayers, config.numHeads);
    QString subtitle =
        translateText("Weight in all %1 heads, coloured 0 to %2", std::ssize(heads), formatWeight(heads[0].weight));
    for (const HeadWeight& head : heads) {
        weights(head.layer, head.head) = head.weight;
        if (head.layer * config.numHeads + head.head == context.interaction.hoveredHeadIndex)
            subtitle = formatHeadWeight(head);
    }
    canvas.drawHeading(area,
                       translateText("Heads for %1 → %2", quoteToken(frame.queryLabels[cell.row]),
                                     quoteToken(frame.keyLabels[cell.key])),
                       subtitle);

    const double maxRowHeight = canvas.px(34);
    const double minMatrixHeight = canvas.px(180);
    const double strongestHeight = canvas.px(28);
    const double gridHeight =
        std::min(canvas.getLineHeight() + toDouble(config.numLayers) * maxRowHeight,
                 std::max(area.height() / 2, area.height() - minMatrixHeight - strongestHeight) - canvas.spacing.md);
    paintHeadGrid(canvas, takeTop(area, gridHeight), context, weights);
    takeTop(area, canvas.spacing.xs);
    paintStrongestHead(canvas, takeTop(area, strongestHeight), context, heads[0]);
    takeTop(area, canvas.spacing.xs);
    if (area.height() >= minMatrixHeight / 2)
        paintShownMatrix(canvas, area, context);
}

} // namespace maskscope
