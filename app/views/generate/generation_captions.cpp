#include "app/rendering/captions.h"

#include "app/rendering/text.h"
#include "app/views/generate/generate_view.h"
#include "core/mask/description.h"

#include <algorithm>

namespace maskscope {

QString describeStopReason(StopReason stopReason, const ModelConfig& config) {
    if (stopReason == StopReason::EosToken)
        return tr("Stopped: the end-of-text token was chosen.");
    return translateText("Stopped: the model's context of %1 tokens is full.", formatInteger(config.maxPositions));
}

QString describeStep(const Frame& frame) {
    const GenerationStep& step = getStep(frame);
    const Index changedCount = std::ranges::count(step.changedRows, true);
    const QString effect =
        changedCount == 0 ? tr("No earlier row of this head changed.")
                          : formatCount("%n earlier rows changed (●).", "1 earlier row changed (●).", changedCount);
    const QString consequence =
        changedCount == std::ssize(step.changedRows) ? tr("those rows cannot be reused") : tr("the cache is not used");
    switch (step.forwardStats.cacheStatus) {
    case CacheStatus::Reused:
        return tr("The rows above the newest did not change, so their keys and values are reused.");
    case CacheStatus::Empty: return tr("The prompt went through in one pass. Each step will add a row and a column.");
    case CacheStatus::Disabled: return translateText("%1 The cache is off, so every row was computed again.", effect);
    case CacheStatus::MaskChangesRows:
        return translateText("%1 A new token changes what earlier rows may read, so %2.", effect, consequence);
    default:
        return (changedCount == 0 ? tr("%1 This method does not guarantee that, so %2.")
                                  : tr("%1 A hidden token still affects their weights, so %2."))
            .arg(effect, consequence);
    }
}

QString describeStepCost(const Frame& frame) {
    constexpr float agreementTolerance = 1e-4F;
    const GenerationStep& step = getStep(frame);
    const Index tokenCount = frame.keyLabels.size();
    const Index rowCount = step.forwardStats.computedRowCount;
    const QString rows = formatCount("%n rows", "1 row", rowCount);
    const QString cost = translateText("%1 (%2)", rows, formatCount("%n scores", "1 score", rowCount * tokenCount));
    if (getGeneratedTokens(frame.scene).empty())
        return translateText("The prompt takes %1 in each head.", cost);
    if (step.forwardStats.cacheStatus == CacheStatus::Reused)
        return translateText("This step computes %1. Feeding everything again would compute %2 scores.", cost,
                             formatInteger(tokenCount * tokenCount));
    if (std::isnan(step.cacheError))
        return translateText("This step computes %1. A cache would give NaN.", cost);
    if (step.cacheError > agreementTolerance)
        return translateText("This step computes %1. A cache would be off by %2 in a probability.", cost,
                             formatNumber(step.cacheError, 4));
    if (step.forwardStats.cacheStatus == CacheStatus::Disabled)
        return translateText("This step computes %1. A cache needs only %2 scores.", cost, formatInteger(tokenCount));
    return translateText("This step computes %1. For this token, a cache would agree to within %2.", cost,
                         formatNumber(agreementTolerance, 4));
}

QString describeMaskPhase(const Frame& frame) {
    const Index rowCount = getStep(frame).forwardStats.computedRowCount;
    const QString rule = describeMaskRule(frame.scene.masking.rule);
    if (rowCount == 1)
        return translateText("This step computes 1 row, so it needs only the mask's last row: %1.", rule);
    return translateText("This step computes %1 rows, so it needs the whole %2 × %2 mask: %3.", formatInteger(rowCount),
                         formatInteger(frame.keyLabels.size()), rule);
}

QString describeSampling(const SamplingConfig& sampling) {
    QStringList settings;
    if (sampling.temperature != 1)
        settings.append(translateText("temp. %1", sampling.temperature));
    if (sampling.topK > 0)
        settings.append(translateText("top-k %1", sampling.topK));
    if (sampling.topP < 1)
        settings.append(translateText("top-p %1", sampling.topP));
    if (sampling.greedy || sampling.temperature == 0 || settings.isEmpty())
        return {};
    return translateText("sampling: %1", settings.join(", "));
}

bool isFromOtherMasking(const Scene& scene, Index index) {
    return getGenerationMasking(scene, index) != scene.masking;
}

QString describeOtherMaskings(const Scene& scene) {
    QStringList maskings;
    for (Index index = 0; index < std::ssize(getGeneratedTokens(scene)); ++index)
        if (isFromOtherMasking(scene, index))
            maskings.append(describeMasking(getGenerationMasking(scene, index)));
    const Index tokenCount = maskings.size();
    if (tokenCount == 0)
        return {};
    maskings.removeDuplicates();
    const QString tokens =
        formatCount("%n tokens (dashed underline) were", "1 token (dashed underline) was", tokenCount);
    if (maskings.size() == 1 && maskings[0] != describeMasking(scene.masking))
        return translateText("%1 generated under %2, not under the current %3.", tokens, maskings[0],
                             describeMasking(scene.masking));
    return translateText("%1 generated under other mask settings than the current ones.", tokens);
}

} // namespace maskscope
