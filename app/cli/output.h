#pragma once

#include "core/base/matrix.h"
#include "core/formats/number_text.h"

#include <QElapsedTimer>
#include <QJsonArray>
#include <QJsonValue>
#include <QStringList>

#include <functional>

namespace maskscope {

// All text for the terminal passes through these. They write control characters (but newline and tab) and bidi
// overrides as \uXXXX, which no terminal executes, and which in a JSON string is the same character.

/// To standard output, as UTF-8. Throws Error if it cannot be written.
void printBytes(const QByteArray& bytes);
void printLine(const QString& line = {});
/// To standard error.
void printNotice(const QString& line);

/// Prints notices at most every two seconds, so that a short run prints none.
class ProgressPrinter {
public:
    ProgressPrinter() { timer_.start(); }
    void printIfDue(const QString& line);

private:
    QElapsedTimer timer_;
};

/// The first column is left-aligned, and the others are right-aligned.
void printTable(QList<QStringList> rows);

template <typename Values>
QJsonArray toJsonArray(const Values& values) {
    QJsonArray array;
    for (const auto value : values) {
        if constexpr (std::is_floating_point_v<decltype(value)>)
            array.append(toJsonNumber(value));
        else
            array.append(static_cast<qint64>(value));
    }
    return array;
}

/// Prints one JSON object a member at a time, so that a matrix of millions of cells is never held as text.
class JsonPrinter {
public:
    using RowChunkVisitor = std::function<void(Index, const Matrix&)>;

    void printMember(const char* key, const QJsonValue& value);
    /// `forEachChunk` calls its visitor with consecutive chunks of rows.
    void printMatrixMember(const char* key, bool asBooleans,
                           const std::function<void(const RowChunkVisitor&)>& forEachChunk);
    void closeObject();

private:
    void printKey(const char* key);
    bool isObjectOpen_ = false;
};

/// The maximum row and column count of a printed table.
inline constexpr Index maxTableSize = 24;

/// Prints a titled matrix. `firstRows` holds at least the rows that fit; `rowLabels` has the full size.
void printMatrix(const QString& title, const QStringList& rowLabels, const QStringList& columnLabels,
                 const Matrix& firstRows, bool showsSums);

} // namespace maskscope
