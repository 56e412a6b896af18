#include "core/tokenizer/pre_tokenizer.h"

#include "core/base/error.h"

#include <array>
#include <optional>

namespace maskscope {
namespace {

// Oniguruma's predefined character classes, as the contents of PCRE brackets.
constexpr auto spaceClass = R"(\t-\r\x{85}\p{Z})";
constexpr auto hexDigitClass = "0-9A-Fa-f";
constexpr auto bracketedWordClass = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc})";
/// Outside brackets, \w also matches ², ³, ¹, ¼, ½ and ¾.
constexpr auto wordClass = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\xB2\xB3\xB9\xBC-\xBE)";

/// PCRE source for a part of a pattern.
struct PatternFragment {
    QString source;
    bool canMatchEmpty = false;
};

/// A set of characters. PCRE's brackets do not nest, so what they cannot hold becomes an alternative beside them.
struct CharacterSet {
    QString bracketContents = {};
    QStringList alternatives = {};

    void addSet(const CharacterSet& other) {
        bracketContents += other.bracketContents;
        alternatives += other.alternatives;
    }

    [[nodiscard]] bool isEmpty() const { return bracketContents.isEmpty() && alternatives.isEmpty(); }

    [[nodiscard]] QString toSource() const {
        QStringList parts = alternatives;
        if (!bracketContents.isEmpty())
            parts.append(u'[' + bracketContents + u']');
        return parts.size() == 1 ? parts.first() : "(?>" + parts.join(u'|') + u')';
    }

    [[nodiscard]] CharacterSet getComplement() const {
        if (alternatives.isEmpty())
            return {.alternatives = {"[^" + bracketContents + u']'}};
        return {.alternatives = {"(?:(?!" + toSource() + ")(?s:.))"}};
    }

    [[nodiscard]] CharacterSet getIntersection(const CharacterSet& other) const {
        return {.alternatives = {"(?:(?=" + toSource() + u')' + other.toSource() + u')'}};
    }
};

QString escapeCodePoint(char32_t codePoint) {
    return "\\x{" + QString::number(static_cast<uint>(codePoint), 16) + u'}';
}

/// A recursive-descent parser of Oniguruma's syntax. It rejects every construct that it does not recognize.
class PatternTranslator {
public:
    explicit PatternTranslator(QString pattern) : pattern_(std::move(pattern)) {}

    QString translatePattern() {
        if (!pattern_.isValidUtf16())
            throwUnsupported("invalid Unicode");
        const PatternFragment translated = parseAlternation();
        if (!isAtEnd())
            throwUnsupported("an unmatched )");
        return translated.source;
    }

    [[noreturn]] void throwUnsupported(const QString& construct) const {
        throwError("tokenizer.json has the split pattern %1, which uses %2. Maskscope does not implement that.",
                   quoteText(pattern_), construct);
    }

private:
    [[nodiscard]] bool isAtEnd() const { return index_ == pattern_.size(); }
    [[nodiscard]] bool isAt(const char* text) const {
        return QStringView(pattern_).sliced(index_).startsWith(QLatin1String(text));
    }

    bool consume(const char* text) {
        const bool found = isAt(text);
        if (found)
            index_ += QLatin1String(text).size();
        return found;
    }

    QRegularExpressionMatch consume(const QRegularExpression& syntax) {
        QRegularExpressionMatch match = syntax.match(pattern_, index_, QRegularExpression::NormalMatch,
                                                     QRegularExpression::AnchorAtOffsetMatchOption);
        index_ += match.capturedLength();
        return match;
    }

    void enterNesting() {
        constexpr int maxDepth = 32;
        if (++depth_ > maxDepth)
            throwUnsupported(translateText("more than %1 levels of nesting", maxDepth));
    }

    PatternFragment parseAlternation() {
        enterNesting();
        PatternFragment alternation = parseSequence();
        while (consume("|")) {
            previousLiteral_ = 0;
            const PatternFragment branch = parseSequence();
            alternation = {alternation.source + u'|' + branch.source,
                           alternation.canMatchEmpty || branch.canMatchEmpty};
        }
        --depth_;
        return alternation;
    }

    PatternFragment parseSequence() {
        PatternFragment sequence{.source = {}, .canMatchEmpty = true};
        while (!isAtEnd() && !isAt("|") && !isAt(")")) {
            const PatternFragment term = parseQuantifier(parseAtom());
            sequence = {sequence.source + term.source, sequence.canMatchEmpty && term.canMatchEmpty};
        }
        return sequence;
    }

    PatternFragment parseQuantifier(const PatternFragment& atom) {
        static const QRegularExpression symbolSyntax(R"([*+?][+?]?)");
        static const QRegularExpression intervalSyntax(R"(\{(?=,?\d)(\d*)(,\d*)?\}([+?]?))");
        const QRegularExpressionMatch symbol = consume(symbolSyntax);
        const QRegularExpressionMatch interval = symbol.hasMatch() ? symbol : consume(intervalSyntax);
        if (!interval.hasMatch())
            return atom;
        // The two engines leave a loop at different points after an empty iteration.
        if (atom.canMatchEmpty)
            throwUnsupported("a quantifier on something that can be empty");
        if (symbol.hasMatch())
            return {atom.source + symbol.captured(), !symbol.captured().startsWith(u'+')};
        if (ignoresCase_)
            throwUnsupported("an interval inside (?i)");

        const QString minimum = interval.captured(1).isEmpty() ? QStringLiteral("0") : interval.captured(1);
        const bool isRange = interval.hasCaptured(2);
        const PatternFragment repeated{atom.source + u'{' + minimum + interval.captured(2) + u'}',
                                       minimum.toDouble() == 0};
        // In Oniguruma, x{n,m}+ means (x{n,m})+ and x{n}? means (x{n})?. Only x{n,m}? is lazy, as in PCRE.
        const QString suffix = interval.captured(3);
        if (suffix.isEmpty() || (suffix == u"?" && isRange))
            return {repeated.source + suffix, repeated.canMatchEmpty};
        if (repeated.canMatchEmpty)
            throwUnsupported("a quantifier on something that can be empty");
        // Oniguruma drops {1}, and then applies the suffix to the last character of a group of literals.
        if (minimum.toDouble() == 1 && (!isRange || interval.captured(2).mid(1).toDouble() == 1))
            throwUnsupported("a quantifier after {1}");
        return {"(?:" + repeated.source + u')' + suffix, suffix == u"?"};
    }

    PatternFragment parseAtom() {
        static const QRegularExpression quantifierSyntax(R"([*+?]|\{(?=,?\d)\d*(,\d*)?\})");
        if (const QRegularExpressionMatch quantifier = consume(quantifierSyntax); quantifier.hasMatch())
            throwUnsupported(
                translateText("the quantifier %1 at the start or after another quantifier", quantifier.captured()));
        if (consume("("))
            return parseGroup();
        if (consume("["))
            return {applyCaseOption(parseBrackets().toSource())};
        if (consume("."))
            return {R"([^\n])"};
        if (const std::optional<QString> anchor = parseAnchor())
            return {.source = *anchor, .canMatchEmpty = true};
        if (const std::optional<CharacterSet> predefined = parsePredefinedClass(wordClass))
            return {predefined->toSource()};

        const char32_t literal = parseLiteral();
        // Oniguruma folds these pairs to single characters such as ß and ﬁ, and PCRE does not.
        const QString pair = QString::fromUcs4(std::array{previousLiteral_, literal}.data(), 2).toLower();
        if (ignoresCase_ && QStringList{"ss", "st", "ff", "fi", "fl"}.contains(pair))
            throwUnsupported(translateText("%1 inside (?i)", pair));
        previousLiteral_ = ignoresCase_ ? literal : 0;
        return {applyCaseOption(escapeCodePoint(literal))};
    }

    [[nodiscard]] QString applyCaseOption(const QString& source) const {
        return ignoresCase_ ? "(?i:" + source + u')' : source;
    }

    std::optional<QString> parseAnchor() {
        static const QString wordBoundary = QStringLiteral("(?:(?<=[%1])(?![%1])|(?<![%1])(?=[%1]))").arg(wordClass);
        static const QList<std::pair<const char*, QString>> anchors{{"^", R"((?:\A|(?<=\n)(?!\z)))"},
                                                                    {"$", R"((?=\n|\z))"},
                                                                    {R"(\A)", R"(\A)"},
                                                                    {R"(\z)", R"(\z)"},
                                                                    {R"(\Z)", R"((?=\n?\z))"},
                                                                    {R"(\b)", wordBoundary},
                                                                    {R"(\B)", "(?!" + wordBoundary + u')'}};
        for (const auto& [syntax, source] : anchors)
            if (consume(syntax))
                return source;
        return std::nullopt;
    }

    /// After the opening parenthesis.
    PatternFragment parseGroup() {
        static const QRegularExpression kindSyntax(R"(\?(:|>|<?[=!]|i:|i\)))");
        const QString kind = consume(kindSyntax).captured(1);
        if (kind.isEmpty() && isAt("?"))
            throwUnsupported(translateText("the group (%1", pattern_.mid(index_, 3)));
        const bool outerIgnoresCase = ignoresCase_;
        ignoresCase_ = ignoresCase_ || kind.startsWith(u'i');
        const PatternFragment body = parseAlternation();
        ignoresCase_ = outerIgnoresCase;
        // (?i) opens a group that ends with the enclosing one, so a(?i)b|c means a(?i:b|c).
        if (kind != u"i)" && !consume(")"))
            throwUnsupported("an unmatched (");

        const bool isLookaround = kind.endsWith(u'=') || kind.endsWith(u'!');
        const QString opening = isLookaround || kind == u">" ? "(?" + kind : QStringLiteral("(?:");
        return {opening + body.source + u')', isLookaround || body.canMatchEmpty};
    }

    /// After the opening bracket.
    CharacterSet parseBrackets() {
        enterNesting();
        if (isAt(":"))
            throwUnsupported("a POSIX class");
        const bool negated = consume("^");
        if (negated && ignoresCase_)
            throwUnsupported("a negated class inside (?i)");
        CharacterSet set = parseUnion();
        while (consume("&&"))
            set = set.getIntersection(parseUnion());
        if (!consume("]"))
            throwUnsupported("an unmatched [");
        --depth_;
        return negated ? set.getComplement() : set;
    }

    CharacterSet parseUnion() {
        CharacterSet set;
        while (!isAtEnd() && !isAt("]") && !isAt("&&")) {
            if (isAt("-") && !set.isEmpty() && !isAt("-]"))
                throwUnsupported("a - that is neither in a range nor at an end of its class");
            if (consume("[")) {
                set.addSet(parseBrackets());
            } else if (const std::optional<CharacterSet> predefined = parsePredefinedClass(bracketedWordClass)) {
                if (ignoresCase_)
                    throwUnsupported("a predefined class in brackets inside (?i)");
                set.addSet(*predefined);
            } else {
                set.addSet(parseRange());
            }
        }
        if (set.isEmpty())
            throwUnsupported("an empty class");
        return set;
    }

    CharacterSet parseRange() {
        const QString first = escapeCodePoint(parseLiteral());
        if (isAt("-]") || !consume("-"))
            return {first};
        if (isAt("[") || isAt("&&"))
            throwUnsupported("a range that ends in a class");
        return {first + u'-' + escapeCodePoint(parseLiteral())};
    }

    std::optional<CharacterSet> parsePredefinedClass(const char* wordContents) {
        static const QRegularExpression propertySyntax(R"(\\([pP])\{(\^?)(\w+)\})");
        static const QRegularExpression categorySyntax(QRegularExpression::anchoredPattern("[CLMNPSZ][a-z]?"));
        if (const QRegularExpressionMatch property = consume(propertySyntax); property.hasMatch()) {
            const bool negated = (property.captured(1) == u"P") == property.captured(2).isEmpty();
            // Without "sc:", PCRE would take a script's name to include the punctuation that is used with it.
            const QString name = property.captured(3);
            const QString prefix = categorySyntax.match(name).hasMatch() ? "" : "sc:";
            return CharacterSet{(negated ? "\\P{" : "\\p{") + prefix + name + u'}'};
        }
        static const QRegularExpression shorthandSyntax(R"(\\([sdhwSDHW]))");
        const QString letter = consume(shorthandSyntax).captured(1);
        if (letter.isEmpty())
            return std::nullopt;
        const std::array contents{spaceClass, R"(\p{Nd})", hexDigitClass, wordContents};
        const CharacterSet set{contents.at(QStringLiteral("sdhw").indexOf(letter.toLower()))};
        return letter.isUpper() ? set.getComplement() : set;
    }

    char32_t parseLiteral() {
        const char32_t codePoint = parseCodePoint();
        if (ignoresCase_ && codePoint > 0x7F)
            throwUnsupported("a character outside ASCII inside (?i)");
        return codePoint;
    }

    char32_t parseCodePoint() {
        // \xHH from \x80 on is one byte of a UTF-8 sequence in Oniguruma, so it is rejected below.
        static const QRegularExpression hexSyntax(
            R"(\\(?|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4})|x([0-7][[:xdigit:]])))");
        if (const QRegularExpressionMatch hex = consume(hexSyntax); hex.hasMatch())
            return hex.captured(1).toUInt(nullptr, 16);

        const bool escaped = consume("\\");
        if (isAtEnd())
            throwUnsupported("an unfinished escape or range");
        const QChar unit = pattern_[index_++];
        if (unit.isHighSurrogate())
            return QChar::surrogateToUcs4(unit, pattern_[index_++]);
        if (!escaped || !unit.isLetterOrNumber())
            return unit.unicode();
        const qsizetype controlIndex = QStringLiteral("tnvfrae").indexOf(unit);
        if (controlIndex < 0)
            throwUnsupported(translateText("the escape \\%1", unit));
        return QStringLiteral("\t\n\v\f\r\a\x1B").at(controlIndex).unicode();
    }

    QString pattern_;
    qsizetype index_ = 0;
    int depth_ = 0;
    bool ignoresCase_ = false;
    char32_t previousLiteral_ = 0; ///< the last case-insensitive literal of this branch, or 0
};

} // namespace

QRegularExpression compileSplitPattern(const QString& pattern) {
    PatternTranslator translator(pattern);
    // With its start optimizations, the JIT of PCRE 10.42 misses matches of a lazy quantifier in an atomic group.
    QRegularExpression compiled("(*NO_START_OPT)" + translator.translatePattern());
    if (!compiled.isValid())
        translator.throwUnsupported(translateText("syntax that PCRE rejects (%1)", compiled.errorString()));
    return compiled;
}

} // namespace maskscope
