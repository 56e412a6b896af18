#include "app/rendering/color_scale.h"

#include "app/document/frame.h"
#include "core/kernels/simd.h"

#include <cmath>

namespace maskscope {

ColorScale ColorScale::createWeightScale(Index keyCount, float maxWeight) {
    constexpr Index maxPowerScaleKeyCount = 48;
    ColorScale scale;
    scale.maxAbs_ = maxWeight;
    if (keyCount > maxPowerScaleKeyCount) {
        const float minWeight = std::min(0.3F / static_cast<float>(keyCount), maxWeight / 10);
        scale.logMin_ = std::pow(10.0F, std::floor(std::log10(minWeight)));
    }
    return scale;
}

ColorScale ColorScale::createWeightScale(const HeatmapData& heatmap) {
    return createWeightScale(heatmap.colorScaleKeyCount, heatmap.colorScaleMax);
}

ColorScale ColorScale::createMagnitudeScale(const Matrix& values) {
    const float maxAbs = values.array().isFinite().select(values.array().abs(), 0.0F).maxCoeff();
    ColorScale scale;
    scale.maxAbs_ = maxAbs > 0 ? maxAbs : 1;
    return scale;
}

ColorScale ColorScale::createDivergingScale(const Matrix& values, float exponent) {
    ColorScale scale = createMagnitudeScale(values);
    scale.exponent_ = exponent;
    scale.isDiverging_ = true;
    return scale;
}

Matrix ColorScale::normalizeValues(const MatrixView& values) const {
    if (isLogarithmic()) {
        Matrix logarithms = values.cwiseMax(logMin_) / maxAbs_;
        simd::applyLog(std::span(logarithms.data(), logarithms.size()));
        return 1 - logarithms.array() / std::log(logMin_ / maxAbs_);
    }
    Matrix magnitudes = (values.array().abs() / maxAbs_).min(1);
    if (exponent_ != 1) // through log and exp, which Eigen vectorizes
        magnitudes = (magnitudes.array().max(1e-30F).log() * exponent_).exp();
    if (isDiverging_)
        magnitudes = 0.5F + 0.5F * direction_ * magnitudes.array() * values.array().sign();
    return magnitudes;
}

QColor ColorScale::getColor(const Theme& theme, float value) const {
    return sampleColormap(getColormap(theme), normalizeValues(Eigen::Map<const Matrix>(&value, 1, 1))(0, 0));
}

std::vector<float> ColorScale::getTicks() const {
    if (isDiverging_)
        return {-maxAbs_, 0, maxAbs_};
    if (isLogarithmic())
        return {logMin_, std::pow(10.0F, std::trunc(std::log10(logMin_ * maxAbs_) / 2 - 0.01F)), maxAbs_};
    return {0, maxAbs_ / 2, maxAbs_};
}

} // namespace maskscope
