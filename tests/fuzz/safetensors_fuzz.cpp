// Fuzzes safetensors parsing, and reads every tensor.

#include "core/base/error.h"
#include "core/formats/safetensors.h"

using namespace maskscope;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const QByteArray bytes(data, static_cast<qsizetype>(size));
    try {
        for (const NdArray& array : parseSafetensors(bytes, "file"))
            (void)array.sliceMatrix(Shape(array.getBatchShape(ShapeHint::Any).size(), 0), ShapeHint::Any)
                .toFloatMatrix();
    } catch (const Error&) {
        return 0; // rejecting the input is a valid outcome
    }
    return 0;
}
