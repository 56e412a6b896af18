#include "app/rendering/captions.h"

#include "app/rendering/text.h"

#include <algorithm>

namespace maskscope {
namespace {

/// "“one” and “step”", or a count if there are many.
QString describeMaskedTokens(const Frame& frame, const SoftmaxRowTrace& row) {
    const Index hiddenCount = row.weights.size() - row.visibleCount;
    if (hiddenCount > 2)
        return translateText("The %1 hidden tokens", formatInteger(hiddenCount));
    QStringList names;
    for (Index key = 0; key < row.weights.size(); ++key) {
        if (frame.getAttention().getMask().isVisible(row.row, key))
            continue;
        const QString name = quoteToken(frame.keyLabels[key]);
        const auto hasSameName = [&](const QString& label) { return quoteToken(label) == name; };
        if (std::ranges::count_if(frame.keyLabels, hasSameName) > 1) // the label alone would be ambiguous
            return hiddenCount == 1 ? translateText("The hidden key %1", key)
                                    : translateText("The %1 hidden tokens", hiddenCount);
        names.append(name);
    }
    return names.size() == 1 ? names[0] : translateText("%1 and %2", names[0], names[1]);
}

QString describeEmptyRow(EmptyRowCause cause, const MaskingConfig& config, const SoftmaxRowTrace& row) {
    const QString reason =
        cause == EmptyRowCause::NoVisibleKey ? tr("No key is visible") : tr("Every visible score is −∞");
    if (row.weightSum > 0)
        return translateText("%1, yet the softmax must share out 1: all of this row's weight lies on hidden tokens.",
                             reason);
    if (std::isnan(row.weightSum))
        return translateText("%1, so renormalizing divides 0 by 0, which is NaN.", reason);
    if (config.method == MaskingMethod::After && row.expSum > 0)
        return translateText("%1, so the mask wipes out the whole row.", reason);
    if (config.method == MaskingMethod::AfterRenormalize && row.expSum > 0)
        return translateText("%1, so the mask wipes out the whole row. Renormalizing would give 0 ÷ 0 = NaN; Maskscope "
                             "shows zeros.",
                             reason);
    return translateText("%1. A plain softmax gives 0 ÷ 0 = NaN here; Maskscope shows zeros, as PyTorch's SDPA does.",
                         reason);
}

/// How the visible weights grow, in a row that sums to 1 and has no weight on masked cells.
QString describeRenormalization(const Frame& frame, const SoftmaxRowTrace& row) {
    if (row.visibleCount == 1)
        return tr("The one visible token now takes all of it.");
    if (row.unmaskedVisibleWeight < 1e-6 || row.bias.size() > 0)
        return translateText("The %1 visible tokens now share all of it.", formatInteger(row.visibleCount));
    const double factor = 1 / row.unmaskedVisibleWeight;
    const QString growthText =
        factor < 1.005 ? translateText("by %1", formatPercent(row.unmaskedHiddenWeight / row.unmaskedVisibleWeight))
                       : translateText("×%1", formatNumber(factor, 2));
    if (frame.getAttention().getMaskingConfig().method == MaskingMethod::AfterRenormalize)
        return translateText("Masking leaves a sum of %1. Divided by it, the %2 visible weights each grow %3.",
                             formatNumber(row.unmaskedVisibleWeight, 3), formatInteger(row.visibleCount), growthText);
    // A model's scores depend on the mask, so its weights may also have changed since the previous mask.
    return (frame.model ? tr("Compared with these same scores unmasked, the %1 visible weights each grow %2.")
                        : tr("The %1 visible weights each grow %2, so the row still sums to 1."))
        .arg(formatInteger(row.visibleCount), growthText);
}

QString describeWeightRedistribution(const Frame& frame, const SoftmaxRowTrace& row) {
    const MaskingConfig& config = frame.getAttention().getMaskingConfig();
    if (row.maskedScores.hasNaN())
        return tr("A hidden score is −∞, and −∞ × 0 is NaN, so the softmax is undefined.");
    if (const auto cause = frame.getAttention().findEmptyRowCause(row.row))
        return describeEmptyRow(*cause, config, row);
    if (row.visibleCount == row.weights.size() && row.bias.size() > 0)
        return tr("Nothing is hidden from this row.");
    if (row.visibleCount == row.weights.size())
        return tr("Nothing is hidden from this row, so its weights are the same before and after.");
    if (std::isnan(row.weightSum) && config.method == MaskingMethod::AfterRenormalize)
        return tr("Every visible weight underflowed to 0 before the mask, so renormalizing divides 0 by 0.");
    if (std::isnan(row.weightSum))
        return tr("A masked score overflows float32, so the weights are NaN.");

    const QString hiddenWeightText = translateText("%1 held %2 of this row.", describeMaskedTokens(frame, row),
                                                   formatPercent(row.unmaskedHiddenWeight));
    if (config.method == MaskingMethod::After)
        return translateText("%1 The softmax × the mask throws their weight away, so the row sums to %2, and hidden "
                             "scores still shape the rest.",
                             hiddenWeightText, formatNumber(row.weightSum, 2));
    if (row.hiddenWeight > 0 && config.method == MaskingMethod::Multiply)
        return translateText("%1 A score of 0 hides nothing, because exp(0) = 1: %2 still lies on hidden tokens.",
                             hiddenWeightText, formatPercent(row.hiddenWeight));
    if (row.hiddenWeight > 0)
        return translateText("%1 A fill of %2 is too weak: %3 still lies on hidden tokens.", hiddenWeightText,
                             formatFill(config.fillValue), formatPercent(row.hiddenWeight));
    return hiddenWeightText + u' ' + describeRenormalization(frame, row);
}

} // namespace

QString formatRowTitle(const Frame& frame, const SoftmaxRowTrace& row) {
    const QString& label = frame.queryLabels[row.row];
    return label == QString::number(row.row) ? translateText("Row %1", row.row)
                                             : translateText("Row %1: %2", row.row, quoteToken(label));
}

QString formatRowSubtitle(const Frame& frame, const SoftmaxRowTrace& row) {
    const QString tokens = formatCount("%n tokens", "1 token", frame.getAttention().getKeyCount());
    const QString format = row.hiddenWeight > 0 ? tr("should see %1 of %2") : tr("sees %1 of %2");
    return format.arg(formatInteger(row.visibleCount), tokens);
}

QString describeRow(const Frame& frame, const SoftmaxRowTrace& row) {
    if (const Attention& attention = frame.getAttention(); attention.isMean())
        return translateText("Each weight is the mean over the %1 heads of this layer. Every head has scores and a "
                             "softmax of its own; choose one to see them.",
                             attention.getHeadCount());
    QStringList sentences{describeWeightRedistribution(frame, row)};
    if (row.bias.size() > 0)
        sentences.append(tr("The mask also adds a bias to the scores."));
    if (row.shift != 0)
        sentences.append(translateText("To keep exp in range, the row's maximum, %1, is subtracted first.",
                                       formatNumber(row.shift, 4)));
    return sentences.join(u' ');
}

QString describeContext(const Frame& frame, const SoftmaxRowTrace& row) {
    constexpr Index maxTermCount = 4;
    QString result = formatVector(row.context, 2, 3).replace(u' ', QChar::Nbsp);
    if (row.weights.hasNaN())
        return result;
    std::vector<Index> keys;
    for (Index key = 0; key < row.weights.size(); ++key)
        if (row.weights[key] != 0)
            keys.push_back(key);
    const Index termCount = std::ssize(keys) <= maxTermCount ? std::ssize(keys) : maxTermCount - 1;
    std::ranges::partial_sort(keys, keys.begin() + termCount, {},
                              [&](Index key) { return std::pair(-row.weights[key], key); });

    QStringList terms;
    for (const Index key : std::span(keys).first(termCount))
        terms.append(formatNumber(row.weights[key], row.weights[key] < 0.01F ? 3 : 2) + u'×' +
                     quoteToken(frame.keyLabels[key]));
    if (termCount < std::ssize(keys))
        terms.append(translateText("%1 more", formatInteger(std::ssize(keys) - termCount)));
    return (terms.isEmpty() ? QStringLiteral("0") : terms.join(" + ")) + " = " + result;
}

} // namespace maskscope
