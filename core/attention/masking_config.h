#pragma once

#include "core/base/matrix.h"

#include <cstdint>

namespace maskscope {

/// Defined in formula.h. `Multiply` and `After` are common errors, kept to show their effect.
enum class MaskingMethod : std::uint8_t { Fill, Add, Multiply, After, AfterRenormalize };

/// How a mask is applied to scores.
struct MaskingConfig {
    MaskingMethod method = MaskingMethod::Fill;
    float fillValue = minusInfinity;

    [[nodiscard]] bool usesFill() const { return method == MaskingMethod::Fill || method == MaskingMethod::Add; }
    [[nodiscard]] bool masksAfterSoftmax() const {
        return method == MaskingMethod::After || method == MaskingMethod::AfterRenormalize;
    }
    /// Whether hidden scores have no effect on any weight.
    [[nodiscard]] bool isExact() const { return usesFill() && fillValue == minusInfinity; }
    bool operator==(const MaskingConfig&) const = default;
};

} // namespace maskscope
