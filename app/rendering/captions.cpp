#include "app/rendering/captions.h"

#include "app/rendering/text.h"
#include "core/mask/description.h"

#include <QDir>

namespace maskscope {

bool isTargetVisible(const Frame& frame, Index row) {
    const Attention& attention = frame.getAttention();
    const Index targetIndex = frame.firstQueryIndex + row + 1;
    if (!Range{0, attention.getKeyCount()}.contains(targetIndex))
        return false;
    return attention.getMask().isVisible(row, targetIndex) ||
           (!attention.getMaskingConfig().isExact() &&
            attention.compute(Stage::Weights, {row, row + 1})(0, targetIndex) > 0);
}

QString describePredictionTask(const Frame& frame, Index row) {
    const Mask& mask = frame.getAttention().getMask();
    const Index targetIndex = frame.firstQueryIndex + row + 1;
    const Index visibleCount = mask.countVisibleKeys(row);
    const QString tokens = formatCount("%n tokens", "1 token", visibleCount);
    const QString visibilityText = visibleCount == 0 ? tr("may read nothing") : translateText("may read %1", tokens);
    const QString target = quoteToken(frame.keyLabels.value(targetIndex));
    QString caption;
    if (targetIndex < 0 || targetIndex >= frame.keyLabels.size())
        caption = translateText("Row %1 %2 and must predict what comes next.", row, visibilityText);
    else if (targetIndex < mask.getKeyCount() && mask.isVisible(row, targetIndex))
        caption = translateText("Row %1 must predict %2, and can simply read it: the answer is visible.", row, target);
    else if (isTargetVisible(frame, row))
        caption =
            translateText("Row %1 must predict %2, which is hidden but still gets %3 of its weight.", row, target,
                          formatPercent(frame.getAttention().compute(Stage::Weights, {row, row + 1})(0, targetIndex)));
    else
        caption =
            translateText("Row %1 is one prediction problem: it %2 and must predict %3.", row, visibilityText, target);
    if (row < std::ssize(frame.rowPredictions)) {
        const Candidate& predicted = frame.rowPredictions[row].predicted;
        caption += u' ' + translateText("The model says %1 (%2).", quoteToken(frame.getTokenLabel(predicted.token)),
                                        formatPercent(predicted.probability));
    }
    return caption;
}

QString describeCell(const Frame& frame, Cell cell) {
    const SoftmaxRowTrace row(frame.getAttention(), cell.row);
    const auto formatTokenName = [](Index index, const QString& label) {
        return label == QString::number(index) ? label : translateText("%1 %2", index, quoteToken(label));
    };
    const QString origin = frame.getAttention().isMean()
                               ? tr("averaged over heads")
                               : translateText("score %1", formatNumber(row.scores[cell.key], 4));
    return (frame.getAttention().getMask().isVisible(cell.row, cell.key)
                ? tr("Row %1 reads key %2: %3, weight %4 before and %5 after.")
                : tr("Row %1 may not read key %2: %3, weight %4 before and %5 after."))
        .arg(formatTokenName(cell.row, frame.queryLabels[cell.row]),
             formatTokenName(cell.key, frame.keyLabels[cell.key]), origin,
             formatNumber(row.unmaskedWeights[cell.key], 4), formatNumber(row.weights[cell.key], 4));
}

QString describeEmptyRows(const HeatmapData& heatmap) {
    QStringList sentences;
    if (heatmap.emptyRowCount > 0 || heatmap.minusInfinityRowCount == 0)
        sentences.append(
            formatCount("%n rows have no visible key.", "1 row has no visible key.", heatmap.emptyRowCount));
    if (heatmap.minusInfinityRowCount > 0)
        sentences.append(formatCount("In %n rows, every visible score is −∞.", "In 1 row, every visible score is −∞.",
                                     heatmap.minusInfinityRowCount));
    return sentences.join(u' ');
}

QString describeMaskAnomaly(const Frame& frame) {
    const Mask& mask = frame.getAttention().getMask();
    const Index lastRow = mask.getQueryCount() - 1;
    const bool isExact = frame.getAttention().getMaskingConfig().isExact();
    if (frame.model && !mask.isVisible(lastRow, lastRow))
        return isExact && mask.getVisibleKeyRange({0, mask.getQueryCount()}).end <= lastRow
                   ? tr("This mask hides the newest token from itself; only its query and residual stream "
                        "affect the prediction.")
                   : tr("This mask hides the newest token from itself.");
    if (frame.heatmap.emptyRowCount > 0 || frame.heatmap.minusInfinityRowCount > 0)
        return describeEmptyRows(frame.heatmap);
    if (frame.firstQueryIndex != mask.getQueryPosition(0))
        return translateText("The mask treats row 0 as position %1, but its token, %2, is at position %3.",
                             mask.getQueryPosition(0), quoteToken(frame.queryLabels[0]), frame.firstQueryIndex);
    if (const auto unusedKey = describeHiddenKeyOutOfRange(frame.scene.masking.rule, frame.keyLabels.size());
        unusedKey && frame.view->isLayout)
        return *unusedKey;
    return {};
}

QString describeEdgeCase(const Frame& frame) {
    const Mask& mask = frame.getAttention().getMask();
    const Index lastRow = mask.getQueryCount() - 1;
    if (QString anomaly = describeMaskAnomaly(frame); !anomaly.isEmpty())
        return anomaly;
    if (!frame.model || lastRow == 0)
        return {};
    if (frame.sink.isSink)
        return describeAttentionSink(frame);
    if (mask.countVisibleKeys(lastRow) == 1 && frame.getAttention().getMaskingConfig().isExact())
        return tr("The last row sees only itself, so the prediction ignores every earlier word.");
    if (frame.scene.layerIndex == 0 && mask.countVisibleKeys(lastRow) == mask.getKeyCount())
        return tr("In layer 0 the last row is the same under none and tril: it has no future to hide.");
    return {};
}

QString describeAttentionSink(const Frame& frame) {
    if (!frame.sink.isSink)
        return {};
    return translateText("Later rows give the first token %1 on average: an attention sink. A softmax sums to 1 even "
                         "with nothing to read.",
                         formatNumber(frame.sink.firstKeyWeight, 2));
}

QString describeModel(const QString& modelName) {
    if (trainedModelNames.contains(modelName))
        return modelName == trainedModelNames[0] ? tr("Trained under tril") : tr("The trained rival");
    return modelName == QLatin1String(builtinModelName) ? tr("Built-in story model") : QDir(modelName).dirName();
}

QString describeShownHead(const Scene& scene) {
    return scene.showsHeadMean ? translateText("layer %1, mean over heads", scene.layerIndex)
                               : translateText("layer %1, head %2", scene.layerIndex, scene.headIndex);
}

QString describeShownAttention(const Frame& frame) {
    return frame.model ? translateText("%1, %2", describeModel(frame.scene.modelName), describeShownHead(frame.scene))
                       : QString();
}

QString describeMaskingMethod(const MaskingConfig& config) {
    const QString fillText = formatFill(config.fillValue);
    switch (config.method) {
    case MaskingMethod::Fill: return translateText("hidden scores become %1", fillText);
    case MaskingMethod::Add: return translateText("hidden scores get %1 added", fillText);
    case MaskingMethod::Multiply: return tr("scores × mask");
    case MaskingMethod::After: return tr("softmax, then × mask");
    default: return tr("softmax, × mask, ÷ sum");
    }
}

QString describeMasking(const Masking& masking) {
    const MaskRule& rule = masking.rule;
    const QString mask = rule.cellOverrides.empty() ? rule.expression.getText().simplified() : describeMaskRule(rule);
    return masking.config.isExact() ? mask : translateText("%1 (%2)", mask, describeMaskingMethod(masking.config));
}

QString describeMaskEffect(const Frame& frame) {
    const Masking& masking = frame.scene.masking;
    if (!masking.config.isExact())
        return describeMasking(masking);
    // "Itself" and "the past" hold only if the mask's diagonal lies on each row's own token.
    if (frame.firstQueryIndex != frame.getAttention().getMask().getQueryPosition(0))
        return translateText("%1, aligned top-left", describeMasking(masking));
    return describeMaskRule(masking.rule);
}

} // namespace maskscope
