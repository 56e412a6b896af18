#pragma once

#include "app/rendering/captions.h"
#include "core/base/random.h"

// For the property tests of captions: random inputs, and reference values in double precision.

namespace maskscope {

using DoubleArray = Eigen::ArrayXd;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A row of −∞ gives zeros.
inline DoubleArray computeSoftmax(const DoubleArray& values) {
    const double maxValue = values.maxCoeff<Eigen::PropagateNaN>();
    if (maxValue == -infinity)
        return DoubleArray::Zero(values.size());
    const DoubleArray exps = values.unaryExpr([maxValue](double value) { return std::exp(value - maxValue); });
    return exps / exps.sum();
}

/// One row, from the definitions of the methods, in double precision.
struct ReferenceRow {
    ReferenceRow(const Attention& attention, Index row)
        : scores(attention.compute(Stage::Scores, {row, row + 1}).row(0).cast<double>()), keep(scores.size()),
          bias(scores.size()), before(computeSoftmax(scores)) {
        for (Index key = 0; key < scores.size(); ++key) {
            keep[key] = attention.getMask().isVisible(row, key) ? 1 : 0;
            bias[key] = attention.getMask().getBias(row, key);
        }
        const MaskingConfig& config = attention.getMaskingConfig();
        masked = scores + bias;
        if (config.method == MaskingMethod::Fill)
            masked = (keep > 0).select(masked, static_cast<double>(config.fillValue));
        if (config.method == MaskingMethod::Add) // the sum is rounded to float32, which matters beside a large fill
            masked = (keep > 0).select(masked, (masked.cast<float>() + config.fillValue).cast<double>());
        if (config.method == MaskingMethod::Multiply)
            masked *= keep;
        weights = computeSoftmax(masked);
        if (config.masksAfterSoftmax())
            weights *= keep;
        keptSum = weights.sum();
        if (config.method == MaskingMethod::AfterRenormalize && keptSum > 0)
            weights /= keptSum;
    }

    [[nodiscard]] Index countVisible() const { return (keep > 0).count(); }
    [[nodiscard]] double sumHidden(const DoubleArray& values) const { return (values * (1 - keep)).sum(); }
    [[nodiscard]] bool hasOnlyMinusInfinityVisible() const {
        return countVisible() > 0 && (keep == 0 || scores == -infinity).all();
    }
    [[nodiscard]] bool isNormalizedOverVisible() const { return std::abs((weights * keep).sum() - 1) < 1e-9; }
    /// Whether each visible weight is `factor` times what it is without the mask.
    [[nodiscard]] bool growsBy(double factor) const { return ((weights - before * factor).abs() * keep < 1e-9).all(); }

    DoubleArray scores;
    DoubleArray keep;
    DoubleArray bias;
    DoubleArray before;
    DoubleArray masked;
    DoubleArray weights;
    double keptSum = 0;
};

template <typename Value>
Value pickRandom(Random& random, std::initializer_list<Value> values) {
    return *(values.begin() + random.nextIndex(std::ssize(values)));
}

inline Masking createRandomMasking(Random& random) {
    const char* expression =
        pickRandom(random, {"tril", "tril", "none", "triu", "tril(-1)", "tril(1)", "window(2)", "k == q", "blocks(2)",
                            "prefix(2)", "tril & k != 1", "tril & pad(2, 0)", "triu(1)"});
    return {{Expression(expression), pickRandom(random, {Alignment::BottomRight, Alignment::TopLeft})},
            {static_cast<MaskingMethod>(random.nextIndex(5)),
             pickRandom(random, {minusInfinity, minusInfinity, -1e9F, -1e4F, -3.0F, -0.03F, 0.0F})}};
}

inline TokenIds createRandomTokens(Random& random, Index count) {
    TokenIds tokens(count);
    for (TokenId& token : tokens)
        token = static_cast<TokenId>(300 + random.nextIndex(1'000));
    return tokens;
}

inline QString describeScene(const SceneInput& input, int seed) {
    return translateText("seed %1, source %2, %3", seed, static_cast<int>(input.scene.source.kind),
                         describeMasking(input.scene.masking));
}

} // namespace maskscope
