#pragma once

#include "core/attention/scores.h"
#include "core/mask/mask.h"
#include "core/model/config.h"

namespace maskscope {

/// The keys and values of one sequence, so that a forward pass computes only new tokens. It also keeps the queries, so
/// that any head's attention can be recomputed for display.
class KvCache {
public:
    /// Grows to hold `tokenCount` tokens, keeping the first `length`. Throws Error if memory is insufficient.
    void reserveTokens(const ModelConfig& config, Index tokenCount);
    /// Stores the rows of `qkv` (queries, keys and values, concatenated) for the tokens from `length` on.
    void storeQkv(const ModelConfig& config, Index layer, const MatrixView& qkv);
    /// Copies all that a forward pass needs to continue from `source`, which excludes the queries. Throws Error.
    friend void copyKeysAndValues(const ModelConfig& config, const KvCache& source, KvCache& target);
    /// A cache of the first `tokenCount` tokens, with their queries. Throws Error.
    [[nodiscard]] KvCache copyPrefix(const ModelConfig& config, Index tokenCount) const;

    /// Q·Kᵀ / √d of one head, for the block that starts at `topLeft` and has the shape of `scores`.
    void computeScores(const ModelConfig& config, Index layer, Index head, Cell topLeft,
                       const MutableMatrixView& scores) const;
    /// weights · V of one head. The first column of `weights` belongs to the key `firstKey`.
    void computeContext(const ModelConfig& config, Index layer, Index head, const MatrixView& weights, Index firstKey,
                        const MutableMatrixView& context) const;
    [[nodiscard]] Scores getHeadScores(const ModelConfig& config, Index layer, Index head) const;

    Index length = 0; ///< the number of tokens that are stored in every layer
    /// The smallest row maximum of any softmax so far. A fill value far below it has had no effect.
    float minRowMaxScore = 0;

private:
    struct KvHead {
        PackedMatrix keys;   ///< headDim × capacity
        PackedMatrix values; ///< capacity × headDim

        void copyPrefix(const KvHead& source, Index tokenCount);
    };

    /// The key/value head that the query head `head` reads.
    [[nodiscard]] const KvHead& getKvHead(const ModelConfig& config, Index layer, Index head) const {
        return kvHeads_[layer * config.numKvHeads + head / (config.numHeads / config.numKvHeads)];
    }

    std::vector<Matrix> queries_; ///< per layer: capacity × queryDim
    std::vector<KvHead> kvHeads_; ///< indexed by layer × numKvHeads + key/value head
    Index capacity_ = 0;
};

} // namespace maskscope
