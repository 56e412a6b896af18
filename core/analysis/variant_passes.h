#pragma once

#include "core/model/forward.h"

#include <optional>

namespace maskscope {

// The leak test and ablation both run one pass for each token: variant j replaces or hides token j. A variant reuses
// the baseline's keys and values for the leading rows that its change cannot reach.

/// For each j from 0 to the token count, the largest number of leading rows, at most j, that do not depend on any later
/// token: they see no key past their own end, and hidden keys have no effect on them.
std::vector<Index> findIndependentPrefixes(const Mask& mask, const MaskingConfig& masking);

struct Variant {
    Index tokenIndex = 0;
    Index prefixLength = 0;   ///< the leading rows that equal the baseline's
    KvCache* cache = nullptr; ///< set by runVariants; it holds those rows
};

/// Work, in rows of a forward pass.
struct VariantProgress {
    Index computedRowCount = 0;
    Index totalRowCount = 0;
};

struct VariantJob {
    std::vector<Variant> variants; ///< by ascending `prefixLength`
    Index tokenCount = 0;
    std::optional<Index> priorityTokenIndex = {}; ///< runs first, and alone
    /// Runs one forward pass over a batch. It is called on all cores at once.
    std::function<void(std::span<const Variant>)> runBatch = {};
    /// Called on the calling thread with the variants that have just finished, while no batch runs.
    std::function<void(std::span<const Variant>, const VariantProgress&)> onGroupFinished = {};
};

void runVariants(const ModelConfig& config, const KvCache& baseline, VariantJob job);

} // namespace maskscope
