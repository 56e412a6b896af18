#include "app/rendering/text.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace maskscope {

QString formatAsciiNumber(double value, int decimals) {
    if (value == 0)
        return QStringLiteral("0");
    if (!std::isfinite(value))
        return QString::number(value);
    // With more than two decimals, a non-zero value that would round to 0 gets an exponent instead.
    const bool roundsToZero = decimals > 2 && std::abs(value) < 0.5 * std::pow(10, -decimals);
    if (!roundsToZero && std::abs(value) < 1e5) {
        const int extraIntegerDigits = std::abs(value) < 10 ? 0 : static_cast<int>(std::log10(std::abs(value)));
        return QString::number(value, 'f', std::max(0, decimals - extraIntegerDigits));
    }
    static const QRegularExpression padding(QStringLiteral(R"((?:\.0)?e\+?(-?)0*(\d))"));
    return QString::number(value, 'e', 1).replace(padding, R"(e\1\2)");
}

QString formatNumber(double value, int decimals) {
    return formatAsciiNumber(value, decimals).replace(u'-', u'−').replace("inf", "∞").replace("nan", "NaN");
}

QString formatWeight(float weight) {
    const int smallDecimals = weight < 0.001F ? 4 : 3;
    return formatNumber(weight, weight < 0.01F ? smallDecimals : 2);
}

QString formatFill(float fill) {
    const int decimals = std::abs(fill) < 0.1F ? 4 : 2;
    return formatNumber(fill, fill == std::round(fill) ? 0 : decimals);
}

QString formatPercent(double fraction) {
    if (fraction > 0 && fraction < 0.001)
        return QStringLiteral("<0.1%");
    if (fraction > 0.999 && fraction < 1 - 1e-6)
        return QStringLiteral(">99.9%");
    const bool isNearBound = (fraction > 0 && fraction < 0.01) || (fraction > 0.99 && fraction <= 0.999);
    return QString::number(100 * fraction, 'f', isNearBound ? 1 : 0) + u'%';
}

QString formatVector(const Vector& values, int decimals, Index maxCount) {
    QStringList numbers;
    for (const float value : values.head(std::min(maxCount, values.size())))
        numbers.append(formatNumber(value, decimals));
    if (values.size() > maxCount)
        numbers.append(QStringLiteral("…"));
    return u'[' + numbers.join(", ") + u']';
}

QString formatToken(const QString& token) {
    constexpr qsizetype maxLength = 60;
    if (token.isEmpty())
        return QStringLiteral("∅");
    const QString truncated = token.size() > maxLength ? token.left(maxLength) + u'…' : token;
    const bool isUnprintable = std::ranges::none_of(truncated, [](QChar c) { return c.isPrint() || c.isSurrogate(); });
    QString escaped;
    for (const QChar character : truncated) {
        const bool isBidiControl = character.direction() >= QChar::DirLRE &&
                                   character.category() == QChar::Other_Format && character.direction() != QChar::DirBN;
        if (character == u'\n')
            escaped += u'↵';
        else if (character == u'\t')
            escaped += u'⇥';
        else if (character.category() == QChar::Separator_Space)
            escaped += u'·';
        else if (character.isSpace() || character.category() == QChar::Other_Control || isBidiControl || isUnprintable)
            escaped += u'‹' + QString::number(character.unicode(), 16).toUpper().rightJustified(2, u'0') + u'›';
        else
            escaped += character;
    }
    return escaped;
}

QString formatIndexedToken(Index index, const QString& token) {
    const QString number = QString::number(index);
    return token == number ? number : number + u' ' + formatToken(token);
}

QString quoteToken(const QString& token) {
    constexpr QChar leftToRightMark(0x200E);
    const QString quoted = quoteText(formatToken(token.trimmed().isEmpty() ? token : token.trimmed()));
    const bool hasRightToLeftText = std::ranges::any_of(quoted.toUcs4(), [](char32_t character) {
        const QChar::Direction direction = QChar::direction(character);
        return direction == QChar::DirR || direction == QChar::DirAL || direction == QChar::DirAN;
    });
    return hasRightToLeftText ? quoted + leftToRightMark : quoted;
}

} // namespace maskscope
