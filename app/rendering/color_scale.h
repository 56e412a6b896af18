#pragma once

#include "app/rendering/theme.h"
#include "core/base/matrix.h"

#include <vector>

namespace maskscope {

struct HeatmapData;

/// Maps values to colormap positions from 0 to 1.
class ColorScale {
public:
    /// From 0 to `maxWeight`: a power scale, or a logarithmic one if `keyCount` makes typical weights tiny.
    static ColorScale createWeightScale(Index keyCount, float maxWeight = 1);
    static ColorScale createWeightScale(const HeatmapData& heatmap);
    /// From 0 to the maximum absolute value in `values`.
    static ColorScale createMagnitudeScale(const Matrix& values);
    /// Symmetric around 0. An `exponent` below 1 emphasizes small values.
    static ColorScale createDivergingScale(const Matrix& values, float exponent = 1);

    /// A diverging scale with its two colours swapped.
    [[nodiscard]] ColorScale toReversed(this ColorScale scale) {
        scale.direction_ = -scale.direction_;
        return scale;
    }

    [[nodiscard]] Matrix normalizeValues(const MatrixView& values) const;
    [[nodiscard]] QColor getColor(const Theme& theme, float value) const;
    [[nodiscard]] const Colormap& getColormap(const Theme& theme) const {
        return isDiverging_ ? theme.divergingColormap : theme.weightColormap;
    }
    /// The minimum, one intermediate value, and the maximum.
    [[nodiscard]] std::vector<float> getTicks() const;
    [[nodiscard]] bool isLogarithmic() const { return logMin_ > 0; }

private:
    float maxAbs_ = 1;
    float logMin_ = 0;
    float exponent_ = 0.72F;
    float direction_ = 1;
    bool isDiverging_ = false;
};

inline QRgb sampleColormap(const Colormap& colormap, float position) {
    // In this order NaN becomes 0, with no branch.
    return colormap[static_cast<int>(std::min(std::max(0.0F, position), 1.0F) * 255.99F)];
}

} // namespace maskscope
