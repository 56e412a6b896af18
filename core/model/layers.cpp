#include "core/model/layers.h"

#include "core/base/parallel.h"
#include "core/kernels/simd.h"

#include <cmath>

namespace maskscope {

void applyNorm(const MatrixView& input, const Norm& norm, float epsilon, MutableMatrixView output, NormTrace* trace) {
    if (trace != nullptr) {
        trace->normalized.resize(input.rows(), input.cols());
        trace->inverseStd.resize(input.rows());
    }
    // The bias of an RMSNorm is empty, so its data pointer is null.
    const simd::NormWeights weights{norm.weight.getVector().data(), norm.bias.getVector().data(), epsilon};
    parallelFor(input.rows(), 64, 0.4 * static_cast<double>(input.size()), [&](Range rows) {
        for (Index row = rows.begin; row < rows.end; ++row) {
            float* normalized = trace != nullptr ? getRowSpan(trace->normalized, row).data() : nullptr;
            const float inverseStd =
                simd::normalizeVector(getRowSpan(input, row), weights, getRowSpan(output, row), normalized);
            if (trace != nullptr)
                trace->inverseStd[row] = inverseStd;
        }
    });
}

void applyLinear(const MatrixView& input, const Linear& linear, Matrix& output) {
    linear.weight.multiply(input, output, linear.bias);
}

void applyActivation(const ModelConfig& config, Matrix& intermediate, Matrix* derivative) {
    if (derivative != nullptr)
        derivative->resizeLike(intermediate);
    parallelFor(intermediate.rows(), 8, static_cast<double>(intermediate.size()), [&](Range rows) {
        for (Index row = rows.begin; row < rows.end; ++row) {
            const std::span<float> values = getRowSpan(intermediate, row);
            if (config.architecture->mlp == MlpType::Gelu)
                simd::applyGelu(values, derivative != nullptr ? getRowSpan(*derivative, row) : std::span<float>());
            else
                simd::applySwiglu(values.first(config.intermediateSize), values.last(config.intermediateSize));
        }
    });
}

void applyRope(const Vector& frequencies, Index firstPosition, MutableMatrixView heads) {
    const Index pairCount = frequencies.size();
    parallelFor(heads.rows(), 16, static_cast<double>(heads.size()), [&](Range rows) {
        Eigen::Array<float, 1, Eigen::Dynamic> cosine(pairCount);
        Eigen::Array<float, 1, Eigen::Dynamic> sine(pairCount);
        Eigen::Array<float, 1, Eigen::Dynamic> firstHalf(pairCount);
        for (Index row = rows.begin; row < rows.end; ++row) {
            for (Index pair = 0; pair < pairCount; ++pair) {
                const float angle = static_cast<float>(firstPosition + row) * frequencies[pair];
                cosine[pair] = std::cos(angle);
                sine[pair] = std::sin(angle);
            }
            // Dimensions i and i + pairCount form one rotated pair.
            for (Index column = 0; column < heads.cols(); column += 2 * pairCount) {
                auto secondHalf = heads.row(row).segment(column + pairCount, pairCount).array();
                firstHalf = heads.row(row).segment(column, pairCount).array();
                heads.row(row).segment(column, pairCount).array() = firstHalf * cosine - secondHalf * sine;
                secondHalf = secondHalf * cosine + firstHalf * sine;
            }
        }
    });
}

} // namespace maskscope
