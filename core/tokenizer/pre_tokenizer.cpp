#include "core/tokenizer/pre_tokenizer.h"

#include "core/base/error.h"

#include <QJsonArray>

namespace maskscope {

void PreTokenizer::addStep(const QJsonValue& json) {
    const QString type = json["type"].toString();
    if (byteLevel_)
        throwError("tokenizer.json uses the pre-tokenizer %1 after ByteLevel, which Maskscope does not implement.",
                   quoteText(type));
    if (type == u"Sequence") {
        for (const QJsonValue step : json["pretokenizers"].toArray())
            addStep(step);
    } else if (type == u"ByteLevel") {
        constexpr auto wordPattern = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
        rules_.push_back({.pattern = std::nullopt, .addPrefixSpace = json["add_prefix_space"].toBool(true)});
        if (json["use_regex"].toBool(true))
            rules_.back().pattern = compileSplitPattern(wordPattern);
        byteLevel_ = true;
    } else if (type == u"Digits") {
        rules_.push_back({compileSplitPattern(json["individual_digits"].toBool() ? R"(\p{N})" : R"(\p{N}+)")});
    } else if (type == u"Split") {
        const QString behavior = json["behavior"].toString();
        if (behavior != u"Isolated" && behavior != u"Removed")
            throwError("tokenizer.json uses the Split behavior %1; expected Isolated or Removed.", quoteText(behavior));
        const QJsonValue regex = json["pattern"]["Regex"];
        const QRegularExpression literal(QRegularExpression::escape(json["pattern"]["String"].toString()));
        rules_.push_back({.pattern = regex.isString() ? compileSplitPattern(regex.toString()) : literal,
                          .keepMatches = behavior == u"Isolated" || json["invert"].toBool(),
                          .keepGaps = behavior == u"Isolated" || !json["invert"].toBool()});
    } else if (json.isObject()) {
        throwError("tokenizer.json uses the pre-tokenizer %1, which Maskscope does not implement.", quoteText(type));
    }
}

void PreTokenizer::SplitRule::appendWords(QString text, QStringList& words, const CancelToken& cancel) const {
    if (addPrefixSpace && !text.startsWith(u' '))
        text.prepend(u' ');
    qsizetype consumedLength = 0;
    const auto consumeUntil = [&](qsizetype end, bool keep) {
        if (keep && end > consumedLength)
            words.append(text.mid(consumedLength, end - consumedLength));
        consumedLength = end;
    };
    for (qsizetype index = 0; pattern && index < text.size();) {
        cancel.throwIfCancelled();
        const QRegularExpressionMatch match = pattern->match(text, index, QRegularExpression::NormalMatch,
                                                             QRegularExpression::DontCheckSubjectStringMatchOption);
        if (!match.isValid())
            throwError("The tokenizer's split pattern exceeds the limits of the regex engine on this text.");
        if (!match.hasMatch())
            break;
        consumeUntil(match.capturedStart(), keepGaps);
        consumeUntil(match.capturedEnd(), keepMatches);
        index = match.capturedEnd();
        // After an empty match the tokenizers library advances by one character; globalMatch would retry the index.
        if (match.capturedLength() == 0 && index < text.size())
            index += text.at(index).isHighSurrogate() ? 2 : 1;
    }
    consumeUntil(text.size(), keepGaps);
}

QStringList PreTokenizer::splitText(const QString& text, const CancelToken& cancel) const {
    if (!text.isValidUtf16())
        throwError("The text is not valid Unicode.");
    QStringList words{text};
    for (const SplitRule& rule : rules_)
        for (const QString& word : std::exchange(words, {}))
            rule.appendWords(word, words, cancel);
    return words;
}

} // namespace maskscope
