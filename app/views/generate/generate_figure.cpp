#include "app/views/generate/generate_view.h"

#include "app/rendering/candidates.h"
#include "app/rendering/captions.h"
#include "app/rendering/legend.h"
#include "app/rendering/text.h"
#include "app/views/common/side_panel/inspector_figure.h"

namespace maskscope {
namespace {

/// The side of the grid in cells: at least `minSize`, and interpolated while a step is animated.
double computeAnimatedGridSize(const PaintContext& context, Index minSize) {
    const auto getSide = [minSize](const Frame& frame) {
        return toDouble(std::max<Index>(minSize, frame.keyLabels.size()));
    };
    const SharedFrame& previous = context.interaction.previousFrame;
    const double side = getSide(context.frame);
    const bool isStepping =
        previous && previous->view == context.frame.view && std::abs(getSide(*previous) - side) == 1;
    return isStepping ? std::lerp(getSide(*previous), side, context.interaction.animationProgress) : side;
}

std::pair<QString, QString> getMatrixHeading(const PaintContext& context) {
    const Frame& frame = context.frame;
    if (getPhase(context) == GenerationPhase::Mask)
        return {tr("Build the mask"), describeMaskPhase(frame)};
    if (context.hasCoveredRows())
        return {tr("Each step adds a row"), {}};
    if (getPhase(context) == GenerationPhase::Attend)
        return {tr("Attend"), tr("The newest row's scores and its row of the mask give its weights.")};
    if (getPhase(context) == GenerationPhase::Predict)
        return {tr("Predict"), tr("Only the last row's output is used: it gives each candidate a probability.")};
    if (getPhase(context) == GenerationPhase::Append)
        return {tr("Append"),
                translateText("%1 is chosen. It joins the text, and the matrix will grow by a row and a column.",
                              quoteToken(frame.getTokenLabel(getStep(frame).nextPrediction.chosen.token)))};
    if (context.getOptions<GenerateOptions>().showsUnmasked)
        return {tr("Before masking"), tr("This head's softmax with nothing hidden, on the same input.")};
    return {tr("Each step adds a row"), describeStep(frame)};
}

/// The window overlays a segmented control on the right of these titles.
void paintHeadingBesideSwitch(Canvas& canvas, QRectF& area, const QString& title, const QString& caption) {
    canvas.drawText(takeTop(area, canvas.getTitleHeight()), title, canvas.getTitleStyle());
    takeTop(area, canvas.spacing.xs);
    const int lineCount = std::max(2, Canvas::countLines(area.width(), caption, canvas.getMutedStyle()));
    canvas.drawParagraph(takeTop(area, lineCount * canvas.getLineHeight()), caption, canvas.getMutedStyle());
    takeTop(area, canvas.spacing.xs);
}

void markChangedRows(Canvas& canvas, const HitRegion& grid, const std::vector<bool>& isRowChanged, double x) {
    const double radius = std::clamp(grid.getCellSize().height() * 0.3, 1.5, canvas.radii.md);
    const Range visibleRows = getVisibleRows(grid, {0, std::ssize(isRowChanged)});
    for (Index row = visibleRows.begin; row < visibleRows.end; ++row)
        if (isRowChanged[row])
            canvas.fillRect({x - radius, grid.mapToRect(Cell{row, 0}).center().y() - radius, 2 * radius, 2 * radius},
                            canvas.theme.danger, radius);
}

/// The caption of the candidates; it may be empty.
QString describeCandidates(const PaintContext& context) {
    const Mask& mask = context.getMask();
    const Index lastRow = mask.getQueryCount() - 1;
    if (const Index row = context.getHighlightedCell().row; row != noIndex && row != lastRow)
        return translateText("From the last row, not the selected row %1.", row);
    const bool seesOnlyItself =
        lastRow > 0 && mask.countVisibleKeys(lastRow) == 1 && context.getMaskingConfig().isExact();
    if (!mask.isVisible(lastRow, lastRow) || seesOnlyItself)
        return describeEdgeCase(context.frame);
    return context.interaction.isInteractive ? tr("Click a candidate to take that branch.") : QString();
}

/// The number of scores that one head has computed so far, with and without a cache.
void paintScoreTotals(Canvas& canvas, QRectF area, const Frame& frame) {
    const GenerationStep& step = getStep(frame);
    const CacheStatus status = step.forwardStats.cacheStatus;
    Index cachedTotal = step.promptLength * step.promptLength;
    Index uncachedTotal = cachedTotal;
    for (Index tokenCount = step.promptLength + 1; tokenCount <= frame.keyLabels.size(); ++tokenCount) {
        cachedTotal += tokenCount;
        uncachedTotal += tokenCount * tokenCount;
    }
    const bool usesCache = status == CacheStatus::Reused || (getGeneratedTokens(frame.scene).empty() &&
                                                             frame.scene.viewSettings.get<GenerateSettings>().useCache);
    const double nameWidth = canvas.px(138);
    const auto paintTotal = [&](const QString& name, Index total, bool isActive) {
        QRectF line = canvas.takeLine(area);
        canvas.drawText(takeLeft(line, nameWidth), name, isActive ? canvas.getBodyStyle() : canvas.getMutedStyle());
        const QString label = total < 10'000'000 ? formatInteger(total) : formatNumber(toDouble(total), 0);
        const QColor color = isActive ? canvas.theme.accent : canvas.theme.neutralBar;
        line.adjust(0, canvas.spacing.xxs, total < 100'000 ? 0 : -2 * canvas.spacing.md, -canvas.spacing.xxs);
        paintFractionBar(canvas, line, toDouble(total) / toDouble(uncachedTotal), color, label);
    };
    if (status == CacheStatus::MaskChangesRows || status == CacheStatus::MethodReadsMasked)
        canvas.drawMutedText(canvas.takeLine(area), tr("no total with a cache: it is not used"));
    else
        paintTotal(tr("total with a cache"), cachedTotal, usesCache);
    paintTotal(tr("total without"), uncachedTotal, !usesCache);
}

} // namespace

void paintGrowingMatrix(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    const auto [title, caption] = getMatrixHeading(context);
    const double minHeightForCaption = canvas.px(290);
    const bool isCompact = area.height() < minHeightForCaption;
    if (isCompact)
        canvas.drawHeading(area, title, {}, 0);
    else
        paintHeadingBesideSwitch(canvas, area, title, caption);
    Legend legend(canvas, isCompact ? QRectF() : takeBottom(area, Legend::getHeight(canvas)));
    if (getPhase(context) == GenerationPhase::Mask)
        legend.addText(describeMaskEncoding(context.createHeatmap(Stage::Mask)));
    else
        legend.addWeightEntries(frame.heatmap);
    takeBottom(area, canvas.spacing.sm);

    const bool showsUnmasked = context.getOptions<GenerateOptions>().showsUnmasked;
    const Stage weightsStage = showsUnmasked ? Stage::UnmaskedWeights : Stage::Weights;
    const Stage stage = getPhase(context) == GenerationPhase::Mask ? Stage::Mask : weightsStage;
    const HeatmapPanel panel = createPanel(canvas, context, context.createHeatmap(stage));
    const double side = computeAnimatedGridSize(context, 6);
    const HitRegion grid = paintPanel(canvas, area.adjusted(0, 0, -canvas.spacing.sm, 0), panel, context,
                                      context.interaction.zoomRect.value_or(QRectF(0, 0, side, side)));
    if (stage == Stage::Weights && !context.hasCoveredRows())
        markChangedRows(canvas, grid, getStep(frame).changedRows,
                        grid.rect.right() + getRowSumsWidth(canvas) + canvas.spacing.xs);
}

void paintNextToken(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    const GenerationStep& step = getStep(frame);
    const std::optional<GenerationPhase> phase = getPhase(context);
    const QString title = tr("Next token");
    if (context.hasCoveredRows()) {
        canvas.drawHeading(area, title, {}, 0);
        return canvas.drawPlaceholder(area, canvas.radii.lg);
    }
    const auto paintNotice = [&](const QString& text) {
        canvas.drawHeading(area, title, text, /*subtitleLineCount=*/3);
    };
    if (step.stopReason != StopReason::None)
        return paintNotice(describeStopReason(step.stopReason, frame.model->config) + u' ' +
                           tr("Go back a step to take another branch."));
    if (phase == GenerationPhase::Mask)
        return paintNotice(tr("Not known yet. First the mask says what each token may read."));
    if (phase == GenerationPhase::Attend)
        return paintNotice(tr("Not known yet. The newest token is now reading the text."));
    const double titleWidth = Canvas::measureText(title, canvas.getTitleStyle()) + canvas.spacing.md;
    const double baselineOffset = canvas.px(1.5);
    canvas.drawMutedText(
        {area.left() + titleWidth, area.top() + baselineOffset, area.width() - titleWidth, canvas.getTitleHeight()},
        translateText("from row %1: %2", frame.queryLabels.size() - 1, quoteToken(frame.queryLabels.last())),
        Qt::AlignRight);
    const QString caption = describeCandidates(context);
    canvas.drawHeading(area, title, caption,
                       caption.isEmpty() ? 0 : Canvas::countLines(area.width(), caption, canvas.getMutedStyle()));
    paintCandidates(canvas, area, frame, step.nextPrediction,
                    {.marksChosen = phase != GenerationPhase::Predict,
                     .isClickable = true,
                     .hoveredToken = context.interaction.hoveredItemIndex,
                     .samplingLabel = describeSampling(frame.scene.viewSettings.get<GenerateSettings>().sampling),
                     .modelProbabilities = &step.modelProbabilities});
}

void paintCache(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    paintHeadingBesideSwitch(canvas, area, tr("Key/value cache"),
                             context.hasCoveredRows() ? QString() : describeStepCost(frame));
    if (context.hasCoveredRows())
        return canvas.drawPlaceholder(area, canvas.radii.lg);
    paintScoreTotals(canvas, takeBottom(area, 2 * canvas.getLineHeight()), frame);
    takeBottom(area, canvas.spacing.sm);

    const double minGridHeight = canvas.px(16);
    if (area.height() < minGridHeight)
        return;

    if (frame.getAttention().isMean())
        return canvas.drawParagraph(area, tr("Choose one head to see its keys and values."), canvas.getMutedStyle());

    // A column for each token, a row for each dimension.
    const Scores& scores = frame.getAttention().getScores();
    const Index tokenCount = scores.getKeyCount();
    takeTop(area, canvas.spacing.xs);
    const QRectF nameColumn = takeLeft(area, canvas.spacing.xl);
    const Axis keyAxis = context.createKeyAxis(canvas);
    const double columnCount = computeAnimatedGridSize(context, 12);
    const double labelHeight = keyAxis.computeHeight(canvas, area.width() / columnCount);
    const double minLabelledGridHeight = canvas.px(50);
    const bool showsLabels = area.height() - labelHeight >= minLabelledGridHeight;
    takeTop(area, showsLabels ? labelHeight : 0);
    const double gap = canvas.spacing.xs;
    const double height = std::floor((area.height() - gap) / 2);
    const auto columns = HitRegion::fromGrid(area, {0, 0, columnCount, 1});
    const auto getColumnsRect = [&](Range keys) { return columns.mapToRect(toCellRect({{0, 1}, keys})) & area; };
    if (showsLabels)
        keyAxis.paintColumns(canvas, columns, labelHeight);
    for (const bool isKeys : {true, false}) {
        const QRectF box(area.left(), area.top() + (isKeys ? 0 : height + gap), area.width(), height);
        const Matrix vectors = (isKeys ? scores.getKeys() : scores.getValues()).transpose();
        // The prompt sets the scale, so that reused columns keep their colours.
        const ColorScale scale = ColorScale::createDivergingScale(vectors.leftCols(getStep(frame).promptLength));
        canvas.drawText({nameColumn.left(), box.top(), nameColumn.width(), height}, isKeys ? "K" : "V",
                        canvas.getHeaderStyle());
        canvas.fillRect(box, canvas.getTint(canvas.theme.window, 0.6));
        paintCells(canvas, HitRegion::fromGrid(box, {0, 0, columnCount, toDouble(vectors.rows())}),
                   {Tile::fromMatrix(vectors), scale}, /*showsValues=*/false);
    }
    for (Index token = 0; token < tokenCount; ++token) {
        const QRectF column = getColumnsRect({token, token + 1});
        if (column.width() >= 8 && token > 0)
            canvas.fillRect({std::round(column.left()) - 1, column.top(), 2, column.height()}, canvas.theme.card);
        canvas.hitRegions.push_back({HitRegion::Kind::Token, column, token});
    }
    if (const Index hoveredKey = context.interaction.hoveredCell.key; Range{0, tokenCount}.contains(hoveredKey))
        canvas.drawOutline(getColumnsRect(toRange(hoveredKey)), canvas.theme.text, canvas.strokes.thin);
    const Range computedTokens{tokenCount - getStep(frame).forwardStats.computedRowCount, tokenCount};
    canvas.drawSelectionOutline(getColumnsRect(computedTokens).adjusted(0, -1, 0, 1), canvas.radii.sm);
}

void GenerateView::paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const {
    const double gap = canvas.spacing.xxl;
    const double minHeightForTwoLines = canvas.px(480);
    const double textHeight = canvas.px(area.height() < minHeightForTwoLines ? 62 : 84);
    paintGeneratedText(canvas, takeTop(area, textHeight), context);
    takeTop(area, gap / 4);
    paintPageInspector(canvas, area, context, /*minPageWidth=*/canvas.px(1'150));
    QRectF side = takeRight(area, area.width() * 0.44);
    paintGrowingMatrix(canvas, area.adjusted(0, 0, -gap, 0), context);
    const double minHeightForCache = canvas.px(220);
    const double minCacheHeight = canvas.px(121);
    const double maxCacheHeight = canvas.px(260);
    if (side.height() >= minHeightForCache)
        paintCache(canvas, takeBottom(side, std::clamp(side.height() * 0.48, minCacheHeight, maxCacheHeight)), context);
    paintNextToken(canvas, side.adjusted(0, 0, 0, -gap / 2), context);
}

} // namespace maskscope
