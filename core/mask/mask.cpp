#include "core/mask/mask.h"

#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/mask/row_evaluator.h"

#include <ranges>

namespace maskscope {

void MaskRule::setCellOverride(Cell cell, bool visible, Index queryCount, Index keyCount) {
    const Index query = getFirstPosition(queryCount, keyCount) + cell.row;
    std::vector<Word> row(getWordCount(keyCount));
    RowEvaluator::Scratch scratch;
    RowEvaluator(*this, {query, query + 1}, keyCount).evaluateRow(query, row, scratch);
    if (getBit(row, cell.key) == visible)
        cellOverrides.erase(cell);
    else
        cellOverrides[cell] = visible;
}

Mask::Mask(const MaskRule& rule, Index queryCount, Index keyCount, const CancelToken& cancel)
    : queryCount_(queryCount), keyCount_(keyCount) {
    checkTokenCount(queryCount);
    checkTokenCount(keyCount);
    firstPosition_ = rule.getFirstPosition(queryCount, keyCount);
    const Index wordsPerRow = getWordCount(keyCount);
    const auto getMutableRow = [&](Index index) { return std::span(words_.data() + index * wordsPerRow, wordsPerRow); };
    try {
        const RowEvaluator evaluator(rule, {getQueryPosition(0), getQueryPosition(queryCount)}, keyCount);
        words_.resize(queryCount * wordsPerRow);
        parallelFor(queryCount, 128, evaluator.estimateCostNs(), [&](Range rows) {
            RowEvaluator::Scratch scratch;
            for (Index index = rows.begin; index < rows.end; ++index) {
                cancel.throwIfCancelled();
                evaluator.evaluateRow(getQueryPosition(index), getMutableRow(index), scratch);
            }
        });
    } catch (ExpressionError& error) {
        error.setSourceText(rule.expression.getText());
        throw;
    }
    for (const auto& [cell, isVisible] : rule.cellOverrides)
        if (Range{0, queryCount}.contains(cell.row) && Range{0, keyCount}.contains(cell.key))
            setBit(getMutableRow(cell.row), cell.key, isVisible);
    if (rule.usesImported() && rule.imported->hasBias()) {
        const Mask& imported = *rule.imported;
        bias_ = imported.bias_;
        biasRowOffset_ = imported.biasRowOffset_ + firstPosition_ -
                         rule.getFirstPosition(imported.getQueryCount(), imported.getKeyCount());
    }
}

Mask::Mask(Index queryCount, Index keyCount, Alignment alignment,
           const std::function<void(Range, std::span<Word>)>& fill)
    : queryCount_(queryCount), keyCount_(keyCount),
      firstPosition_(alignment == Alignment::BottomRight ? keyCount - queryCount : 0) {
    checkTokenCount(queryCount);
    checkTokenCount(keyCount);
    const Index wordsPerRow = getWordCount(keyCount);
    words_.setZero(queryCount * wordsPerRow);
    parallelFor(queryCount, 64, 0.1 * static_cast<double>(queryCount * keyCount), [&](Range rows) {
        fill(rows, std::span(words_.data() + rows.begin * wordsPerRow, rows.size() * wordsPerRow));
        for (Index index = rows.begin; index < rows.end; ++index)
            words_[(index + 1) * wordsPerRow - 1] &= getBitsInRange({0, keyCount}, wordsPerRow - 1);
    });
}

Mask Mask::withBias(Matrix bias) const {
    if (bias.rows() != queryCount_ || bias.cols() != keyCount_)
        throwError("Bias shape %1 × %2 must equal mask shape %3 × %4.", bias.rows(), bias.cols(), queryCount_,
                   keyCount_);
    if (!bias.allFinite())
        throwError("The mask bias contains NaN or an infinity.");
    Mask biased = *this;
    biased.bias_ = std::make_shared<const Matrix>(std::move(bias));
    biased.biasRowOffset_ = 0;
    return biased;
}

std::span<const float> Mask::getRowBias(Index index) const {
    if (!bias_)
        return {};
    const Index biasRow = bias_->rows() == 1 ? 0 : index + biasRowOffset_;
    if (!Range{0, bias_->rows()}.contains(biasRow))
        return {};
    return getRowSpan(*bias_, biasRow).first(std::min(keyCount_, bias_->cols()));
}

float Mask::getBias(Index row, Index key) const {
    const std::span<const float> bias = getRowBias(row);
    return key < std::ssize(bias) ? bias[key] : 0;
}

Matrix Mask::copyBias() const {
    Matrix bias = Matrix::Zero(queryCount_, keyCount_);
    for (Index index = 0; index < queryCount_; ++index)
        std::ranges::copy(getRowBias(index), getRowSpan(bias, index).begin());
    return bias;
}

bool Mask::operator==(const Mask& other) const {
    return queryCount_ == other.queryCount_ && keyCount_ == other.keyCount_ &&
           std::ranges::equal(getWords(), other.getWords());
}

MaskRule createRuleFromMask(std::shared_ptr<const Mask> mask) {
    return {.expression = Expression("imported"), .alignment = mask->getAlignment(), .imported = std::move(mask)};
}

Range Mask::getVisibleKeyRange(Range rows) const {
    Range keyRange{keyCount_, 0};
    for (Index index = rows.begin; index < rows.end; ++index) {
        const std::span<const Word> words = getRowWords(index);
        const Index first = std::ranges::find_if(words, std::identity()) - words.begin();
        if (first == std::ssize(words))
            continue;
        const Index last = std::ranges::find_last_if(words, std::identity()).begin() - words.begin();
        keyRange.begin = std::min(keyRange.begin, first * wordBits + std::countr_zero(words[first]));
        keyRange.end = std::max(keyRange.end, (last + 1) * wordBits - std::countl_zero(words[last]));
    }
    return keyRange.size() > 0 ? keyRange : Range{};
}

std::vector<Index> Mask::findEmptyRows() const {
    const auto isEmpty = [this](Index row) { return std::ranges::none_of(getRowWords(row), std::identity()); };
    return {std::from_range, std::views::iota(Index{0}, queryCount_) | std::views::filter(isEmpty)};
}

bool Mask::hasSamePrefix(const Mask& other, Index tokenCount) const {
    const Range prefix{0, tokenCount};
    if (getVisibleKeyRange(prefix).end > tokenCount || other.getVisibleKeyRange(prefix).end > tokenCount)
        return false;
    const Index wordCount = getWordCount(tokenCount);
    for (Index index = 0; index < tokenCount; ++index)
        if (!std::ranges::equal(getRowWords(index).first(wordCount), other.getRowWords(index).first(wordCount)))
            return false;
    if (bias_ == other.bias_ && biasRowOffset_ == other.biasRowOffset_)
        return true;
    for (Index index = 0; index < tokenCount; ++index)
        for (Index key = 0; key < tokenCount; ++key)
            if (getBias(index, key) != other.getBias(index, key))
                return false;
    return true;
}

} // namespace maskscope
