#pragma once

#include <Eigen/Core>

#include <limits>
#include <span>

namespace maskscope {

using Index = Eigen::Index;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::RowVectorXf;
using MatrixView = Eigen::Ref<const Matrix>;
using MutableMatrixView = Eigen::Ref<Matrix>;

inline constexpr float minusInfinity = -std::numeric_limits<float>::infinity();

/// The indices [begin, end).
struct Range {
    Index begin = 0;
    Index end = 0;

    [[nodiscard]] Index size() const { return end - begin; }
    [[nodiscard]] bool contains(Index index) const { return begin <= index && index < end; }
    bool operator==(const Range&) const = default;
};

constexpr Index divideRoundingUp(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

template <typename Dense>
auto getRowSpan(Dense& matrix, Index row) {
    return std::span(matrix.data() + row * matrix.outerStride(), static_cast<std::size_t>(matrix.cols()));
}

/// The elements of `values` as a one-row Eigen array, without a copy.
template <typename Float>
auto toArrayView(std::span<Float> values) {
    return Eigen::Array<float, 1, Eigen::Dynamic>::Map(values.data(), std::ssize(values));
}

} // namespace maskscope
