#pragma once

#include "app/document/snapshot.h"
#include "core/diagnosis/diagnosis.h"
#include "core/formats/matrix_file.h"

namespace maskscope {

/// How an imported matrix is used.
enum class ImportRole : std::uint8_t {
    MaskToCheck,
    Mask,
    Scores,
    Weights,
    Embeddings,
    Queries,
    Keys,
    Values,
    QueriesKeysValues
};

ShapeHint getShapeHint(ImportRole role);
/// The file's only array, or the one with a conventional name for `role`; otherwise null.
const NdArray* findArrayForRole(const MatrixFile& file, ImportRole role);
/// The likeliest role, from the array's name, shape and numbers.
ImportRole inferImportRole(const MatrixFile& file, const NdArray& array);

struct PreparedImport {
    std::function<void(SceneInput&)> apply; ///< quick; throws Error
    QString note = {};                      ///< a choice that was made for the user
};

/// Does the slow part, so that it can run off the GUI thread. `indices` select from `array`. Throws Error.
PreparedImport prepareImport(const MatrixFile& file, const NdArray& array, const Shape& indices, ImportRole role);

/// Shows a mask in Explore. A source of another size is replaced by random vectors of the mask's size.
void applyImportedMask(SceneInput& input, const SharedMask& mask);

} // namespace maskscope
