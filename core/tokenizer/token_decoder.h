#pragma once

#include "core/tokenizer/tokenizer_model.h"

#include <QMap>

#include <span>

namespace maskscope {

/// The last stage of a tokenizer: converts token ids to text, as the ByteLevel "decoder" of a tokenizer.json does.
class TokenDecoder {
public:
    explicit TokenDecoder(QStringList vocabulary) : vocabulary_(std::move(vocabulary)) {}

    /// `content` is plain text, and overrides a vocabulary entry with the same id.
    void addToken(TokenId id, const QString& content) { addedTokens_[id] = content; }

    /// Invalid UTF-8 becomes U+FFFD.
    [[nodiscard]] QString decodeTokens(std::span<const TokenId> tokens) const;
    /// One token's text. The bytes of a partial character appear in hexadecimal, as in "‹F0 9F›".
    [[nodiscard]] QString formatLabel(TokenId token) const;
    /// The largest token id plus 1.
    [[nodiscard]] qsizetype size() const;

private:
    [[nodiscard]] QByteArray getTokenBytes(TokenId token) const;

    QStringList vocabulary_;
    QMap<TokenId, QString> addedTokens_;
};

} // namespace maskscope
