#include "core/diagnosis/mask_import.h"

#include "core/diagnosis/mask_operations.h"
#include "core/diagnosis/value_statistics.h"
#include "core/formats/number_text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace maskscope {
namespace {

/// In an additive mask of two values, the lower one is hidden if it lies at least this far below the higher one.
constexpr double minTwoValueMargin = 50;
/// In other additive data, a cell is hidden if it lies at least this far below the maximum of its row.
constexpr double minRowMargin = 9'000;

struct DecodedMask {
    Mask mask;
    QString convention; ///< completes "read with …"
    QString warning = {};
};

/// The lower and the higher value, if `matrix` contains exactly two.
std::optional<std::pair<float, float>> findTwoValues(const StridedMatrix& matrix) {
    std::set<float> values;
    const auto insertRow = [&](Index, std::span<const float> cells) { values.insert_range(cells); };
    for (Index row = 0; row < matrix.rowCount && values.size() <= 2; ++row)
        forEachRow(matrix, {row, row + 1}, insertRow);
    if (values.size() != 2)
        return std::nullopt;
    return std::pair(*values.begin(), *values.rbegin());
}

void markVisibleInAdditiveRow(Index /*row*/, std::span<const float> cells, std::span<Word> visible) {
    double maximum = minusInfinity;
    for (const float value : cells)
        if (std::isfinite(value))
            maximum = std::max<double>(maximum, value);
    for (Index key = 0; key < std::ssize(cells); ++key) {
        const float value = cells[key];
        setBit(visible, key, std::isfinite(value) && value > maskedValueThreshold && maximum - value < minRowMargin);
    }
}

/// The visible cells of an additive mask or of masked scores.
DecodedMask decodeAdditiveMask(const StridedMatrix& matrix, const ValueStatistics& statistics) {
    const ValueStatistics::Counts& counts = statistics.counts;
    const Alignment alignment = statistics.nonZero.getAlignment();
    const QString thresholdConvention = tr("−10,000 or less = hidden");
    if (counts.masked > 0 && counts.zeros + counts.masked == statistics.cellCount && counts.zeros > 0)
        return {statistics.unmasked, thresholdConvention};

    if (const auto values = statistics.hasPlusInfinity() ? std::nullopt : findTwoValues(matrix)) {
        const auto [lower, higher] = *values;
        const double margin = static_cast<double>(higher) - lower;
        const QString warning = translateText(
            "That is a margin of only %1: in PyTorch, a score that is larger by about as much would still get weight.",
            margin);
        if (margin >= minTwoValueMargin)
            return {selectCellsInRange(matrix, higher, higher, alignment),
                    translateText("%1 = hidden", formatRoundTrip(lower)),
                    margin < -maskedValueThreshold ? warning : QString()};
    }

    const Mask mask = mapRowsToMask(matrix, alignment, markVisibleInAdditiveRow);
    if (statistics.hasPlusInfinity())
        return {mask, tr("∞ = hidden"), tr("In code it must be −∞: adding +∞ to the scores gives NaN.")};
    if (mask.countVisibleCells() == statistics.cellCount)
        return {mask, tr("no cell hidden, since none is low enough")};
    if (mask == statistics.unmasked)
        return {mask, thresholdConvention};
    return {mask, tr("9,000 or more below its row's maximum = hidden")};
}

/// A matrix of only 0 and 1.
DecodedMask decodeBinaryMask(const StridedMatrix& matrix, const ValueStatistics& statistics,
                             std::optional<MaskReading> reading, Alignment alignment) {
    const auto decodeAs = [&](bool isKeep, Alignment maskAlignment) -> DecodedMask {
        if (isKeep)
            return {selectCellsInRange(matrix, 1, 1, maskAlignment), tr("1 or True = visible")};
        return {selectCellsInRange(matrix, 0, 0, maskAlignment), tr("1 or True = hidden")};
    };
    // The value that most cells of the diagonal have means visible.
    const auto decodeByDiagonal = [&](Alignment maskAlignment) {
        const Mask diagonal({Expression("k == q"), maskAlignment}, matrix.rowCount, matrix.columnCount);
        const bool isKeep = 2 * (diagonal & statistics.nonZero).countVisibleCells() >= diagonal.countVisibleCells();
        return decodeAs(isKeep, maskAlignment);
    };
    if (reading)
        return decodeAs(reading == MaskReading::Keep, alignment);
    if (matrix.rowCount == 1)
        return decodeAs(statistics.counts.ones > 0, alignment);

    DecodedMask decoded = decodeByDiagonal(alignment);
    if (matrix.rowCount == matrix.columnCount || isCausal(decoded.mask))
        return decoded;
    // A rectangle has two diagonals. A mask that is causal on the other one was written for that one.
    DecodedMask realigned = decodeByDiagonal(getOppositeAlignment(alignment));
    return isCausal(realigned.mask) ? realigned : decoded;
}

/// Whether the values can only be an additive mask or masked scores.
bool isAdditive(const ValueStatistics& statistics) {
    const ValueStatistics::Counts& counts = statistics.counts;
    return !counts.mixesZerosAndOnes() && (counts.masked > 0 || counts.minOther < 0 || statistics.hasPlusInfinity());
}

DecodedMask decodeMask(const StridedMatrix& matrix, std::optional<MaskReading> reading, Alignment alignment) {
    const ValueStatistics statistics(matrix, alignment);
    const ValueStatistics::Counts& counts = statistics.counts;
    if (counts.nans > 0)
        throwError("%1 contains NaN, so its visible cells are undefined. Check it for a diagnosis.", matrix.name);

    if (reading == MaskReading::Additive || reading == MaskReading::Scores || (!reading && isAdditive(statistics))) {
        if (matrix.dtype == DType::Bool)
            throwError("%1 has the dtype bool, so its reading must be keep or block.", matrix.name);
        DecodedMask decoded = decodeAdditiveMask(matrix, statistics);
        if (reading != MaskReading::Scores)
            decoded.mask = attachBias(std::move(decoded.mask), matrix);
        return decoded;
    }
    if (statistics.isBinary())
        return decodeBinaryMask(matrix, statistics, reading, alignment);

    const bool hasZerosAndPositives = counts.zeros > 0 && counts.masked == 0 && !isAdditive(statistics);
    if (hasZerosAndPositives && reading == MaskReading::Block)
        return {~statistics.nonZero, tr("0 = visible")};
    if (hasZerosAndPositives)
        return {statistics.nonZero, tr("0 = hidden")};
    if (reading)
        throwError("The readings keep and block do not apply to %1: it has values other than 0 and 1.", matrix.name);
    throwError("%1 is not clearly a mask: expected only 0 and 1, or −10,000 or less in the hidden cells. Check it for "
               "a diagnosis.",
               matrix.name);
}

} // namespace

ImportedMask importMask(const StridedMatrix& matrix, std::optional<MaskReading> reading, Alignment alignment) {
    auto [mask, convention, warning] = decodeMask(matrix, reading, alignment);
    const QString note = translateText("%1 is a mask of %2 × %3, read with %4.", matrix.name,
                                       formatInteger(matrix.rowCount), formatInteger(matrix.columnCount), convention);
    return {shareMask(std::move(mask)), warning.isEmpty() ? note : note + u' ' + warning};
}

Mask attachBias(Mask mask, const StridedMatrix& matrix) {
    if (isSubset(mask, selectCellsInRange(matrix, 0, 0, mask.getAlignment())))
        return mask;
    Matrix bias = matrix.toFloatMatrix();
    // Adding 0 turns −0, as on ALiBi's diagonal, into 0.
    for (Index row = 0; row < bias.rows(); ++row)
        for (Index key = 0; key < bias.cols(); ++key)
            bias(row, key) = mask.isVisible(row, key) && std::isfinite(bias(row, key)) ? bias(row, key) + 0.0F : 0.0F;
    return bias.isZero(0) ? std::move(mask) : mask.withBias(std::move(bias));
}

} // namespace maskscope
