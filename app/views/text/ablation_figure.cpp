#include "app/rendering/candidates.h"
#include "app/rendering/figure_button.h"
#include "app/rendering/text.h"
#include "app/views/text/text_layout.h"
#include "core/mask/hidden_keys.h"

namespace maskscope {
namespace {

bool isSelectedKeyHidden(const PaintContext& context) {
    return std::ranges::contains(listHiddenKeys(context.frame.scene.masking.rule.expression),
                                 context.getSelectedCell().key);
}

TextStyle getPanelTitleStyle(const Canvas& canvas) {
    return {canvas.theme.text, canvas.theme.scaleToInt(16), QFont::Bold};
}

QString describeOutcomes(const PaintContext& context, const RowOutcome& current, const RowOutcome& toggled) {
    const Frame& frame = context.frame;
    const Candidate& target = current.candidates[0];
    const TokenId newTop = toggled.candidates[0].token;
    const QString targetText = quoteToken(frame.getTokenLabel(target.token));
    const QString before = formatPercent(target.probability);
    const QString after = formatPercent(toggled.targetProbability);
    QString change = translateText("%1 stays at %2", targetText, before);
    if (before != after)
        change = (toggled.targetProbability < target.probability ? tr("%1 falls from %2 to %3")
                                                                 : tr("%1 rises from %2 to %3"))
                     .arg(targetText, before, after);
    return newTop == target.token
               ? translateText("%1, and still leads.", change)
               : translateText("%1, and the model says %2.", change, quoteToken(frame.getTokenLabel(newTop)));
}

/// The most probable tokens as bars, and the continuation below them.
void paintOutcome(Canvas& canvas, QRectF area, const PaintContext& context, const RowOutcome& outcome,
                  const QColor& topColor) {
    const Frame& frame = context.frame;
    const double minHeightForContinuation = 3 * canvas.getLineHeight();
    const QRectF continuationLine =
        takeBottom(area, area.height() >= minHeightForContinuation ? canvas.getLineHeight() : 0);
    const double nameWidth = area.width() * 0.36;
    for (const Candidate& candidate : outcome.candidates) {
        if (area.height() < canvas.getLineHeight() - 1)
            break;
        QRectF line = canvas.takeLine(area);
        const bool isTop = candidate.token == outcome.candidates[0].token;
        canvas.drawText(takeLeft(line, nameWidth).adjusted(0, 0, -canvas.spacing.sm, 0),
                        formatToken(frame.getTokenLabel(candidate.token)),
                        isTop ? canvas.getBoldStyle() : canvas.getBodyStyle(), Qt::AlignRight);
        paintFractionBar(canvas, line, candidate.probability, isTop ? topColor : canvas.theme.neutralBar,
                         formatPercent(candidate.probability));
    }
    TokenIds tokens = outcome.continuation.value_or(TokenIds());
    if (tokens.empty() || continuationLine.isEmpty())
        return;
    // The query comes first, so that a token which continues its word is seen to.
    tokens.insert(tokens.begin(), frame.tokens[context.getSelectedCell().row]);
    canvas.drawText(continuationLine, frame.model->tokenizer->decode(tokens).replace(u'\n', u'↵').trimmed(),
                    canvas.getBodyStyle().withColor(topColor));
}

/// `texts` are the token, its weight and the new prediction. Returns the room for the bar after the first.
QRectF paintRankingRow(Canvas& canvas, QRectF line, const std::array<QString, 3>& texts, const TextStyle& style) {
    const double width = line.width();
    canvas.drawText(takeLeft(line, 0.26 * width).adjusted(0, 0, -canvas.spacing.xs, 0), texts[0], style);
    canvas.drawText(takeRight(line, 0.22 * width), texts[2], style);
    canvas.drawText(takeRight(line, 0.2 * width).adjusted(0, 0, -canvas.spacing.lg, 0), texts[1], style,
                    Qt::AlignRight);
    return line;
}

void paintRankedTokens(Canvas& canvas, QRectF area, const PaintContext& context, const TokenAblation& ablation) {
    const Frame& frame = context.frame;
    const Cell selected = context.getSelectedCell();
    const Vector weights = context.getAttention().compute(Stage::Weights, toRange(selected.row));
    const std::vector<AblationResult> ranked = ablation.rankResults();
    for (const AblationResult& result : ranked) {
        if (area.height() < canvas.getLineHeight() - 1 || result.klDivergence == 0)
            break;
        const Index key = result.tokenIndex;
        const QRectF line = canvas.takeLine(area);
        if (key == selected.key || key == context.interaction.hoveredCell.key)
            canvas.fillRect(line.adjusted(-canvas.spacing.xs, 0, canvas.spacing.xs, 0),
                            key == selected.key ? canvas.getTint(canvas.theme.selection, 0.13)
                                                : canvas.theme.hoverColor,
                            canvas.radii.md);
        const QRectF barArea =
            paintRankingRow(canvas, line,
                            {formatIndexedToken(key, frame.keyLabels[key]), formatNumber(weights[key], 2),
                             formatToken(frame.getTokenLabel(result.topToken))},
                            canvas.getBodyStyle());
        paintFractionBar(canvas, barArea.adjusted(0, 0, canvas.spacing.xl, 0),
                         result.klDivergence / ranked[0].klDivergence, canvas.theme.accent,
                         formatWeight(result.klDivergence));
        canvas.hitRegions.push_back({HitRegion::Kind::Key, line, key});
    }
    if (ablation.isComplete && (ranked.empty() || ranked[0].klDivergence == 0))
        canvas.drawParagraph(area, tr("Hiding one other token never changes this prediction."), canvas.getMutedStyle());
}

} // namespace

void paintToggleKeyButton(Canvas& canvas, QRectF& line, const PaintContext& context) {
    const QString key = quoteToken(context.frame.keyLabels[context.getSelectedCell().key]);
    QString text = isSelectedKeyHidden(context) ? translateText("Show %1", key) : translateText("Hide %1", key);
    if (context.frame.model) // the panel's title names the token
        text = isSelectedKeyHidden(context) ? tr("Show it again") : tr("Keep it hidden");
    paintButton(canvas, line, context.interaction, text, std::to_underlying(TextButton::ToggleKey));
}

void paintOutcomes(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    const Cell cell = context.getSelectedCell();
    const bool isHidden = isSelectedKeyHidden(context);
    QRectF title = takeTop(area, canvas.getTitleHeight());
    paintToggleKeyButton(canvas, title, context);
    canvas.drawText(
        title,
        (isHidden ? tr("If %1 were not hidden") : tr("If %1 were hidden")).arg(quoteToken(frame.keyLabels[cell.key])),
        getPanelTitleStyle(canvas));
    const TextAnalysis* analysis = findTextAnalysis(context);
    if (analysis != nullptr && !analysis->errorMessage.isEmpty())
        return canvas.drawParagraph(area, analysis->errorMessage, canvas.getBodyStyle().withColor(canvas.theme.danger));

    const QRectF sentenceLine = takeBottom(area, canvas.getLineHeight());
    QRectF left = takeLeftHalf(area, canvas.spacing.lg);
    canvas.drawText(canvas.takeLine(left), translateText("After %1, now", quoteToken(frame.queryLabels[cell.row])),
                    canvas.getHeaderStyle());
    canvas.drawText(canvas.takeLine(area),
                    (isHidden ? tr("Without hide_keys(%1)") : tr("With hide_keys(%1)")).arg(cell.key),
                    canvas.getHeaderStyle());
    const std::optional<RowOutcome> current = analysis != nullptr ? analysis->current : std::nullopt;
    const std::optional<RowOutcome> toggled = current && analysis->cell == cell ? analysis->toggled : std::nullopt;
    if (current)
        paintOutcome(canvas, left, context, *current, canvas.theme.accent);
    if (!current || !toggled)
        return canvas.drawMutedText(canvas.takeLine(area), tr("Computing…"));
    paintOutcome(canvas, area, context, *toggled, canvas.theme.selection);
    canvas.drawText(sentenceLine, describeOutcomes(context, *current, *toggled), canvas.getBodyStyle());
}

void paintAblationRanking(Canvas& canvas, QRectF area, const PaintContext& context) {
    const TextAnalysis* analysis = findTextAnalysis(context);
    const TokenAblation ablation = analysis != nullptr ? analysis->ablation : TokenAblation();
    const bool isPending = !ablation.isComplete && (analysis == nullptr || analysis->errorMessage.isEmpty());
    QRectF title = takeTop(area, canvas.getTitleHeight());
    if (isPending)
        paintButton(canvas, title, context.interaction, shouldRunAblation(context) ? tr("Cancel") : tr("Rank them"),
                    std::to_underlying(TextButton::ToggleAblation));
    canvas.drawText(title, tr("Which words matter most"), getPanelTitleStyle(canvas));
    if (isPending) {
        QRectF line = takeBottom(area, canvas.getLineHeight());
        const double progress = analysis != nullptr ? analysis->ablationProgress : 0;
        const QString status =
            translateText("%1 of %2 tokens, %3 of the work", formatInteger(std::ssize(ablation.results)),
                          formatInteger(context.getAttention().getKeyCount() - 1), formatPercent(progress));
        canvas.drawLeadingText(line, status, canvas.getMutedStyle(), canvas.spacing.lg);
        QRectF bar(line.left(), line.center().y() - canvas.radii.sm, std::max(0.0, line.width()), 2 * canvas.radii.sm);
        canvas.fillRect(bar, canvas.theme.border, canvas.radii.sm);
        bar.setWidth(bar.width() * progress);
        canvas.fillRect(bar, canvas.theme.accent, canvas.radii.sm);
    }
    const QRectF barHeader = paintRankingRow(canvas, canvas.takeLine(area),
                                             {tr("if hidden"), tr("weight"), tr("then says")}, canvas.getHeaderStyle());
    canvas.drawText(barHeader, tr("change (KL)"), canvas.getHeaderStyle());
    paintRankedTokens(canvas, area, context, ablation);
}

} // namespace maskscope
