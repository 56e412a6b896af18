#pragma once

#include "core/mask/mask.h"

#include <deque>
#include <unordered_map>

namespace maskscope {

/// Evaluates an expression one row at a time. A named term is one range of keys. A subexpression that depends only on
/// `q`, only on `k` or only on `q − k` is precomputed in a lookup table. Only the rest is evaluated for each cell.
class RowEvaluator {
public:
    /// Buffers for one thread.
    struct Scratch {
        std::deque<std::vector<std::int64_t>> numbers;
        std::deque<std::vector<Word>> bits;
    };

    /// `queryRange` are the values that `q` takes. Throws ExpressionError.
    RowEvaluator(const MaskRule& rule, Range queryRange, Index keyCount);

    /// Throws ExpressionError.
    void evaluateRow(Index query, std::span<Word> row, Scratch& scratch) const;
    /// For all rows, on one core.
    [[nodiscard]] double estimateCostNs() const { return costPerRowNs_ * static_cast<double>(queryRange_.size()); }

private:
    enum class IndexDependency : std::uint8_t { Query, Key, Diagonal };
    struct LookupTable {
        IndexDependency dependency = IndexDependency::Key;
        std::vector<std::int64_t> numbers = {};
        std::vector<Word> bits = {};
    };

    void prepareNode(const AstNode& node);
    void prepareTerm(const AstNode& term);
    void buildLookupTable(const AstNode& node, IndexDependency dependency);
    [[nodiscard]] Range getTermKeyRange(const AstNode& term, Index query) const;
    void evaluateCondition(const AstNode& node, Index query, std::span<Word> row, Scratch& scratch, Index level) const;
    void overlayImported(Index query, std::span<Word> row) const;
    void evaluateComparison(const AstNode& node, Index query, std::span<Word> row, Scratch& scratch) const;
    const std::int64_t* evaluateNumbers(const AstNode& node, Index query, Scratch& scratch, Index level) const;

    const MaskRule& rule_;
    Range queryRange_;
    Index keyCount_;
    std::unordered_map<const AstNode*, LookupTable> tables_;
    double costPerRowNs_ = 0;
};

} // namespace maskscope
