#pragma once

#include "core/kernels/packed_matrix.h"

namespace maskscope {

struct ProductOptions {
    float scale = 1;
    const PackedMatrix* bias = nullptr; ///< one row, added to every row of the product
    bool accumulate = false;            ///< add to `out`, in place of the bias
    Index firstRow = 0;                 ///< of the right operand
    Index firstColumn = 0;              ///< of the right operand; a multiple of the panel width
};

/// out = left · right. The shapes of `left` and `out` determine which block of `right` is read.
void multiplyMatrices(const MatrixView& left, const PackedMatrix& right, MutableMatrixView out,
                      const ProductOptions& options = {});

/// out = scale × leftᵀ · right.
void multiplyTransposed(const MatrixView& left, const PackedMatrix& right, MutableMatrixView out, float scale = 1);

/// sum += scale × leftᵀ · right.
void accumulateTransposed(const MatrixView& left, const PackedMatrix& right, PackedMatrix& sum, float scale = 1);

} // namespace maskscope
