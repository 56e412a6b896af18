#include "app/rendering/legend.h"
#include "app/rendering/text.h"
#include "app/views/train/train_view.h"

namespace maskscope {
namespace {

constexpr Index maxShownTokenCount = 10;

void paintLossPanel(Canvas& canvas, QRectF area, const PaintContext& context, double EvalMetrics::* loss,
                    bool isCompact) {
    const bool isTrainLoss = loss == &EvalMetrics::trainLoss;
    canvas.drawHeading(area, isTrainLoss ? tr("Loss on whole sentences") : tr("Loss from the prefix alone"),
                       isTrainLoss ? tr("held-out text, under each model's mask; nats per token")
                                   : tr("the same text with no future to read, as in generation"),
                       isCompact ? 0 : 1);
    if (context.hasCoveredRows())
        canvas.drawPlaceholder(area.adjusted(0, 0, -2 * canvas.spacing.md, 0), canvas.radii.lg);
    else
        paintLossChart(canvas, area, context.frame, loss);
}

void outlineTargetCells(Canvas& canvas, const HitRegion& grid) {
    for (Index row = 0; toDouble(row) < grid.cells.bottom(); ++row)
        if (const QRectF target = grid.mapToRect(Cell{row, row + 1}).adjusted(1, 1, -1, -1); grid.rect.contains(target))
            canvas.drawOutline(target, canvas.theme.danger, std::min(canvas.strokes.thin, target.width() / 10),
                               canvas.radii.sm);
}

void paintModelPanel(Canvas& canvas, QRectF area, const PaintContext& context, std::size_t modelIndex, bool isCompact) {
    const Frame& frame = context.frame;
    const EvalRecord& latest = getTraining(frame).records.back();
    const EvalMetrics& model = latest.models[modelIndex];
    const bool isCovered = context.hasCoveredRows();
    const HeatmapData& data = modelIndex == 0 ? frame.extraHeatmaps[getTraining(frame).baselineHeatmap] : frame.heatmap;
    HeatmapPanel panel = createPanel(canvas, context, Heatmap::fromStage(data, Stage::Weights));
    panel.heatmap.full.rowSums = nullptr;
    panel.heatmap.firstCoveredRow = context.getFirstCoveredRow();
    panel.hasMinimap = false;
    const Range tokens{0, std::min<Index>(maxShownTokenCount, frame.keyLabels.size())};
    const QRectF cells = context.interaction.zoomRect.value_or(toCellRect({tokens, tokens}));
    if (isCompact) {
        const double side = std::floor(area.height() - canvas.spacing.xs);
        const QPointF corner = takeLeft(area, side + canvas.spacing.md).topLeft() + QPointF(0, canvas.spacing.xs);
        const auto grid = HitRegion::fromGrid({corner, QSizeF(side, side)}, cells);
        paintCells(canvas, grid, panel.heatmap, /*showsValues=*/false);
        outlineTargetCells(canvas, grid);
    }
    canvas.drawText(takeTop(area, canvas.getTitleHeight()),
                    translateText("Trained under %1", getModelLabel(frame.scene, modelIndex)),
                    canvas.getTitleStyle().withColor(getModelColor(canvas.theme, modelIndex)));
    const QRectF subtitle = canvas.takeLine(area);
    const QString format = isCompact ? tr("%1 on the answer") : tr("%1 of a head's weight is on the answer");
    if (!isCovered)
        canvas.drawMutedText(subtitle, format.arg(formatPercent(model.nextTokenHead.weight)));
    if (!isCompact) {
        const QRectF panelRect = takeTop(area, area.height() - 4 * canvas.getLineHeight())
                                     .adjusted(0, canvas.spacing.xs, 0, -canvas.spacing.md);
        outlineTargetCells(canvas, paintPanel(canvas, panelRect, panel, context, cells));
        canvas.drawText(canvas.takeLine(area), tr("It writes"), canvas.getHeaderStyle());
    }
    // Early samples contain invalid UTF-8, which would look like a rendering error.
    const QString sample = QString(model.sample).remove(QChar::ReplacementCharacter).removeIf([](QChar character) {
        return character.category() == QChar::Other_Control;
    });
    const QString text = latest.step == 0 ? tr("(random tokens, so far)") : sample.simplified();
    canvas.drawParagraph(area, isCovered ? QStringLiteral("?") : text, canvas.getBodyStyle());
}

} // namespace

QString getModelLabel(const Scene& scene, std::size_t modelIndex) {
    return modelIndex == 0 ? QStringLiteral("tril") : scene.training.variantMask.expression.getText().simplified();
}

QString describeTraining(const Frame& frame) {
    const EvalRecord& latest = getTraining(frame).records.back();
    const auto& [baseline, variant] = latest.models;
    const QString name = getModelLabel(frame.scene, 1);
    const std::optional<double> entropyBound = getTraining(frame).entropyLowerBound;
    if (latest.step == 0)
        return tr("Two models with the same random weights will read the same sentences. Only their masks differ.");
    const bool hasPrefixGap = variant.prefixLoss > variant.trainLoss + 0.3;
    if (entropyBound && variant.trainLoss < 0.9 * *entropyBound && hasPrefixGap)
        return translateText("Under %1 the loss is below the floor, which only copying the answer allows. From the "
                             "prefix alone it is %2, against %3 under tril.",
                             name, formatNumber(variant.prefixLoss, 2), formatNumber(baseline.prefixLoss, 2));
    if (hasPrefixGap)
        return translateText("Under %1 the loss is %2 with the whole sentence and %3 from the prefix alone: the "
                             "model leans on the future.",
                             name, formatNumber(variant.trainLoss, 2), formatNumber(variant.prefixLoss, 2));
    return latest.step < demoTrainingConfig.stepCount
               ? tr("So far each model does about as well from the prefix alone as with the whole sentence.")
               : tr("Neither model gains much from the future: each does about as well from the prefix alone.");
}

void TrainView::paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const {
    const Frame& frame = context.frame;
    const double minFullWidth = canvas.px(820);
    const bool isCompact = area.width() < minFullWidth;
    const double gap = canvas.spacing.xl;
    const double legendHeight = canvas.px(26);
    Legend legend(canvas, takeBottom(area, legendHeight));
    if (const std::optional<double> entropy = getTraining(frame).entropyLowerBound)
        legend.addSwatch(canvas.getTint(canvas.theme.danger, 0.14),
                         translateText("below the floor of %1, the corpus's entropy: only a cheat gets here",
                                       formatNumber(*entropy, 2)));
    const NextTokenHead& head = getTraining(frame).records.back().models[1].nextTokenHead;
    if (!isCompact)
        legend.addOutlinedSwatch(tr("the next token: the answer"))
            .addText(translateText("layer %1, head %2, first %3 tokens", head.layer, head.head,
                                   std::min<Index>(maxShownTokenCount, frame.keyLabels.size())));
    const double minHeightForCaption = canvas.px(330);
    const double minWidthForOneLine = canvas.px(1'000);
    const double captionHeight = canvas.getLineHeight() * (area.width() < minWidthForOneLine ? 2 : 1);
    const QRectF caption = takeBottom(area, area.height() < minHeightForCaption ? 0 : captionHeight);
    if (!context.hasCoveredRows())
        canvas.drawParagraph(caption, describeTraining(frame), canvas.getBodyStyle().toBold(QFont::Medium));
    takeBottom(area, canvas.spacing.sm);

    if (isCompact) { // the charts are side by side, and the heatmaps are thumbnails
        const double maxThumbnailHeight = canvas.px(126);
        QRectF charts = takeTop(area, area.height() - std::min(maxThumbnailHeight, area.height() * 0.45));
        paintLossPanel(canvas, takeLeft(charts, (charts.width() + gap) / 2), context, &EvalMetrics::trainLoss,
                       isCompact);
        paintLossPanel(canvas, charts, context, &EvalMetrics::prefixLoss, isCompact);
        const double separatorY = takeTop(area, canvas.spacing.sm).top() + canvas.spacing.sm / 2;
        canvas.fillRect({area.left(), separatorY, area.width(), 1}, canvas.theme.border);
    } else {
        QRectF charts = takeLeft(area, area.width() * 0.42);
        const QRectF upperChart = takeTop(charts, charts.height() / 2).adjusted(0, 0, 0, -gap / 2);
        paintLossPanel(canvas, upperChart, context, &EvalMetrics::trainLoss, isCompact);
        paintLossPanel(canvas, charts, context, &EvalMetrics::prefixLoss, isCompact);
        takeLeft(area, gap);
    }
    paintModelPanel(canvas, takeLeftHalf(area, gap), context, /*modelIndex=*/0, isCompact);
    paintModelPanel(canvas, area, context, /*modelIndex=*/1, isCompact);
}

} // namespace maskscope
