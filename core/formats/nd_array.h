#pragma once

#include "core/formats/strided_matrix.h"

namespace maskscope {

using Shape = QList<Index>;

/// "[768, 2304]".
QString formatShape(const Shape& shape);

/// The shape that the caller expects. It resolves whether a first row "0,1,2" is a header, and whether an axis of
/// length 1 is the single query of a step with a cache.
enum class ShapeHint : std::uint8_t { Any, PreferSquare };

/// An array of any rank, from which one matrix is sliced.
struct NdArray {
    static NdArray fromMatrix(const StridedMatrix& matrix) {
        return {.shape = {matrix.rowCount, matrix.columnCount}, .storage = matrix};
    }

    /// The lengths of the axes that need an index: all but the matrix's two and those of length 1.
    [[nodiscard]] Shape getBatchShape(ShapeHint shapeHint) const;
    /// Throws Error unless there is one valid index for each batch axis, and the matrix is within the limits.
    [[nodiscard]] StridedMatrix sliceMatrix(const Shape& indices, ShapeHint shapeHint) const;

    QString name = {}; ///< within its file; empty if the file has one array
    Shape shape = {};
    bool isFortranOrder = false;
    StridedMatrix storage;   ///< its name, dtype, labels, data and format apply to every slice
    QString dtypeError = {}; ///< if the dtype is unsupported, the message that `sliceMatrix` throws
};

/// Clears the name of a single array. Among several, replaces an empty or duplicate name by the array's index.
void assignUniqueNames(std::vector<NdArray>& arrays);

} // namespace maskscope
