#pragma once

#include "core/formats/nd_array.h"

namespace maskscope {

// NumPy's files. The parsers throw Error, and never unpickle.

inline constexpr QByteArrayView npyMagic("\x93NUMPY");

NdArray parseNpy(const QByteArray& bytes, const QString& name);
/// A member with an unsupported dtype has a `dtypeError`. Text and objects, such as a list of tokens, are left out,
/// unless their name suggests a matrix or there is nothing else.
std::vector<NdArray> parseNpz(const QByteArray& bytes, const QString& name);
/// The .npy header of a matrix in C order. `descr` is a NumPy type string, such as "<f4".
QByteArray createNpyHeader(const char* descr, Index rowCount, Index columnCount);

[[noreturn]] void throwPickleUnsupported(const QString& name);

} // namespace maskscope
