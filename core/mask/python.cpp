#include "core/mask/expression.h"

#include "core/base/limits.h"
#include "core/mask/arithmetic.h"

#include <QStringList>

namespace maskscope {
namespace {

/// A binary operator, with a space on each side.
QString getPythonOperator(Op op) {
    static const QStringList symbols{"+", "-", "*", "//", "%", "<", "<=", "==", "!=", ">=", ">", "&", "|"};
    return u' ' + symbols[static_cast<int>(op) - static_cast<int>(Op::Add)] + u' ';
}

int getPythonPrecedence(const AstNode& node) {
    if (node.op == Op::Add || node.op == Op::Subtract)
        return 1;
    return node.op == Op::Multiply || node.op == Op::FloorDivide || node.op == Op::Modulo ? 2 : 3;
}

QString parenthesizeCode(const QString& code) {
    return u'(' + code + u')';
}

QString formatPythonNumber(const AstNode& node, int minPrecedence = 0) {
    if (getPythonPrecedence(node) < minPrecedence)
        return parenthesizeCode(formatPythonNumber(node));
    switch (node.op) {
    case Op::Number: return QString::number(node.number);
    case Op::Query: return "q";
    case Op::Key: return "k";
    case Op::KeyCount: return "n";
    case Op::Negate: return u'-' + formatPythonNumber(node.operands[0], 3);
    case Op::Abs: return "abs" + parenthesizeCode(formatPythonNumber(node.operands[0]));
    default:
        return formatPythonNumber(node.operands[0], getPythonPrecedence(node)) + getPythonOperator(node.op) +
               formatPythonNumber(node.operands[1], getPythonPrecedence(node) + 1);
    }
}

/// In Python, & and | bind tighter than comparisons, so every part gets parentheses.
QString joinPythonConditions(const QStringList& parts, Op op) {
    return parts.size() == 1 ? parts[0] : parenthesizeCode(parts.join(u')' + getPythonOperator(op) + u'('));
}

struct PythonConditionWriter {
    Index keyCount;
    bool hasNegativeQueries;

    [[nodiscard]] QString formatCondition(const AstNode& node) const {
        if (isTerm(node.op))
            return formatTerm(node);
        if (node.op == Op::Not)
            return u'~' + parenthesizeCode(formatCondition(node.operands[0]));
        if (!isComparison(node.op)) {
            QStringList parts;
            for (const AstNode& operand : node.operands)
                parts.append(formatCondition(operand));
            return joinPythonConditions(parts, node.op);
        }
        // A comparison of plain numbers would be a Python bool, and ~True is −2.
        if (!node.containsOp(Op::Query) && !node.containsOp(Op::Key))
            return evaluateComparisonAt(node, {0, 0, keyCount}) ? "k >= 0" : "k < 0";
        return formatPythonNumber(node.operands[0]) + getPythonOperator(node.op) + formatPythonNumber(node.operands[1]);
    }

    /// A larger magnitude gives the same mask, but could overflow the arrays' integers.
    [[nodiscard]] std::int64_t evaluateArgument(const AstNode& node) const {
        return std::clamp<std::int64_t>(evaluateNumberAt(node, {0, 0, keyCount}), -4 * maxTokens, 4 * maxTokens);
    }

    [[nodiscard]] QString formatDocumentsTerm(const AstNode& node) const {
        QStringList parts;
        if (hasNegativeQueries)
            parts.append("q >= 0");
        std::int64_t boundary = 0;
        for (const AstNode& length : node.operands)
            parts.append(QStringLiteral("(q < %1) == (k < %1)").arg(boundary += evaluateArgument(length)));
        return joinPythonConditions(parts, Op::And);
    }

    [[nodiscard]] QString formatHideKeysTerm(const AstNode& node) const {
        QStringList parts;
        for (const AstNode& key : node.operands)
            parts.append(QStringLiteral("k != %1").arg(evaluateArgument(key)));
        return joinPythonConditions({joinPythonConditions(parts, Op::And), "q == k"}, Op::Or);
    }

    [[nodiscard]] QString formatTerm(const AstNode& node) const {
        if (node.op == Op::None)
            return "k >= 0";
        const std::int64_t argument = evaluateArgument(node.operands[0]);
        const QString shift =
            argument == 0 ? QString() : QString(argument > 0 ? " + %1" : " - %1").arg(std::abs(argument));
        switch (node.op) {
        case Op::Tril: return "k <= q" + shift;
        case Op::Triu: return "k >= q" + shift;
        case Op::Window: return QStringLiteral("(k <= q) & (q - k < %1)").arg(argument);
        case Op::Prefix: return QStringLiteral("(k < %1) | (k <= q)").arg(argument);
        case Op::Blocks: return QStringLiteral("k // %1 <= q // %1").arg(argument);
        case Op::Pad:
            return QStringLiteral("(k >= %1) & (k < n - %2)").arg(argument).arg(evaluateArgument(node.operands[1]));
        case Op::HideKeys: return formatHideKeysTerm(node);
        default: return formatDocumentsTerm(node);
        }
    }
};

} // namespace

QString formatPythonCondition(const AstNode& root, Index keyCount, bool hasNegativeQueries) {
    return PythonConditionWriter{keyCount, hasNegativeQueries}.formatCondition(root);
}

} // namespace maskscope
