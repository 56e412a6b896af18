#pragma once

#include "core/formats/strided_matrix.h"
#include "core/mask/mask.h"

namespace maskscope {

/// An additive mask hides the cells at or below this value: −10,000 rounded to bfloat16.
inline constexpr float maskedValueThreshold = -9'984;

/// The values of a matrix, classified in one pass.
struct ValueStatistics {
    ValueStatistics(const StridedMatrix& matrix, Alignment alignment, const CancelToken& cancel = {});

    [[nodiscard]] bool isBinary() const { return counts.zeros + counts.ones == cellCount; }
    [[nodiscard]] bool hasPlusInfinity() const { return counts.maxOther == -minusInfinity; }

    struct Counts {
        Index zeros = 0;
        Index ones = 0;
        Index masked = 0; ///< at or below `maskedValueThreshold`; includes the next two counts
        Index minusInfinities = 0;
        Index dtypeMinima = 0;
        Index nans = 0;
        Index others = 0; ///< values in none of the classes above
        float minOther = -minusInfinity;
        float maxOther = minusInfinity;

        [[nodiscard]] bool mixesZerosAndOnes() const { return zeros > 0 && ones > 0 && others == 0; }
    };
    Counts counts;
    Index cellCount;
    Mask nonZero;
    Mask unmasked;
};

/// The cells with a value in [low, high].
Mask selectCellsInRange(const StridedMatrix& matrix, float low, float high, Alignment alignment);
/// Calls `visit(row, values)` on each of `rows`, in order.
void forEachRow(const StridedMatrix& matrix, Range rows,
                const std::function<void(Index, std::span<const float>)>& visit);
/// A mask of the shape of `matrix`, in which `markRow(row, values, bits)` sets each row. It runs on all cores.
Mask mapRowsToMask(const StridedMatrix& matrix, Alignment alignment,
                   const std::function<void(Index, std::span<const float>, std::span<Word>)>& markRow);

} // namespace maskscope
