#pragma once

#include "core/base/error.h"
#include "core/base/matrix.h"

namespace maskscope {

inline constexpr Index maxTokens = 16'384;
/// 1 GiB, which is `maxTokens`² float32 numbers, plus 64 KiB for the file header.
inline constexpr qint64 maxMatrixFileBytes = (qint64{1} << 30) + (qint64{1} << 16);
inline constexpr Index maxExpressionLength = 4'096;
inline constexpr int maxExpressionDepth = 64;

inline void checkTokenCount(Index count) {
    if (count < 1)
        throwError("There must be at least one token.");
    if (count > maxTokens)
        throwError("Token count %1 exceeds the limit of %2.", formatInteger(count), formatInteger(maxTokens));
}

} // namespace maskscope
