#pragma once

#include "app/options/arguments.h"
#include "app/views/common/import/import.h"

namespace maskscope {

/// --array and --index, which select a matrix in every input file that has several.
Options getSelectionOptions();

struct MatrixSelection {
    MatrixFile file;
    std::size_t arrayIndex = 0;
    Shape indices = {};

    [[nodiscard]] StridedMatrix getMatrix(ImportRole role) const {
        return file.arrays[arrayIndex].sliceMatrix(indices, getShapeHint(role));
    }
};

/// `path` may be FILE:ARRAY. Throws Error if the selection is ambiguous.
MatrixSelection selectMatrix(const Arguments& arguments, const QString& path, ImportRole role);
StridedMatrix readMatrixOption(const Arguments& arguments, const char* option, ImportRole role);
/// An option that takes an expression or a mask's file.
MaskRule readMaskRule(const Arguments& arguments, const char* option, Alignment alignment);

/// Call once all files are read. Throws Error if --array, --index or --reading is given and applied to none of them.
void checkFileOptionsUsed(const Arguments& arguments);
/// Throws Error if one of `outputPaths` is a file that the command reads, under any name.
void checkOutputsAreNotInputs(const Arguments& arguments, const QStringList& outputPaths);

} // namespace maskscope
