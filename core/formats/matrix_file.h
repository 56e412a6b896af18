#pragma once

#include "core/formats/nd_array.h"

namespace maskscope {

/// The arrays in a file or a paste, in any format of docs/files.md. The content determines the format.
/// All functions throw Error.
struct MatrixFile {
    static MatrixFile parseBytes(const QByteArray& bytes, const QString& name, ShapeHint shapeHint = ShapeHint::Any);
    /// "-" is standard input.
    static MatrixFile fromPath(const QString& path, ShapeHint shapeHint = ShapeHint::Any);

    /// The first array that has one of `names`, in any letter case; null if there is none.
    [[nodiscard]] const NdArray* findArray(const QStringList& names) const;
    /// "mask [6, 6], scores [6, 6]".
    [[nodiscard]] QString describeArrays() const;

    QString name;
    std::vector<NdArray> arrays; ///< never empty
};

inline constexpr auto matrixFilePatterns = "*.npy *.npz *.safetensors *.csv *.tsv *.txt *.json *.md *.tex";

} // namespace maskscope
