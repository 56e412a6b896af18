#include "app/rendering/text.h"
#include "app/views/heads/heads_layout.h"
#include "core/analysis/head_ranking.h"

namespace maskscope {
namespace {

float getHeadMetric(const HeadSummary& head, HeadOrder order) {
    switch (order) {
    case HeadOrder::PreviousToken: return head.previousTokenWeight;
    case HeadOrder::FirstToken: return head.firstTokenWeight;
    default: return head.normalizedEntropy;
    }
}

void paintHeadThumbnail(Canvas& canvas, const QRectF& area, const HeadSummary& head, const PaintContext& context) {
    const Frame& frame = context.frame;
    const PooledAttention& pooled = head.pooledWeights;
    const QRectF box = area.toRect();
    const Index index = head.layer * frame.model->config.numHeads + head.head;
    const double tokenCount = toDouble(frame.getAttention().getKeyCount());
    const Heatmap heatmap{{pooled.grid, &pooled.stages.at(Stage::Weights), &pooled.stages.at(Stage::Mask)},
                          ColorScale::createWeightScale(frame.heatmap)};
    paintCells(canvas, HitRegion::fromGrid(box, {0, 0, tokenCount, tokenCount}), heatmap, /*showsValues=*/false);
    if (head.layer == frame.scene.layerIndex && head.head == frame.scene.getHead())
        canvas.drawSelectionOutline(box, 1);
    else if (index == context.interaction.hoveredItemIndex)
        canvas.drawOutline(box, canvas.theme.text, canvas.strokes.thin);
    canvas.hitRegions.push_back({HitRegion::Kind::Item, box, index});
}

/// A grid of thumbnails. The longer of the two axes, layers or heads, runs horizontally. Any free width
/// shows the scene's head, large enough for labels.
void paintHeadsByLayer(Canvas& canvas, QRectF area, const PaintContext& context) {
    const ModelConfig& config = context.frame.model->config;
    const bool areLayersColumns = config.numLayers > config.numHeads;
    const Index columnCount = areLayersColumns ? config.numLayers : config.numHeads;
    const Index rowCount = areLayersColumns ? config.numHeads : config.numLayers;
    const double rowLabelWidth = canvas.px(66);
    const QRectF left = takeLeft(area, rowLabelWidth);
    const QRectF top = takeTop(area, canvas.getLabelHeight());
    const double height = area.height() / toDouble(rowCount);
    const double panelGap = canvas.px(16);
    const double minPanelWidth = canvas.px(300);
    if (const double freeWidth = area.width() - height * toDouble(columnCount) - panelGap; freeWidth >= minPanelWidth) {
        const Scene& scene = context.frame.scene;
        const QString title = scene.showsHeadMean
                                  ? translateText("Layer %1, mean over heads", scene.layerIndex)
                                  : translateText("Layer %1, head %2", scene.layerIndex, scene.headIndex);
        const HeatmapPanel panel = createPanel(canvas, context, context.createHeatmap(Stage::Weights), title);
        paintPanel(canvas, takeRight(area, freeWidth).adjusted(0, -top.height(), 0, 0), panel, context);
        takeRight(area, panelGap);
    }
    const double width = std::min(area.width() / toDouble(columnCount), height * 1.6);
    const double gap = std::clamp(height * 0.1, 2.0, canvas.spacing.md);
    const auto formatLabel = [&](bool isLayer, Index index) {
        return isLayer ? translateText("layer %1", index) : translateText("head %1", index);
    };
    const double minWidthForPrefixes = canvas.px(58);
    const bool showsPrefixes = width >= minWidthForPrefixes;
    if (!showsPrefixes)
        canvas.drawMutedText({left.left(), top.top(), left.width() - canvas.spacing.md, top.height()},
                             areLayersColumns ? tr("layer") : tr("head"), Qt::AlignRight);
    const double minColumnLabelPitch = canvas.px(20);
    for (Index column = 0; column < columnCount; column += width < minColumnLabelPitch ? 2 : 1)
        canvas.drawMutedText({top.left() + (toDouble(column) - 0.5) * width, top.top(), 2 * width - gap, top.height()},
                             showsPrefixes ? formatLabel(areLayersColumns, column) : QString::number(column),
                             Qt::AlignHCenter);
    const double minRowLabelPitch = canvas.px(16);
    for (Index row = 0; row < rowCount; row += height < minRowLabelPitch ? 2 : 1)
        canvas.drawMutedText(
            {left.left(), area.top() + toDouble(row) * height, left.width() - canvas.spacing.md, height - gap},
            formatLabel(!areLayersColumns, row), Qt::AlignRight);
    for (const HeadSummary& head : getHeadSummaries(context.frame)) {
        const QPointF position(toDouble(areLayersColumns ? head.layer : head.head) * width,
                               toDouble(areLayersColumns ? head.head : head.layer) * height);
        paintHeadThumbnail(canvas, {area.topLeft() + position, QSizeF(width - gap, height - gap)}, head, context);
    }
}

/// Every head with its value of the selected metric, in descending order.
std::vector<HeadWeight> rankHeadsByOrder(const PaintContext& context) {
    const HeadOrder order = context.getOptions<HeadsOptions>().order;
    if (order == HeadOrder::SelectedCell)
        return rankHeads(*context.frame.forwardPass, context.getSelectedCell());
    std::vector<HeadWeight> ranked;
    for (const HeadSummary& head : getHeadSummaries(context.frame))
        ranked.push_back({head.layer, head.head, getHeadMetric(head, order)});
    std::ranges::stable_sort(ranked, std::greater(), &HeadWeight::weight);
    return ranked;
}

/// The top heads by the selected metric.
void paintRankedHeads(Canvas& canvas, const QRectF& area, const PaintContext& context) {
    const std::vector<HeadWeight> ranked = rankHeadsByOrder(context);
    const Index rowCount = ranked.size() <= 16 ? 2 : 3;
    const double minSlotWidth = canvas.px(104);
    const Index columnCount = std::max<Index>(1, floorToIndex(area.width() / minSlotWidth));
    const double width = area.width() / toDouble(columnCount);
    const double height =
        std::min(area.height() / toDouble(rowCount), width + canvas.getLineHeight() + canvas.spacing.xs);
    for (Index index = 0; index < std::min(rowCount * columnCount, std::ssize(ranked)); ++index) {
        const Index headIndex = ranked[index].layer * context.frame.model->config.numHeads + ranked[index].head;
        const HeadSummary& head = getHeadSummaries(context.frame)[headIndex];
        const QPointF offset(toDouble(index % columnCount) * width, toDouble(index / columnCount) * height);
        QRectF box(area.topLeft() + offset, QSizeF(width - canvas.spacing.md, height - canvas.spacing.sm));
        const QRectF caption = takeBottom(box, canvas.getLineHeight());
        canvas.drawMutedText(caption, translateText("L%1 H%2", head.layer, head.head));
        canvas.drawText(caption, formatNumber(100 * ranked[index].weight, 0) + u'%', canvas.getBoldStyle(),
                        Qt::AlignRight);
        paintHeadThumbnail(canvas, box, head, context);
    }
}

} // namespace

void HeadsLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    const Frame& frame = context.frame;
    const std::vector<HeadSummary>& heads = getHeadSummaries(frame);
    const Index hoveredIndex = context.interaction.hoveredItemIndex;
    const Index sceneIndex = frame.scene.layerIndex * frame.model->config.numHeads + frame.scene.headIndex;
    const Cell cell = context.getSelectedCell();
    const std::array titles{
        translateText("All %1 heads", std::ssize(heads)), tr("The heads that read the previous token most"),
        tr("The heads that read the first token most"), tr("The heads that spread their weight most evenly"),
        translateText("The heads in which %1 reads %2 most", quoteToken(frame.queryLabels[cell.row]),
                      quoteToken(frame.keyLabels[cell.key]))};
    const HeadOrder order = context.getOptions<HeadsOptions>().order;
    const Index describedIndex = Range{0, std::ssize(heads)}.contains(hoveredIndex) ? hoveredIndex : sceneIndex;
    const bool hasDescribedHead = describedIndex == hoveredIndex || !frame.scene.showsHeadMean;
    canvas.drawWrappedHeading(area, titles[std::to_underlying(order)],
                              hasDescribedHead ? describeHead(heads[describedIndex]) : describeShownAttention(frame));
    if (order == HeadOrder::ByLayer)
        paintHeadsByLayer(canvas, area, context);
    else
        paintRankedHeads(canvas, area, context);
    legend.addWeightEntries(context.frame.heatmap);
}

} // namespace maskscope
