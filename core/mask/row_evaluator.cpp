#include "core/mask/row_evaluator.h"

#include "core/kernels/simd.h"
#include "core/mask/arithmetic.h"

#include <numeric>

namespace maskscope {
namespace {

/// Greater than any position, and small enough to add to one without overflow.
constexpr std::int64_t maxTermArgument = std::int64_t{1} << 40;
/// Operators × cells. This many take about a minute.
constexpr double maxOperationCount = 2e10;

/// The change in the value of `node` from (q, k) to (q + 1, k + 1), if it is constant.
std::optional<int> computeDiagonalSlope(const AstNode& node) {
    if (node.operands.empty())
        return node.op == Op::Query || node.op == Op::Key ? 1 : 0;
    const auto left = computeDiagonalSlope(node.operands[0]);
    const auto right = node.operands.size() > 1 ? computeDiagonalSlope(node.operands[1]) : 0;
    if (!left || !right)
        return std::nullopt;
    if (node.op == Op::Add)
        return *left + *right;
    if (node.op == Op::Subtract || isComparison(node.op))
        return *left - *right;
    if (node.op == Op::Negate)
        return -*left;
    return *left == 0 && *right == 0 ? std::optional(0) : std::nullopt;
}

Index countOperatorsPerCell(const AstNode& node) {
    Index count = 0;
    for (const AstNode& operand : node.operands)
        count += countOperatorsPerCell(operand);
    const bool isArithmetic = isNumeric(node.op) || isComparison(node.op);
    return isArithmetic && (count > 0 || (node.containsOp(Op::Query) && node.containsOp(Op::Key))) ? count + 1 : count;
}

template <typename Value>
std::span<Value> getScratchBuffer(std::deque<std::vector<Value>>& buffers, Index level, Index size) {
    while (std::ssize(buffers) <= level)
        buffers.emplace_back(size);
    return buffers[level];
}

void invertBits(std::span<Word> row) {
    std::ranges::transform(row, row.begin(), std::bit_not());
}

} // namespace

RowEvaluator::RowEvaluator(const MaskRule& rule, Range queryRange, Index keyCount)
    : rule_(rule), queryRange_(queryRange), keyCount_(keyCount) {
    const AstNode& root = rule.expression.getRoot();
    const Index operatorCount = countOperatorsPerCell(root);
    if (static_cast<double>(operatorCount * queryRange.size() * keyCount) > maxOperationCount)
        throw ExpressionError(translateText("%1 operators on q and k are too many for %2 × %3 cells.",
                                            formatInteger(operatorCount), formatInteger(queryRange.size()),
                                            formatInteger(keyCount)),
                              root.sourceRange);
    prepareNode(root);
}

void RowEvaluator::prepareNode(const AstNode& node) {
    costPerRowNs_ += 20 + static_cast<double>(getWordCount(keyCount_));
    if (isTerm(node.op))
        return prepareTerm(node);
    if (isNumeric(node.op) || isComparison(node.op)) {
        if (!node.containsOp(Op::Query))
            return buildLookupTable(node, IndexDependency::Key);
        if (!node.containsOp(Op::Key))
            return buildLookupTable(node, IndexDependency::Query);
        if (computeDiagonalSlope(node) == 0)
            return buildLookupTable(node, IndexDependency::Diagonal);
        costPerRowNs_ += static_cast<double>(keyCount_);
    }
    for (const AstNode& operand : node.operands)
        prepareNode(operand);
}

void RowEvaluator::prepareTerm(const AstNode& term) {
    if (term.op == Op::Imported && !rule_.imported)
        throw ExpressionError(tr("No mask has been imported. Open or paste one first."), term.sourceRange);
    const int minValue = term.op == Op::Prefix || term.op == Op::Pad || term.op == Op::HideKeys ? 0 : 1;
    const bool allowsNegative = term.op == Op::Tril || term.op == Op::Triu;
    std::vector<std::int64_t>& arguments = tables_[&term].numbers;
    for (const AstNode& argument : term.operands) {
        const std::int64_t value = evaluateNumberAt(argument, {0, 0, keyCount_});
        if (!allowsNegative && value < minValue)
            throw ExpressionError(translateText("This argument must be at least %1, but it is %2.", minValue, value),
                                  argument.sourceRange);
        arguments.push_back(std::clamp(value, -maxTermArgument, maxTermArgument));
    }
    if (term.op == Op::Documents)
        std::partial_sum(arguments.begin(), arguments.end(), arguments.begin());
}

void RowEvaluator::buildLookupTable(const AstNode& node, IndexDependency dependency) {
    // The extent of an index on which the node does not depend is 1.
    const Index queryCount = dependency == IndexDependency::Key ? 1 : queryRange_.size();
    const Index keyCount = dependency == IndexDependency::Query ? 1 : keyCount_;
    const Index size = queryCount + keyCount - 1;
    LookupTable& table = tables_[&node];
    table.dependency = dependency;
    // The padding lets a row read full words from any offset.
    if (isNumeric(node.op))
        table.numbers.resize(size + wordBits);
    else
        table.bits.resize(getWordCount(size) + 2);
    for (Index index = 0; index < size; ++index) {
        // The diagonals are indexed along the last row, then up the last column.
        const Index key = std::min(index, keyCount - 1);
        const Index row = dependency == IndexDependency::Query ? index : queryCount - 1 - (index - key);
        const CellVariables cell{queryRange_.begin + row, key, keyCount_};
        if (isNumeric(node.op))
            table.numbers[index] = evaluateNumberAt(node, cell);
        else
            setBit(table.bits, index, evaluateComparisonAt(node, cell));
    }
}

Range RowEvaluator::getTermKeyRange(const AstNode& term, Index query) const {
    const std::vector<std::int64_t>& arguments = tables_.at(&term).numbers;
    switch (term.op) {
    case Op::Tril: return {0, query + arguments[0] + 1};
    case Op::Imported: return {0, query + 1};
    case Op::Triu: return {query + arguments[0], keyCount_};
    case Op::Window: return {query - arguments[0] + 1, query + 1};
    case Op::Prefix: return {0, std::max<Index>(arguments[0], query + 1)};
    case Op::Blocks: return {0, query < 0 ? 0 : (query / arguments[0] + 1) * arguments[0]};
    case Op::Pad: return {arguments[0], keyCount_ - arguments[1]};
    case Op::Documents: {
        if (query < 0)
            return {};
        const auto end = std::ranges::upper_bound(arguments, query);
        return {end == arguments.begin() ? 0 : *std::prev(end), end == arguments.end() ? keyCount_ : *end};
    }
    default: return {0, keyCount_};
    }
}

void RowEvaluator::evaluateRow(Index query, std::span<Word> row, Scratch& scratch) const {
    evaluateCondition(rule_.expression.getRoot(), query, row, scratch, 0);
    row.back() &= getBitsInRange({0, keyCount_}, std::ssize(row) - 1);
}

void RowEvaluator::evaluateCondition(const AstNode& node, Index query, std::span<Word> row, Scratch& scratch,
                                     Index level) const {
    if (isComparison(node.op))
        return evaluateComparison(node, query, row, scratch);
    if (isTerm(node.op)) {
        const Range termKeys = getTermKeyRange(node, query);
        const Range keys{std::max<Index>(termKeys.begin, 0), std::min(termKeys.end, keyCount_)};
        std::ranges::fill(row, Word{0});
        if (keys.size() > 0) {
            const Index first = keys.begin / wordBits;
            const Index last = (keys.end - 1) / wordBits;
            std::fill(row.begin() + first, row.begin() + last, ~Word{0});
            row[first] = getBitsInRange(keys, first);
            row[last] = getBitsInRange(keys, last);
        }
        if (node.op == Op::Imported)
            overlayImported(query, row);
        if (node.op == Op::HideKeys)
            for (const std::int64_t key : tables_.at(&node).numbers)
                if (key != query && key < keyCount_)
                    setBit(row, key, false);
        return;
    }
    evaluateCondition(node.operands[0], query, row, scratch, level);
    if (node.op == Op::Not)
        invertBits(row);
    for (const AstNode& operand : std::span(node.operands).subspan(1)) {
        const std::span<Word> other = getScratchBuffer(scratch.bits, level, std::ssize(row));
        evaluateCondition(operand, query, other, scratch, level + 1);
        for (std::size_t word = 0; word < row.size(); ++word)
            row[word] = node.op == Op::And ? row[word] & other[word] : row[word] | other[word];
    }
}

void RowEvaluator::overlayImported(Index query, std::span<Word> row) const {
    const Mask& imported = *rule_.imported;
    const Index rowCount = imported.getQueryCount();
    const Index keyCount = imported.getKeyCount();
    const Index index = rowCount == 1 ? 0 : query - rule_.getFirstPosition(rowCount, keyCount);
    if (!Range{0, rowCount}.contains(index))
        return;
    for (Index word = 0; word < std::min(std::ssize(row), getWordCount(keyCount)); ++word)
        row[word] = (row[word] & ~getBitsInRange({0, keyCount}, word)) | imported.getRow(index).visible[word];
}

void RowEvaluator::evaluateComparison(const AstNode& node, Index query, std::span<Word> row, Scratch& scratch) const {
    const auto found = tables_.find(&node);
    if (found == tables_.end()) {
        const std::int64_t* left = evaluateNumbers(node.operands[0], query, scratch, 0);
        const std::int64_t* right = evaluateNumbers(node.operands[1], query, scratch, 1);
        if (node.op == Op::Greater || node.op == Op::LessEqual)
            std::swap(left, right);
        simd::compareIntegers(left, right, node.op == Op::Equal || node.op == Op::NotEqual, row);
        if (node.op == Op::LessEqual || node.op == Op::GreaterEqual || node.op == Op::NotEqual)
            invertBits(row);
        return;
    }
    const LookupTable& table = found->second;
    if (table.dependency == IndexDependency::Query) {
        std::ranges::fill(row, getBit(table.bits, query - queryRange_.begin) ? ~Word{0} : 0);
        return;
    }
    const Index offset = table.dependency == IndexDependency::Diagonal ? queryRange_.end - 1 - query : 0;
    const Word* source = table.bits.data() + offset / wordBits;
    const Index shift = offset % wordBits;
    // The left shift has two steps, because a shift by 64 is undefined.
    for (std::size_t word = 0; word < row.size(); ++word)
        row[word] = source[word] >> shift | source[word + 1] << 1U << (wordBits - 1 - shift);
}

const std::int64_t* RowEvaluator::evaluateNumbers(const AstNode& node, Index query, Scratch& scratch,
                                                  Index level) const {
    const std::span<std::int64_t> out = getScratchBuffer(scratch.numbers, level, getWordCount(keyCount_) * wordBits);
    const auto found = tables_.find(&node);
    if (found == tables_.end()) {
        const std::int64_t* left = evaluateNumbers(node.operands[0], query, scratch, level);
        const std::int64_t* right =
            node.operands.size() > 1 ? evaluateNumbers(node.operands[1], query, scratch, level + 1) : left;
        applyOperator(node, {query, 0, keyCount_}, keyCount_, left, right, out.data());
        return out.data();
    }
    const LookupTable& table = found->second;
    if (table.dependency != IndexDependency::Query)
        return table.numbers.data() + (table.dependency == IndexDependency::Diagonal ? queryRange_.end - 1 - query : 0);
    std::ranges::fill(out, table.numbers[query - queryRange_.begin]);
    return out.data();
}

} // namespace maskscope
