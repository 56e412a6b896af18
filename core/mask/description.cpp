#include "core/mask/description.h"

#include "core/mask/hidden_keys.h"

namespace maskscope {
namespace {

QString describeTriangle(const Triangle& triangle) {
    const std::int64_t lookahead = triangle.isLower ? triangle.offset : -triangle.offset;
    if (lookahead == 0)
        return triangle.isLower ? tr("itself and the past only") : tr("itself and the future only");
    if (lookahead == -1)
        return triangle.isLower ? tr("the past only, not itself") : tr("the future only, not itself");
    if (lookahead > 0)
        return triangle.isLower ? translateText("the past, itself and %1 ahead", lookahead)
                                : translateText("the future, itself and %1 back", lookahead);
    return triangle.isLower ? translateText("tokens %1 or more back", -lookahead)
                            : translateText("tokens %1 or more ahead", -lookahead);
}

QString describeExpression(const Expression& expression) {
    if (expression.isNone())
        return tr("nothing is hidden");
    if (const auto triangle = expression.getTriangle())
        return describeTriangle(*triangle);
    const AstNode& root = expression.getRoot();
    if (isTerm(root.op) && !root.operands.empty() && root.operands[0].op == Op::Number) {
        const std::int64_t size = root.operands[0].number;
        if (root.op == Op::Window)
            return size == 1 ? tr("itself only")
                             : formatCount("itself and the %n before", "itself and the one before", size - 1);
        if (root.op == Op::Prefix)
            return translateText("the first %1, itself and the past", size);
        if (root.op == Op::Blocks)
            return translateText("its block of %1 and the past", size);
    }
    return expression.getText().simplified();
}

} // namespace

QString describeMaskRule(const MaskRule& rule) {
    const bool hasBias = rule.usesImported() && rule.imported->hasBias();
    if (rule.cellOverrides.empty() && rule.imported && rule.expression.getRoot().op == Op::Imported) {
        const QString rowCount = formatInteger(rule.imported->getQueryCount());
        const QString keyCount = formatInteger(rule.imported->getKeyCount());
        return hasBias ? translateText("imported %1 × %2 with a bias, tril beyond it", rowCount, keyCount)
                       : translateText("imported %1 × %2, tril beyond it", rowCount, keyCount);
    }
    QString cells = describeExpression(rule.expression);
    if (!rule.cellOverrides.empty())
        cells = translateText("%1, with %2", rule.expression.getText().simplified(),
                              formatCount("%n painted cells", "1 painted cell", std::ssize(rule.cellOverrides)));
    return hasBias ? translateText("%1, plus the imported bias", cells) : cells;
}

std::optional<QString> describeHiddenKeyOutOfRange(const MaskRule& rule, Index keyCount) {
    const std::vector<Index> keys = listHiddenKeys(rule.expression);
    if (keys.empty() || keys.back() < keyCount)
        return std::nullopt;
    return translateText("hide_keys(%1) hides nothing: the keys are 0 to %2.", keys.back(), keyCount - 1);
}

std::optional<QString> describeMaskSizeMismatch(const MaskRule& rule, Index queryCount, Index keyCount) {
    if (!rule.usesImported() || rule.imported->isBroadcastableTo(queryCount, keyCount))
        return std::nullopt;
    const Index maskRows = rule.imported->getQueryCount();
    const Index maskKeys = rule.imported->getKeyCount();
    // Rows are matched by their value of q, so even a mask with more rows can lack the row of a query.
    const Index firstRow = rule.getFirstPosition(queryCount, keyCount) - rule.getFirstPosition(maskRows, maskKeys);
    const bool coversRows = maskRows == 1 || (firstRow >= 0 && firstRow + queryCount <= maskRows);
    const QString effect =
        coversRows && maskKeys >= keyCount ? tr("the mask is cut to size") : tr("tril applies beyond the mask's edge");
    const bool broadcastsKeys = maskKeys == 1 && (maskRows == 1 || maskRows == queryCount);
    return translateText("The mask is %1 × %2, but the scores are %3 × %4, so %5. %6", formatInteger(maskRows),
                         formatInteger(maskKeys), formatInteger(queryCount), formatInteger(keyCount), effect,
                         broadcastsKeys ? tr("PyTorch would broadcast its one column to every key.")
                                        : tr("PyTorch would raise an error for these shapes."));
}

} // namespace maskscope
