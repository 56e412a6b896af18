#pragma once

#include "core/tokenizer/tokenizer_model.h"

#include <QHash>
#include <QJsonObject>

#include <array>

namespace maskscope {

/// Byte-pair encoding of a word's UTF-8 bytes.
class BpeModel : public TokenizerModel {
public:
    /// Throws Error.
    explicit BpeModel(const QJsonObject& json);

    void encodeWord(const QString& word, TokenIds& tokens, const CancelToken& cancel) const override;
    [[nodiscard]] QStringList getVocabulary() const override { return vocabulary_; }

private:
    static constexpr TokenId noToken = -1;

    struct Merge {
        int rank = 0;
        TokenId result = 0;
    };

    void readVocabulary(const QJsonObject& vocabulary);
    void readMerges(const QJsonArray& merges);

    QStringList vocabulary_;
    QHash<QString, TokenId> ids_;
    std::array<TokenId, 256> byteTokens_{};
    QHash<std::pair<TokenId, TokenId>, Merge> merges_;
    bool ignoreMerges_; ///< a word that is in the vocabulary becomes that token
};

} // namespace maskscope
