#include "core/training/adamw.h"

#include <cmath>

namespace maskscope {

AdamW::AdamW(std::span<const ParameterBinding> parameters, float weightDecay) {
    for (const ParameterBinding& parameter : parameters) {
        const auto zeros = Eigen::ArrayXf::Zero(parameter.target->getStorage().getFlatArray().size());
        states_.push_back({parameter.target, parameter.isVector() ? 0 : weightDecay, zeros, zeros});
    }
}

void AdamW::applyGradients(const Gradients& gradients, float gradientScale, float learningRate) {
    constexpr float beta1 = 0.9F;
    constexpr float beta2 = 0.99F;
    constexpr float epsilon = 1e-8F;
    const auto step = static_cast<float>(++stepCount_);
    const float stepSize = learningRate / (1 - std::pow(beta1, step));
    const float biasCorrection = 1 / (1 - std::pow(beta2, step));
    for (auto& [parameter, weightDecay, firstMoment, secondMoment] : states_) {
        const auto gradient = gradients[*parameter].getFlatArray() * gradientScale;
        firstMoment = beta1 * firstMoment + (1 - beta1) * gradient;
        secondMoment = beta2 * secondMoment + (1 - beta2) * gradient.square();
        const float decayFactor = 1 - learningRate * weightDecay;
        auto values = parameter->getStorage().getFlatArray();
        values = decayFactor * values - stepSize * firstMoment / ((secondMoment * biasCorrection).sqrt() + epsilon);
    }
}

} // namespace maskscope
