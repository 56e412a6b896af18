#pragma once

#include <QCoreApplication>
#include <QLocale>
#include <QString>

#include <type_traits>

namespace maskscope {

template <typename Value>
QString toText(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>)
        return QString::number(value);
    else
        return QString(value);
}

// `./run strings` extracts the string literal that is the first argument of tr, translateText, formatCount and
// throwError. All texts share the empty translation context, because messages pass between classes.

/// QObject::tr for code outside a QObject.
inline QString tr(const char* text, const char* disambiguation = nullptr, int count = -1) {
    return QCoreApplication::translate("", text, disambiguation, count);
}

/// Translates `text` and fills in %1, %2, … in one pass, so a "%1" inside a user's word stays as typed.
template <typename... Values>
QString translateText(const char* text, const Values&... values) {
    if constexpr (sizeof...(values) == 0)
        return tr(text);
    else
        return tr(text).arg(toText(values)...);
}

/// 16384 → "16,384".
inline QString formatInteger(qint64 count) {
    return QLocale(QLocale::English).toString(count);
}

/// formatCount("%n rows", "1 row", count). A translation has as many plural forms as its language. English needs no
/// translation file, because `singular` is both its singular and the text's disambiguation.
inline QString formatCount(const char* plural, const char* singular, qint64 count) {
    QString translation = tr(plural, singular, static_cast<int>(count));
    if (translation != QString(plural).replace("%n", QString::number(count)))
        return translation;
    return count == 1 ? singular : QString(plural).replace("%n", formatInteger(count));
}

/// A user's text in quotes, cut to a length that fits in a message.
inline QString quoteText(const QString& text) {
    constexpr int maxLength = 40;
    return translateText("“%1”", text.size() > maxLength ? text.left(maxLength) + QChar(0x2026) : text);
}

} // namespace maskscope
