#pragma once

#include "core/base/matrix.h"

#include <functional>

namespace maskscope {

/// Splits [0, count) into chunks of `chunkSize` and calls `body` on each. An exception from `body` skips the remaining
/// chunks and is rethrown here. `costNs` estimates the time of all chunks on one core: a short job, or one nested in
/// another, runs on the calling thread.
void parallelFor(Index count, Index chunkSize, double costNs, const std::function<void(Range)>& body);

} // namespace maskscope
