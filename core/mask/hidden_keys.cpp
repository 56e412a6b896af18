#include "core/mask/hidden_keys.h"

#include <QStringList>

#include <set>

namespace maskscope {
namespace {

struct FactoredExpression {
    QStringList otherFactors;
    std::set<Index> hiddenKeys;
};

bool isLiteralHideKeysTerm(const AstNode& node) {
    const auto isIndex = [](const AstNode& argument) { return argument.op == Op::Number && argument.number >= 0; };
    return node.op == Op::HideKeys && std::ranges::all_of(node.operands, isIndex);
}

FactoredExpression factorExpression(const Expression& expression) {
    const AstNode& root = expression.getRoot();
    // A chained comparison is an And too, but its operands overlap in the text. It holds no term, so it stays whole.
    const bool isProduct = root.op == Op::And && std::ranges::any_of(root.operands, isLiteralHideKeysTerm);
    FactoredExpression factored;
    for (const AstNode& factor : isProduct ? std::span(root.operands) : std::span(&root, 1)) {
        if (isLiteralHideKeysTerm(factor)) {
            for (const AstNode& argument : factor.operands)
                factored.hiddenKeys.insert(argument.number);
            continue;
        }
        const QString text = expression.getText().sliced(factor.sourceRange.begin, factor.sourceRange.size());
        const bool needsParentheses =
            factor.op == Op::Or && factor.sourceRange.begin == factor.operands[0].sourceRange.begin;
        factored.otherFactors.append(needsParentheses ? u'(' + text + u')' : text);
    }
    return factored;
}

Expression joinFactors(FactoredExpression factored) {
    QStringList arguments;
    for (const Index key : factored.hiddenKeys)
        arguments.append(QString::number(key));
    if (!arguments.isEmpty())
        factored.otherFactors.append("hide_keys(" + arguments.join(", ") + u')');
    return Expression(factored.otherFactors.isEmpty() ? QStringLiteral("none") : factored.otherFactors.join(" & "));
}

} // namespace

std::vector<Index> listHiddenKeys(const Expression& expression) {
    return {std::from_range, factorExpression(expression).hiddenKeys};
}

MaskRule addHiddenKey(MaskRule rule, Index key) {
    FactoredExpression factored = factorExpression(rule.expression);
    factored.hiddenKeys.insert(key);
    rule.expression = joinFactors(factored);
    std::erase_if(rule.cellOverrides, [key](const auto& entry) {
        const auto& [cell, isVisible] = entry;
        return isVisible && cell.key == key && cell.row != key;
    });
    return rule;
}

MaskRule toggleHiddenKey(MaskRule rule, Index key) {
    FactoredExpression factored = factorExpression(rule.expression);
    if (factored.hiddenKeys.erase(key) == 0)
        return addHiddenKey(std::move(rule), key);
    rule.expression = joinFactors(factored);
    return rule;
}

} // namespace maskscope
