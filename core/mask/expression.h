#pragma once

#include "core/base/error.h"
#include "core/base/matrix.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace maskscope {

/// An error in a mask expression, with the range of characters that caused it.
class ExpressionError : public Error {
public:
    ExpressionError(const QString& message, Range sourceRange) : Error(message), sourceRange_(sourceRange) {}
    [[nodiscard]] Range getSourceRange() const { return sourceRange_; }
    /// An excerpt of the expression around the error, and a second line of carets that mark it.
    [[nodiscard]] const QString& getCaretSnippet() const { return caretSnippet_; }
    /// Builds the caret snippet. Called by the first handler that knows the expression's text.
    void setSourceText(const QString& expression);

private:
    Range sourceRange_;
    QString caretSnippet_;
};

// clang-format off
enum class Op : std::uint8_t {
    Number, Query, Key, KeyCount, Negate, Abs, Add, Subtract, Multiply, FloorDivide, Modulo,
    Less, LessEqual, Equal, NotEqual, GreaterEqual, Greater,
    And, Or, Not,
    None, Imported, Tril, Triu, Window, Prefix, Blocks, Documents, Pad, HideKeys,
};
// clang-format on

constexpr bool isNumeric(Op op) {
    return op <= Op::Modulo;
}
constexpr bool isComparison(Op op) {
    return op >= Op::Less && op <= Op::Greater;
}
constexpr bool isTerm(Op op) {
    return op >= Op::None;
}

struct AstNode {
    Op op = Op::Number;
    Range sourceRange; ///< in the expression's text
    std::vector<AstNode> operands = {};
    std::int64_t number = 0;

    [[nodiscard]] bool containsOp(Op searchedOp) const;
};

/// `tril(d)` or `triu(d)`.
struct Triangle {
    bool isLower = true;
    std::int64_t offset = 0;

    [[nodiscard]] QString toString() const;
    bool operator==(const Triangle&) const = default;
};

/// A parsed condition that is true for visible cells. See docs/masks.md for the language.
class Expression {
public:
    Expression() : Expression(QStringLiteral("tril")) {}
    /// Chained comparisons become an `And`, and `tril` gets its default offset. Throws ExpressionError.
    explicit Expression(const QString& text);

    [[nodiscard]] const QString& getText() const { return text_; }
    [[nodiscard]] const AstNode& getRoot() const { return *root_; }
    [[nodiscard]] bool isNone() const { return root_->op == Op::None; }
    /// Set if the root is `tril` or `triu` with a literal offset.
    [[nodiscard]] std::optional<Triangle> getTriangle() const;

    bool operator==(const Expression& other) const { return text_ == other.text_; }

private:
    QString text_;
    std::shared_ptr<const AstNode> root_;
};

/// An expression as Python over integer arrays `q` and `k` and the integer `n`; the same text serves NumPy and
/// PyTorch. It is written from the tree, so nothing that the user typed is copied into it.
/// `hasNegativeQueries` says whether `q` can be below 0.
QString formatPythonCondition(const AstNode& root, Index keyCount, bool hasNegativeQueries);

} // namespace maskscope
