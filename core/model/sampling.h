#pragma once

#include "core/model/config.h"

namespace maskscope {

/// How the next token is chosen. Temperature, top-k and top-p apply in that order, as in transformers.
struct SamplingConfig {
    bool greedy = true;
    float temperature = 1;
    Index topK = 0; ///< 0 keeps all
    float topP = 1;
    std::uint32_t seed = 0;

    /// Throws Error.
    void checkRanges() const;
    bool operator==(const SamplingConfig&) const = default;
};

struct Candidate {
    TokenId token = 0;
    float probability = 0;
};

struct Prediction {
    Candidate chosen;
    std::vector<Candidate> top; ///< the ten most probable tokens, in descending order
};

/// The softmax of `logits`.
Vector computeProbabilities(const Vector& logits);

/// The returned probabilities are those after filtering. The random number depends only on the seed and `position`, so
/// repeating a step gives the same token.
Prediction sampleNextToken(const Vector& logits, const SamplingConfig& sampling, Index position);

} // namespace maskscope
