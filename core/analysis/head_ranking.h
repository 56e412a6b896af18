#pragma once

#include "core/model/decoder.h"

namespace maskscope {

struct HeadWeight {
    Index layer = 0;
    Index head = 0;
    float weight = 0;
};

/// The weight of `cell` in every head of the decoder's last pass, in descending order; ties go to the earlier head,
/// and NaN is last. Throws Error if there is no such cell.
std::vector<HeadWeight> rankHeads(const Decoder& decoder, Cell cell);

} // namespace maskscope
