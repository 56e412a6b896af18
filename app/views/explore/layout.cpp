#include "app/views/explore/layout.h"
#include "app/views/common/side_panel/inspector_figure.h"

namespace maskscope {
namespace {

ViewInfo markAsLayout(ViewInfo info) {
    info.isLayout = true;
    info.playbackPosition = &Navigation::revealedTokenCount;
    return info;
}

QString getUsageHint(const PaintContext& context, const LayoutInfo& layout) {
    const Frame& frame = context.frame;
    if (context.interaction.isPainting)
        return tr("Painting: click or drag to hide or show cells. X and Shift+arrows do the same; P stops.");
    if (layout.usageHint != nullptr)
        return tr(layout.usageHint);
    if (frame.scene.source.isExample() && frame.scene.source.example.words != ExampleSource().words)
        return tr("These words only label the example's vectors. To run them through a model, choose it above.");
    if (frame.model && frame.scene.modelName == QLatin1String(builtinModelName))
        return tr("This is a small model that knows only simple stories. A · in a token marks a space.");
    if (frame.keyLabels.size() > 24)
        return tr("Scroll or pinch to zoom, and drag to pan. Click a cell to see its row worked out.");
    return tr("Click any cell to see its row worked out. T flips the triangle; M turns the mask off and on.");
}

} // namespace

Layout::Layout(ViewInfo viewInfo, LayoutInfo layoutInfo)
    : View(markAsLayout(std::move(viewInfo))), layoutInfo(std::move(layoutInfo)) {}

std::any Layout::computeResult(EvaluationContext& evaluation) const {
    // The token strip quotes the model's prediction where that is cheap.
    constexpr Index maxPredictedTokenCount = 64;
    evaluation.evaluateSource();
    evaluation.frame.heatmap.stages = layoutInfo.stages;
    if (info.requiresModel && !evaluation.frame.model)
        throwError("This view needs a model: give it a text.");
    if (evaluation.frame.model)
        evaluation.shareForwardPass();
    if (evaluation.frame.model && std::ssize(evaluation.getRevealedTokens()) <= maxPredictedTokenCount)
        evaluation.predictRows();
    return computeLayoutResult(evaluation);
}

std::optional<PlaybackStep> Layout::computeStep(Snapshot snapshot, const Frame* frame, StepDirection direction) const {
    const Index tokenCount = frame != nullptr ? frame->keyLabels.size() : 0;
    Index& revealedCount = snapshot.navigation.revealedTokenCount;
    if (tokenCount <= 1 || (direction == StepDirection::Back && revealedCount == 1))
        return std::nullopt;
    // 0 stands for all tokens, so a step forward from there starts again with the first.
    if (direction == StepDirection::Forward)
        ++revealedCount;
    else
        revealedCount = (revealedCount == 0 ? tokenCount : revealedCount) - 1;
    if (revealedCount >= tokenCount)
        revealedCount = 0;
    return PlaybackStep{.snapshot = snapshot, .stopsPlaying = revealedCount == 0};
}

void Layout::paintCaption(Canvas& canvas, const QRectF& rect, const PaintContext& context) const {
    const InteractionState& interaction = context.interaction;
    if (context.hasCoveredRows()) {
        if (interaction.isInteractive && !interaction.question.isUnanswered)
            canvas.drawParagraph(rect, tr("Page Down uncovers the next row; C uncovers all."), canvas.getMutedStyle());
        return;
    }
    const bool isCellHovered = Range{0, context.getAttention().getQueryCount()}.contains(interaction.hoveredCell.row) &&
                               Range{0, context.getAttention().getKeyCount()}.contains(interaction.hoveredCell.key);
    if (layoutInfo.describesWeights && isCellHovered)
        canvas.drawParagraph(rect, describeCell(context.frame, interaction.hoveredCell), canvas.getBodyStyle());
    else if (const QString edgeCase = describeEdgeCase(context.frame);
             layoutInfo.describesWeights && !edgeCase.isEmpty() && !interaction.isPainting)
        canvas.drawParagraph(rect, edgeCase, canvas.getBodyStyle());
    else if (interaction.isInteractive)
        canvas.drawParagraph(rect, getUsageHint(context, layoutInfo), canvas.getMutedStyle());
}

void Layout::paintCard(Canvas& canvas, QRectF area, const PaintContext& context, QSizeF controlsSize) const {
    Legend legend(canvas, takeBottom(area, Legend::getHeight(canvas)).adjusted(0, 0, -controlsSize.width(), 0));
    const double minWidthForOneLine = canvas.px(680);
    // The caption's height must not depend on its text, or hovering would move the cells.
    const double captionHeight =
        canvas.spacing.xxs + canvas.getLineHeight() * (area.width() < minWidthForOneLine ? 2 : 1);
    const double minHeightForCaption = canvas.px(340);
    if (layoutInfo.hasCaption && (context.interaction.isInteractive || area.height() >= minHeightForCaption)) {
        paintCaption(canvas, takeBottom(area, captionHeight), context);
        takeBottom(area, canvas.spacing.xxs);
    }
    takeBottom(area, canvas.spacing.xs);
    if (context.hasCoveredRows() && !info.supportsRowCover)
        canvas.drawPlaceholder(area, canvas.radii.lg);
    else
        paintFigure(canvas, area, context, legend);
    if (layoutInfo.group != LayoutGroup::WholeModel && layoutInfo.hasTokenStrip && context.frame.model)
        legend.addText(describeShownAttention(context.frame));
}

void Layout::paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const {
    paintPageInspector(canvas, area, context, /*minPageWidth=*/canvas.px(950));
    paintCard(canvas, area, context, /*controlsSize=*/QSizeF(0, 0));
}

} // namespace maskscope
