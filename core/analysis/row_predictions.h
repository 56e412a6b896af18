#pragma once

#include "core/model/decoder.h"
#include "core/model/sampling.h"

#include <optional>

namespace maskscope {

/// One row as a training example: the most probable next token and the actual one.
struct RowPrediction {
    Candidate predicted;
    std::optional<Candidate> target; ///< absent in the last row
};

/// For each row of the decoder's last pass, which ran on `tokens` or on a prefix of them.
std::vector<RowPrediction> predictEveryRow(const Decoder& decoder, const TokenIds& tokens,
                                           const CancelToken& cancel = {});

} // namespace maskscope
