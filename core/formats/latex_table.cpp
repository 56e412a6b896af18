#include "core/formats/latex_table.h"

#include "core/base/limits.h"
#include "core/formats/table.h"

#include <QRegularExpression>

#include <array>
#include <deque>

namespace maskscope {
namespace {

constexpr QStringView backslashEscaped = u"#$%&_{}";

struct LatexSymbol {
    QStringView command;
    QStringView displayed; ///< as Maskscope displays it in a token
    QStringView decoded;
};

constexpr std::array latexSymbols{
    LatexSymbol{u"\\textbackslash{}", u"\\", u"\\"},  LatexSymbol{u"\\textasciitilde{}", u"~", u"~"},
    LatexSymbol{u"\\textasciicircum{}", u"^", u"^"},  LatexSymbol{u"\\textless{}", u"<", u"<"},
    LatexSymbol{u"\\textgreater{}", u">", u">"},      LatexSymbol{u"\\textbar{}", u"|", u"|"},
    LatexSymbol{u"\\textvisiblespace{}", u"·", u" "}, LatexSymbol{u"$\\hookleftarrow$", u"↵", u"\n"},
    LatexSymbol{u"$\\rightarrow$", u"⇥", u"\t"},      LatexSymbol{u"$\\emptyset$", u"∅", u""},
    LatexSymbol{u"$\\langle$", u"‹", u"‹"},           LatexSymbol{u"$\\rangle$", u"›", u"›"}};

QString unescapeLatex(QStringView text) {
    QString plain;
    while (!text.isEmpty()) {
        const auto symbol = std::ranges::find_if(
            latexSymbols, [&](const LatexSymbol& candidate) { return text.startsWith(candidate.command); });
        if (symbol != latexSymbols.end()) {
            plain += symbol->decoded;
            text = text.sliced(symbol->command.size());
            continue;
        }
        const qsizetype index = text.size() > 1 && text[0] == u'\\' && backslashEscaped.contains(text[1]) ? 1 : 0;
        plain += text[index];
        text = text.sliced(index + 1);
    }
    return plain;
}

/// The plain text of a cell: "$-1 \cdot 10^{9}$" becomes "-1e9", and "\textbf{a\_b}" becomes "a_b".
QString decodeLatexCell(QString cell) {
    static const QRegularExpression group(R"(^(?:\\(?:text|math)(?:bf|it|rm|sf|tt)?)?\{(.*)\}$)");
    static const QRegularExpression mathMarkup(R"(\\(?:text|math)(?:bf|it|rm|sf|tt)?|\\[,;!]|[${}\s])");
    static const QRegularExpression powerOfTen(R"(\\(?:cdot|times)10\^)");
    static const QRegularExpression barePowerOfTen(R"(^(-?)10\^)");
    static const QRegularExpression dots(R"(^\\[cdlv]?dots$)");
    cell = cell.trimmed();
    QString math = QString(cell)
                       .remove(mathMarkup)
                       .replace(powerOfTen, "e")
                       .replace(barePowerOfTen, "\\1 1e")
                       .remove(u' ')
                       .replace("\\infty", "inf")
                       .replace(dots, "...");
    const QRegularExpressionMatch inner = group.match(cell);
    const bool isLabel = cell.startsWith(u'{') && !cell.contains(u"\\infty");
    if (!isLabel && (math == u"..." || isNumber(math.toStdString())))
        return math;
    return unescapeLatex(inner.hasMatch() ? inner.captured(1) : cell);
}

/// Converts the rows of an environment to records of quoted, comma-separated cells. `body` starts on `line`.
NdArray readLatexEnvironment(const QString& body, Index line, const QString& name, ShapeHint shapeHint) {
    // A comment, a row end, a rule, a cell end, an escaped character, or any other run of characters.
    static const QRegularExpression lexeme(
        R"((?<skipped>%(?!\s*(?:&|\\\\))[^\n]*|\\(?:hline|(?:top|mid|bottom)rule|c(?:line|midrule)\{[^}]*\}))|)"
        R"((?<rowEnd>\\\\(?:\[[\d.]+[a-z]{2}\])?|\z)|(?<cellEnd>&)|\\.|[^\\&%\n]+|[\s\S])");
    std::deque<std::string> texts;
    std::vector<Record> records;
    QStringList cells;
    QString cell;
    for (const QRegularExpressionMatch& match : lexeme.globalMatch(body)) {
        if (match.hasCaptured(u"cellEnd") || match.hasCaptured(u"rowEnd"))
            cells.append(decodeLatexCell(std::exchange(cell, {})).replace("\"", "\"\""));
        else if (!match.hasCaptured(u"skipped"))
            cell += match.capturedView();
        line += match.capturedView().count(u'\n');
        if (std::max<Index>(std::ssize(records), cells.size()) > maxTokens + 1)
            throwError("%1 has too many rows or columns; the limit is %2.", name, formatInteger(maxTokens));
        if (!match.hasCaptured(u"rowEnd"))
            continue;
        // pandas writes the name of the index in a row of its own, and writes NaN as "NaN".
        const bool isIndexName = records.size() == 1 && cells.size() > 1 && cells.sliced(1).join(QString()).isEmpty();
        if (!cells.join(QString()).isEmpty() && !isIndexName)
            records.push_back({texts.emplace_back((u'"' + cells.join("\",\"") + u'"').toStdString()), line});
        cells.clear();
    }
    return NdArray::fromMatrix(readTable(records, Dialect(), shapeHint, name).matrix);
}

} // namespace

std::vector<NdArray> parseLatexTables(std::string_view text, const QString& name, ShapeHint shapeHint) {
    static const QRegularExpression opening(
        R"(\\begin\{(?|((?:[bBpvV]|small)?matrix)\}|(array|tabular)\}(?:\[\w\])?\s*(\{(?:[^{}]|(?2))*\})))");
    if (!text.contains("\\begin{"))
        return {};
    const QString latex = decodeUtf8(text);
    std::vector<NdArray> arrays;
    Index line = 1;
    qsizetype end = 0;
    for (auto match = opening.match(latex); match.hasMatch(); match = opening.match(latex, end)) {
        const qsizetype begin = match.capturedEnd();
        line += QStringView(latex).sliced(end, begin - end).count(u'\n');
        end = latex.indexOf("\\end{" + match.captured(1) + u'}', begin);
        if (end < 0)
            throwError("%1 is truncated: the environment %2 on line %3 has no \\end.", name, match.captured(1), line);
        const QString body = latex.sliced(begin, end - begin);
        arrays.push_back(readLatexEnvironment(body, line, name, shapeHint));
        line += body.count(u'\n');
    }
    assignUniqueNames(arrays);
    return arrays;
}

QString escapeLatexLabel(const QString& label) {
    QString text;
    for (const QChar character : label) {
        const auto symbol = std::ranges::find(latexSymbols, QStringView(&character, 1), &LatexSymbol::displayed);
        if (symbol != latexSymbols.end())
            text += symbol->command;
        else
            text += backslashEscaped.contains(character) ? u'\\' + QString(character) : QString(character);
    }
    // The braces keep a [ or * that starts a row from being read as part of the \\ before it.
    return u'{' + text + u'}';
}

} // namespace maskscope
