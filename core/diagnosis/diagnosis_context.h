#pragma once

#include "core/diagnosis/diagnosis.h"
#include "core/diagnosis/mask_operations.h"
#include "core/diagnosis/value_statistics.h"

namespace maskscope {

/// The inputs and the partial result of `diagnoseMask`, which runs the passes below in order.
struct DiagnosisContext {
    const StridedMatrix& matrix;
    const ValueStatistics& statistics;
    TargetApi api;
    const MaskRule& expectedRule;
    const Mask& expected;
    Diagnosis result = {};
    /// The cells that the values were meant to leave visible. Equals `result.visible` unless the values are wrong.
    SharedMask intendedMask = nullptr;
    const ValueStatistics::Counts& counts = statistics.counts;

    [[nodiscard]] const QString& getApiName() const { return targetApiNames[static_cast<int>(api)]; }
    [[nodiscard]] bool isInterpretedAs(Interpretation value) const { return result.interpretation == value; }
    [[nodiscard]] bool isSquare() const { return matrix.rowCount == matrix.columnCount; }
    /// Whether the API takes NumPy arrays, as opposed to PyTorch tensors.
    [[nodiscard]] bool usesNumpy() const {
        return api == TargetApi::Keras || api == TargetApi::Jax || api == TargetApi::Flax;
    }
    /// `expectedRule` with its diagonal in the opposite corner.
    [[nodiscard]] Mask createRealignedMask() const;
    /// The cells that equal `value`.
    [[nodiscard]] Mask selectCells(float value) const {
        return selectCellsInRange(matrix, value, value, expected.getAlignment());
    }
    [[nodiscard]] Mask selectNanCells() const {
        return ~selectCellsInRange(matrix, minusInfinity, -minusInfinity, expected.getAlignment());
    }
    /// All cells of the rows that satisfy `predicate`.
    [[nodiscard]] Mask selectRows(const std::function<bool(Index)>& predicate) const;
    /// A line of Python that builds `expected` in the encoding that the API takes.
    [[nodiscard]] QString generateFixCode() const;

    void setVisibleMask(Mask mask) { result.visible = intendedMask = shareMask(std::move(mask)); }
    /// An empty `fix` defaults to `generateFixCode()`.
    void addFinding(const char* code, Mask cells, const QString& message, const QString& fix = {}) {
        result.findings.push_back(
            {code, message, fix.isEmpty() ? generateFixCode() : fix, shareMask(std::move(cells))});
    }
};

/// Sets the interpretation, the visible mask and `intendedMask`, and reports invalid values and dtypes.
void interpretValues(DiagnosisContext& context);
/// The case of `interpretValues` for attention weights. Returns false, with no effect, for any other values.
bool interpretAsWeights(DiagnosisContext& context);
/// Reports why `intendedMask` differs from `expected`.
void findCauses(DiagnosisContext& context);
/// Reports empty rows, leaks and over-masking.
void findEffects(DiagnosisContext& context);

} // namespace maskscope
