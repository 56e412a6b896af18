#pragma once

#include "core/base/error.h"
#include "core/base/matrix.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QTest>

#include <functional>
#include <vector>

namespace maskscope {

QString getDataPath(const QString& name);
QJsonValue readJson(const QString& dataName);
/// From rows of numbers, booleans or "-inf", or from a single row.
Matrix parseJsonMatrix(const QJsonValue& json);
std::vector<std::int32_t> parseJsonTokenIds(const QJsonValue& json);

/// The first array of a file, in any format.
Matrix readMatrix(const QString& path);

/// The largest difference between cells; infinite if the shapes differ, or a NaN or an infinity is unmatched.
float computeMaxAbsError(const MatrixView& actual, const MatrixView& expected);
/// The message of the Error that `action` throws; "(no error)" if it throws none.
QString captureErrorMessage(const std::function<void()>& action);
/// Empty if `text` contains `substring`.
QByteArray formatMissingSubstring(const QString& text, const QString& substring);
/// Copies the files of a directory.
void copyDirectory(const QString& sourceDirectory, const QString& targetDirectory);

} // namespace maskscope

#define CHECK_CLOSE(actual, expected, tolerance)                                                                       \
    QCOMPARE_LE(maskscope::computeMaxAbsError(actual, expected), static_cast<float>(tolerance))

#define CHECK_CONTAINS(text, substring)                                                                                \
    do {                                                                                                               \
        const QByteArray failure = maskscope::formatMissingSubstring(text, substring);                                 \
        QVERIFY2(failure.isEmpty(), failure.constData());                                                              \
    } while (false)

#define CHECK_THROWS_MESSAGE(substring, ...)                                                                           \
    CHECK_CONTAINS(maskscope::captureErrorMessage([&] { (void)(__VA_ARGS__); }), substring)
