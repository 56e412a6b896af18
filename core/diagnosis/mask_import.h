#pragma once

#include "core/diagnosis/diagnosis.h"

namespace maskscope {

/// How to interpret the values of a mask file: the value of --reading.
enum class MaskReading : std::uint8_t {
    Keep,     ///< 1 = visible
    Block,    ///< 1 = hidden
    Additive, ///< a large negative value = hidden; the visible values are a bias
    Scores,   ///< a large negative value = hidden; the visible values are ignored
};
/// In the order of `MaskReading`.
inline const QStringList maskReadingNames{"keep", "block", "additive", "scores"};

struct ImportedMask {
    SharedMask mask;
    QString note; ///< how the visible cells were read
};

/// A mask, masked scores or weights, for use as a mask; docs/masks.md has the rules. Without `reading`, 0 and 1 are
/// read so that tokens see themselves, on the diagonal that `alignment` gives a rectangle. Throws Error.
ImportedMask importMask(const StridedMatrix& matrix, std::optional<MaskReading> reading = {},
                        Alignment alignment = Alignment::BottomRight);

/// `mask` with the finite values of `matrix`, which has its shape, as the bias of its visible cells. If those are all
/// 0, the result has no bias.
Mask attachBias(Mask mask, const StridedMatrix& matrix);

} // namespace maskscope
