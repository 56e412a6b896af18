#pragma once

#include "core/attention/attention.h"
#include "core/model/forward.h"

#include <atomic>

namespace maskscope {

/// Why a pass did or did not reuse the keys and values of earlier tokens.
enum class CacheStatus : std::uint8_t {
    Reused,
    Empty,
    Disabled,
    MaskChangesRows,   ///< an earlier row sees a new token, or sees other keys than before
    MethodReadsMasked, ///< hidden scores reach the weights, so a new key changes every row
};

struct ForwardStats {
    Index computedRowCount = 0;
    CacheStatus cacheStatus = CacheStatus::Empty;
};

/// Runs a model on a changing token sequence, and computes only the rows that a change can affect. Results are
/// bit-identical with and without the cache.
class Decoder {
public:
    explicit Decoder(std::shared_ptr<const Model> model) : model_(std::move(model)) {}
    Decoder(Decoder&&) = default;
    Decoder& operator=(Decoder&&) = default;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder() = default;

    /// A decoder in the same state, which another thread may use. The two share the cache until one of them changes it.
    [[nodiscard]] Decoder fork() const;

    /// Throws Error or Cancelled, and remains usable after either.
    ForwardStats runForward(std::span<const TokenId> tokens, const MaskRule& rule = {},
                            const MaskingConfig& masking = {}, bool useCache = true, const CancelToken& cancel = {});

    [[nodiscard]] const Model& model() const { return *model_; }
    [[nodiscard]] const std::shared_ptr<const Model>& getSharedModel() const { return model_; }
    [[nodiscard]] const KvCache& getCache() const { return shared_->cache; }
    /// The tokens and the mask of the last pass.
    [[nodiscard]] const TokenIds& getTokens() const { return tokens_; }
    [[nodiscard]] const Mask& getMask() const { return mask_; }
    [[nodiscard]] const MaskingConfig& getMaskingConfig() const { return masking_; }

    /// One head's Q, K and V. Throws Error if there is no such head.
    [[nodiscard]] Scores getHeadScores(Index layer, Index head) const {
        return getCache().getHeadScores(model_->config, layer, head);
    }
    /// The attention of one head or, with no `head`, the mean over the layer's heads. `rule` is that of the last pass.
    [[nodiscard]] Attention createAttention(Index layer, std::optional<Index> head, const MaskRule& rule) const;
    /// One row of those weights, without the cost of unpacking the keys and values.
    [[nodiscard]] Vector computeRowWeights(Index layer, std::optional<Index> head, Index row) const;
    [[nodiscard]] Vector computeLastRowWeights(Index layer, std::optional<Index> head) const {
        return computeRowWeights(layer, head, getCache().length - 1);
    }
    /// Row i holds the logits of token i + 1. Throws Error if the pass produced NaN.
    [[nodiscard]] Matrix computeRowLogits(Range rows) const;
    [[nodiscard]] Vector computeNextLogits() const {
        return computeRowLogits({getCache().length - 1, getCache().length});
    }

private:
    struct SharedCache {
        KvCache cache;
        std::atomic<bool> isFrozen = false; ///< set by `fork`; a pass then writes to a copy
    };

    Decoder(const Decoder&) = default;
    void truncateCache(Index length);
    [[nodiscard]] CacheStatus getCacheStatus(Index prefixLength, const Mask& mask, const MaskingConfig& masking) const;

    std::shared_ptr<const Model> model_;
    TokenIds tokens_;
    Mask mask_;
    MaskingConfig masking_;
    std::shared_ptr<SharedCache> shared_ = std::make_shared<SharedCache>();
    Matrix lastHiddenState_;
};

} // namespace maskscope
