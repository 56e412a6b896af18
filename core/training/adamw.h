#pragma once

#include "core/training/gradients.h"

namespace maskscope {

/// Adam with decoupled weight decay, as `torch.optim.AdamW` with betas (0.9, 0.99). Vectors have no weight decay.
class AdamW {
public:
    AdamW(std::span<const ParameterBinding> parameters, float weightDecay);

    /// Updates the parameters with `gradientScale` × `gradients`.
    void applyGradients(const Gradients& gradients, float gradientScale, float learningRate);

private:
    struct ParameterState {
        WeightMatrix* parameter;
        float weightDecay;
        Eigen::ArrayXf firstMoment;
        Eigen::ArrayXf secondMoment;
    };

    std::vector<ParameterState> states_;
    int stepCount_ = 0;
};

} // namespace maskscope
