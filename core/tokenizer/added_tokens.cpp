#include "core/tokenizer/added_tokens.h"

#include <QRegularExpression>

namespace maskscope {
namespace {

/// Whether the character that includes the UTF-16 unit at `index` matches Rust's \w, which `tokenizers` uses here.
bool isWordCharacterAt(const QString& text, qsizetype index) {
    static const QRegularExpression wordCharacter(R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}])");
    if (index < 0 || index >= text.size())
        return false;
    const qsizetype begin = text[index].isLowSurrogate() ? index - 1 : index;
    return wordCharacter.match(text.mid(begin, text[index].isSurrogate() ? 2 : 1)).hasMatch();
}

} // namespace

void AddedTokens::addToken(const QString& content, const AddedToken& token) {
    tokensByContent_[content] = token;
    lengthsByFirstCharacter_[content.front()].insert(content.size());
}

QString AddedTokens::findLongestMatch(const QString& text, qsizetype index) const {
    const auto lengths = lengthsByFirstCharacter_.constFind(text[index]);
    if (lengths == lengthsByFirstCharacter_.cend())
        return {};
    for (const qsizetype length : *lengths)
        if (QString content = text.mid(index, length); tokensByContent_.contains(content))
            return content;
    return {};
}

void AddedTokens::encode(const QString& text, TokenIds& tokens,
                         const std::function<void(const QString&)>& encodeRest) const {
    qsizetype encodedLength = 0;
    for (qsizetype index = 0; index < text.size();) {
        const QString content = findLongestMatch(text, index);
        if (content.isEmpty()) {
            ++index;
            continue;
        }
        const AddedToken token = tokensByContent_.value(content);
        qsizetype begin = index;
        qsizetype end = index + content.size();
        index = end;
        const bool isInsideWord =
            token.singleWord && (isWordCharacterAt(text, begin - 1) || isWordCharacterAt(text, end));
        if (isInsideWord || token.encodedAsText)
            continue;
        while (token.stripLeft && begin > encodedLength && text[begin - 1].isSpace())
            --begin;
        while (token.stripRight && end < text.size() && text[end].isSpace())
            ++end;
        if (begin > encodedLength)
            encodeRest(text.mid(encodedLength, begin - encodedLength));
        tokens.push_back(token.id);
        encodedLength = end;
    }
    if (encodedLength < text.size())
        encodeRest(text.mid(encodedLength));
}

} // namespace maskscope
