#include "app/document/saved_data.h"

#include "app/document/enum_names.h"
#include "core/base/limits.h"
#include "core/formats/nd_array.h"
#include "core/formats/number_text.h"

namespace maskscope {
namespace {

/// A matrix with at most this many values is saved as text, and a larger one as Base64.
constexpr Index maxPlainTextValueCount = 4'096;

QString encodeBase64(const void* bytes, Index byteCount) {
    // JSON parsers, Qt's among them, stop at 2 GiB.
    if (byteCount > maxMatrixFileBytes)
        throwError("A matrix of more than 1 GiB cannot be saved in a scene.");
    return QString::fromLatin1(QByteArray::fromRawData(static_cast<const char*>(bytes), byteCount).toBase64());
}

QByteArray decodeBase64(const QJsonValue& json, Index byteCount) {
    const auto bytes =
        QByteArray::fromBase64Encoding(json.toString().toLatin1(), QByteArray::AbortOnBase64DecodingErrors);
    if (!bytes || bytes.decoded.size() != byteCount)
        throwError("a matrix's Base64 data does not decode to the %1 bytes that its shape requires",
                   formatInteger(byteCount));
    return bytes.decoded;
}

std::pair<Index, Index> parseMatrixShape(const QJsonObject& json) {
    const Index rows = json["shape"][0].toInteger();
    const Index columns = json["shape"][1].toInteger();
    if (std::min(rows, columns) < 1 || std::max(rows, columns) > maxTokens)
        throwError("matrix shape [%1, %2] is invalid; each dimension must be from 1 to %3", rows, columns,
                   formatInteger(maxTokens));
    return {rows, columns};
}

QJsonObject createShapeObject(Index rows, Index columns) {
    return {{"shape", QJsonArray{qint64{rows}, qint64{columns}}}};
}

QStringList parseJsonLabels(const QJsonValue& json, Index count) {
    QStringList labels = json.toVariant().toStringList();
    if (!labels.isEmpty() && labels.size() != count)
        throwError("a matrix has %1 labels for %2 tokens", labels.size(), count);
    return labels;
}

} // namespace

std::optional<float> parseJsonFloat(const QJsonValue& json) {
    const std::optional<double> value = json.isDouble() ? json.toDouble() : parseNumber(json.toString().toStdString());
    return value && fitsFloat(*value) ? std::optional(toFloat(*value)) : std::nullopt;
}

QJsonObject toJson(const Matrix& matrix) {
    QJsonObject json = createShapeObject(matrix.rows(), matrix.cols());
    if (matrix.size() > maxPlainTextValueCount) {
        json["float32"] = encodeBase64(matrix.data(), matrix.size() * Index{sizeof(float)});
        return json;
    }
    QStringList rows;
    for (Index row = 0; row < matrix.rows(); ++row) {
        QStringList fields;
        for (const float value : getRowSpan(matrix, row))
            fields.append(formatRoundTrip(value));
        rows.append(fields.join(u' '));
    }
    json["rows"] = QJsonArray::fromStringList(rows);
    return json;
}

template <>
Matrix fromJson(const QJsonObject& json) {
    const auto [rows, columns] = parseMatrixShape(json);
    if (rows * columns > maxPlainTextValueCount) {
        const QByteArray bytes = decodeBase64(json["float32"], rows * columns * Index{sizeof(float)});
        return StridedMatrix{
            .name = {}, .rowCount = rows, .columnCount = columns, .data = shareBytes(bytes, 0), .rowStride = columns}
            .toFloatMatrix();
    }
    Matrix matrix(rows, columns);
    for (Index row = 0; row < rows; ++row) {
        const QStringList fields = json["rows"][row].toString().split(u' ');
        for (Index column = 0; column < columns; ++column) {
            const std::optional<float> value = parseJsonFloat(fields.value(column));
            if (!value || fields.size() != columns || json["rows"].toArray().size() != rows)
                throwError("matrix row %1 is invalid; expected %2 rows of %3 numbers", row, rows, columns);
            matrix(row, column) = *value;
        }
    }
    return matrix;
}

QJsonObject toJson(const StridedMatrix& matrix) {
    QJsonObject json = toJson(matrix.toFloatMatrix());
    json["name"] = matrix.name;
    json["dtype"] = getEnumName(matrix.dtype);
    json["axes"] = qint64{matrix.sourceRank};
    json["row_labels"] = QJsonArray::fromStringList(matrix.rowLabels);
    json["column_labels"] = QJsonArray::fromStringList(matrix.columnLabels);
    return json;
}

template <>
StridedMatrix fromJson(const QJsonObject& json) {
    const qsizetype dtypeIndex = enumNames<DType>.indexOf(json["dtype"].toString());
    if (dtypeIndex < 0)
        throwError("a matrix has the unknown dtype %1", quoteText(json["dtype"].toString()));
    StridedMatrix matrix =
        StridedMatrix::fromMatrix(fromJson<Matrix>(json), json["name"].toString(), static_cast<DType>(dtypeIndex));
    matrix.sourceRank = json["axes"].toInt(2);
    matrix.rowLabels = parseJsonLabels(json["row_labels"], matrix.rowCount);
    matrix.columnLabels = parseJsonLabels(json["column_labels"], matrix.columnCount);
    return matrix;
}

QJsonObject toJson(const Mask& mask) {
    QJsonObject json = createShapeObject(mask.getQueryCount(), mask.getKeyCount());
    json["bits"] = encodeBase64(mask.getWords().data(), static_cast<Index>(mask.getWords().size_bytes()));
    if (mask.hasBias())
        json["bias"] = toJson(mask.copyBias());
    return json;
}

template <>
Mask fromJson(const QJsonObject& json) {
    const auto [rows, columns] = parseMatrixShape(json);
    const Index rowBytes = getWordCount(columns) * Index{sizeof(Word)};
    const QByteArray bytes = decodeBase64(json["bits"], rows * rowBytes);
    const Mask mask(rows, columns, Alignment::BottomRight, [&](Range rowRange, std::span<Word> words) {
        std::memcpy(words.data(), bytes.constData() + rowRange.begin * rowBytes, words.size_bytes());
    });
    return json.contains(u"bias") ? mask.withBias(fromJson<Matrix>(json["bias"].toObject())) : mask;
}

QJsonObject toJson(const QString& text) {
    return {{"text", text}};
}

template <>
QString fromJson(const QJsonObject& json) {
    if (!json["text"].isString())
        throwError("the text of a corpus must be a string");
    return json["text"].toString();
}

} // namespace maskscope
