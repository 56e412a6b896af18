#include "tests/support/token_labels.h"

#include "core/formats/files.h"
#include "core/formats/number_text.h"
#include "core/tokenizer/tokenizer.h"
#include "tests/support/checks.h"

namespace maskscope {
namespace {

QStringList loadVocabularyLabels() {
    QStringList labels;
    for (const QString& path :
         {getDataPath("reference/gpt2/tokenizer.json"), getDataPath("reference/llama/tokenizer.json"),
          getDataPath("reference/qwen2/tokenizer.json"),
          getDataPath("../../resources/models/builtin/tokenizer.json")}) {
        const Tokenizer tokenizer(readJsonObject(path));
        for (TokenId token = 0; token < tokenizer.size(); ++token)
            labels.append(tokenizer.getLabel(token));
    }
    // Text files have no NUL, and pandas does not quote a carriage return before Python 3.13.
    labels.removeIf([](const QString& label) { return label.contains(QChar(0)) || label.contains(u'\r'); });
    return labels;
}

QString quoteIfNeeded(const QString& label, char separator) {
    const bool needsQuotes = label.contains(QLatin1Char(separator)) || label.contains(u'"') || label.contains(u'\n');
    return needsQuotes ? u'"' + QString(label).replace("\"", "\"\"") + u'"' : label;
}

} // namespace

QStringList sampleTokenLabels(Random& random, Index count) {
    static const QStringList vocabulary = loadVocabularyLabels();
    static const QStringList edgeCaseTokens{
        "##ing", "#",   "##1", "[",    "]",  "[[",  "[1]",  "[CLS]", ",", ";", "\"", " cat", " ",  "\n", "\t", "...",
        "total", "sum", "1",   "1990", " 2", "nan", "True", "None",  "-", "=", "|",  "Ġthe", "猫", "\\", "%",  "&",
        ":",     "{",   "$",   "---",  "//", "[\"", "```",  ">>>",   "←", "■", "'",  "(",    ">",  "a:"};
    QStringList labels;
    while (labels.size() < count) {
        const QStringList& source = random.nextIndex(2) == 0 ? vocabulary : edgeCaseTokens;
        labels.append(source[random.nextIndex(source.size())]);
    }
    return labels;
}

Matrix sampleMatrix(Random& random, Index rowCount, Index columnCount) {
    const Index matrixType = random.nextIndex(3);
    Matrix values = (random.nextNormalMatrix(rowCount, columnCount).array() * 1'000).round() / 1'000;
    for (Index row = 0; row < rowCount && matrixType < 2; ++row) {
        for (Index column = 0; column < columnCount; ++column) {
            const bool isVisible = column <= row + columnCount - rowCount;
            const float additive = isVisible ? 0 : minusInfinity;
            values(row, column) = matrixType == 0 ? static_cast<float>(isVisible) : additive;
        }
    }
    return values;
}

QByteArray formatTable(const Matrix& values, const QStringList& rowLabels, const QStringList& columnLabels,
                       char separator) {
    QString text;
    for (const QString& label : columnLabels)
        text += QLatin1Char(separator) + quoteIfNeeded(label, separator);
    for (Index row = 0; row < values.rows(); ++row) {
        text += u'\n' + quoteIfNeeded(rowLabels[row], separator);
        for (const float value : values.row(row))
            text += QLatin1Char(separator) + formatRoundTrip(value);
    }
    return text.toUtf8() + '\n';
}

} // namespace maskscope
