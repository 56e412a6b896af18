#include "core/training/corpus.h"

#include "core/base/translation.h"
#include "core/tokenizer/byte_level.h"

#include <QJsonArray>

#include <algorithm>
#include <queue>

namespace maskscope {
namespace {

using TokenPair = std::pair<TokenId, TokenId>;

/// The words of a corpus as tokens, with the count of every pair of adjacent tokens. A merge visits only the
/// occurrences of its pair, so its cost does not depend on the length of the words. Its functions throw Cancelled.
class PairCounts {
public:
    /// Each byte starts as the token whose id is its value.
    PairCounts(const QHash<QByteArray, int>& wordCounts, CancelToken cancel) : cancel_(std::move(cancel)) {
        for (const auto& [word, wordCount] : wordCounts.asKeyValueRange()) {
            int previous = noIndex;
            for (const char byte : word) {
                cancel_.throwIfCancelled();
                const int index = static_cast<int>(symbols_.size());
                symbols_.push_back({static_cast<unsigned char>(byte), wordCount, previous, noIndex});
                if (previous != noIndex)
                    symbols_[previous].next = index;
                addPairAt(previous);
                previous = index;
            }
        }
    }

    /// Among equal counts, the pair with the lowest ids. Absent once every word is a single token.
    [[nodiscard]] std::optional<TokenPair> findMostFrequentPair() {
        for (const TokenPair& pair : std::exchange(increasedPairs_, {})) {
            Occurrences& occurrences = occurrences_[pair];
            occurrences.increased = false;
            if (occurrences.count > 0)
                queue_.emplace(-occurrences.count, pair);
        }
        while (!queue_.empty()) {
            const auto [negatedCount, pair] = queue_.top();
            const qint64 count = occurrences_[pair].count;
            if (count == -negatedCount)
                return pair;
            queue_.pop();
            if (count > 0)
                queue_.emplace(-count, pair);
        }
        return std::nullopt;
    }

    /// Replaces the occurrences of `pair` by `result`, from left to right.
    void mergePair(TokenPair pair, TokenId result) {
        std::vector<int> leftIndices = std::exchange(occurrences_[pair].leftIndices, {});
        std::ranges::sort(leftIndices); // of overlapping occurrences, as in "aaa", the left one is merged
        for (const int leftIndex : leftIndices) {
            cancel_.throwIfCancelled();
            if (getPairAt(leftIndex) != pair)
                continue;
            Symbol& left = symbols_[leftIndex];
            Symbol& right = symbols_[left.next];
            for (const int index : {left.previous, leftIndex, left.next})
                removePairAt(index);
            left.token = result;
            left.next = std::exchange(right.next, noIndex);
            if (left.next != noIndex)
                symbols_[left.next].previous = leftIndex;
            addPairAt(left.previous);
            addPairAt(leftIndex);
        }
    }

private:
    static constexpr int noIndex = -1;

    /// A node in the linked list of one word's tokens.
    struct Symbol {
        TokenId token;
        int wordCount;
        int previous;
        int next;
    };
    struct Occurrences {
        qint64 count = 0;
        std::vector<int> leftIndices; ///< into symbols_; may include symbols that no longer start the pair
        bool increased = false;       ///< the pair is in increasedPairs_
    };
    /// The negated count and the pair, so that the smallest entry is the best.
    using QueueEntry = std::pair<qint64, TokenPair>;

    /// The pair that starts at the symbol `leftIndex`, if there is one.
    [[nodiscard]] std::optional<TokenPair> getPairAt(int leftIndex) const {
        if (leftIndex == noIndex || symbols_[leftIndex].next == noIndex)
            return std::nullopt;
        return TokenPair(symbols_[leftIndex].token, symbols_[symbols_[leftIndex].next].token);
    }

    void addPairAt(int leftIndex) {
        const std::optional<TokenPair> pair = getPairAt(leftIndex);
        if (!pair)
            return;
        Occurrences& occurrences = occurrences_[*pair];
        occurrences.count += symbols_[leftIndex].wordCount;
        occurrences.leftIndices.push_back(leftIndex);
        if (!std::exchange(occurrences.increased, true))
            increasedPairs_.push_back(*pair);
    }

    void removePairAt(int leftIndex) {
        if (const std::optional<TokenPair> pair = getPairAt(leftIndex))
            occurrences_[*pair].count -= symbols_[leftIndex].wordCount;
    }

    CancelToken cancel_;
    std::vector<Symbol> symbols_;
    QHash<TokenPair, Occurrences> occurrences_;
    std::vector<TokenPair> increasedPairs_;
    /// An entry's count may be out of date; it is corrected when the entry reaches the top.
    std::priority_queue<QueueEntry, std::vector<QueueEntry>, std::greater<>> queue_;
};

QHash<QByteArray, int> countWords(const QStringList& texts, const PreTokenizer& preTokenizer,
                                  const CancelToken& cancel) {
    const QString activity = tr("Reading the corpus");
    QHash<QByteArray, int> wordCounts;
    for (qsizetype index = 0; index < texts.size(); ++index) {
        cancel.reportProgress(activity, index, texts.size());
        for (const QString& word : preTokenizer.splitText(texts[index], cancel)) {
            cancel.throwIfCancelled();
            ++wordCounts[word.toUtf8()];
        }
    }
    return wordCounts;
}

} // namespace

std::shared_ptr<const Tokenizer> trainTokenizer(const QStringList& texts, Index vocabSize, const QString& specialToken,
                                                const CancelToken& cancel) {
    const QJsonObject byteLevel{
        {"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}, {"use_regex", true}};
    PairCounts counts(countWords(texts, PreTokenizer(byteLevel), cancel), cancel);

    QStringList tokenStrings;
    for (int byte = 0; byte < 256; ++byte)
        tokenStrings.append(encodeByteLevel(QByteArray(1, static_cast<char>(byte))));
    QJsonArray merges;
    while (tokenStrings.size() + 1 < vocabSize) {
        cancel.reportProgress(tr("Training the tokenizer"), merges.size(), vocabSize - 256);
        const std::optional<TokenPair> pair = counts.findMostFrequentPair();
        if (!pair)
            break;
        const QString merged = tokenStrings[pair->first] + tokenStrings[pair->second];
        merges.append(tokenStrings[pair->first] + u' ' + tokenStrings[pair->second]);
        if (!tokenStrings.contains(merged))
            tokenStrings.append(merged);
        counts.mergePair(*pair, static_cast<TokenId>(tokenStrings.indexOf(merged)));
    }
    tokenStrings.append(specialToken);

    QJsonObject ids;
    for (qsizetype id = 0; id < tokenStrings.size(); ++id)
        ids[tokenStrings[id]] = id;
    const QJsonObject added{
        {"id", tokenStrings.size() - 1}, {"content", specialToken}, {"special", true}, {"normalized", false},
        {"single_word", false},          {"lstrip", false},         {"rstrip", false}};
    return std::make_shared<Tokenizer>(
        QJsonObject{{"version", "1.0"},
                    {"added_tokens", QJsonArray{added}},
                    {"pre_tokenizer", byteLevel},
                    {"decoder", byteLevel},
                    {"model", QJsonObject{{"type", "BPE"}, {"vocab", ids}, {"merges", merges}}}});
}

} // namespace maskscope
