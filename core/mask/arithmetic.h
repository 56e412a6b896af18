#pragma once

#include "core/mask/expression.h"

namespace maskscope {

/// The values of `q`, `k` and `n` in one cell.
struct CellVariables {
    std::int64_t query;
    std::int64_t key;
    std::int64_t keyCount;
};

/// Evaluates a numeric node, with Python's rounding. Overflow and division by zero throw ExpressionError.
std::int64_t evaluateNumberAt(const AstNode& node, const CellVariables& variables);

bool evaluateComparisonAt(const AstNode& comparison, const CellVariables& variables);

/// out[i] = left[i] ∘ right[i] by `node.op`, for `count` cells of a row from `first`. `out` may be `left`.
void applyOperator(const AstNode& node, CellVariables first, Index count, const std::int64_t* left,
                   const std::int64_t* right, std::int64_t* out);

} // namespace maskscope
