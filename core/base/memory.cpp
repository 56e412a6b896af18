#include "core/base/memory.h"

#include "core/base/error.h"

#include <QFile>
#include <QRegularExpression>

#ifdef Q_OS_WIN
#include <qt_windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace maskscope {
namespace {

double getAvailableMemoryBytes() {
#if defined(Q_OS_WIN)
    MEMORYSTATUSEX status{sizeof(MEMORYSTATUSEX)};
    GlobalMemoryStatusEx(&status);
    return static_cast<double>(status.ullAvailPhys);
#else
    static const QRegularExpression availablePattern(QStringLiteral(R"(MemAvailable:\s*(\d+) kB)"));
    QFile meminfoFile(QStringLiteral("/proc/meminfo"));
    if (meminfoFile.open(QIODevice::ReadOnly))
        if (const auto match = availablePattern.match(QString::fromLatin1(meminfoFile.readAll())); match.hasMatch())
            return match.captured(1).toDouble() * 1024;
    return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
#endif
}

} // namespace

void checkMemory(double bytes, const QString& purpose) {
    constexpr double minCheckedBytes = 64e6;
    if (bytes > minCheckedBytes && bytes > getAvailableMemoryBytes())
        throwError("%1 needs %2 of memory, but only %3 is free.", purpose, formatByteSize(bytes),
                   formatByteSize(getAvailableMemoryBytes()));
}

void preferHugePages([[maybe_unused]] std::span<std::byte> buffer) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t hugePage = std::size_t{2} << 20U;
    void* first = buffer.data();
    std::size_t size = buffer.size();
    if (std::align(hugePage, hugePage, first, size) != nullptr)
        madvise(first, size / hugePage * hugePage, MADV_HUGEPAGE);
#endif
}

QString formatByteSize(double bytes) {
    return QLocale(QLocale::English)
        .formattedDataSize(static_cast<qint64>(std::min(bytes, 9e18)), bytes < 1e9 ? 0 : 1, QLocale::DataSizeSIFormat);
}

} // namespace maskscope
