#pragma once

#include "core/base/random.h"
#include "core/tokenizer/tokenizer.h"
#include "core/training/training_config.h"

namespace maskscope {

/// Token sequences for training and validation. None is longer than `maxSequenceLength`.
struct Corpus {
    /// Samples sequences from the grammar at `config.grammarPath`. Each of its words is one token.
    static Corpus fromGrammar(const TrainingConfig& config);
    /// Each line is a sequence; up to a tenth form the validation set. Throws Error if there are too few, or Cancelled.
    static Corpus fromText(const TrainingConfig& config, const QString& text, const CancelToken& cancel = {});

    std::shared_ptr<const Tokenizer> tokenizer;
    std::function<TokenIds(Random&)> sampleSequence;
    std::vector<TokenIds> validationSet;
    Index maxSequenceLength = 0;
    /// The entropy in nats per token, where known. Only label leakage gives a lower loss.
    std::optional<double> entropyLowerBound;

    [[nodiscard]] TokenId getSpecialToken() const { return static_cast<TokenId>(tokenizer->size() - 1); }
};

inline constexpr qint64 maxCorpusBytes = qint64{16} << 20;

/// Learns a byte-level BPE tokenizer: the 256 bytes, merges of the most frequent pairs, and `specialToken` as the last
/// id. It stops at `vocabSize` tokens, or once every word of `texts` is a single token. Throws Error or Cancelled.
std::shared_ptr<const Tokenizer> trainTokenizer(const QStringList& texts, Index vocabSize, const QString& specialToken,
                                                const CancelToken& cancel = {});

} // namespace maskscope
