#pragma once

#include "core/base/cancel.h"
#include "core/mask/bits.h"
#include "core/mask/expression.h"

#include <functional>
#include <map>

namespace maskscope {

/// Which corner the diagonal touches when queries and keys differ in number.
enum class Alignment : std::uint8_t { BottomRight, TopLeft };

constexpr Alignment getOppositeAlignment(Alignment alignment) {
    return alignment == Alignment::BottomRight ? Alignment::TopLeft : Alignment::BottomRight;
}

struct Cell {
    Index row = 0;
    Index key = 0;

    auto operator<=>(const Cell&) const = default;
};

class Mask;

/// A mask of any size: an expression, and single cells that override it.
struct MaskRule {
    Expression expression = {};
    Alignment alignment = Alignment::BottomRight;
    std::map<Cell, bool> cellOverrides = {}; ///< true = visible
    /// What the term `imported` stands for. Beyond its edge `tril` applies, and a single row applies to every query.
    /// Its bias applies whenever the expression contains that term.
    std::shared_ptr<const Mask> imported = nullptr;

    [[nodiscard]] bool usesImported() const { return imported && expression.getRoot().containsOp(Op::Imported); }
    /// Overrides `cell` in a mask of this shape, or removes its override if the expression already gives `visible`.
    void setCellOverride(Cell cell, bool visible, Index queryCount, Index keyCount);
    /// The value of `q` in row 0.
    [[nodiscard]] Index getFirstPosition(Index queryCount, Index keyCount) const {
        return alignment == Alignment::BottomRight ? keyCount - queryCount : 0;
    }
    bool operator==(const MaskRule&) const = default;
};

/// One query's part of a mask. As a range, it is the words of its bits.
struct MaskRow {
    std::span<const Word> visible;
    std::span<const float> bias; ///< added to the scores of the first keys; 0 past its end

    [[nodiscard]] const Word* data() const { return visible.data(); }
    [[nodiscard]] const Word* begin() const { return data(); }
    [[nodiscard]] const Word* end() const { return data() + visible.size(); }
    /// The same row without the keys of its first `wordOffset` words.
    [[nodiscard]] MaskRow subspan(Index wordOffset) const {
        return {visible.subspan(wordOffset), bias.subspan(std::min(wordOffset * wordBits, std::ssize(bias)))};
    }
};

/// Which keys each query may read, at one bit a cell. True always means visible. An imported additive mask also has a
/// bias: the numbers in its visible cells.
class Mask {
public:
    Mask() = default;
    /// Throws Error.
    Mask(const MaskRule& rule, Index queryCount, Index keyCount, const CancelToken& cancel = {});
    Mask(const QString& expression, Index queryCount, Index keyCount)
        : Mask(MaskRule{Expression(expression)}, queryCount, keyCount) {}

    /// `fill(rows, words)` writes the words of consecutive rows. It is called in parallel.
    Mask(Index queryCount, Index keyCount, Alignment alignment,
         const std::function<void(Range, std::span<Word>)>& fill);

    [[nodiscard]] Index getQueryCount() const { return queryCount_; }
    [[nodiscard]] Index getKeyCount() const { return keyCount_; }
    /// Whether it has this shape, or has one row of `keyCount` keys.
    [[nodiscard]] bool isBroadcastableTo(Index queryCount, Index keyCount) const {
        return keyCount_ == keyCount && (queryCount_ == queryCount || queryCount_ == 1);
    }
    /// The value of `q` in a row: the key that is the row's own token.
    [[nodiscard]] Index getQueryPosition(Index row) const { return firstPosition_ + row; }

    [[nodiscard]] MaskRow getRow(Index index) const { return {getRowWords(index), getRowBias(index)}; }
    [[nodiscard]] bool isVisible(Index row, Index key) const { return getBit(getRowWords(row), key); }
    [[nodiscard]] Index countVisibleKeys(Index index) const { return countBits(getRowWords(index), {0, keyCount_}); }
    /// The smallest range that contains every visible key of `rows`.
    [[nodiscard]] Range getVisibleKeyRange(Range rows) const;
    [[nodiscard]] std::vector<Index> findEmptyRows() const;

    [[nodiscard]] Index countVisibleCells() const { return countBits(getWords(), {0, words_.size() * wordBits}); }
    [[nodiscard]] Alignment getAlignment() const {
        return firstPosition_ == keyCount_ - queryCount_ ? Alignment::BottomRight : Alignment::TopLeft;
    }
    [[nodiscard]] std::span<const Word> getWords() const { return std::span(words_.data(), words_.size()); }

    /// A copy that adds `bias` to the scores. Throws Error unless `bias` is finite and has this mask's shape.
    [[nodiscard]] Mask withBias(Matrix bias) const;
    [[nodiscard]] bool hasBias() const { return bias_ != nullptr; }
    /// 0 without a bias, and beyond the edge of the imported mask.
    [[nodiscard]] float getBias(Index row, Index key) const;
    /// `getBias` of every cell.
    [[nodiscard]] Matrix copyBias() const;

    // Cell by cell, on masks of one size. These ignore the bias.
    [[nodiscard]] Mask operator~() const {
        return combineWords(*this, [](Word word, Word) { return ~word; });
    }
    [[nodiscard]] Mask operator|(const Mask& other) const { return combineWords(other, std::bit_or()); }
    [[nodiscard]] Mask operator&(const Mask& other) const { return combineWords(other, std::bit_and()); }
    /// Visible here and not in `other`.
    [[nodiscard]] Mask operator-(const Mask& other) const {
        return combineWords(other, [](Word left, Word right) { return left & ~right; });
    }
    bool operator==(const Mask& other) const;

    /// Whether the first `tokenCount` tokens read the same keys with the same bias under both masks, and none past
    /// themselves.
    [[nodiscard]] bool hasSamePrefix(const Mask& other, Index tokenCount) const;

private:
    [[nodiscard]] std::span<const Word> getRowWords(Index index) const {
        return {words_.data() + index * getWordCount(keyCount_), static_cast<std::size_t>(getWordCount(keyCount_))};
    }
    [[nodiscard]] std::span<const float> getRowBias(Index index) const;
    template <typename Operation>
    [[nodiscard]] Mask combineWords(const Mask& other, Operation operation) const {
        return Mask(queryCount_, keyCount_, getAlignment(), [&](Range rows, std::span<Word> out) {
            const Word* left = getRow(rows.begin).data();
            std::transform(left, left + out.size(), other.getRow(rows.begin).data(), out.begin(), operation);
        });
    }

    Index queryCount_ = 0;
    Index keyCount_ = 0;
    Index firstPosition_ = 0;
    Eigen::Array<Word, Eigen::Dynamic, 1> words_;
    std::shared_ptr<const Matrix> bias_; ///< shared with the imported mask, so it has that mask's shape
    Index biasRowOffset_ = 0;            ///< the row of `bias_` that row 0 reads
};

/// A rule that gives exactly these cells.
MaskRule createRuleFromMask(std::shared_ptr<const Mask> mask);

/// The conventions for storing a mask in a tensor.
enum class MaskEncoding : std::uint8_t { Keep, Block, Additive };

constexpr float encodeMaskCell(bool visible, MaskEncoding encoding, float fill = minusInfinity) {
    if (encoding == MaskEncoding::Additive)
        return visible ? 0 : fill;
    return visible == (encoding == MaskEncoding::Keep) ? 1 : 0;
}

} // namespace maskscope
