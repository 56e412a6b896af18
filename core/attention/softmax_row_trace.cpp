#include "core/attention/softmax_row_trace.h"

#include "core/attention/formula.h"

namespace maskscope {

SoftmaxRowTrace::SoftmaxRowTrace(const Attention& attention, Index row)
    : row(row), unmaskedWeights(attention.compute(Stage::UnmaskedWeights, {row, row + 1})),
      weights(attention.compute(Stage::Weights, {row, row + 1})), weightSum(weights.cast<double>().sum()) {
    const formula::Row mask = attention.compute(Stage::Mask, {row, row + 1});
    visibleCount = attention.getMask().countVisibleKeys(row);
    hiddenWeight = (mask == 0).select(weights.array(), 0).cast<double>().sum();
    unmaskedHiddenWeight = (mask == 0).select(unmaskedWeights.array(), 0).cast<double>().sum();
    unmaskedVisibleWeight = (mask == 1).select(unmaskedWeights.array(), 0).cast<double>().sum();
    if (!attention.isMean())
        traceSoftmax(attention);
}

void SoftmaxRowTrace::traceSoftmax(const Attention& attention) {
    const auto computeStage = [&](Stage stage) -> Vector { return attention.compute(stage, {row, row + 1}); };
    scores = computeStage(Stage::Scores);
    maskedScores = computeStage(Stage::MaskedScores);
    context = attention.getScores().computeContext(weights);
    const formula::Row mask = computeStage(Stage::Mask);
    if (const auto rowBias = toArrayView(attention.getMask().getRow(row).bias); (rowBias != 0).any()) {
        bias.setZero(scores.size());
        bias.head(rowBias.size()) = rowBias;
    }
    if (attention.getMaskingConfig().masksAfterSoftmax()) {
        softmaxWeights.resize(maskedScores.size());
        computeSoftmax(getRowSpan(maskedScores, 0), getRowSpan(softmaxWeights, 0));
        weightsTimesMask = softmaxWeights.array() * mask;
    }

    constexpr float maxUnshiftedScore = 20;
    const float maxScore = maskedScores.maxCoeff();
    const formula::Row magnitudes = maskedScores.cwiseAbs();
    const bool hasLargeVisibleScore = (mask == 1 && magnitudes.isFinite() && magnitudes > maxUnshiftedScore).any();
    if (std::isfinite(maxScore) && (std::abs(maxScore) > maxUnshiftedScore || hasLargeVisibleScore))
        shift = maxScore;
    exponentials = maskedScores.cast<double>().unaryExpr([this](double score) { return std::exp(score - shift); });
    expSum = exponentials.sum();
}

} // namespace maskscope
