// Fuzzes matrix parsing and diagnosis. An inferred pattern must reproduce the visible mask.

#include "core/diagnosis/mask_import.h"
#include "core/formats/matrix_file.h"

using namespace maskscope;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const QByteArray bytes(data, static_cast<qsizetype>(size));
    try {
        const MatrixFile file = MatrixFile::parseBytes(bytes, "file", ShapeHint::PreferSquare);
        const NdArray& array = file.arrays.back();
        Shape lastIndices = array.getBatchShape(ShapeHint::PreferSquare);
        for (Index& index : lastIndices)
            --index;
        const StridedMatrix matrix = array.sliceMatrix(lastIndices, ShapeHint::PreferSquare);
        if (std::max(matrix.rowCount, matrix.columnCount) > 300)
            return 0;
        const Diagnosis diagnosis = diagnoseMask(matrix, static_cast<TargetApi>(size % targetApiNames.size()),
                                                 {Expression(size % 3 == 0 ? "window(2) & documents(3)" : "tril")});
        if (diagnosis.pattern && diagnosis.pattern->createMask(*diagnosis.visible) != *diagnosis.visible)
            std::abort();
        importMask(matrix);
    } catch (const Error&) {
        return 0; // rejecting the input is a valid outcome
    }
    return 0;
}
