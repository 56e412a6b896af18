#include "app/views/explore/stage_pair_layout.h"

#include "app/rendering/figure_button.h"

namespace maskscope {
namespace {

enum class StagePairButton : std::uint8_t { Enlarge, OpenText };

HeatmapPanel createStagePanel(const Canvas& canvas, const PaintContext& context, Stage stage) {
    const Heatmap heatmap = context.createHeatmap(stage);
    const auto createTitledPanel = [&](const QString& title, const QString& subtitle) {
        return createPanel(canvas, context, heatmap, title, subtitle);
    };
    if (stage == Stage::UnmaskedWeights)
        return createTitledPanel(tr("Before masking"), tr("softmax(scores): the mask is not applied"));
    if (stage == Stage::Mask)
        return createTitledPanel(tr("The mask"), describeMaskEncoding(heatmap));
    if (stage == Stage::Difference)
        return createTitledPanel(tr("After − before"), tr("where weight left, and where it arrived"));
    const QString effect = describeMaskEffect(context.frame);
    const bool isExact = context.frame.scene.masking.config.isExact();
    return createTitledPanel(tr("After masking"), isExact ? translateText("softmax(masked): %1", effect) : effect);
}

void paintStagePair(Canvas& canvas, QRectF area, const PaintContext& context, Stage first, Stage second) {
    const double minHeightForAxisTitles = canvas.px(300);
    const bool showsAxisTitles = area.height() >= minHeightForAxisTitles;
    const QRectF sideTitle = takeLeft(area, showsAxisTitles ? canvas.getLineHeight() : 0);
    const QRectF leftArea = takeLeftHalf(area, canvas.spacing.lg);
    HeatmapPanel left = createStagePanel(canvas, context, first);
    HeatmapPanel right = createStagePanel(canvas, context, second);
    left.columnTitle = right.columnTitle = showsAxisTitles ? tr("key: the token being read") : QString();
    left.subtitleLineCount = right.subtitleLineCount =
        countSubtitleLines(canvas, area.width(), left.subtitle, right.subtitle);
    left.hasMinimap = false;
    const HitRegion leftGrid = paintPanel(canvas, leftArea, left, context);
    paintPanel(canvas, area, right, context);
    if (!showsAxisTitles)
        return;

    QString rowTitle = tr("query: the token that reads");
    if (canvas.measureMutedText(rowTitle) / 2 > area.bottom() - leftGrid.rect.center().y())
        rowTitle = tr("query");
    const double length = canvas.measureMutedText(rowTitle);
    const double x = std::max(sideTitle.left() + canvas.spacing.sm,
                              leftGrid.rect.left() - right.rowAxis.getWidth() - canvas.spacing.lg);
    canvas.drawRotatedText({x, leftGrid.rect.center().y() + length / 2}, 90, length + 1, rowTitle,
                           canvas.getMutedStyle());
}

/// The stage that is not large, below its title.
void paintSmallStage(Canvas& canvas, QRectF area, const PaintContext& context, Stage stage) {
    QRectF title = takeTop(area, canvas.getTitleHeight());
    paintButton(canvas, title, context.interaction, tr("Enlarge"), std::to_underlying(StagePairButton::Enlarge));
    canvas.drawText(title, createStagePanel(canvas, context, stage).title, canvas.getBoldStyle());
    area.adjust(canvas.spacing.xxs, canvas.spacing.xs, 0, -canvas.spacing.md);
    const QSizeF size = getAllCells(context.frame).size().scaled(area.size(), Qt::KeepAspectRatio);
    if (area.height() >= canvas.getTitleHeight())
        paintThumbnail(canvas, {area.topLeft(), size.expandedTo({canvas.spacing.xl, canvas.spacing.xl})}, context,
                       stage);
}

std::vector<Stage> listPooledStages(std::vector<Stage> stages) {
    std::erase(stages, Stage::Mask); // it is always pooled
    return stages;
}

} // namespace

StagePairLayout::StagePairLayout(ViewInfo viewInfo, LayoutGroup group, Stage first, Stage second)
    : Layout(std::move(viewInfo), {.stages = listPooledStages({first, second}), .group = group, .hasCellGrid = true}),
      first_(first), second_(second) {}

bool StagePairLayout::isCramped(const Theme& theme, QSizeF size, const Frame& frame) const {
    // Around each of two grids: labels, row sums, headings, the caption and the legend.
    const QSizeF margins(theme.px(152), theme.px(232));
    const QSizeF gridSize = QSizeF(size.width() / 2, size.height()) - margins;
    const double neededSide = getAllCells(frame).width() * Axis::getMinLabelPitch(theme);
    constexpr Index maxAlwaysPairedCount = 12;
    return frame.keyLabels.size() > maxAlwaysPairedCount && !Axis::areLabelsNumeric(frame.keyLabels) &&
           neededSide > std::min(gridSize.width(), gridSize.height());
}

void StagePairLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    paintStagePair(canvas, area, context, first_, second_);
    addLegendEntries(context, legend);
}

void StagePairLayout::paintCard(Canvas& canvas, QRectF area, const PaintContext& context, QSizeF controlsSize) const {
    if (!isCramped(canvas.theme, area.size(), context.frame))
        return Layout::paintCard(canvas, area, context, controlsSize);
    // The matrix takes the full height, and all else goes in a column beside it.
    const double matrixWidth = area.height() + canvas.px(70);
    QRectF column = takeRight(area, std::clamp(area.width() - matrixWidth, canvas.px(236), canvas.px(400)));
    takeRight(area, canvas.spacing.md);
    const bool isFirstLarge = context.interaction.enlargesFirstPanel;
    HeatmapPanel panel = createStagePanel(canvas, context, isFirstLarge ? first_ : second_);
    canvas.drawWrappedHeading(column, std::exchange(panel.title, {}), std::exchange(panel.subtitle, {}));
    if (context.frame.model)
        canvas.drawTopParagraph(column, describeShownAttention(context.frame), canvas.getBodyStyle(),
                                canvas.spacing.xs);

    takeBottom(column, controlsSize.height());
    Legend legend(canvas, takeBottom(column, Legend::getHeight(canvas) + 2 * canvas.getLabelHeight()));
    addLegendEntries(context, legend);
    const double minHeightForCaption = canvas.px(190);
    if (column.height() >= minHeightForCaption)
        paintCaption(canvas, takeBottom(column, 4 * canvas.getLineHeight()), context);
    paintSmallStage(canvas, column, context, isFirstLarge ? second_ : first_);
    const HitRegion grid = paintPanel(canvas, area, panel, context);
    // Indices take less height than words, which leaves room above them.
    QRectF topLine(area.topLeft(), QSizeF(grid.rect.right() - area.left(), canvas.getTitleHeight()));
    if (grid.getMinCellSide() < Axis::getMinLabelPitch(canvas.theme) &&
        topLine.bottom() <= grid.rect.top() - canvas.getLabelHeight())
        paintButton(canvas, topLine, context.interaction, tr("Too long for words here: read it as text →"),
                    std::to_underlying(StagePairButton::OpenText));
}

void StagePairLayout::handleItemClick(EditorContext editor, Index itemIndex) const {
    if (static_cast<StagePairButton>(itemIndex) == StagePairButton::OpenText)
        return selectLayout(editor, textLayoutId);
    editor.viewState.editInteraction(
        [](DisplayState& display) { display.enlargesFirstPanel = !display.enlargesFirstPanel; });
}

} // namespace maskscope
