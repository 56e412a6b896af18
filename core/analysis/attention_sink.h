#pragma once

#include "core/attention/attention.h"

namespace maskscope {

/// How much of a head's weight the first token takes.
struct SinkStatistics {
    float firstKeyWeight = 0; ///< the mean over the rows from 1 on
    float maxOtherWeight = 0; ///< the largest weight outside the first column
    /// The first token takes most of the weight, although the rows have several keys to choose from.
    bool isSink = false;
};

SinkStatistics measureAttentionSink(const Attention& attention, const CancelToken& cancel = {});

} // namespace maskscope
