#pragma once

#include "core/tokenizer/tokenizer_model.h"

#include <QHash>

#include <functional>
#include <set>

namespace maskscope {

struct AddedToken {
    TokenId id = 0;
    bool singleWord = false;
    bool stripLeft = false;
    bool stripRight = false;
    bool encodedAsText = false; ///< a special token under split_special_tokens
};

/// Tokens that are matched literally, before pre-tokenization. The leftmost match wins, and then the longest.
class AddedTokens {
public:
    /// `content` must not be empty.
    void addToken(const QString& content, const AddedToken& token);
    /// Appends the added tokens of `text` to `tokens`, and calls `encodeRest` for the text between them.
    void encode(const QString& text, TokenIds& tokens, const std::function<void(const QString&)>& encodeRest) const;

private:
    /// The content of the longest token that starts at `index`; empty if there is none.
    [[nodiscard]] QString findLongestMatch(const QString& text, qsizetype index) const;

    QHash<QString, AddedToken> tokensByContent_;
    QHash<QChar, std::set<qsizetype, std::greater<>>> lengthsByFirstCharacter_;
};

} // namespace maskscope
