#pragma once

#include "core/analysis/variant_passes.h"
#include "core/model/decoder.h"
#include "core/model/sampling.h"

namespace maskscope {

/// One row's prediction under `mask & hide_keys(tokenIndex)`.
struct AblationResult {
    Index tokenIndex = 0;
    float targetProbability = 0; ///< of TokenAblation::target
    TokenId topToken = 0;
    float klDivergence = 0; ///< KL(baseline ‖ ablated), in nats
};

/// How one row's prediction changes when each other token is hidden in turn.
struct TokenAblation {
    Index row = 0;
    std::optional<Index> priorityTokenIndex = {}; ///< measured before the others
    Candidate target = {};                        ///< the top prediction with nothing more hidden
    std::vector<AblationResult> results = {};     ///< those measured so far, by ascending `tokenIndex`
    bool isComplete = false;

    /// By descending divergence.
    [[nodiscard]] std::vector<AblationResult> rankResults() const;
};

/// Measures the tokens that `ablation` lacks, so a call resumes a cancelled one. `baseline` has run the text under
/// `rule`. `onProgress` is called while nothing writes to `ablation`. Throws Error or Cancelled.
void completeTokenAblation(TokenAblation& ablation, const Decoder& baseline, const MaskRule& rule,
                           const std::function<void(const VariantProgress&)>& onProgress = {},
                           const CancelToken& cancel = {});

} // namespace maskscope
