#include "core/diagnosis/diagnosis_context.h"

#include <bit>

namespace maskscope {
namespace {

/// The row and column sums of attention weights, and the precision with which the weights were stored or printed.
struct WeightStatistics {
    WeightStatistics(const StridedMatrix& matrix, const Mask& expected)
        : rowSums(matrix.rowCount), columnSums(Eigen::ArrayXd::Zero(matrix.columnCount)), nanCounts(matrix.rowCount) {
        forEachRow(matrix, {0, matrix.rowCount}, [&](Index row, std::span<const float> values) {
            const Eigen::Map<const Eigen::ArrayXf> weights(values.data(), std::ssize(values));
            rowSums[row] = weights.cast<double>().sum();
            nanCounts[row] = std::isnan(rowSums[row]) ? weights.isNaN().count() : 0;
            if (nanCounts[row] > 0)
                return;
            columnSums += weights.cast<double>();
            measureRounding(values);
            compareHiddenWeights(values, expected.getRow(row));
        });
        // Values converted from a 16-bit dtype have only zeros in their low mantissa bits.
        const bool isBFloat16 = matrix.dtype == DType::BFloat16 || (usedBits_ & 0xFFFFU) == 0;
        const bool isFloat16 = matrix.dtype == DType::Float16 || (usedBits_ & 0x1FFFU) == 0;
        roundingError = isFloat16 ? 3e-8 : 0;
        if (decimalCount_ <= maxDecimals)
            roundingError = 0.5 * std::pow(10, -decimalCount_);
        tolerance = std::max(isBFloat16 ? 4e-3 : 0, isFloat16 ? 1e-3 : 2e-5) +
                    roundingError * static_cast<double>(std::max(matrix.rowCount, matrix.columnCount));
    }

    [[nodiscard]] bool isOne(double sum) const { return std::abs(sum - 1) <= tolerance; }
    /// False for an empty row and a row of NaN, which have their own findings.
    [[nodiscard]] bool isRowUnnormalized(Index row) const { return rowSums[row] > 0 && !isOne(rowSums[row]); }
    [[nodiscard]] bool hasRowSumAboveOne() const { return (rowSums > 1 + tolerance).any(); }
    [[nodiscard]] bool areColumnsNormalized() const {
        return (columnSums == 0 || (columnSums - 1).abs() <= tolerance).all();
    }

    static constexpr int maxDecimals = 6;
    Eigen::ArrayXd rowSums;
    Eigen::ArrayXd columnSums;
    std::vector<Index> nanCounts; ///< by row
    double tolerance = 0;         ///< of a sum
    double roundingError = 0;     ///< of one weight
    float minPositiveWeight = 1;
    bool areAllIntegers = true;
    bool areHiddenWeightsEqual = true;     ///< within each row, as when one fill value replaced their scores
    bool areHiddenWeightsDistinct = false; ///< from another nonzero weight of the row

private:
    void measureRounding(std::span<const float> values) {
        const auto isRounded = [this](double value) {
            const double scaled = value * std::pow(10, decimalCount_);
            return std::abs(scaled - std::round(scaled)) <= 1.2e-7 * scaled;
        };
        for (const float value : values) {
            usedBits_ |= std::bit_cast<std::uint32_t>(value);
            if (value > 0)
                minPositiveWeight = std::min(minPositiveWeight, value);
            areAllIntegers = areAllIntegers && value == std::round(value);
            while (decimalCount_ <= maxDecimals && value != 0 && !isRounded(value))
                ++decimalCount_;
        }
    }

    void compareHiddenWeights(std::span<const float> values, std::span<const Word> visible) {
        float hiddenWeight = 0;
        Index hiddenCount = 0;
        for (Index key = 0; key < std::ssize(values) && areHiddenWeightsEqual; ++key) {
            if (getBit(visible, key) || values[key] == 0)
                continue;
            areHiddenWeightsEqual = hiddenCount++ == 0 || values[key] == hiddenWeight;
            hiddenWeight = values[key];
        }
        const auto isOtherWeight = [=](float value) { return value != 0 && value != hiddenWeight; };
        if (!areHiddenWeightsDistinct && hiddenCount > 1)
            areHiddenWeightsDistinct = std::ranges::any_of(values, isOtherWeight);
    }

    int decimalCount_ = 2;
    std::uint32_t usedBits_ = 0;
};

/// A zero weight may be a visible cell after rounding or dropout, so zeros count as hidden only if they form a pattern.
Mask inferVisibleCells(const DiagnosisContext& context, const WeightStatistics& weights, const Mask& nonZero) {
    // The closer the other weights are to zero, the more zeros a pattern needs.
    Index minPatternSize = weights.roundingError > 0 ? 3 : 1;
    if (weights.minPositiveWeight < 40 * weights.roundingError || weights.minPositiveWeight < 1e-20)
        minPatternSize = 6;
    const Index zeroCount = (context.expected - nonZero).countVisibleCells();
    const auto pattern = zeroCount > 0 && !weights.hasRowSumAboveOne() ? inferMaskPattern(nonZero) : std::nullopt;
    if (pattern && !pattern->isInverted && (zeroCount >= minPatternSize || pattern->lookahead.value_or(0) < 0))
        return nonZero;
    const Mask nanRows = context.selectRows([&](Index row) { return weights.nanCounts[row] == nonZero.getKeyCount(); });
    if (pattern && (!isSubset(nonZero, context.expected) || nanRows.countVisibleCells() > 0))
        return nonZero;
    return nonZero | (context.expected - nanRows);
}

void findUnnormalizedRows(DiagnosisContext& context, const WeightStatistics& weights, bool hasVisibleZeros) {
    const Mask rows = context.selectRows([&](Index row) { return weights.isRowUnnormalized(row); });
    const std::optional<Cell> firstCell = findFirstCell(rows);
    if (!firstCell)
        return;
    const Index row = firstCell->row;
    const QString sum = QString::number(weights.rowSums[row], 'g', 3);
    if (weights.areColumnsNormalized())
        context.addFinding("wrong-axis", rows & *context.result.visible,
                           tr("The columns sum to 1 and the rows do not, so the softmax ran down the "
                              "columns, which lets later queries shape earlier rows."),
                           "weights = masked_scores.softmax(dim=-1)");
    else if (hasVisibleZeros && weights.hasRowSumAboveOne())
        context.result.notes << translateText(
            "Row %1 sums to %2, not 1. Dropout may be the cause; take the weights in eval mode to rule it out.", row,
            sum);
    else
        context.addFinding("not-renormalized", rows & *context.result.visible,
                           translateText("Row %1 sums to %2, not 1, as when the mask comes after the softmax and "
                                         "hidden scores still shape the rest (dropout may also be the cause).",
                                         row, sum));
}

} // namespace

bool interpretAsWeights(DiagnosisContext& context) {
    constexpr double maxMeanRowSum = 2.05; // dropout with p = 0.5 can double a row sum
    const ValueStatistics::Counts& counts = context.counts;
    if (counts.masked > 0 || counts.minOther < 0)
        return false;
    const WeightStatistics weights(context.matrix, context.expected);
    const double meanRowSum = weights.rowSums.isNaN().select(0, weights.rowSums).mean();
    if ((weights.areAllIntegers && counts.others > 0) ||
        (meanRowSum > maxMeanRowSum && !weights.areColumnsNormalized()))
        return false;

    Diagnosis& result = context.result;
    result.interpretation = Interpretation::Weights;
    result.notes << tr("Read as attention weights: a cell with any weight is visible.");
    result.isPatternKnown = counts.nans < context.statistics.cellCount;
    const Mask nans = counts.nans > 0 ? context.selectNanCells() : createMaskLike(context.expected, "~none");
    const Mask nonZero = context.statistics.nonZero - nans;
    context.setVisibleMask(inferVisibleCells(context, weights, nonZero));
    const auto isPartlyNan = [&](Index nanCount) { return nanCount > 0 && nanCount < context.matrix.columnCount; };
    if (!result.isPatternKnown || std::ranges::any_of(weights.nanCounts, isPartlyNan))
        context.addFinding("nan", nans, tr("The weights are NaN, as when an additive mask is built with 0 × −∞."));

    const Index zeroCount = (*result.visible - nonZero - nans).countVisibleCells();
    if (zeroCount > 0)
        result.notes << formatCount("%n zeros are taken as visible cells whose weight was rounded away.",
                                    "1 zero is taken as a visible cell whose weight was rounded away.", zeroCount);
    findUnnormalizedRows(context, weights, zeroCount > 0);
    if (weights.areHiddenWeightsEqual && weights.areHiddenWeightsDistinct)
        context.addFinding("weak-fill", nonZero - context.expected,
                           tr("In each row the cells that should be hidden have equal weights, so their "
                              "scores were set to one number, such as 0, and not to −∞."));
    return true;
}

} // namespace maskscope
