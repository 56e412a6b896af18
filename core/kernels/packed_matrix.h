#pragma once

#include "core/base/matrix.h"

#include <hwy/aligned_allocator.h>

namespace maskscope {

/// A matrix stored as panels of 16 columns, the order in which `multiplyMatrices` reads its right operand.
/// The last panel is padded with zeros. A matrix of one row is a plain array.
class PackedMatrix {
public:
    static constexpr Index panelWidth = 16;

    PackedMatrix() = default;
    /// Zero-initialized.
    PackedMatrix(Index rows, Index columns);
    static PackedMatrix fromMatrix(const MatrixView& source);

    /// Leaves the values uninitialized, and reuses the allocation if it is large enough.
    void resize(Index rows, Index columns);
    void assign(const MatrixView& source);
    void assignTransposed(const MatrixView& source);
    void assignTransposed(const PackedMatrix& source);

    void setRows(Index firstRow, const MatrixView& source);
    /// Copies the top left `rows` × `columns` of `source`, with `columns` rounded up to whole panels.
    void copyTopLeft(const PackedMatrix& source, Index rows, Index columns);
    /// Each row of `source` becomes a column.
    void setColumns(Index firstColumn, const MatrixView& source);

    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] Index cols() const { return columns_; }
    [[nodiscard]] Matrix toMatrix(Index rows, Index columns) const;
    [[nodiscard]] Matrix toMatrix() const { return toMatrix(rows_, columns_); }

    [[nodiscard]] const float* getPointer(Index row, Index column) const {
        return data_.get() + getOffset(row, column);
    }
    [[nodiscard]] float* getPointer(Index row, Index column) { return data_.get() + getOffset(row, column); }

    using ColumnStride = Eigen::InnerStride<panelWidth>;
    [[nodiscard]] Eigen::Map<const Vector, 0, ColumnStride> getColumn(Index index) const {
        return {getPointer(0, index), rows_};
    }
    [[nodiscard]] Eigen::Map<Vector, 0, ColumnStride> getColumn(Index index) { return {getPointer(0, index), rows_}; }
    /// The first row of a one-row matrix.
    [[nodiscard]] Eigen::Map<const Vector> getVector() const { return {data_.get(), columns_}; }
    [[nodiscard]] Eigen::Map<Vector> getVector() { return {data_.get(), columns_}; }
    /// All stored values, including the padding, for element-wise operations.
    [[nodiscard]] Eigen::Map<const Eigen::ArrayXf> getFlatArray() const { return {data_.get(), getStoredSize()}; }
    [[nodiscard]] Eigen::Map<Eigen::ArrayXf> getFlatArray() { return {data_.get(), getStoredSize()}; }

private:
    [[nodiscard]] Index getOffset(Index row, Index column) const {
        return (column / panelWidth * rows_ + row) * panelWidth + column % panelWidth;
    }
    [[nodiscard]] Index getStoredSize() const { return divideRoundingUp(columns_, panelWidth) * rows_ * panelWidth; }

    hwy::AlignedFreeUniquePtr<float[]> data_;
    Index capacity_ = 0;
    Index rows_ = 0;
    Index columns_ = 0;
};

} // namespace maskscope
