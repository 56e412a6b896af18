#include "core/attention/attention.h"

#include "core/attention/formula.h"
#include "core/base/parallel.h"

#include <ranges>

namespace maskscope {

Attention::Attention(std::shared_ptr<const Scores> scores, const MaskRule& rule, const MaskingConfig& config,
                     const CancelToken& cancel)
    : heads_{std::move(scores)}, mask_(rule, heads_[0]->getQueryCount(), heads_[0]->getKeyCount(), cancel),
      maskingConfig_(config) {}

Attention Attention::fromMeanOfHeads(std::vector<Scores> heads, const MaskRule& rule, const MaskingConfig& config) {
    Attention mean(std::move(heads.at(0)), rule, config);
    for (Scores& head : heads | std::views::drop(1))
        mean.heads_.push_back(std::make_shared<const Scores>(std::move(head)));
    mean.isMean_ = true;
    return mean;
}

bool Attention::hasStage(Stage stage) const {
    if (stage == Stage::Context)
        return !isMean_ && heads_[0]->hasValues();
    return !isMean_ || (stage != Stage::Scores && stage != Stage::MaskedScores);
}

void Attention::checkStage(Stage stage) const {
    if (hasStage(stage))
        return;
    if (isMean_)
        throwError("The mean over heads has weights, but no scores and no context. Choose one head.");
    throwError("The context stage requires value vectors.");
}

const Scores& Attention::getScores() const {
    checkStage(Stage::Scores);
    return *heads_[0];
}

Matrix Attention::computeScoreRows(Range rows) const {
    Matrix scores(rows.size(), getHeadCount() * getKeyCount());
    for (Index head = 0; head < getHeadCount(); ++head)
        heads_[head]->computeRows(rows.begin, scores.middleCols(head * getKeyCount(), getKeyCount()));
    return scores;
}

void Attention::computeRow(Stage stage, Index row, std::span<const float> scores, std::span<float> out) const {
    computeHeadRow(stage, row, scores.first(out.size()), out);
    if (!isMean_)
        return;
    formula::Row headValues(getKeyCount());
    for (Index head = 1; head < getHeadCount(); ++head) {
        computeHeadRow(stage, row, scores.subspan(head * getKeyCount(), out.size()), getRowSpan(headValues, 0));
        toArrayView(out) += headValues;
    }
    toArrayView(out) /= static_cast<float>(getHeadCount());
}

void Attention::computeHeadRow(Stage stage, Index row, std::span<const float> scores, std::span<float> out) const {
    switch (stage) {
    case Stage::Scores: std::ranges::copy(scores, out.begin()); break;
    case Stage::Mask:
        std::ranges::fill(out, 1.0F);
        zeroHiddenCells(out, mask_.getRow(row));
        break;
    case Stage::MaskedScores: maskScores(scores, mask_.getRow(row), maskingConfig_, out); break;
    case Stage::UnmaskedWeights: computeSoftmax(scores, out); break;
    case Stage::Weights:
    case Stage::Context: maskedSoftmax(scores, mask_.getRow(row), maskingConfig_, out); break;
    case Stage::Difference: {
        formula::Row unmaskedWeights(getKeyCount());
        computeSoftmax(scores, getRowSpan(unmaskedWeights, 0));
        maskedSoftmax(scores, mask_.getRow(row), maskingConfig_, out);
        toArrayView(out) -= unmaskedWeights;
        break;
    }
    }
}

Matrix Attention::compute(Stage stage, Range rows) const {
    if (rows.begin < 0 || rows.end > getQueryCount() || rows.size() < 0)
        throwError("Row %1 is out of range: the rows are 0 to %2.", rows.begin < 0 ? rows.begin : rows.end - 1,
                   getQueryCount() - 1);
    checkStage(stage);
    const bool isContext = stage == Stage::Context;
    Matrix result(rows.size(), isContext ? getScores().getValues().cols() : getKeyCount());
    parallelFor(rows.size(), 12, static_cast<double>(rows.size() * getKeyCount() * getHeadCount()), [&](Range chunk) {
        Matrix scores = computeScoreRows({rows.begin + chunk.begin, rows.begin + chunk.end});
        for (Index index = 0; index < chunk.size(); ++index) {
            // For the context, the weights overwrite the scores.
            const std::span<float> out =
                isContext ? getRowSpan(scores, index) : getRowSpan(result, chunk.begin + index);
            computeRow(stage, rows.begin + chunk.begin + index, getRowSpan(scores, index), out);
        }
        if (isContext)
            result.middleRows(chunk.begin, chunk.size()) = getScores().computeContext(scores);
    });
    return result;
}

std::optional<EmptyRowCause> Attention::findEmptyRowCause(Index row) const {
    if (mask_.countVisibleKeys(row) == 0)
        return EmptyRowCause::NoVisibleKey;
    // Scores that are computed from vectors are always finite.
    if (heads_[0]->hasVectors())
        return std::nullopt;
    for (Index key = 0; key < getKeyCount(); ++key)
        if (mask_.isVisible(row, key) && getScores().getMatrixRow(row)[key] != minusInfinity)
            return std::nullopt;
    return EmptyRowCause::MinusInfinityScores;
}

std::vector<Index> Attention::findEmptyRows() const {
    const auto isEmpty = [this](Index row) { return findEmptyRowCause(row).has_value(); };
    return {std::from_range, std::views::iota(Index{0}, getQueryCount()) | std::views::filter(isEmpty)};
}

void forEachRowChunk(const Attention& attention, Stage stage, Range rows,
                     const std::function<void(Index, const Matrix&)>& visit) {
    constexpr Index chunkRowCount = 192;
    for (Index firstRow = rows.begin; firstRow < rows.end; firstRow += chunkRowCount)
        visit(firstRow, attention.compute(stage, {firstRow, std::min(firstRow + chunkRowCount, rows.end)}));
}

} // namespace maskscope
