#include "tests/support/checks.h"

#include "core/formats/files.h"
#include "core/formats/matrix_file.h"

#include <QDir>
#include <QJsonDocument>

namespace maskscope {

QString getDataPath(const QString& name) {
    return QStringLiteral(MASKSCOPE_TEST_DATA "/") + name;
}

QJsonValue readJson(const QString& dataName) {
    const QJsonDocument document = QJsonDocument::fromJson(readFile(getDataPath(dataName), 1 << 24));
    return document.isArray() ? QJsonValue(document.array()) : QJsonValue(document.object());
}

Matrix parseJsonMatrix(const QJsonValue& json) {
    const QJsonArray rows = json[0].isArray() ? json.toArray() : QJsonArray{QJsonValue(json), {}};
    Matrix matrix(json[0].isArray() ? rows.size() : 1, rows[0].toArray().size());
    for (Index row = 0; row < matrix.rows(); ++row) {
        const QJsonArray cells = rows[row].toArray();
        for (Index column = 0; column < matrix.cols(); ++column)
            matrix(row, column) = static_cast<float>(cells[column].toVariant().toDouble());
    }
    return matrix;
}

std::vector<std::int32_t> parseJsonTokenIds(const QJsonValue& json) {
    std::vector<std::int32_t> ids;
    for (const QJsonValue id : json.toArray())
        ids.push_back(id.toInt());
    return ids;
}

Matrix readMatrix(const QString& path) {
    return MatrixFile::fromPath(path, ShapeHint::PreferSquare)
        .arrays[0]
        .sliceMatrix({}, ShapeHint::PreferSquare)
        .toFloatMatrix();
}

float computeMaxAbsError(const MatrixView& actual, const MatrixView& expected) {
    if (actual.rows() != expected.rows() || actual.cols() != expected.cols() || actual.size() == 0)
        return -minusInfinity;
    float maxError = 0;
    for (Index row = 0; row < actual.rows(); ++row) {
        const std::span<const float> actualRow = getRowSpan(actual, row);
        const std::span<const float> expectedRow = getRowSpan(expected, row);
        for (std::size_t column = 0; column < actualRow.size(); ++column) {
            const float difference =
                actualRow[column] == expectedRow[column] ? 0 : std::abs(actualRow[column] - expectedRow[column]);
            maxError = std::isnan(difference) ? -minusInfinity : std::max(maxError, difference);
        }
    }
    return maxError;
}

QString captureErrorMessage(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.getMessage();
    }
    return QStringLiteral("(no error)");
}

QByteArray formatMissingSubstring(const QString& text, const QString& substring) {
    return text.contains(substring) ? QByteArray() : QStringLiteral("“%1” is not in: %2").arg(substring, text).toUtf8();
}

void copyDirectory(const QString& sourceDirectory, const QString& targetDirectory) {
    for (const QFileInfo& file : QDir(sourceDirectory).entryInfoList(QDir::Files))
        writeFile(QDir(targetDirectory).filePath(file.fileName()), readFile(file.filePath(), 1 << 24));
}

} // namespace maskscope
