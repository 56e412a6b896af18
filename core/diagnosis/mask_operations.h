#pragma once

#include "core/mask/mask.h"

#include <optional>

namespace maskscope {

// Operations on masks as sets of cells. Both arguments of a binary operation have the same shape.

inline bool isSubset(const Mask& subset, const Mask& superset) {
    return (subset - superset).countVisibleCells() == 0;
}

inline Mask computeSymmetricDifference(const Mask& first, const Mask& second) {
    return (first - second) | (second - first);
}

inline Index computeHammingDistance(const Mask& first, const Mask& second) {
    return computeSymmetricDifference(first, second).countVisibleCells();
}

/// Evaluates `expression` at the shape and alignment of `reference`.
inline Mask createMaskLike(const Mask& reference, const QString& expression) {
    return {{Expression(expression), reference.getAlignment()}, reference.getQueryCount(), reference.getKeyCount()};
}

inline bool isCausal(const Mask& mask) {
    return isSubset(mask, createMaskLike(mask, "tril"));
}

/// The first visible cell in row-major order.
inline std::optional<Cell> findFirstCell(const Mask& mask) {
    for (Index row = 0; row < mask.getQueryCount(); ++row)
        if (mask.countVisibleKeys(row) > 0)
            return Cell{row, mask.getVisibleKeyRange({row, row + 1}).begin};
    return std::nullopt;
}

} // namespace maskscope
