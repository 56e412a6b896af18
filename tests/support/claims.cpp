#include "tests/support/claims.h"

#include <QTest>

#include <cmath>

namespace maskscope {

bool matchesNumber(QString text, double expected) {
    text.replace(u'−', u'-').replace(u'∞', "inf").remove(u',');
    if (text == u"NaN" || text == u"nan")
        return std::isnan(expected);
    const QString mantissa = text.section(u'e', 0, 0);
    const auto decimals = static_cast<int>(mantissa.section(u'.', 1).size());
    const double unit = text == u"0" ? 1e-30 : std::pow(10, text.section(u'e', 1).toInt() - decimals);
    return text.toDouble() == expected ||
           std::abs(text.toDouble() - expected) <= unit / 2 + 1e-4 * std::abs(expected) + 1e-30;
}

bool matchesPercent(const QString& text, double share) {
    if (text == u"<0.1%")
        return share > 0 && share < 0.00101;
    if (text == u">99.9%")
        return share > 0.99899;
    return matchesNumber(text.chopped(1), 100 * share);
}

bool matchesCount(const QString& text, Index expected) {
    return QString(text).remove(u',') == QString::number(expected);
}

void ClaimChecker::checkText(const QString& text, const std::vector<Claim>& claims, const QString& context) {
    QString remainder = text;
    for (const Claim& claim : claims) {
        const QRegularExpressionMatch match = getExpression(claim.pattern).match(remainder);
        if (!match.hasMatch())
            continue;
        unusedPatterns_.remove(claim.pattern);
        remainder.remove(match.capturedStart(), match.capturedLength());
        QVERIFY2(claim.isTrue(match.capturedTexts().mid(1)),
                 qUtf8Printable("False: " + match.captured() + "\n in: " + text + "\n for: " + context));
    }
    static const QRegularExpression punctuation(R"(^[\s.,:;]*$)");
    QVERIFY2(punctuation.match(remainder).hasMatch(),
             qUtf8Printable("Unchecked: " + remainder + "\n in: " + text + "\n for: " + context));
}

const QRegularExpression& ClaimChecker::getExpression(const QString& pattern) {
    if (!expressions_.contains(pattern)) {
        unusedPatterns_.insert(pattern);
        expressions_[pattern] = QRegularExpression(QString(pattern)
                                                       .replace("%", R"(([<>]?[\d.]+%))")
                                                       .replace("#", R"((−?(?:\d+(?:[.,]\d+)*(?:e−?\d+)?|∞)|NaN))")
                                                       .replace("@", "(“[^”]*”)"));
    }
    return expressions_[pattern];
}

} // namespace maskscope
