#include "core/mask/arithmetic.h"

#include <QtNumeric>

namespace maskscope {
namespace {

/// False on overflow or division by zero.
template <Op Operator>
bool applyCheckedOperator(std::int64_t left, std::int64_t right, std::int64_t* result) {
    if constexpr (Operator == Op::Add) {
        return !qAddOverflow(left, right, result);
    } else if constexpr (Operator == Op::Subtract) {
        return !qSubOverflow(left, right, result);
    } else if constexpr (Operator == Op::Multiply) {
        return !qMulOverflow(left, right, result);
    } else if constexpr (Operator == Op::Negate || Operator == Op::Abs) {
        *result = left;
        return (Operator == Op::Abs && left >= 0) || applyCheckedOperator<Op::Subtract>(0, left, result);
    } else {
        if (right == 0)
            return false;
        if (right == -1) // the one quotient that can overflow
            return applyCheckedOperator<Op::Negate>(Operator == Op::Modulo ? 0 : left, 0, result);
        const std::int64_t remainder = left % right;
        const bool isRoundedUp = remainder != 0 && (remainder < 0) != (right < 0);
        *result = Operator == Op::Modulo ? remainder + (isRoundedUp ? right : 0) : left / right - (isRoundedUp ? 1 : 0);
        return true;
    }
}

[[noreturn]] void throwArithmeticError(const AstNode& node, const CellVariables& variables, std::int64_t right) {
    const bool isDivisionByZero = right == 0 && (node.op == Op::FloorDivide || node.op == Op::Modulo);
    const QString cause = isDivisionByZero ? tr("Division by zero") : tr("Overflow past 64 bits");
    throw ExpressionError(
        translateText("%1 at q = %2, k = %3, n = %4.", cause, variables.query, variables.key, variables.keyCount),
        node.sourceRange);
}

template <Op Operator>
void applyOperatorToCells(const AstNode& node, CellVariables first, Index count, const std::int64_t* left,
                          const std::int64_t* right, std::int64_t* out) {
    for (Index index = 0; index < count; ++index)
        if (!applyCheckedOperator<Operator>(left[index], right[index], out + index))
            throwArithmeticError(node, {first.query, first.key + index, first.keyCount}, right[index]);
}

} // namespace

void applyOperator(const AstNode& node, CellVariables first, Index count, const std::int64_t* left,
                   const std::int64_t* right, std::int64_t* out) {
    switch (node.op) {
    case Op::Negate: return applyOperatorToCells<Op::Negate>(node, first, count, left, right, out);
    case Op::Abs: return applyOperatorToCells<Op::Abs>(node, first, count, left, right, out);
    case Op::Add: return applyOperatorToCells<Op::Add>(node, first, count, left, right, out);
    case Op::Subtract: return applyOperatorToCells<Op::Subtract>(node, first, count, left, right, out);
    case Op::Multiply: return applyOperatorToCells<Op::Multiply>(node, first, count, left, right, out);
    case Op::FloorDivide: return applyOperatorToCells<Op::FloorDivide>(node, first, count, left, right, out);
    default: return applyOperatorToCells<Op::Modulo>(node, first, count, left, right, out);
    }
}

std::int64_t evaluateNumberAt(const AstNode& node, const CellVariables& variables) {
    switch (node.op) {
    case Op::Number: return node.number;
    case Op::Query: return variables.query;
    case Op::Key: return variables.key;
    case Op::KeyCount: return variables.keyCount;
    default: break;
    }
    const std::int64_t left = evaluateNumberAt(node.operands[0], variables);
    const std::int64_t right = node.operands.size() > 1 ? evaluateNumberAt(node.operands[1], variables) : 0;
    std::int64_t result = 0;
    applyOperator(node, variables, 1, &left, &right, &result);
    return result;
}

bool evaluateComparisonAt(const AstNode& comparison, const CellVariables& variables) {
    const std::int64_t left = evaluateNumberAt(comparison.operands[0], variables);
    const std::int64_t right = evaluateNumberAt(comparison.operands[1], variables);
    switch (comparison.op) {
    case Op::Less: return left < right;
    case Op::LessEqual: return left <= right;
    case Op::Equal: return left == right;
    case Op::NotEqual: return left != right;
    case Op::GreaterEqual: return left >= right;
    default: return left > right;
    }
}

} // namespace maskscope
