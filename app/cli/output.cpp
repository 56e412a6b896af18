#include "app/cli/output.h"

#include "app/rendering/text.h"
#include "core/formats/files.h"

#include <QJsonDocument>

#include <cmath>
#include <cstdio>

namespace maskscope {
namespace {

bool isControlCharacter(char16_t code) {
    const bool isC0 = code < 0x20 && code != u'\n' && code != u'\t';
    const bool isDeleteOrC1 = code >= 0x7F && code <= 0x9F;
    const bool isBidiOverride = code >= 0x202A && code <= 0x202E;
    const bool isBidiIsolate = code >= 0x2066 && code <= 0x2069;
    return isC0 || isDeleteOrC1 || isBidiOverride || isBidiIsolate;
}

QString escapeControlCharacters(const QString& text) {
    QString escaped;
    escaped.reserve(text.size());
    for (const QChar character : text) {
        if (isControlCharacter(character.unicode()))
            escaped += QString::asprintf("\\u%04x", static_cast<unsigned>(character.unicode()));
        else
            escaped += character;
    }
    return escaped;
}

} // namespace

void printBytes(const QByteArray& bytes) {
    writeFile("-", escapeControlCharacters(QString::fromUtf8(bytes)).toUtf8());
}

void printLine(const QString& line) {
    printBytes(line.toUtf8() + '\n');
}

void printNotice(const QString& line) {
    std::fputs((escapeControlCharacters(line).toUtf8() + '\n').constData(), stderr);
}

void ProgressPrinter::printIfDue(const QString& line) {
    constexpr qint64 intervalMs = 2'000;
    if (!timer_.hasExpired(intervalMs))
        return;
    printNotice(line);
    timer_.restart();
}

void printTable(QList<QStringList> rows) {
    QList<qsizetype> widths;
    for (QStringList& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (qsizetype column = 0; column < row.size(); ++column) {
            row[column] = escapeControlCharacters(row[column]); // now, so that the escapes count toward the width
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    QString text;
    for (const QStringList& row : std::as_const(rows)) {
        for (qsizetype column = 0; column < row.size(); ++column)
            text += column == 0 ? row[column].leftJustified(widths[0]) : row[column].rightJustified(widths[column] + 2);
        text += u'\n';
    }
    printBytes(text.toUtf8());
}

void JsonPrinter::printKey(const char* key) {
    printBytes((std::exchange(isObjectOpen_, true) ? ",\n\"" : "{\"") + QByteArray(key) + "\": ");
}

void JsonPrinter::printMember(const char* key, const QJsonValue& value) {
    printKey(key);
    printBytes(QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact).mid(1).chopped(1));
}

void JsonPrinter::printMatrixMember(const char* key, bool asBooleans,
                                    const std::function<void(const RowChunkVisitor&)>& forEachChunk) {
    printKey(key);
    const char* rowPrefix = "[[";
    forEachChunk([&](Index, const Matrix& chunk) {
        QByteArray text;
        for (Index row = 0; row < chunk.rows(); ++row) {
            text += std::exchange(rowPrefix, ",\n  [");
            for (const float value : getRowSpan(chunk, row)) {
                if (asBooleans)
                    text += value != 0 ? "true" : "false";
                else if (std::isfinite(value))
                    appendNumber(text, value);
                else if (std::isnan(value))
                    text += R"("nan")";
                else
                    text += value < 0 ? R"("-inf")" : R"("inf")";
                text += ',';
            }
            text.back() = ']';
        }
        writeFile("-", text); // only numbers, so there is nothing to escape
    });
    printBytes("]");
}

void JsonPrinter::closeObject() {
    printBytes(std::exchange(isObjectOpen_, false) ? "}\n" : "{}\n");
}

void printMatrix(const QString& title, const QStringList& rowLabels, const QStringList& columnLabels,
                 const Matrix& firstRows, bool showsSums) {
    const Index rowCount = std::min<Index>(rowLabels.size(), maxTableSize);
    const Index columnCount = std::min(firstRows.cols(), maxTableSize);
    const bool isIntegral = (firstRows.array() == firstRows.array().round()).all();
    // The ellipses show where the print is truncated, and keep it from being read back as a smaller matrix.
    const QString ellipsis = "...";
    QList<QStringList> table{{""}};
    for (Index column = 0; column < columnCount; ++column)
        table[0].append(columnLabels.isEmpty() ? QString::number(column) : formatToken(columnLabels[column]));
    if (columnCount < firstRows.cols())
        table[0].append(ellipsis);
    if (showsSums)
        table[0].append(tr("sum"));
    for (Index row = 0; row < rowCount; ++row) {
        QStringList& line = table.emplace_back(QStringList{formatToken(rowLabels[row])});
        for (const float value : firstRows.row(row).head(columnCount))
            line.append(formatAsciiNumber(value, isIntegral ? 0 : 4));
        if (columnCount < firstRows.cols())
            line.append(ellipsis);
        if (showsSums)
            line.append(formatAsciiNumber(firstRows.row(row).sum(), 4));
    }
    if (rowCount < rowLabels.size())
        table.append(QStringList(table[0].size(), ellipsis));
    printLine(title);
    printTable(table);
    if (rowCount < rowLabels.size() || columnCount < firstRows.cols())
        printLine(translateText("(the first %1 × %2 of %3 × %4; --format json prints all)", rowCount, columnCount,
                                formatInteger(rowLabels.size()), formatInteger(firstRows.cols())));
    printLine();
}

} // namespace maskscope
