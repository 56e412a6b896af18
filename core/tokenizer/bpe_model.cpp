#include "core/tokenizer/bpe_model.h"

#include "core/base/error.h"
#include "core/tokenizer/byte_level.h"

#include <QJsonArray>

#include <algorithm>
#include <queue>

namespace maskscope {

BpeModel::BpeModel(const QJsonObject& json) : ignoreMerges_(json["ignore_merges"].toBool()) {
    for (const char* key : {"dropout", "byte_fallback", "continuing_subword_prefix", "end_of_word_suffix"}) {
        const QJsonValue value = json[QLatin1String(key)];
        if (value.toBool() || value.toDouble() != 0 || !value.toString().isEmpty())
            throwError("tokenizer.json sets %1, which Maskscope's byte-level BPE does not implement.", key);
    }
    readVocabulary(json["vocab"].toObject());
    readMerges(json["merges"].toArray());
    if (json["unk_token"].isString() && std::ranges::contains(byteTokens_, noToken))
        throwError("tokenizer.json needs its unk_token for some bytes, which Maskscope does not implement.");
}

void BpeModel::readVocabulary(const QJsonObject& vocabulary) {
    ids_.reserve(vocabulary.size());
    vocabulary_.resize(vocabulary.size());
    for (auto entry = vocabulary.begin(); entry != vocabulary.end(); ++entry) {
        const TokenId id = entry->toInt(noToken);
        if (id < 0 || id > maxTokenId)
            throwError("tokenizer.json gives the token %1 an invalid id.", quoteText(entry.key()));
        if (id >= vocabulary_.size())
            vocabulary_.resize(id + 1);
        vocabulary_[id] = entry.key();
        ids_.insert(vocabulary_[id], id);
    }
    for (std::size_t byte = 0; byte < byteTokens_.size(); ++byte)
        byteTokens_[byte] = ids_.value(encodeByteLevel(QByteArray(1, static_cast<char>(byte))), noToken);
}

void BpeModel::readMerges(const QJsonArray& merges) {
    merges_.reserve(merges.size());
    int rank = 0;
    for (const QJsonValue merge : merges) {
        // Older files write "a b", newer ones ["a", "b"].
        const QString text = merge.isArray() ? merge[0].toString() + u' ' + merge[1].toString() : merge.toString();
        const qsizetype spaceIndex = text.indexOf(u' ');
        const QString left = text.left(spaceIndex);
        const QString right = text.mid(spaceIndex + 1);
        const std::pair pair(ids_.value(left, noToken), ids_.value(right, noToken));
        const TokenId result = ids_.value(left + right, noToken);
        if (spaceIndex < 0 || pair.first == noToken || pair.second == noToken || result == noToken)
            throwError("tokenizer.json has the merge %1, whose tokens are not all in its vocabulary.", quoteText(text));
        merges_.insert(pair, {rank++, result});
    }
}

void BpeModel::encodeWord(const QString& word, TokenIds& tokens, const CancelToken& cancel) const {
    const QByteArray bytes = word.toUtf8();
    if (const TokenId id = ignoreMerges_ ? ids_.value(encodeByteLevel(bytes), noToken) : noToken; id != noToken) {
        tokens.push_back(id);
        return;
    }
    // A linked list of symbols and a heap of candidate merges avoid quadratic time in the word length.
    struct Symbol {
        TokenId token;
        qsizetype previous;
        qsizetype next;
    };
    std::vector<Symbol> symbols;
    for (const char byte : bytes) // like the tokenizers library, this drops a byte that has no token
        if (const TokenId token = byteTokens_[static_cast<unsigned char>(byte)]; token != noToken)
            symbols.push_back({token, std::ssize(symbols) - 1, std::ssize(symbols) + 1});

    const auto findMerge = [&](qsizetype left) -> const Merge* {
        if (left < 0 || symbols[left].next >= std::ssize(symbols))
            return nullptr;
        const auto found = merges_.constFind({symbols[left].token, symbols[symbols[left].next].token});
        return found == merges_.cend() ? nullptr : &*found;
    };
    std::priority_queue<std::pair<int, qsizetype>, std::vector<std::pair<int, qsizetype>>, std::greater<>> queue;
    const auto enqueueMerge = [&](qsizetype left) {
        cancel.throwIfCancelled();
        if (const Merge* merge = findMerge(left))
            queue.emplace(merge->rank, left);
    };
    for (qsizetype index = 0; index < std::ssize(symbols); ++index)
        enqueueMerge(index);
    while (!queue.empty()) {
        cancel.throwIfCancelled();
        const auto [rank, left] = queue.top();
        queue.pop();
        const Merge* merge = findMerge(left);
        if (merge == nullptr || merge->rank != rank)
            continue;
        Symbol& absorbed = symbols[symbols[left].next];
        symbols[left].token = merge->result;
        symbols[left].next = absorbed.next;
        absorbed.token = noToken;
        if (absorbed.next < std::ssize(symbols))
            symbols[absorbed.next].previous = left;
        enqueueMerge(symbols[left].previous);
        enqueueMerge(left);
    }
    for (const Symbol& symbol : symbols)
        if (symbol.token != noToken)
            tokens.push_back(symbol.token);
}

} // namespace maskscope
