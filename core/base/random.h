#pragma once

#include "core/base/matrix.h"

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace maskscope {

/// A seeded generator. Unlike std's distributions, it gives the same numbers with every standard library.
class Random {
public:
    /// Each `stream` of one seed is an independent sequence.
    explicit Random(std::uint32_t seed, std::uint32_t stream = 0) {
        std::seed_seq sequence{seed, stream};
        engine_.seed(sequence);
    }

    /// In [0, 1).
    double nextUniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
    Index nextIndex(Index count) { return static_cast<Index>(nextUniform() * static_cast<double>(count)); }

    float nextNormal() {
        const double radius = std::sqrt(-2 * std::log(1 - nextUniform()));
        return static_cast<float>(radius * std::cos(2 * std::numbers::pi * nextUniform()));
    }

    Matrix nextNormalMatrix(Index rows, Index columns) {
        Matrix matrix(rows, columns);
        for (float& value : matrix.reshaped<Eigen::RowMajor>())
            value = nextNormal();
        return matrix;
    }

private:
    std::mt19937_64 engine_;
};

} // namespace maskscope
