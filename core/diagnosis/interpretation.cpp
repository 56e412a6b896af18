#include "core/diagnosis/diagnosis_context.h"
#include "core/formats/number_text.h"

namespace maskscope {
namespace {

bool isFloatDType(DType dtype) {
    return dtype == DType::Float16 || dtype == DType::BFloat16 || dtype == DType::Float;
}

/// Whether a nonzero value means visible. The API decides; without one, the Hamming distance to `expected` does.
bool isKeepMask(const DiagnosisContext& context) {
    if (context.api != TargetApi::Unspecified)
        return context.api != TargetApi::Mha;
    const Mask& nonZero = context.statistics.nonZero;
    const Index cellCount = context.statistics.cellCount;
    const Index distance = computeHammingDistance(nonZero, context.expected);
    // A mask with the wrong alignment can be far from `expected`, so an exact match with it takes precedence.
    if (!context.isSquare() && distance != 0 && distance != cellCount) {
        const Index realignedDistance = computeHammingDistance(nonZero, context.createRealignedMask());
        if (realignedDistance == 0 || realignedDistance == cellCount)
            return realignedDistance == 0;
    }
    return 2 * distance <= cellCount;
}

void interpretAsBoolean(DiagnosisContext& context) {
    using enum TargetApi;
    const ValueStatistics& statistics = context.statistics;
    const DType dtype = context.matrix.dtype;
    const TargetApi api = context.api;
    const bool isKeep = isKeepMask(context);
    context.result.interpretation = isKeep ? Interpretation::Keep : Interpretation::Block;
    context.setVisibleMask(isKeep ? statistics.nonZero : ~statistics.nonZero);

    QStringList& notes = context.result.notes;
    const QString nonZeroValue = statistics.isBinary() ? "1" : tr("anything but 0");
    const QString trueValue = dtype == DType::Bool ? "True" : nonZeroValue;
    const QString meaning = isKeep ? translateText("Read as a keep mask: %1 = visible", trueValue)
                                   : translateText("Read as a block mask: %1 = hidden", trueValue);
    if (api != Unspecified) {
        notes << translateText("%1, as %2 reads it.", meaning, context.getApiName());
    } else {
        notes << translateText("%1, the reading closest to what is expected.", meaning)
              << (isKeep ? tr("That is right for sdpa, flex, keras and jax, and inverted for mha.")
                         : tr("That is right for mha, and inverted for sdpa, flex, keras and jax."));
        if (isFloatDType(dtype) || dtype == DType::Integer)
            notes << tr("Convert it to bool first: sdpa and mha add floats to the scores, and refuse integers.");
    }
    if (dtype == DType::Unspecified && statistics.isBinary()) {
        notes << tr("The text states no dtype and holds only 0 and 1, so it is read as bool.");
    } else if (dtype != DType::Bool && (api == Sdpa || api == Mha || api == Flex || api == Jax)) {
        const QString message =
            dtype == DType::Integer
                ? translateText("%1 raises an error for a mask of integers.", context.getApiName())
                : translateText("%1 raises an error for a mask of floats; it takes bool only.", context.getApiName());
        context.addFinding("wrong-dtype", createMaskLike(context.expected, "none"), message,
                           statistics.counts.masked > 0 ? "mask = mask == 0" : "mask = mask != 0");
    }
}

/// The value shared by all cells that should be hidden but lie above `maskedValueThreshold`, if it identifies them.
std::optional<float> findWeakFill(const DiagnosisContext& context) {
    const ValueStatistics::Counts& counts = context.counts;
    if (counts.others == 0)
        return std::nullopt;
    if (counts.zeros > 0 && counts.ones == 0 && counts.minOther == counts.maxOther && counts.minOther < 0)
        return counts.minOther;
    const Mask leaked = context.statistics.unmasked - context.expected;
    const std::optional<Cell> firstCell = findFirstCell(leaked);
    if (!firstCell)
        return std::nullopt;
    const float value = context.matrix.getValue(firstCell->row, firstCell->key);
    const Mask matching = context.selectCells(value);
    // Zeros also occur among real scores; any other fill value must not occur in a visible cell.
    const bool isDistinct =
        value == 0 ? counts.masked == 0 : isSubset(matching, leaked) && (leaked.countVisibleCells() > 1 || value < 0);
    return isSubset(leaked, matching) && isDistinct ? std::optional(value) : std::nullopt;
}

void reportWeakFill(DiagnosisContext& context, float fill) {
    const ValueStatistics::Counts& counts = context.counts;
    const Mask filled = fill == 0 ? context.selectCells(0) - context.expected : context.selectCells(fill);
    context.intendedMask = shareMask(context.statistics.unmasked - filled);
    const QString value = formatRoundTrip(fill);
    const QString message =
        fill >= -maskedValueThreshold
            ? translateText("Hidden cells hold %1, which lacks its minus sign, so they take all the weight.", value)
            : translateText("Hidden cells hold %1, which scores can reach, so they still get weight.", value);
    const bool isMaskWithoutScores = fill != 0 && counts.ones == 0 && counts.others == filled.countVisibleCells();
    context.addFinding("weak-fill", filled, message,
                       isMaskWithoutScores ? "mask = mask.masked_fill(mask != 0, -torch.inf)"
                                           : "scores = scores.masked_fill(~keep, -torch.inf)");
}

void findSummedMasks(DiagnosisContext& context) {
    const bool hasOverflow = context.counts.minusInfinities > 0 && context.counts.dtypeMinima > 0;
    // Without overflow, two fill values matter only in an empty row, where the higher one takes all the weight.
    std::vector<bool> hasTwoFills(context.matrix.rowCount);
    for (const Index row : context.statistics.unmasked.findEmptyRows()) {
        const Matrix values = context.matrix.sliceRow(row).toFloatMatrix();
        hasTwoFills[row] = values.minCoeff() < 1.5F * values.maxCoeff();
    }
    if (!hasOverflow && !std::ranges::contains(hasTwoFills, true))
        return;
    const Mask cells = hasOverflow ? context.selectCells(minusInfinity)
                                   : context.selectRows([&](Index row) { return hasTwoFills[row]; });
    const QString message = tr("Two additive masks were summed, so “hidden” has two strengths, and a row "
                               "with no visible key gives its weight to the less hidden cells.");
    context.addFinding("overflow", cells, message, "mask = torch.minimum(causal_mask, padding_mask)");
}

/// Diagrams in documentation write hidden cells as an unsigned ∞. In a tensor, +∞ is an error.
void interpretPlusInfinity(DiagnosisContext& context) {
    const Mask infinite = context.selectCells(-minusInfinity);
    context.setVisibleMask(context.statistics.unmasked - infinite);
    context.result.notes << tr("Cells that hold ∞ are read as hidden. In code they must hold −∞.");
    const bool isDiagram = context.api == TargetApi::Unspecified && context.matrix.dtype == DType::Unspecified &&
                           context.counts.zeros + infinite.countVisibleCells() == context.statistics.cellCount;
    if (!isDiagram)
        context.addFinding("weak-fill", infinite,
                           tr("Hidden cells hold +∞, which lacks its minus sign, so their rows become NaN."),
                           "mask = mask.masked_fill(mask == torch.inf, -torch.inf)");
}

/// A mask of 0 and 1 that is added to the scores.
void reportAddedBooleans(DiagnosisContext& context) {
    const Mask ones = context.selectCells(1);
    if (context.counts.masked > 0) {
        context.intendedMask = shareMask(ones);
        context.addFinding("mixed-encoding", context.selectCells(0),
                           tr("The mask mixes 1, 0 and a huge negative number; it is added to the scores, "
                              "so its zeros hide nothing."));
        return;
    }
    const bool isKeep = 2 * computeHammingDistance(ones, context.expected) <= context.statistics.cellCount;
    context.intendedMask = shareMask(isKeep ? ones : ~ones);
    const QString message =
        tr("A float mask is added to the scores, so its zeros and ones hide nothing and only shift some scores by 1.");
    context.addFinding("added-zero-one", ~*context.intendedMask, message,
                       isKeep == (context.api != TargetApi::Mha) ? "mask = mask != 0" : "mask = mask == 0");
}

void interpretAsAdditive(DiagnosisContext& context) {
    QStringList& notes = context.result.notes;
    context.result.interpretation = Interpretation::Additive;
    context.setVisibleMask(context.statistics.unmasked);
    if (context.api == TargetApi::Unspecified) {
        notes << tr("Read as additive: it is added to the scores, and −10,000 or less hides a cell.")
              << tr("That is right for sdpa and mha; keras and flax would invert it.");
    } else {
        notes << translateText("Read as additive: %1 adds floats to the scores, and −10,000 or less hides a cell.",
                               context.getApiName());
        if (context.matrix.dtype == DType::Integer)
            context.addFinding("wrong-dtype", createMaskLike(context.expected, "none"),
                               tr("PyTorch raises an error for a mask of integers."), "mask = mask.float()");
    }
    if (context.counts.nans > 0)
        context.addFinding(
            "nan", context.selectNanCells(),
            tr("The mask holds NaN, as 0 × −∞ gives, and one NaN turns every weight in its row into NaN."));
    findSummedMasks(context);
    if (context.statistics.hasPlusInfinity())
        interpretPlusInfinity(context);
    else if (context.counts.mixesZerosAndOnes())
        reportAddedBooleans(context);
    else if (const auto fill = findWeakFill(context))
        reportWeakFill(context, *fill);
}

} // namespace

void interpretValues(DiagnosisContext& context) {
    using enum TargetApi;
    const ValueStatistics::Counts& counts = context.counts;
    const DType dtype = context.matrix.dtype;
    const bool apiAddsFloats = context.api == Sdpa || context.api == Mha || context.api == Hf;
    const bool isIntegral = dtype == DType::Bool || dtype == DType::Integer;
    const bool hasBooleanValues =
        context.statistics.isBinary() || (isIntegral && counts.masked == 0 && counts.minOther > 0);
    if (!hasBooleanValues && interpretAsWeights(context))
        return;
    const bool isAdditive =
        hasBooleanValues ? apiAddsFloats && isFloatDType(dtype) : apiAddsFloats || context.api == Unspecified;
    if (isAdditive)
        interpretAsAdditive(context);
    else
        interpretAsBoolean(context);
}

} // namespace maskscope
