#pragma once

#include "core/base/matrix.h"

#include <QStringList>

#include <memory>

namespace maskscope {

/// The dtype of a matrix in its source file. Plain text specifies none.
enum class DType : std::uint8_t { Unspecified, Bool, Integer, Float16, BFloat16, Float };

/// The binary representation of one element.
struct ElementFormat {
    /// The values are NumPy's kind codes, except for bfloat16, which NumPy lacks.
    enum class Type : char { Bool = 'b', Unsigned = 'u', Signed = 'i', Float = 'f', BFloat = 'B' };

    Type type = Type::Float;
    Index byteCount = sizeof(float);
    bool isBigEndian = false;
};

/// A strided view of an imported matrix. Elements are converted only when rows are read; copies share the buffer.
struct StridedMatrix {
    static StridedMatrix fromMatrix(Matrix values, const QString& name, DType dtype = DType::Float);
    /// Shares `bytes`, whose elements start at `offset`. The caller sets the shape and the strides.
    static StridedMatrix fromBytes(const QByteArray& bytes, qsizetype offset, ElementFormat format,
                                   const QString& name);

    /// Fills `output` with the rows from `firstRow`. A float64 too large for float32 becomes the largest float32.
    void readRows(Index firstRow, MutableMatrixView output) const;
    [[nodiscard]] Matrix toFloatMatrix() const;
    [[nodiscard]] StridedMatrix sliceRow(Index index) const;
    [[nodiscard]] float getValue(Index row, Index column) const;

    QString name;
    DType dtype = DType::Unspecified;
    Index rowCount = 0;
    Index columnCount = 0;
    Index sourceRank = 2;          ///< of the array that it was sliced from
    QStringList rowLabels = {};    ///< may be empty
    QStringList columnLabels = {}; ///< may be empty

    std::shared_ptr<const char> data = nullptr;
    ElementFormat elementFormat = {};
    Index rowStride = 0; ///< in elements
    Index columnStride = 1;
};

/// A pointer to `offset` in `bytes`, which keeps their buffer alive.
std::shared_ptr<const char> shareBytes(const QByteArray& bytes, qsizetype offset);

} // namespace maskscope
