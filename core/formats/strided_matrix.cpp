#include "core/formats/strided_matrix.h"

#include "core/base/parallel.h"
#include "core/formats/number_text.h"

#include <QtEndian>

#include <bit>

namespace maskscope {
namespace {

/// `Bits` is an integer type of the element's size.
template <typename Bits, typename Convert = std::identity>
void convertRows(const StridedMatrix& matrix, Index firstRow, MutableMatrixView& output, Convert convert = {}) {
    constexpr Index elementBytes = sizeof(Bits);
    const char* firstRowData = matrix.data.get() + firstRow * matrix.rowStride * elementBytes;
    if (matrix.columnStride == 1 && !matrix.elementFormat.isBigEndian) {
        for (Index row = 0; row < output.rows(); ++row) {
            const char* source = firstRowData + row * matrix.rowStride * elementBytes;
            float* destination = getRowSpan(output, row).data();
            for (Index column = 0, columnCount = matrix.columnCount; column < columnCount; ++column)
                destination[column] = convert(qFromUnaligned<Bits>(source + column * elementBytes));
        }
        return;
    }
    // Tiled by columns, so that the cache lines of a Fortran-order array are reused by the next rows.
    constexpr Index tileWidth = 16;
    for (Index tileBegin = 0; tileBegin < matrix.columnCount; tileBegin += tileWidth) {
        const Index tileEnd = std::min(tileBegin + tileWidth, matrix.columnCount);
        for (Index row = 0; row < output.rows(); ++row) {
            for (Index column = tileBegin; column < tileEnd; ++column) {
                const char* source =
                    firstRowData + (row * matrix.rowStride + column * matrix.columnStride) * elementBytes;
                output(row, column) = convert(matrix.elementFormat.isBigEndian ? qFromBigEndian<Bits>(source)
                                                                               : qFromUnaligned<Bits>(source));
            }
        }
    }
}

template <typename Unsigned>
void convertIntegers(const StridedMatrix& matrix, Index firstRow, MutableMatrixView& output) {
    if (matrix.elementFormat.type == ElementFormat::Type::Signed)
        convertRows<std::make_signed_t<Unsigned>>(matrix, firstRow, output);
    else
        convertRows<Unsigned>(matrix, firstRow, output);
}

DType toDType(ElementFormat format) {
    switch (format.type) {
    case ElementFormat::Type::Bool: return DType::Bool;
    case ElementFormat::Type::BFloat: return DType::BFloat16;
    case ElementFormat::Type::Float: return format.byteCount == 2 ? DType::Float16 : DType::Float;
    default: return DType::Integer;
    }
}

} // namespace

std::shared_ptr<const char> shareBytes(const QByteArray& bytes, qsizetype offset) {
    const auto owner = std::make_shared<const QByteArray>(bytes);
    return {owner, owner->constData() + offset};
}

StridedMatrix StridedMatrix::fromMatrix(Matrix values, const QString& name, DType dtype) {
    const auto owner = std::make_shared<const Matrix>(std::move(values));
    StridedMatrix matrix{name, dtype, owner->rows(), owner->cols()};
    matrix.data = {owner, reinterpret_cast<const char*>(owner->data())};
    matrix.rowStride = owner->cols();
    return matrix;
}

StridedMatrix StridedMatrix::fromBytes(const QByteArray& bytes, qsizetype offset, ElementFormat format,
                                       const QString& name) {
    return {.name = name, .dtype = toDType(format), .data = shareBytes(bytes, offset), .elementFormat = format};
}

void StridedMatrix::readRows(Index firstRow, MutableMatrixView output) const {
    const auto fromBFloat16 = [](quint16 bits) { return std::bit_cast<float>(quint32{bits} << 16U); };
    const auto fromFloat16 = [](quint16 bits) { return float{Eigen::numext::bit_cast<Eigen::half>(bits)}; };
    const auto fromFloat32 = [](quint32 bits) { return std::bit_cast<float>(bits); };
    const auto fromFloat64 = [](quint64 bits) { return toFloat(std::bit_cast<double>(bits)); };
    const bool isFloat = elementFormat.type == ElementFormat::Type::Float;
    if (elementFormat.type == ElementFormat::Type::BFloat)
        convertRows<quint16>(*this, firstRow, output, fromBFloat16);
    else if (isFloat && elementFormat.byteCount == 2)
        convertRows<quint16>(*this, firstRow, output, fromFloat16);
    else if (isFloat && elementFormat.byteCount == 4)
        convertRows<quint32>(*this, firstRow, output, fromFloat32);
    else if (isFloat)
        convertRows<quint64>(*this, firstRow, output, fromFloat64);
    else if (elementFormat.byteCount == 1)
        convertIntegers<quint8>(*this, firstRow, output);
    else if (elementFormat.byteCount == 2)
        convertIntegers<quint16>(*this, firstRow, output);
    else if (elementFormat.byteCount == 4)
        convertIntegers<quint32>(*this, firstRow, output);
    else
        convertIntegers<quint64>(*this, firstRow, output);
}

Matrix StridedMatrix::toFloatMatrix() const {
    Matrix values(rowCount, columnCount);
    parallelFor(rowCount, 64, static_cast<double>(values.size()),
                [&](Range rows) { readRows(rows.begin, values.middleRows(rows.begin, rows.size())); });
    return values;
}

float StridedMatrix::getValue(Index row, Index column) const {
    StridedMatrix slice{.name = {}, .rowCount = 1, .columnCount = 1, .elementFormat = elementFormat};
    slice.data = {data, data.get() + (row * rowStride + column * columnStride) * elementFormat.byteCount};
    return slice.toFloatMatrix()(0, 0);
}

StridedMatrix StridedMatrix::sliceRow(Index index) const {
    StridedMatrix slice = *this;
    slice.rowCount = 1;
    slice.rowLabels = rowLabels.mid(index, 1);
    slice.data = {data, data.get() + index * rowStride * elementFormat.byteCount};
    return slice;
}

} // namespace maskscope
