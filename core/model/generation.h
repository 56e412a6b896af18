#pragma once

#include "core/model/decoder.h"
#include "core/model/sampling.h"

namespace maskscope {

struct GenerationSettings {
    MaskRule mask = {};
    MaskingConfig masking = {};
    SamplingConfig sampling = {};
    bool useCache = true;
};

enum class StopReason : std::uint8_t { None, EosToken, MaxLength };

/// Why generation must stop. An EOS token inside the prompt does not stop it.
StopReason getStopReason(const ModelConfig& config, std::span<const TokenId> tokens, Index promptLength);

using StepObserver = std::function<void(const Prediction&, const ForwardStats&)>;

/// Appends up to `maxNewTokens` tokens to `tokens`. `observer` is called before each token is appended.
StopReason generate(Decoder& decoder, TokenIds& tokens, Index maxNewTokens, const GenerationSettings& settings = {},
                    const StepObserver& observer = {}, const CancelToken& cancel = {});

} // namespace maskscope
