#include "core/model/sampling.h"

#include "core/attention/softmax.h"
#include "core/base/random.h"

#include <ranges>

namespace maskscope {
namespace {

constexpr Index topCandidateCount = 10;

/// The `count` tokens with the largest logits, in descending order; ties go to the lower id.
TokenIds findTopTokens(const Vector& logits, Index count) {
    auto order = std::views::iota(0, static_cast<TokenId>(logits.size())) | std::ranges::to<TokenIds>();
    count = std::min(count, logits.size());
    std::ranges::partial_sort(order, order.begin() + count, {}, [&](TokenId id) { return std::pair(-logits[id], id); });
    order.resize(count);
    return order;
}

/// Nucleus filtering: keeps the smallest set of most probable tokens whose cumulative probability reaches `topP`.
Vector applyTopP(const Vector& logits, float topP) {
    const Vector probabilities = computeProbabilities(logits);
    Vector kept = Vector::Constant(logits.size(), minusInfinity);
    // The nucleus is usually small, so sort a growing prefix instead of the full vocabulary.
    for (Index count = 64;; count *= 16) {
        double sum = 0;
        for (const TokenId token : findTopTokens(logits, count)) {
            kept[token] = logits[token];
            sum += static_cast<double>(probabilities[token]);
            if (sum >= static_cast<double>(topP))
                return kept;
        }
        if (count >= logits.size())
            return kept;
    }
}

Vector filterLogits(const Vector& logits, const SamplingConfig& sampling) {
    Vector scaled = (logits.array() - logits.maxCoeff()) / sampling.temperature;
    if (sampling.topK > 0) {
        const float threshold = scaled[findTopTokens(scaled, sampling.topK).back()];
        scaled = (scaled.array() < threshold).select(minusInfinity, scaled);
    }
    return sampling.topP < 1 ? applyTopP(scaled, sampling.topP) : scaled;
}

TokenId sampleToken(const Vector& probabilities, Random random) {
    double remaining = random.nextUniform() * probabilities.cast<double>().sum();
    TokenId sampled = 0;
    for (TokenId token = 0; token < probabilities.size() && remaining >= 0; ++token) {
        if (probabilities[token] > 0)
            sampled = token;
        remaining -= static_cast<double>(probabilities[token]);
    }
    return sampled;
}

} // namespace

Vector computeProbabilities(const Vector& logits) {
    Vector probabilities(logits.size());
    computeSoftmax(getRowSpan(logits, 0), getRowSpan(probabilities, 0));
    return probabilities;
}

void SamplingConfig::checkRanges() const {
    if (!(temperature >= 0))
        throwError("The temperature must not be negative, but it is %1.", temperature);
    if (topK < 0)
        throwError("Top-k must not be negative, but it is %1.", topK);
    if (!(topP > 0 && topP <= 1))
        throwError("Top-p must be above 0 and at most 1, but it is %1.", topP);
}

Prediction sampleNextToken(const Vector& logits, const SamplingConfig& sampling, Index position) {
    sampling.checkRanges();
    const bool greedy = sampling.greedy || sampling.temperature == 0;
    const Vector probabilities = computeProbabilities(greedy ? logits : filterLogits(logits, sampling));
    Prediction prediction;
    for (const TokenId token : findTopTokens(logits, topCandidateCount))
        prediction.top.push_back({token, probabilities[token]});
    const TokenId chosen =
        greedy ? prediction.top[0].token
               : sampleToken(probabilities, Random(sampling.seed, static_cast<std::uint32_t>(position)));
    prediction.chosen = {chosen, probabilities[chosen]};
    return prediction;
}

} // namespace maskscope
