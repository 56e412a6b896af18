#pragma once

#include <QString>

#include <cstddef>
#include <span>

namespace maskscope {

/// Throws Error, naming `purpose`, if less than `bytes` of memory is available.
void checkMemory(double bytes, const QString& purpose);

/// Requests 2 MiB pages for a buffer of model weights, which reduces page faults. It has no effect outside Linux.
void preferHugePages(std::span<std::byte> buffer);

/// "548 MB".
QString formatByteSize(double bytes);

} // namespace maskscope
