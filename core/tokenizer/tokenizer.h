#pragma once

#include "core/base/matrix.h"
#include "core/tokenizer/added_tokens.h"
#include "core/tokenizer/normalizer.h"
#include "core/tokenizer/pre_tokenizer.h"
#include "core/tokenizer/token_decoder.h"

#include <QJsonObject>

#include <memory>

namespace maskscope {

/// The pipeline of a tokenizer.json: normalizer → pre-tokenizer → model → post-processor, and the token decoder.
class Tokenizer {
public:
    /// With `splitSpecialTokens`, special tokens in a text are encoded as ordinary text. Throws Error.
    explicit Tokenizer(const QJsonObject& json, bool splitSpecialTokens = false);

    /// Includes the special tokens that the post-processor adds.
    [[nodiscard]] TokenIds encode(const QString& text) const;
    [[nodiscard]] TokenIds encodeWithoutSpecialTokens(const QString& text, const CancelToken& cancel = {}) const;
    [[nodiscard]] QString decode(std::span<const TokenId> tokens) const { return decoder_.decodeTokens(tokens); }
    [[nodiscard]] QString getLabel(TokenId token) const { return decoder_.formatLabel(token); }
    [[nodiscard]] QStringList getLabels(std::span<const TokenId> tokens) const;

    [[nodiscard]] Index size() const { return decoder_.size(); }
    [[nodiscard]] const QJsonObject& getJson() const { return json_; }

private:
    void readPostProcessor(const QJsonValue& json);

    QJsonObject json_;
    std::shared_ptr<const TokenizerModel> model_;
    Normalizer normalizer_;
    PreTokenizer preTokenizer_;
    TokenDecoder decoder_;
    AddedTokens rawAddedTokens_;        ///< matched before normalization
    AddedTokens normalizedAddedTokens_; ///< matched after normalization
    TokenIds prefix_;
    TokenIds suffix_;
};

/// Returns `tokenizer`, the contents of tokenizer.json, with the added tokens, special tokens and add_prefix_space
/// that transformers takes from tokenizer_config.json. `className` is the tokenizer class that transformers would use.
QJsonObject applyTokenizerConfig(QJsonObject tokenizer, const QJsonObject& tokenizerConfig, const QString& className);

} // namespace maskscope
