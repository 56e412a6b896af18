#include "core/kernels/simd.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd_rows.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace maskscope::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, 16>;
using Floats = hn::Vec<Tag>;
constexpr Size lanes = hn::MaxLanes(Tag());
/// Sums use at most eight lanes, so that AVX2 and AVX-512 round identically.
using SumTag = hn::CappedTag<float, 8>;
constexpr Size wordBits = 64;
constexpr float minusInfinity = -std::numeric_limits<float>::infinity();

/// The first `count` lanes from memory, and zeros after them.
template <typename D = Tag>
HWY_INLINE hn::Vec<D> loadPartial(const float* source, Size count) {
    if (HWY_LIKELY(count >= Size{hn::MaxLanes(D())}))
        return hn::LoadU(D(), source);
#if HWY_MEM_OPS_MIGHT_FAULT
    std::array<float, lanes> buffer{};
    std::copy_n(source, count, buffer.data());
    return hn::LoadU(D(), buffer.data());
#else
    return hn::MaskedLoad(hn::FirstN(D(), count), D(), source);
#endif
}

HWY_INLINE void storePartial(Floats values, float* destination, Size count) {
    if (HWY_LIKELY(count >= lanes))
        hn::StoreU(values, Tag(), destination);
    else if constexpr (lanes == 16)
        hn::BlendedStore(values, hn::FirstN(Tag(), count), Tag(), destination);
    else {
        // A masked store is slow on some processors with narrower vectors.
        std::array<float, lanes> buffer{};
        hn::StoreU(values, Tag(), buffer.data());
        for (Size lane = 0; lane < lanes; ++lane)
            if (lane < count)
                destination[lane] = buffer[lane];
    }
}

template <typename Vector>
HWY_INLINE hn::Vec<SumTag> addInOrder(hn::Vec<SumTag> sums, Vector values) {
    if constexpr (std::is_same_v<Vector, hn::Vec<SumTag>>)
        return hn::Add(sums, values);
    else
        return hn::Add(hn::Add(sums, LowerHalf(SumTag(), values)), UpperHalf(SumTag(), values));
}

HWY_INLINE hn::Mask<Tag> toLaneMask(std::uint64_t bits) {
    const auto bytes = std::bit_cast<std::array<std::uint8_t, 8>>(bits & ((1U << lanes) - 1));
    return hn::LoadMaskBits(Tag(), bytes.data());
}

template <typename D>
HWY_INLINE std::uint64_t toBits(D d, hn::Mask<D> mask) {
    // An integer stays in a register; GCC would pass an array of bytes through the stack.
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
    return bits;
}

/// exp(x) for x ≤ 0, within 2 ulp, and exactly 0 from −∞ up to where float32 underflows.
/// x = n·ln 2 + r with |r| ≤ ln 2 / 2; the polynomial is a minimax fit of exp(r).
HWY_INLINE Floats computeNonpositiveExp(Floats x) {
    const Tag d;
    const hn::RebindToSigned<Tag> integers;
    // Adding 1.5 × 2²³ rounds to an integer, and leaves that plus the exponent's bias in the low bits.
    // The extra 64 keeps 2ⁿ a normal number, and the polynomial is scaled by 2⁻⁶⁴ to compensate.
    const auto roundingConstant = hn::Set(d, 0x1.8p23F + 127 + 64);
    const auto rounded = hn::MulAdd(x, hn::Set(d, 1.44269504F), roundingConstant);
    const auto n = hn::Sub(rounded, roundingConstant);
    const auto r = hn::MulAdd(n, hn::Set(d, -1.42860677e-6F), hn::MulAdd(n, hn::Set(d, -0.693145752F), x));
    auto series = hn::Set(d, 0.00138144672F * 0x1p-64F);
    HWY_UNROLL(6)
    for (const float coefficient : {0.00836878084F, 0.0416683927F, 0.166665196F, 0.49999994F, 1.0F, 1.0F})
        series = hn::MulAdd(series, r, hn::Set(d, coefficient * 0x1p-64F));
    const auto power = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(integers, rounded)));
    return hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, -104.0F)), hn::Mul(series, power));
}

/// Iterates over a row in mask words of 64 cells. A word that is all visible goes to `visitWord(first)`. In any other,
/// the vectors up to the last visible cell go to `visitVector(index, visibleLanes)`, and the rest to `visitHidden`.
template <typename VisitWord, typename VisitVector, typename VisitHidden>
HWY_INLINE void forEachMaskWord(const std::uint64_t* visible, Size size, VisitWord visitWord, VisitVector visitVector,
                                VisitHidden visitHidden) {
    for (Size first = 0; first < size; first += wordBits) {
        std::uint64_t bits = visible != nullptr ? visible[first / wordBits] : ~0ULL;
        if (size - first < wordBits)
            bits &= (1ULL << (size - first)) - 1;
        if (bits == ~0ULL) {
            visitWord(first);
            continue;
        }
        Size index = first;
        for (; bits != 0; index += lanes, bits >>= lanes)
            visitVector(index, toLaneMask(bits));
        visitHidden(index, std::min(size, first + wordBits));
    }
}

HWY_INLINE void storeZeros(float* destination, Size count) {
    if (count == wordBits) {
        HWY_UNROLL(8)
        for (Size index = 0; index < wordBits; index += lanes)
            hn::StoreU(hn::Zero(Tag()), Tag(), destination + index);
        return;
    }
    for (Size index = 0; index < count; index += lanes)
        storePartial(hn::Zero(Tag()), destination + index, count - index);
}

/// formula::computeSoftmax in three passes over the visible cells: the maximum, exp and its sum, and the division.
SoftmaxStats computeSoftmaxRow(const float* scores, const std::uint64_t* visible, Size size, float* weights) {
    const Tag d;
    const auto skip = [](Size, Size) {};
    const auto loadVisible = [&](Size index, hn::Mask<Tag> visibleLanes) HWY_ATTR {
        return hn::IfThenElse(visibleLanes, loadPartial(scores + index, size - index), hn::Set(d, minusInfinity));
    };

    auto maxScores = hn::Set(d, minusInfinity);
    forEachMaskWord(
        visible, size,
        [&](Size first) HWY_ATTR {
            HWY_UNROLL(4)
            for (Size offset = 0; offset < wordBits; offset += 2 * lanes)
                maxScores = hn::Max(maxScores, hn::Max(hn::LoadU(d, scores + first + offset),
                                                       hn::LoadU(d, scores + first + offset + lanes)));
        },
        [&](Size index, hn::Mask<Tag> visibleLanes)
            HWY_ATTR { maxScores = hn::Max(maxScores, loadVisible(index, visibleLanes)); },
        skip);
    maxScores = hn::MaxOfLanes(d, maxScores);
    const float maxScore = hn::GetLane(maxScores);
    if (maxScore == minusInfinity) {
        // Max can drop a NaN, and a row with NaN must not be treated as empty.
        float weight = 0;
        for (Size index = 0; index < size; ++index) {
            const bool isVisible = visible == nullptr || (visible[index / wordBits] >> (index % wordBits) & 1U) != 0;
            if (isVisible && std::isnan(scores[index]))
                weight = scores[index];
        }
        std::fill_n(weights, size, weight);
        return {maxScore, weight};
    }

    // Each lane sums its cells in order, so hidden cells at the end of a row do not change the rounding.
    auto sums = hn::Zero(SumTag());
    const auto addExp = [&](Floats values) HWY_ATTR {
        const auto exps = computeNonpositiveExp(hn::Sub(values, maxScores));
        sums = addInOrder(sums, exps);
        return exps;
    };
    forEachMaskWord(
        visible, size,
        [&](Size first) HWY_ATTR {
            HWY_UNROLL(8)
            for (Size offset = 0; offset < wordBits; offset += lanes)
                hn::StoreU(addExp(hn::LoadU(d, scores + first + offset)), d, weights + first + offset);
        },
        [&](Size index, hn::Mask<Tag> visibleLanes)
            HWY_ATTR { storePartial(addExp(loadVisible(index, visibleLanes)), weights + index, size - index); },
        [&](Size begin, Size end) HWY_ATTR { storeZeros(weights + begin, end - begin); });
    const float sum = hn::GetLane(hn::SumOfLanes(SumTag(), sums));

    const auto reciprocal = hn::Set(d, 1 / sum);
    forEachMaskWord(
        visible, size,
        [&](Size first) HWY_ATTR {
            HWY_UNROLL(8)
            for (Size offset = 0; offset < wordBits; offset += lanes)
                hn::StoreU(hn::Mul(hn::LoadU(d, weights + first + offset), reciprocal), d, weights + first + offset);
        },
        [&](Size index, hn::Mask<Tag>) HWY_ATTR {
            const auto exps = loadPartial(weights + index, size - index);
            storePartial(hn::Mul(exps, reciprocal), weights + index, size - index);
        },
        skip);
    return {maxScore, sum};
}

void replaceHiddenRow(const float* in, const std::uint64_t* visible, Size size, float value, float* out) {
    for (Size index = 0; index < size; index += lanes) {
        const auto visibleLanes = toLaneMask(visible[index / wordBits] >> (index % wordBits));
        storePartial(hn::IfThenElse(visibleLanes, loadPartial(in + index, size - index), hn::Set(Tag(), value)),
                     out + index, size - index);
    }
}

void accumulateMaxRow(const float* values, Size size, float* maxima) {
    for (Size index = 0; index < size; index += lanes)
        storePartial(hn::Max(loadPartial(maxima + index, size - index), loadPartial(values + index, size - index)),
                     maxima + index, size - index);
}

void applyLogRow(float* values, Size size) {
    for (Size index = 0; index < size; index += lanes) {
        const auto x = loadPartial(values + index, size - index);
        storePartial(hn::IfThenElse(hn::IsNaN(x), x, hn::Log(Tag(), x)), values + index, size - index);
    }
}

float normalizeRow(const float* in, Size size, const NormWeights& weights, float* out, float* normalized) {
    const SumTag sumTag;
    constexpr Size step = hn::MaxLanes(sumTag);
    const auto computeMean = [&](hn::Vec<SumTag> sums) HWY_ATTR {
        return hn::GetLane(hn::SumOfLanes(sumTag, sums)) / static_cast<float>(size);
    };
    auto sums = hn::Zero(sumTag);
    for (Size index = 0; weights.bias != nullptr && index < size; index += step)
        sums = hn::Add(sums, loadPartial<SumTag>(in + index, size - index));
    const float mean = computeMean(sums);
    auto squares = hn::Zero(sumTag);
    for (Size index = 0; index < size; index += step) {
        const auto centered =
            hn::IfThenElseZero(hn::FirstN(sumTag, size - index),
                               hn::Sub(loadPartial<SumTag>(in + index, size - index), hn::Set(sumTag, mean)));
        squares = hn::MulAdd(centered, centered, squares);
    }
    const float inverseStd = 1 / std::sqrt(computeMean(squares) + weights.epsilon);
    const Tag d;
    for (Size index = 0; index < size; index += lanes) {
        const Size remaining = size - index;
        const auto scaled =
            hn::Mul(hn::Sub(loadPartial(in + index, remaining), hn::Set(d, mean)), hn::Set(d, inverseStd));
        if (normalized != nullptr)
            storePartial(scaled, normalized + index, remaining);
        const auto bias = weights.bias != nullptr ? loadPartial(weights.bias + index, remaining) : hn::Zero(d);
        storePartial(hn::MulAdd(scaled, loadPartial(weights.weight + index, remaining), bias), out + index, remaining);
    }
    return inverseStd;
}

HWY_INLINE Floats computeSigmoid(Floats x) {
    const auto one = hn::Set(Tag(), 1.0F);
    const auto decay = computeNonpositiveExp(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(Tag())), decay, one), hn::Add(one, decay));
}

// (1 + tanh u) / 2 = sigmoid(2u), with u = √(2/π) × (x + 0.044715 x³).
void applyGeluRow(float* values, Size size, std::span<float> derivative) {
    const Tag d;
    constexpr float linear = 1.59576912F;
    constexpr float cubic = linear * 0.044715F;
    for (Size index = 0; index < size; index += lanes) {
        const auto x = loadPartial(values + index, size - index);
        const auto square = hn::Mul(x, x);
        const auto gate = computeSigmoid(hn::Mul(x, hn::MulAdd(square, hn::Set(d, cubic), hn::Set(d, linear))));
        storePartial(hn::Mul(x, gate), values + index, size - index);
        if (!derivative.empty()) {
            const auto inner = hn::Mul(x, hn::MulAdd(square, hn::Set(d, 3 * cubic), hn::Set(d, linear)));
            storePartial(hn::MulAdd(hn::NegMulAdd(gate, gate, gate), inner, gate), &derivative[index], size - index);
        }
    }
}

void applySwigluRow(float* gate, const float* up, Size size) {
    for (Size index = 0; index < size; index += lanes) {
        const auto x = loadPartial(gate + index, size - index);
        storePartial(hn::Mul(hn::Mul(x, computeSigmoid(x)), loadPartial(up + index, size - index)), gate + index,
                     size - index);
    }
}

void compareRows(const std::int64_t* left, const std::int64_t* right, bool testsEquality, Size words,
                 std::uint64_t* bits) {
    const hn::CappedTag<std::int64_t, 8> d;
    constexpr Size step = hn::MaxLanes(d);
    for (Size word = 0; word < words; ++word, left += wordBits, right += wordBits) {
        std::uint64_t result = 0;
        HWY_UNROLL(16)
        for (Size index = 0; index < wordBits; index += step) {
            const auto a = hn::LoadU(d, left + index);
            const auto b = hn::LoadU(d, right + index);
            result |= toBits(d, testsEquality ? hn::Eq(a, b) : hn::Lt(a, b)) << index;
        }
        bits[word] = result;
    }
}

void setBitsInRangeRow(const float* values, Size size, float low, float high, std::uint64_t* bits) {
    const Tag d;
    const auto testRange = [&](Floats vector) HWY_ATTR {
        return toBits(d, hn::And(hn::Ge(vector, hn::Set(d, low)), hn::Le(vector, hn::Set(d, high))));
    };
    for (; size >= wordBits; size -= wordBits, values += wordBits) {
        std::uint64_t word = 0;
        HWY_UNROLL(8)
        for (Size index = 0; index < wordBits; index += lanes)
            word |= testRange(hn::LoadU(d, values + index)) << index;
        *bits++ = word;
    }
    if (size == 0)
        return;
    *bits = 0;
    for (Size index = 0; index < size; index += lanes)
        *bits |= testRange(loadPartial(values + index, size - index)) << index;
    *bits &= (1ULL << size) - 1;
}

} // namespace maskscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace maskscope::simd {

HWY_EXPORT(computeSoftmaxRow);
HWY_EXPORT(replaceHiddenRow);
HWY_EXPORT(accumulateMaxRow);
HWY_EXPORT(applyLogRow);
HWY_EXPORT(normalizeRow);
HWY_EXPORT(applyGeluRow);
HWY_EXPORT(applySwigluRow);
HWY_EXPORT(compareRows);
HWY_EXPORT(setBitsInRangeRow);

SoftmaxStats computeSoftmax(std::span<const float> scores, const std::uint64_t* visible, std::span<float> weights) {
    return HWY_DYNAMIC_DISPATCH(computeSoftmaxRow)(scores.data(), visible, std::ssize(scores), weights.data());
}

void replaceHidden(std::span<const float> in, const std::uint64_t* visible, float value, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(replaceHiddenRow)(in.data(), visible, std::ssize(in), value, out.data());
}

void accumulateMax(std::span<const float> values, std::span<float> maxima) {
    HWY_DYNAMIC_DISPATCH(accumulateMaxRow)(values.data(), std::ssize(values), maxima.data());
}

void applyLog(std::span<float> values) {
    HWY_DYNAMIC_DISPATCH(applyLogRow)(values.data(), std::ssize(values));
}

float normalizeVector(std::span<const float> in, const NormWeights& weights, std::span<float> out, float* normalized) {
    return HWY_DYNAMIC_DISPATCH(normalizeRow)(in.data(), std::ssize(in), weights, out.data(), normalized);
}

void applyGelu(std::span<float> values, std::span<float> derivative) {
    HWY_DYNAMIC_DISPATCH(applyGeluRow)(values.data(), std::ssize(values), derivative);
}

void applySwiglu(std::span<float> gate, std::span<const float> up) {
    HWY_DYNAMIC_DISPATCH(applySwigluRow)(gate.data(), up.data(), std::ssize(gate));
}

void compareIntegers(const std::int64_t* left, const std::int64_t* right, bool testsEquality,
                     std::span<std::uint64_t> bits) {
    HWY_DYNAMIC_DISPATCH(compareRows)(left, right, testsEquality, std::ssize(bits), bits.data());
}

void setBitsInRange(std::span<const float> values, float low, float high, std::span<std::uint64_t> bits) {
    HWY_DYNAMIC_DISPATCH(setBitsInRangeRow)(values.data(), std::ssize(values), low, high, bits.data());
}

} // namespace maskscope::simd
#endif
