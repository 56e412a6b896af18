#include "app/export/export.h"

#include "app/rendering/text.h"
#include "core/formats/files.h"
#include "core/formats/latex_table.h"
#include "core/formats/stage_export.h"

#include <QFileInfo>

namespace maskscope {
namespace {

constexpr Index maxLatexTokenCount = 64;

QString formatLatexToken(const QString& token) {
    return escapeLatexLabel(formatToken(token));
}

QString formatLatexNumber(float value, Stage stage) {
    QString text = formatAsciiNumber(value, stage == Stage::Mask ? 0 : 4);
    if (text.contains(u'e'))
        text = text.replace(u'e', " \\cdot 10^{") + u'}';
    return u'$' + text.replace("inf", "\\infty").replace("nan", "\\mathrm{NaN}") + u'$';
}

QByteArray formatLatexTable(const Frame& frame, Stage stage, Range rows) {
    if (std::max(rows.size(), frame.getAttention().getKeyCount()) > maxLatexTokenCount)
        throwError("The matrix exceeds the limit of %1 tokens for a LaTeX table. Use .csv or .npy.",
                   maxLatexTokenCount);
    const Matrix values = frame.getAttention().compute(stage, rows);
    QString text = "\\begin{tabular}{r|" + QString(values.cols(), u'r') + "}\n";
    for (Index column = 0; column < values.cols(); ++column)
        text += " & " + formatLatexToken(stage == Stage::Context ? QString::number(column) : frame.keyLabels[column]);
    text += " \\\\ \\hline\n";
    for (Index row = 0; row < values.rows(); ++row) {
        text += formatLatexToken(frame.queryLabels[rows.begin + row]);
        for (const float value : values.row(row))
            text += " & " + formatLatexNumber(value, stage);
        text += " \\\\\n";
    }
    return (text + "\\end{tabular}\n").toUtf8();
}

} // namespace

void saveMatrix(const Frame& frame, Stage stage, Range rows, const QString& path, const CancelToken& cancel) {
    const QString extension = QFileInfo(path).suffix().toLower();
    if (extension == u"tex")
        return writeFile(path, formatLatexTable(frame, stage, rows));
    if (extension != u"npy" && extension != u"csv" && path != u"-")
        throwError("Unsupported extension in output path %1; expected .npy, .csv or .tex.", quoteText(path));
    writeFile(path, [&](QIODevice& file) {
        if (extension == u"npy")
            writeNpy(file, frame.getAttention(), stage, rows, cancel);
        else
            writeCsv(file, frame.getAttention(), stage, rows, cancel);
    });
}

} // namespace maskscope
