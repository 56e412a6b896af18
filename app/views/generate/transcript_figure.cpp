#include "app/rendering/chips.h"
#include "app/rendering/text.h"
#include "app/views/generate/generate_view.h"

namespace maskscope {
namespace {

/// Marks a generated token: solid, or dashed if `isFromOtherMask`.
void paintUnderline(Canvas& canvas, const QRectF& chip, bool isFromOtherMask) {
    const double y = chip.bottom() + canvas.spacing.xxs;
    const QColor color = isFromOtherMask ? canvas.theme.danger : canvas.theme.accent;
    QPen pen(color, canvas.strokes.medium, Qt::SolidLine, Qt::FlatCap);
    if (isFromOtherMask)
        pen.setDashPattern({2.5, 1.5});
    canvas.painter.setPen(pen);
    canvas.painter.drawLine(QLineF(chip.left() + canvas.spacing.xs, y, chip.right() - canvas.spacing.xs, y));
}

std::pair<QString, TextStyle> describeGeneratedText(const Canvas& canvas, const PaintContext& context) {
    const Frame& frame = context.frame;
    const StopReason stopReason = getStep(frame).stopReason;
    const QString stopText =
        stopReason == StopReason::None ? QString() : describeStopReason(stopReason, frame.model->config);
    if (const QString otherMaskings = describeOtherMaskings(frame.scene); !otherMaskings.isEmpty())
        return {(otherMaskings + u' ' + stopText).trimmed(), canvas.getBodyStyle().withColor(canvas.theme.danger)};
    if (!stopText.isEmpty())
        return {stopText, canvas.getBoldStyle()};

    QStringList sentences;
    if (const Index tokenCount = std::ssize(getGeneratedTokens(frame.scene)); tokenCount > 0) {
        const Index row = context.getSelectedCell().row;
        sentences.append(
            formatCount("%n tokens generated (underlined).", "1 token generated (underlined).", tokenCount));
        if (getPhase(context) != GenerationPhase::Mask && !context.isRowCovered(row))
            sentences.append(
                translateText("The shade is how much %1 reads each token.", quoteToken(frame.keyLabels[row])));
    } else if (context.interaction.isInteractive) {
        if (frame.scene.modelName == QLatin1String(builtinModelName))
            sentences.append(tr("This is a small model that knows only simple stories."));
        sentences.append(tr("Press Step or Space to add a token."));
    }
    return {sentences.join(u' '), canvas.getMutedStyle()};
}

} // namespace

void paintGeneratedText(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    const GenerationStep& step = getStep(frame);
    const std::optional<GenerationPhase> phase = getPhase(context);
    QStringList labels = frame.keyLabels;
    if (step.stopReason == StopReason::None && !context.hasCoveredRows() &&
        phase.value_or(GenerationPhase::Append) == GenerationPhase::Append)
        labels.append(frame.getTokenLabel(step.nextPrediction.chosen.token));

    const auto [caption, style] = describeGeneratedText(canvas, context);
    const double minHeightForWrapping = canvas.px(72);
    const bool isWrapped =
        area.height() >= minHeightForWrapping && Canvas::countLines(area.width(), caption, style) > 1;
    canvas.drawParagraph(takeBottom(area, (isWrapped ? 2 : 1) * canvas.getLineHeight() + canvas.spacing.xxs), caption,
                         style);
    const Index row = context.getSelectedCell().row;
    const ChipLayout layout(canvas, area.adjusted(0, 0, 0, -canvas.spacing.xs), labels,
                            row + 1 == frame.keyLabels.size() ? labels.size() - 1 : row, isWrapped ? 1 : 2);
    paintChips(canvas, layout, labels.size(), context, canvas.theme.accent, phase != GenerationPhase::Mask);
    for (const Chip& chip : layout.chips)
        if (chip.index >= step.promptLength && chip.index < frame.keyLabels.size())
            paintUnderline(canvas, chip.rect, isFromOtherMasking(frame.scene, chip.index - step.promptLength));
}

} // namespace maskscope
