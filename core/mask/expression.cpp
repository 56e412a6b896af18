#include "core/mask/expression.h"

#include "core/base/limits.h"

#include <QRegularExpression>

#include <algorithm>
#include <array>

namespace maskscope {
namespace {

struct MaskFunction {
    const char* name;
    Op op;
    Index minArgumentCount;
    Index maxArgumentCount;
    const char* example;
};

constexpr std::array maskFunctions{
    MaskFunction{"none", Op::None, 0, 0, "none"},
    MaskFunction{"imported", Op::Imported, 0, 0, "imported"},
    MaskFunction{"causal", Op::Tril, 0, 0, "causal"},
    MaskFunction{"tril", Op::Tril, 0, 1, "tril(-1)"},
    MaskFunction{"triu", Op::Triu, 0, 1, "triu(1)"},
    MaskFunction{"window", Op::Window, 1, 1, "window(3)"},
    MaskFunction{"prefix", Op::Prefix, 1, 1, "prefix(2)"},
    MaskFunction{"blocks", Op::Blocks, 1, 1, "blocks(2)"},
    MaskFunction{"documents", Op::Documents, 1, maxExpressionLength, "documents(3, 2)"},
    MaskFunction{"pad", Op::Pad, 2, 2, "pad(2, 0)"},
    MaskFunction{"hide_keys", Op::HideKeys, 1, maxExpressionLength, "hide_keys(2, 5)"},
    MaskFunction{"abs", Op::Abs, 1, 1, "abs(q - k)"},
};

using OperatorTable = std::initializer_list<std::pair<const char*, Op>>;

/// Recursive descent, one function for each level of precedence.
class ExpressionParser {
public:
    explicit ExpressionParser(const QString& text) : text_(text) { readNextToken(); }

    AstNode parseRoot() {
        if (token_.isEmpty())
            throwSyntaxError(tr("The mask is empty. Try tril, triu or none."));
        AstNode root = parseDisjunction();
        if (!token_.isEmpty())
            throwUnexpectedToken();
        return requireCondition(std::move(root));
    }

private:
    void readNextToken() {
        static const QRegularExpression tokenPattern(
            QStringLiteral(R"(\s*(\d[\w.]*|\w+|//|\*\*|&&|\|\||[<>=!]=|\S|$))"),
            QRegularExpression::UseUnicodePropertiesOption);
        const QRegularExpressionMatch match = tokenPattern.match(text_, tokenRange_.end);
        if (!match.hasMatch())
            throwSyntaxError(tr("The mask is not valid Unicode text."));
        previousTokenEnd_ = tokenRange_.end;
        token_ = match.captured(1).toLower().replace(QChar(0x2212), u'-');
        tokenRange_ = {match.capturedStart(1), match.capturedEnd(1)};

        static constexpr std::array<std::array<const char*, 2>, 6> corrections{
            {{"=", "=="}, {"/", "//"}, {"&&", "&"}, {"||", "|"}, {"!", "~"}, {"**", "*"}}};
        for (const auto& [invalidOperator, validOperator] : corrections)
            if (token_ == QLatin1String(invalidOperator))
                throwSyntaxError(translateText("The mask language has no %1. Did you mean %2?",
                                               quoteText(invalidOperator), quoteText(validOperator)));
    }

    bool acceptToken(const char* text) {
        const bool found = token_ == QLatin1String(text);
        if (found)
            readNextToken();
        return found;
    }

    std::optional<Op> acceptSymbol(OperatorTable symbols) {
        for (const auto& [text, op] : symbols)
            if (acceptToken(text))
                return op;
        return std::nullopt;
    }

    [[noreturn]] void throwSyntaxError(const QString& message) const { throw ExpressionError(message, tokenRange_); }

    [[noreturn]] void throwUnexpectedToken() const {
        if (token_.isEmpty())
            throwSyntaxError(tr("The expression ends too early."));
        throwSyntaxError(translateText("Unexpected %1.", quoteText(token_)));
    }

    void expectClosingParenthesis() {
        if (token_.isEmpty())
            throwSyntaxError(tr("A closing “)” is missing."));
        if (!acceptToken(")"))
            throwUnexpectedToken();
    }

    static AstNode requireCondition(AstNode node) {
        if (isNumeric(node.op))
            throw ExpressionError(tr("This is a number, but a condition such as k <= q is needed."), node.sourceRange);
        return node;
    }

    static AstNode requireNumber(AstNode node) {
        if (!isNumeric(node.op))
            throw ExpressionError(tr("This is a condition, but a number is needed."), node.sourceRange);
        return node;
    }

    [[nodiscard]] AstNode createUnaryNode(Op op, Index begin, AstNode operand) const {
        AstNode node{op, {begin, previousTokenEnd_}};
        node.operands.push_back(std::move(operand));
        return node;
    }

    static AstNode createBinaryNode(Op op, AstNode left, AstNode right) {
        AstNode node{op, {left.sourceRange.begin, right.sourceRange.end}};
        node.operands.push_back(requireNumber(std::move(left)));
        node.operands.push_back(requireNumber(std::move(right)));
        return node;
    }

    AstNode parseNested(AstNode (ExpressionParser::*rule)()) {
        if (++depth_ > maxExpressionDepth)
            throwSyntaxError(translateText("The expression is nested more than %1 levels deep.", maxExpressionDepth));
        AstNode node = (this->*rule)();
        --depth_;
        return node;
    }

    AstNode parseLogicalChain(Op op, const char* symbol, const char* keyword, AstNode (ExpressionParser::*rule)()) {
        AstNode first = (this->*rule)();
        if (!acceptToken(symbol) && !acceptToken(keyword))
            return first;
        const Index begin = first.sourceRange.begin;
        AstNode node = createUnaryNode(op, begin, requireCondition(std::move(first)));
        do
            node.operands.push_back(requireCondition((this->*rule)()));
        while (acceptToken(symbol) || acceptToken(keyword));
        node.sourceRange.end = previousTokenEnd_;
        return node;
    }

    AstNode parseDisjunction() { return parseLogicalChain(Op::Or, "|", "or", &ExpressionParser::parseConjunction); }
    AstNode parseConjunction() { return parseLogicalChain(Op::And, "&", "and", &ExpressionParser::parseNegation); }

    AstNode parseNegation() {
        const Index begin = tokenRange_.begin;
        if (!acceptToken("~") && !acceptToken("not"))
            return parseComparison();
        return createUnaryNode(Op::Not, begin, requireCondition(parseNested(&ExpressionParser::parseNegation)));
    }

    AstNode parseComparison() {
        const OperatorTable comparisons{{"<", Op::Less},      {"<=", Op::LessEqual},    {"==", Op::Equal},
                                        {"!=", Op::NotEqual}, {">=", Op::GreaterEqual}, {">", Op::Greater}};
        AstNode left = parseSum();
        AstNode chain{Op::And, left.sourceRange};
        while (const auto op = acceptSymbol(comparisons)) {
            AstNode right = parseSum();
            chain.operands.push_back(createBinaryNode(*op, std::move(left), right));
            left = std::move(right);
        }
        chain.sourceRange.end = previousTokenEnd_;
        if (chain.operands.size() > 1)
            return chain;
        return chain.operands.empty() ? std::move(left) : std::move(chain.operands[0]);
    }

    AstNode parseSum() {
        AstNode node = parseProduct();
        while (const auto op = acceptSymbol({{"+", Op::Add}, {"-", Op::Subtract}}))
            node = createBinaryNode(*op, std::move(node), parseProduct());
        return node;
    }

    AstNode parseProduct() {
        AstNode node = parseSignedAtom();
        while (const auto op = acceptSymbol({{"*", Op::Multiply}, {"//", Op::FloorDivide}, {"%", Op::Modulo}}))
            node = createBinaryNode(*op, std::move(node), parseSignedAtom());
        return node;
    }

    AstNode parseSignedAtom() {
        const Index begin = tokenRange_.begin;
        if (acceptToken("+"))
            return requireNumber(parseNested(&ExpressionParser::parseSignedAtom));
        if (!acceptToken("-"))
            return parseAtom();
        AstNode operand = requireNumber(parseNested(&ExpressionParser::parseSignedAtom));
        if (operand.op == Op::Number)
            return {.op = Op::Number, .sourceRange = {begin, previousTokenEnd_}, .number = -operand.number};
        return createUnaryNode(Op::Negate, begin, std::move(operand));
    }

    AstNode parseAtom() {
        const Range sourceRange = tokenRange_;
        if (acceptToken("(")) {
            AstNode inner = parseNested(&ExpressionParser::parseDisjunction);
            expectClosingParenthesis();
            inner.sourceRange = {sourceRange.begin, previousTokenEnd_};
            return inner;
        }
        if (const auto variable = acceptSymbol({{"q", Op::Query}, {"k", Op::Key}, {"n", Op::KeyCount}}))
            return {*variable, sourceRange};
        for (const MaskFunction& function : maskFunctions)
            if (acceptToken(function.name))
                return parseCall(function, sourceRange.begin);
        if (token_.isEmpty() || !token_[0].isLetterOrNumber() || token_ == u"and" || token_ == u"or")
            throwUnexpectedToken();
        if (!token_[0].isDigit())
            throwSyntaxError(
                translateText("Unknown name %1. Use none, tril, triu, causal, window, prefix, blocks, documents, pad, "
                              "hide_keys, abs, q, k or n.",
                              quoteText(token_)));
        return parseLiteral();
    }

    AstNode parseLiteral() {
        bool isValid = false;
        AstNode node{.op = Op::Number, .sourceRange = tokenRange_, .number = token_.toLongLong(&isValid)};
        if (!isValid && std::ranges::all_of(token_, [](QChar digit) { return digit.isDigit(); }))
            throwSyntaxError(translateText("Overflow: %1 does not fit in 64 bits.", quoteText(token_)));
        if (!isValid)
            throwSyntaxError(translateText("%1 is not an integer.", quoteText(token_)));
        readNextToken();
        return node;
    }

    AstNode parseCall(const MaskFunction& function, Index begin) {
        AstNode node{.op = function.op, .sourceRange = {}};
        if (acceptToken("(") && !acceptToken(")")) {
            do
                node.operands.push_back(requireNumber(parseNested(&ExpressionParser::parseDisjunction)));
            while (acceptToken(","));
            expectClosingParenthesis();
        }
        node.sourceRange = {begin, previousTokenEnd_};
        const Index argumentCount = std::ssize(node.operands);
        if (argumentCount < function.minArgumentCount || argumentCount > function.maxArgumentCount)
            throw ExpressionError(
                translateText("Wrong number of arguments for %1. Write it like %2.", function.name, function.example),
                node.sourceRange);
        for (const AstNode& argument : node.operands)
            if (isTerm(node.op) && (argument.containsOp(Op::Query) || argument.containsOp(Op::Key)))
                throw ExpressionError(translateText("An argument of %1 may use n, but not q or k.", function.name),
                                      argument.sourceRange);
        if (node.operands.empty() && node.op != Op::None && node.op != Op::Imported)
            node.operands.push_back({Op::Number, node.sourceRange});
        return node;
    }

    const QString& text_;
    QString token_;
    Range tokenRange_;
    Index previousTokenEnd_ = 0;
    int depth_ = 0;
};

} // namespace

Expression::Expression(const QString& text) : text_(text) {
    try {
        if (text.size() > maxExpressionLength)
            throw ExpressionError(translateText("The expression has %1 characters; the limit is %2.",
                                                formatInteger(text.size()), formatInteger(maxExpressionLength)),
                                  {maxExpressionLength, text.size()});
        root_ = std::make_shared<AstNode>(ExpressionParser(text).parseRoot());
    } catch (ExpressionError& error) {
        error.setSourceText(text);
        throw;
    }
}

void ExpressionError::setSourceText(const QString& expression) {
    constexpr Index margin = 24;
    const Index excerptBegin = std::max<Index>(0, sourceRange_.begin - margin);
    const Index caretCount = std::clamp<Index>(sourceRange_.size(), 1, margin);
    QString excerpt = expression.mid(excerptBegin, sourceRange_.begin - excerptBegin + caretCount + margin);
    std::ranges::replace_if(excerpt, [](QChar character) { return character.isSpace(); }, QChar(u' '));
    caretSnippet_ = excerpt + u'\n' + QString(sourceRange_.begin - excerptBegin, u' ') + QString(caretCount, u'^');
}

bool AstNode::containsOp(Op searchedOp) const {
    return op == searchedOp ||
           std::ranges::any_of(operands, [=](const AstNode& node) { return node.containsOp(searchedOp); });
}

QString Triangle::toString() const {
    const QString name = isLower ? QStringLiteral("tril") : QStringLiteral("triu");
    return offset == 0 ? name : QStringLiteral("%1(%2)").arg(name).arg(offset);
}

std::optional<Triangle> Expression::getTriangle() const {
    if ((root_->op != Op::Tril && root_->op != Op::Triu) || root_->operands[0].op != Op::Number)
        return std::nullopt;
    return Triangle{root_->op == Op::Tril, root_->operands[0].number};
}

} // namespace maskscope
