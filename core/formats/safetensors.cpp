#include "core/formats/safetensors.h"

#include "core/base/error.h"
#include "core/formats/files.h"

#include <QBuffer>
#include <QHash>
#include <QJsonArray>
#include <QJsonDocument>
#include <QtEndian>

#include <bit>

namespace maskscope {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are read without byte swapping");
constexpr qint64 lengthFieldBytes = 8;
constexpr quint64 maxSafetensorsHeaderBytes = 100'000'000; // the limit in the format specification

/// `byteCount` is 0 for an unknown `dtype`.
ElementFormat parseSafetensorsDtype(const QString& dtype) {
    using enum ElementFormat::Type;
    static const QHash<QString, ElementFormat> formats{
        {"BOOL", {Bool, 1}},    {"U8", {Unsigned, 1}},   {"U16", {Unsigned, 2}}, {"U32", {Unsigned, 4}},
        {"U64", {Unsigned, 8}}, {"I8", {Signed, 1}},     {"I16", {Signed, 2}},   {"I32", {Signed, 4}},
        {"I64", {Signed, 8}},   {"BF16", {BFloat, 2}},   {"F16", {Float, 2}},    {"F32", {Float, 4}},
        {"F64", {Float, 8}},    {"F8_E4M3", {Float, 1}}, {"F8_E5M2", {Float, 1}}};
    return formats.value(dtype, {Float, 0});
}

/// The tensor's entry, and the offset just past its data.
std::pair<TensorEntry, qint64> parseTensorEntry(const QString& name, const QJsonObject& json, const QString& path,
                                                qint64 dataStart, qint64 dataBytes) {
    TensorEntry entry{path, json["dtype"].toString(), {}};
    qint64 bytes = parseSafetensorsDtype(entry.dtype).byteCount;
    // The size of a tensor with an unknown dtype cannot be checked. It is rejected only when it is read.
    const bool hasKnownSize = bytes > 0;
    bool isValid = json["shape"].isArray();
    for (const QJsonValue size : json["shape"].toArray()) {
        entry.shape.append(size.toInteger(-1));
        isValid = isValid && entry.shape.last() >= 0 && !qMulOverflow<qint64>(bytes, entry.shape.last(), &bytes);
    }
    const qint64 begin = json["data_offsets"][0].toInteger(-1);
    const qint64 end = json["data_offsets"][1].toInteger(-1);
    if (!isValid || begin < 0 || end < begin || (hasKnownSize && end - begin != bytes))
        throwError("In %1, the shape and the offsets of tensor %2 do not agree.", path, quoteText(name));
    if (end > dataBytes)
        throwError("%1 is truncated: tensor %2 ends at byte %3 of the data, but there are only %4.", path,
                   quoteText(name), formatInteger(end), formatInteger(dataBytes));
    entry.offset = dataStart + begin;
    return {entry, dataStart + end};
}

} // namespace

std::map<QString, TensorEntry> readSafetensorsHeader(QIODevice& file, const QString& path,
                                                     std::optional<qint64> fullSize) {
    const qint64 fileSize = fullSize.value_or(file.size());
    const QByteArray lengthField = file.read(lengthFieldBytes);
    if (lengthField.size() < lengthFieldBytes)
        throwError("%1 is truncated: it is too short for a safetensors header.", path);
    if (lengthField == "version ")
        throwError("%1 is a Git LFS pointer, not the weights. Run git lfs pull.", path);
    const auto length = qFromLittleEndian<quint64>(lengthField.constData());
    if (length > std::min(maxSafetensorsHeaderBytes, static_cast<quint64>(fileSize - lengthFieldBytes)))
        throwError("%1 is truncated or is not a safetensors file: its header declares %2 bytes, and the file has %3.",
                   path, length, fileSize);
    const qint64 dataStart = lengthFieldBytes + static_cast<qint64>(length);
    const QJsonObject header =
        parseJsonObject(file.read(static_cast<qint64>(length)), translateText("The header of %1", path));

    std::map<QString, TensorEntry> entries;
    std::multimap<std::pair<qint64, qint64>, QString> extents;
    for (auto item = header.begin(); item != header.end(); ++item) {
        if (item.key() == u"__metadata__")
            continue;
        const auto [entry, end] = parseTensorEntry(item.key(), item->toObject(), path, dataStart, fileSize - dataStart);
        entries[item.key()] = entry;
        extents.emplace(std::pair(entry.offset, end), item.key());
    }
    qint64 expectedOffset = dataStart;
    for (const auto& [extent, name] : extents) {
        if (extent.first != expectedOffset)
            throwError("In %1, tensor %2 does not start where the one before it ends.", path, quoteText(name));
        expectedOffset = extent.second;
    }
    return entries;
}

std::vector<NdArray> parseSafetensors(const QByteArray& bytes, const QString& name) {
    QBuffer file;
    file.setData(bytes);
    file.open(QIODevice::ReadOnly);
    std::vector<NdArray> arrays;
    for (const auto& [tensor, entry] : readSafetensorsHeader(file, name)) {
        const ElementFormat format = parseSafetensorsDtype(entry.dtype);
        arrays.push_back({.name = tensor,
                          .shape = entry.shape,
                          .storage = StridedMatrix::fromBytes(bytes, entry.offset, format, name)});
        if (format.byteCount == 0 || entry.dtype.startsWith(u"F8"))
            arrays.back().dtypeError = translateText("In %1, tensor %2 has the unsupported type %3.", name,
                                                     quoteText(tensor), quoteText(entry.dtype));
    }
    return arrays;
}

TensorReader::TensorReader(const QString& name, const TensorEntry& entry, Index firstIndex)
    : elementFormat_(parseSafetensorsDtype(entry.dtype)) {
    if (entry.dtype != u"F32" && entry.dtype != u"F16" && entry.dtype != u"BF16")
        throwError("Tensor %1 has the type %2; only F32, F16 and BF16 are supported.", name, entry.dtype);
    openForReading(file_, entry.path);
    file_.seek(entry.offset + firstIndex * elementFormat_.byteCount);
}

void TensorReader::readValues(std::span<float> values) {
    const bool isFloat32 = elementFormat_.byteCount == sizeof(float);
    const qint64 byteCount = std::ssize(values) * elementFormat_.byteCount;
    halfPrecisionBuffer_.resize(isFloat32 ? 0 : byteCount);
    char* destination = isFloat32 ? reinterpret_cast<char*>(values.data()) : halfPrecisionBuffer_.data();
    if (file_.read(destination, byteCount) != byteCount)
        throwError("%1 ended in the middle of a tensor.", file_.fileName());
    if (isFloat32)
        return;
    StridedMatrix row = StridedMatrix::fromBytes(halfPrecisionBuffer_, 0, elementFormat_, file_.fileName());
    row.columnCount = std::ssize(values);
    row.readRows(0, Eigen::Map<Matrix>(values.data(), 1, row.columnCount));
}

void writeSafetensors(QIODevice& file, const std::vector<NamedTensor>& tensors) {
    const auto getByteCount = [](const NamedTensor& tensor) { return tensor.values.size() * qint64{sizeof(float)}; };
    QJsonObject header{{"__metadata__", QJsonObject{{"format", "pt"}}}};
    qint64 offset = 0;
    for (const NamedTensor& tensor : tensors) {
        QJsonArray shape;
        for (const qint64 size : tensor.shape)
            shape.append(size);
        header[tensor.name] = QJsonObject{
            {"dtype", "F32"}, {"shape", shape}, {"data_offsets", QJsonArray{offset, offset + getByteCount(tensor)}}};
        offset += getByteCount(tensor);
    }
    QByteArray text = QJsonDocument(header).toJson(QJsonDocument::Compact);
    text = text.leftJustified(divideRoundingUp(text.size(), lengthFieldBytes) * lengthFieldBytes, ' ');
    const qint64 length = text.size();
    file.write(reinterpret_cast<const char*>(&length), lengthFieldBytes);
    file.write(text);
    for (const NamedTensor& tensor : tensors)
        file.write(reinterpret_cast<const char*>(tensor.values.data()), getByteCount(tensor));
}

} // namespace maskscope
