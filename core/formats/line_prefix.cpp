#include "core/formats/text_formats.h"

#include "core/formats/delimited.h"

#include <QRegularExpression>

#include <algorithm>

namespace maskscope {
namespace {

/// The longest prefix of `commonPrefix` that cannot be part of the matrix.
std::string_view trimToPrefix(std::string_view commonPrefix, bool precedesList) {
    // Anything may precede a list. Before a table, only punctuation distinguishes a prefix from a label or a number.
    static const QRegularExpression listPrefix(R"(^\s*\S.*[\s:>](?=\S*$)|^\s*[>#]$)");
    static const QRegularExpression tablePrefix(
        R"(^(?:[^\t,;|]|(?<=:\d\d),)*(?:[:\])>] |[A-Za-z] - )|^[A-Z]+:[\w.]+:)");
    const QString text = QString::fromLatin1(QByteArrayView(commonPrefix)); // one character for each byte
    return commonPrefix.substr(0, (precedesList ? listPrefix : tablePrefix).match(text).capturedLength());
}

} // namespace

QByteArray removeLinePrefix(const QByteArray& text) {
    constexpr std::size_t maxPrefixLength = 200;
    const std::string_view fullText(text.begin(), text.end());
    const std::size_t listBegin = findFirstList(fullText);
    const bool precedesList = listBegin != std::string_view::npos;
    std::string_view remainingText = fullText;
    std::string_view prefix;
    if (precedesList) {
        const std::size_t lineBegin = fullText.rfind('\n', listBegin) + 1;
        prefix = fullText.substr(lineBegin, listBegin - lineBegin);
    } else {
        while (!remainingText.empty() && trimBlanks(prefix).empty())
            prefix = takeLine(remainingText);
    }
    prefix = trimToPrefix(prefix.substr(0, maxPrefixLength), precedesList);

    Index lineCount = 0;
    for (remainingText = fullText; !remainingText.empty() && !prefix.empty();) {
        const std::string_view line = takeLine(remainingText);
        // A logger may omit the blank after the prefix of an empty line.
        if (trimBlanks(line).empty() || trimBlanks(line) == trimBlanks(prefix))
            continue;
        ++lineCount;
        if (!line.starts_with(prefix))
            prefix = trimToPrefix({prefix.begin(), std::ranges::mismatch(prefix, line).in1}, precedesList);
    }
    if (prefix.empty() || lineCount < 2)
        return text;

    QByteArray stripped;
    for (remainingText = fullText; !remainingText.empty();) {
        const std::string_view line = takeLine(remainingText);
        if (line.starts_with(prefix))
            stripped += QByteArrayView(line.substr(prefix.size()));
        stripped += '\n';
    }
    return stripped;
}

} // namespace maskscope
