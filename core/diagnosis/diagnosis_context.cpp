#include "core/diagnosis/diagnosis_context.h"

#include <QRegularExpression>

namespace maskscope {

Mask DiagnosisContext::createRealignedMask() const {
    MaskRule rule = expectedRule;
    rule.alignment = getOppositeAlignment(rule.alignment);
    return {rule, expected.getQueryCount(), expected.getKeyCount()};
}

Mask DiagnosisContext::selectRows(const std::function<bool(Index)>& predicate) const {
    const Index wordsPerRow = getWordCount(expected.getKeyCount());
    const auto fillRows = [&](Range rows, std::span<Word> words) {
        for (Index row = rows.begin; row < rows.end; ++row)
            std::ranges::fill(words.subspan((row - rows.begin) * wordsPerRow, wordsPerRow),
                              predicate(row) ? ~Word{0} : 0);
    };
    return {expected.getQueryCount(), expected.getKeyCount(), expected.getAlignment(), fillRows};
}

QString DiagnosisContext::generateFixCode() const {
    Expression expression = expectedRule.expression;
    if (expression.getRoot().containsOp(Op::Imported) || !expectedRule.cellOverrides.empty()) {
        const auto pattern = inferMaskPattern(expected);
        if (!pattern)
            return QStringLiteral("mask = expected_mask");
        expression = Expression(pattern->formatExpression());
    }
    const Index queryCount = expected.getQueryCount();
    const Index keyCount = expected.getKeyCount();
    const Index offset = expected.getQueryPosition(0);
    const QString condition = formatPythonCondition(expression.getRoot(), keyCount, offset < 0);
    const QString shift = offset == 0 ? "" : QString::asprintf(" %c %td", offset < 0 ? '-' : '+', std::abs(offset));
    QString setup = condition.contains(QRegularExpression(R"(\bn\b)")) ? QString::asprintf("n = %td; ", keyCount) : "";
    if (api == TargetApi::Flex)
        return setup + "mask_mod = lambda b, h, q, k: " +
               (shift.isEmpty() ? condition : "(lambda q: " + condition + ")(q" + shift + u')');

    const QString library = usesNumpy() && !isInterpretedAs(Interpretation::Weights) ? "np" : "torch";
    QString keep = u'(' + condition + u')';
    const auto triangle = expression.getTriangle();
    if (triangle && library == u"torch" && std::abs(triangle->offset) <= keyCount) {
        const Triangle fromTopLeft{triangle->isLower, triangle->offset + offset};
        setup.clear();
        keep = QString::asprintf("torch.ones(%td, %td).bool().", queryCount, keyCount) + fromTopLeft.toString() +
               (fromTopLeft.offset == 0 ? "()" : "");
    } else {
        setup += QStringLiteral("q, k = %1.arange(%2)[:, None]%3, %1.arange(%4)[None]; ")
                     .arg(library, QString::number(queryCount), shift, QString::number(keyCount));
    }
    if (isInterpretedAs(Interpretation::Weights))
        return setup + "weights = scores.masked_fill(~" + keep + ", -torch.inf).softmax(-1)";
    if (isInterpretedAs(Interpretation::Additive))
        return setup + "mask = torch.where(" + keep + ", 0.0, -torch.inf)";
    return setup + (isInterpretedAs(Interpretation::Block) ? "mask = ~" : "mask = ") + keep;
}

} // namespace maskscope
