#include "core/model/generation.h"

namespace maskscope {

StopReason getStopReason(const ModelConfig& config, std::span<const TokenId> tokens, Index promptLength) {
    if (std::ssize(tokens) > promptLength && config.isEosToken(tokens.back()))
        return StopReason::EosToken;
    return std::ssize(tokens) >= config.maxPositions ? StopReason::MaxLength : StopReason::None;
}

StopReason generate(Decoder& decoder, TokenIds& tokens, Index maxNewTokens, const GenerationSettings& settings,
                    const StepObserver& observer, const CancelToken& cancel) {
    const ModelConfig& config = decoder.model().config;
    config.checkTokens(tokens);
    const auto& [mask, masking, sampling, useCache] = settings;
    sampling.checkRanges();
    const Index promptLength = std::ssize(tokens);
    for (Index step = 0; step < maxNewTokens && getStopReason(config, tokens, promptLength) == StopReason::None;
         ++step) {
        const ForwardStats stats = decoder.runForward(tokens, mask, masking, useCache, cancel);
        const Prediction prediction = sampleNextToken(decoder.computeNextLogits(), sampling, std::ssize(tokens));
        if (observer)
            observer(prediction, stats);
        tokens.push_back(prediction.chosen.token);
    }
    return getStopReason(config, tokens, promptLength);
}

} // namespace maskscope
