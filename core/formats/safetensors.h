#pragma once

#include "core/formats/nd_array.h"

#include <QFile>

#include <map>
#include <optional>

namespace maskscope {

/// The location of a tensor in a safetensors file.
struct TensorEntry {
    QString path;
    QString dtype;
    Shape shape;
    qint64 offset = 0; ///< from the start of the file
};

/// The tensors of a file by name, each checked against the file size. Throws Error.
/// `fullSize` is that size, if `file` contains only the beginning of the file.
std::map<QString, TensorEntry> readSafetensorsHeader(QIODevice& file, const QString& path,
                                                     std::optional<qint64> fullSize = {});

/// The tensors in the bytes of a file. One with an unsupported dtype has a `dtypeError`. Throws Error.
std::vector<NdArray> parseSafetensors(const QByteArray& bytes, const QString& name);

/// Reads a float32, float16 or bfloat16 tensor sequentially. Throws Error.
class TensorReader {
public:
    TensorReader(const QString& name, const TensorEntry& entry, Index firstIndex = 0);
    void readValues(std::span<float> values);

private:
    QFile file_;
    ElementFormat elementFormat_;
    QByteArray halfPrecisionBuffer_;
};

struct NamedTensor {
    QString name;
    Shape shape;
    Matrix values;
};

void writeSafetensors(QIODevice& file, const std::vector<NamedTensor>& tensors);

} // namespace maskscope
