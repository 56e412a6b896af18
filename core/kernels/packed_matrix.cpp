#include "core/kernels/packed_matrix.h"

#include <algorithm>
#include <cstring>

namespace maskscope {

PackedMatrix::PackedMatrix(Index rows, Index columns) {
    resize(rows, columns);
    getFlatArray().setZero();
}

PackedMatrix PackedMatrix::fromMatrix(const MatrixView& source) {
    PackedMatrix packed;
    packed.assign(source);
    return packed;
}

void PackedMatrix::resize(Index rows, Index columns) {
    rows_ = rows;
    columns_ = columns;
    if (getStoredSize() > capacity_) {
        data_ = hwy::AllocateAligned<float>(static_cast<std::size_t>(getStoredSize()));
        capacity_ = data_ ? getStoredSize() : 0;
        if (!data_)
            throw std::bad_alloc();
    }
    if (columns % panelWidth != 0)
        getFlatArray().tail(rows * panelWidth).setZero();
}

void PackedMatrix::assign(const MatrixView& source) {
    resize(source.rows(), source.cols());
    setRows(0, source);
}

void PackedMatrix::assignTransposed(const MatrixView& source) {
    resize(source.cols(), source.rows());
    setColumns(0, source);
}

void PackedMatrix::assignTransposed(const PackedMatrix& source) {
    resize(source.cols(), source.rows());
    for (Index panelStart = 0; panelStart < rows_; panelStart += panelWidth) {
        const Index width = std::min(panelWidth, rows_ - panelStart);
        for (Index column = 0; column < columns_; ++column) {
            const float* sourceData = source.getPointer(column, panelStart);
            float* targetData = getPointer(panelStart, column);
            for (Index lane = 0; lane < width; ++lane)
                targetData[lane * panelWidth] = sourceData[lane];
        }
    }
}

void PackedMatrix::setRows(Index firstRow, const MatrixView& source) {
    const Index fullPanelColumnCount = source.cols() / panelWidth * panelWidth;
    const Index panelStride = rows_ * panelWidth;
    for (Index row = 0; row < source.rows(); ++row) {
        const float* sourceData = getRowSpan(source, row).data();
        float* targetData = getPointer(firstRow + row, 0);
        for (Index column = 0; column < fullPanelColumnCount; column += panelWidth, targetData += panelStride)
            std::memcpy(targetData, sourceData + column, panelWidth * sizeof(float));
        std::copy(sourceData + fullPanelColumnCount, sourceData + source.cols(), targetData);
    }
}

void PackedMatrix::copyTopLeft(const PackedMatrix& source, Index rows, Index columns) {
    for (Index column = 0; column < columns; column += panelWidth)
        std::copy_n(source.getPointer(0, column), rows * panelWidth, getPointer(0, column));
}

void PackedMatrix::setColumns(Index firstColumn, const MatrixView& source) {
    for (Index row = 0; row < source.rows(); ++row)
        getColumn(firstColumn + row) = source.row(row);
}

Matrix PackedMatrix::toMatrix(Index rows, Index columns) const {
    Matrix unpacked(rows, columns);
    for (Index index = 0; index < columns; ++index)
        unpacked.col(index) = getColumn(index).head(rows).transpose();
    return unpacked;
}

} // namespace maskscope
