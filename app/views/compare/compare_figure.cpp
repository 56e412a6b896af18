#include "app/rendering/candidates.h"
#include "app/rendering/text.h"
#include "app/views/compare/compare_layout.h"
#include "core/mask/description.h"

namespace maskscope {
namespace {

void paintContinuationPreview(Canvas& canvas, QRectF area, const Frame& frame, const ContinuationPreview& preview) {
    canvas.fillRect(takeTop(area, 1), canvas.theme.border);
    takeTop(area, canvas.spacing.xs);
    QRectF continuationRect = takeBottom(area, 2 * canvas.getLineHeight());
    const double labelWidth = canvas.px(48);
    canvas.drawMutedText(takeLeft(area, labelWidth).adjusted(0, 0, 0, canvas.getLineHeight() - area.height()),
                         tr("next"));
    paintCandidates(canvas, area, frame, preview.nextPrediction);
    canvas.drawMutedText(takeLeft(continuationRect, labelWidth).adjusted(0, 0, 0, -canvas.getLineHeight()), tr("then"));
    const QString text = frame.model->tokenizer->decode(preview.continuation).replace(u'\n', u'↵').simplified();
    canvas.drawParagraph(continuationRect, preview.continuation.empty() ? tr("(the context is full)") : u'…' + text,
                         canvas.getBodyStyle().toBold(QFont::Medium));
}

void paintComparisonPanel(Canvas& canvas, QRectF area, const PaintContext& context, bool isPinned) {
    const Frame& frame = context.frame;
    const auto& result = frame.getResult<CompareResult>();
    const HeatmapData& pinnedHeatmap = frame.extraHeatmaps[result.pinnedHeatmap];
    const Masking& pinnedMasking = frame.scene.viewSettings.get<CompareSettings>().pinnedMasking;
    const Masking& masking = isPinned ? pinnedMasking : frame.scene.masking;
    const QString expression = masking.rule.expression.getText().simplified();
    const Mask& mask = (isPinned ? pinnedHeatmap : frame.heatmap).attention->getMask();
    QString subtitle = describeMaskRule(masking.rule) == expression ? QString() : describeMaskRule(masking.rule);
    if (mask.getQueryPosition(0) != frame.firstQueryIndex)
        subtitle = mask.getAlignment() == Alignment::TopLeft ? tr("aligned top-left") : tr("aligned bottom-right");
    if (!masking.config.isExact())
        subtitle = describeMaskingMethod(masking.config);
    if (!isPinned && pinnedMasking == frame.scene.masking)
        subtitle = tr("choose another mask above");

    QRectF heading = takeTop(area, canvas.getTitleHeight());
    const QString title = (isPinned ? tr("Pinned: %1") : tr("Now: %1")).arg(expression);
    canvas.drawLeadingText(heading, title, canvas.getTitleStyle(), canvas.spacing.md);
    canvas.drawMutedText(heading, subtitle);
    const double minHeightForPreview = canvas.px(310);
    const double previewHeight = canvas.px(106);
    const auto& preview = isPinned ? result.pinnedPreview : result.preview;
    if (preview && area.height() >= minHeightForPreview)
        paintContinuationPreview(canvas, takeBottom(area, previewHeight), frame, *preview);
    takeBottom(area, canvas.spacing.md);

    const Heatmap heatmap =
        isPinned ? Heatmap::fromStage(pinnedHeatmap, Stage::Weights) : context.createHeatmap(Stage::Weights);
    HeatmapPanel panel = createPanel(canvas, context, heatmap);
    panel.hasMinimap = !isPinned;
    paintPanel(canvas, area, panel, context);
}

} // namespace

void CompareLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    const Frame& frame = context.frame;
    paintComparisonPanel(canvas, takeLeftHalf(area, canvas.spacing.xxl), context, /*isPinned=*/true);
    paintComparisonPanel(canvas, area, context, /*isPinned=*/false);
    legend.addWeightEntries(frame.heatmap, &frame.extraHeatmaps[frame.getResult<CompareResult>().pinnedHeatmap]);
}

} // namespace maskscope
