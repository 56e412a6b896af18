#include "app/rendering/text.h"
#include "app/views/leak/leak_layout.h"

namespace maskscope {
namespace {

Answer computeInfluenceAnswer(const PaintContext& context, bool isLookbackQuestion) {
    const InfluenceResult& influence = getInfluence(context.frame);
    const Index layer = getLeakLayerIndex(context);
    const InfluenceSummary summary = summarizeInfluence(influence, layer);
    QString leakText = summary.roundingCount > 0 ? tr("Every such distance is 0 or only float32 rounding.")
                                                 : tr("Every such distance is exactly 0.");
    if (summary.leakCount > 0)
        leakText = formatCount("It does in %n cases.", "It does in 1 case.", summary.leakCount);
    Answer answer = createYesNoAnswer(tr("Can a later token change an earlier position's output?"),
                                      summary.leakCount > 0, leakText);
    if (isLookbackQuestion)
        answer = createCountAnswer(
            translateText("After layer %1, how many positions ahead can a token's change reach?", layer),
            summary.maxLookback,
            translateText("%1, after %2.", summary.maxLookback, formatCount("%n layers", "1 layer", layer + 1)));
    if (!influence.isComplete())
        return markAnswerUnknown(answer, tr("Not known yet: the leak test is still running."));
    if (summary.nanCount > 0 && (isLookbackQuestion || summary.leakCount == 0))
        return markAnswerUnknown(answer, tr("Not known, because some distances are NaN."));
    return answer;
}

} // namespace

std::vector<QuestionType> LeakLayout::listQuestionTypes() const {
    std::vector<QuestionType> types = Layout::listQuestionTypes();
    types.emplace_back("reach", QuestionType::Kind::Number, tr("Number: how far a change reaches"),
                       std::bind_back(computeInfluenceAnswer, /*isLookbackQuestion=*/true));
    types.emplace_back("future-leaks", QuestionType::Kind::Choice, tr("Choice: does the future leak?"),
                       std::bind_back(computeInfluenceAnswer, /*isLookbackQuestion=*/false));
    return types;
}

AccessibleTable LeakLayout::createAccessibleTable(const PaintContext& context) const {
    return createTokenTable(context, [context](Cell cell) {
        const InfluenceResult& influence = getInfluence(context.frame);
        const Index layer = getLeakLayerIndex(context);
        const QString row = quoteToken(context.frame.queryLabels[cell.row]);
        const QString key = quoteToken(context.frame.keyLabels[cell.key]);
        if (!influence.isColumnMeasured[cell.key])
            return translateText("Row %1, key %2: not measured yet.", row, key);
        const float distance = influence.byLayer[layer](cell.row, cell.key);
        QString text = translateText("Replacing key %1 moves row %2 by %3 after layer %4.", key, row,
                                     formatNumber(distance, 3), layer);
        const bool exceedsRounding = distance > influence.roundingByLayer[layer][cell.row];
        if (exceedsRounding && cell.key > cell.row)
            return translateText("%1 That is a leak.", text);
        return distance > 0 && !exceedsRounding ? translateText("%1 That is only rounding.", text) : text;
    });
}

QString describeInfluence(const Influence& influence, Index layerIndex) {
    const InfluenceSummary summary = summarizeInfluence(influence, layerIndex);
    const Index tokenCount = std::ssize(influence.isColumnMeasured);
    if (!influence.isComplete()) {
        const QString progress = translateText(
            "Measured %1 of %2 columns.", formatInteger(influence.countMeasuredColumns()), formatInteger(tokenCount));
        return summary.leakCount > 0 ? translateText("%1 The future leaks: in %2 so far.", progress,
                                                     formatCount("%n cases", "1 case", summary.leakCount))
                                     : translateText("%1 No verdict yet.", progress);
    }
    if (summary.leakCount > 0)
        return translateText("The future leaks: in %1 of %2 a later token moves an earlier position.",
                             formatInteger(summary.leakCount),
                             formatCount("%n cases", "1 case", tokenCount * (tokenCount - 1) / 2));
    if (summary.nanCount > 0)
        return tr("No verdict: %1 NaN, because the model's output is NaN under this mask and method.")
            .arg(formatCount("%n distances are", "1 distance is", summary.nanCount));
    return (summary.roundingCount > 0
                ? tr("No leak: earlier positions move only by rounding. A change reaches at most %1 ahead.")
                : tr("No leak: no token moves an earlier position at all. A change reaches at most %1 ahead."))
        .arg(formatCount("%n positions", "1 position", summary.maxLookback));
}

} // namespace maskscope
