#pragma once

#include "core/attention/pooled_attention.h"
#include "core/model/decoder.h"

namespace maskscope {

/// Summary of one head. The three statistics are means over rows, from 0 to 1.
struct HeadSummary {
    Index layer = 0;
    Index head = 0;
    PooledAttention pooledWeights;
    float previousTokenWeight = 0; ///< weight on the token just before, from row 1 on
    float firstTokenWeight = 0;    ///< weight on token 0, from row 1 on
    float normalizedEntropy = 0;   ///< entropy divided by its maximum, over rows with two or more visible keys
};

/// Every head of the decoder's last pass, layer by layer, pooled to at most `resolution` blocks per side.
std::vector<HeadSummary> summarizeHeads(const Decoder& decoder, const MaskRule& rule, const MaskingConfig& masking,
                                        Index resolution, const CancelToken& cancel = {});

} // namespace maskscope
