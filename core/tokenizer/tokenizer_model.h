#pragma once

#include "core/base/cancel.h"

#include <QStringList>

#include <cstdint>
#include <vector>

namespace maskscope {

using TokenId = std::int32_t;
using TokenIds = std::vector<TokenId>;

inline constexpr TokenId maxTokenId = 1 << 24;

/// The "model" of a tokenizer.json: the algorithm that maps one word to token ids.
class TokenizerModel {
public:
    virtual ~TokenizerModel() = default;

    /// Appends the ids of `word` to `tokens`. Throws Cancelled.
    virtual void encodeWord(const QString& word, TokenIds& tokens, const CancelToken& cancel) const = 0;
    /// The token strings of tokenizer.json, indexed by id. An unused id has an empty string.
    [[nodiscard]] virtual QStringList getVocabulary() const = 0;
};

} // namespace maskscope
