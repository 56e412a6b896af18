#include "core/base/random.h"
#include "core/mask/description.h"
#include "core/mask/presets.h"
#include "tests/support/checks.h"

using namespace maskscope;

namespace {

QString formatMask(const Mask& mask) {
    QStringList rows(mask.getQueryCount());
    for (Index row = 0; row < mask.getQueryCount(); ++row)
        for (Index key = 0; key < mask.getKeyCount(); ++key)
            rows[row] += mask.isVisible(row, key) ? u'1' : u'0';
    return rows.join(u' ');
}

/// Random expressions, each with an equivalent scalar function that uses none of the library's code.
class ExpressionGenerator {
public:
    using Evaluator = std::function<qint64(qint64 q, qint64 k, qint64 n)>;
    struct GeneratedExpression {
        QString text;
        Evaluator evaluate;
    };

    explicit ExpressionGenerator(std::uint32_t seed) : random_(seed) {}

    GeneratedExpression generateCondition(int depth) {
        const Index choice = random_.nextIndex(depth > 0 ? 6 : 3);
        if (choice == 0)
            return generateTerm();
        if (choice < 3)
            return generateComparison(depth);
        const GeneratedExpression a = generateCondition(depth - 1);
        const GeneratedExpression b = generateCondition(depth - 1);
        if (choice == 3)
            return {"~(" + a.text + ")", [=](auto... cell) { return a.evaluate(cell...) == 0; }};
        if (choice == 4)
            return {"(" + a.text + " & " + b.text + ")",
                    [=](auto... cell) { return a.evaluate(cell...) & b.evaluate(cell...); }};
        return {"(" + a.text + " or " + b.text + ")",
                [=](auto... cell) { return a.evaluate(cell...) | b.evaluate(cell...); }};
    }

private:
    static qint64 floorDivide(qint64 a, qint64 b) {
        return static_cast<qint64>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
    }

    GeneratedExpression generateTerm() {
        const qint64 a = 1 + random_.nextIndex(random_.nextIndex(2) == 0 ? 5 : 80);
        const qint64 b = 1 + random_.nextIndex(40);
        const auto getDocumentIndex = [=](qint64 index) {
            return index < 0 ? -1 : index < a ? 0 : index < a + b ? 1 : 2;
        };
        const std::vector<GeneratedExpression> terms{
            {QString("tril(%1)").arg(a - b), [=](qint64 q, qint64 k, qint64) { return k <= q + a - b; }},
            {QString("triu(%1)").arg(a - b), [=](qint64 q, qint64 k, qint64) { return k >= q + a - b; }},
            {QString("window(%1)").arg(a), [=](qint64 q, qint64 k, qint64) { return 0 <= q - k && q - k < a; }},
            {QString("prefix(%1)").arg(a), [=](qint64 q, qint64 k, qint64) { return k < a || k <= q; }},
            {QString("blocks(%1)").arg(a),
             [=](qint64 q, qint64 k, qint64) { return floorDivide(k, a) <= floorDivide(q, a); }},
            {QString("documents(%1, %2)").arg(a).arg(b),
             [=](qint64 q, qint64 k, qint64) { return getDocumentIndex(q) == getDocumentIndex(k); }},
            {QString("hide_keys(%1, %2)").arg(a - 1).arg(b),
             [=](qint64 q, qint64 k, qint64) { return (k != a - 1 && k != b) || q == k; }},
            {QString("pad(%1, %2)").arg(a).arg(b), [=](qint64, qint64 k, qint64 n) { return a <= k && k < n - b; }}};
        return terms[random_.nextIndex(std::ssize(terms))];
    }

    GeneratedExpression generateComparison(int depth) {
        const GeneratedExpression a = generateNumber(depth);
        const GeneratedExpression b = generateNumber(depth);
        const Index op = random_.nextIndex(6);
        return {a.text + QStringList{" < ", " <= ", " == ", " != ", " >= ", " > "}[op] + b.text, [=](auto... cell) {
                    const qint64 x = a.evaluate(cell...);
                    const qint64 y = b.evaluate(cell...);
                    return std::array{x < y, x <= y, x == y, x != y, x >= y, y < x}[op];
                }};
    }

    GeneratedExpression generateNumber(int depth) {
        const qint64 constant = (1 + random_.nextIndex(9)) * (random_.nextIndex(3) == 0 ? -1 : 1);
        std::vector<GeneratedExpression> options{
            {"q", [](qint64 q, qint64, qint64) { return q; }},
            {"k", [](qint64, qint64 k, qint64) { return k; }},
            {"n", [](qint64, qint64, qint64 n) { return n; }},
            {"(q - k)", [](qint64 q, qint64 k, qint64) { return q - k; }},
            {QString::number(constant), [=](qint64, qint64, qint64) { return constant; }}};
        if (depth > 0) {
            const GeneratedExpression a = generateNumber(depth - 1);
            const GeneratedExpression b = generateNumber(depth - 1);
            const QString divisor = QString::number(constant);
            options.insert(options.end(),
                           {{"(" + a.text + " + " + b.text + ")",
                             [=](auto... cell) { return a.evaluate(cell...) + b.evaluate(cell...); }},
                            {"(" + a.text + " - " + b.text + ")",
                             [=](auto... cell) { return a.evaluate(cell...) - b.evaluate(cell...); }},
                            {"(" + a.text + " * " + b.text + ")",
                             [=](auto... cell) { return a.evaluate(cell...) * b.evaluate(cell...); }},
                            {"(" + a.text + " // " + divisor + ")",
                             [=](auto... cell) { return floorDivide(a.evaluate(cell...), constant); }},
                            {"(" + a.text + " % " + divisor + ")",
                             [=](auto... cell) {
                                 return a.evaluate(cell...) - floorDivide(a.evaluate(cell...), constant) * constant;
                             }},
                            {"abs(" + a.text + ")", [=](auto... cell) { return std::abs(a.evaluate(cell...)); }},
                            {"-" + a.text, [=](auto... cell) { return -a.evaluate(cell...); }}});
        }
        return options[random_.nextIndex(std::ssize(options))];
    }

    Random random_;
};

} // namespace

class MaskTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void evaluatesExpression_data() {
        QTest::addColumn<QString>("cells");
        const std::vector<std::pair<const char*, const char*>> cases{
            {"none", "1111 1111 1111 1111"},
            {" Causal ", "1000 1100 1110 1111"},
            {"tril(-1)", "0000 1000 1100 1110"},
            {"triu(1)", "0111 0011 0001 0000"},
            {"window(n // 2)", "1000 1100 0110 0011"},
            {"tril & hide_keys(1, 9)", "1000 1100 1010 1011"},
            {"prefix(2)", "1100 1100 1110 1111"},
            {"blocks(2)", "1100 1100 1111 1111"},
            {"documents(1, 2)", "1000 0110 0110 0001"},
            {"pad(1, 1)", "0110 0110 0110 0110"},
            {"0 < q - k <= 2", "0000 1000 1100 0110"},
            {"k == 3 | tril & k < 1", "1001 1001 1001 1001"},
            {"not k < 2 and q > 0", "0000 0011 0011 0011"},
            {"k == -7 // 2 + 5 | k == -7 % 3", "0110 0110 0110 0110"},
            {"k == 7 - 2 * 2 - 1", "0010 0010 0010 0010"},
            {"tril(9223372036854775807) & window(9223372036854775807)", "1000 1100 1110 1111"}};
        for (const auto& [expression, cells] : cases)
            QTest::newRow(expression) << cells;
    }
    void evaluatesExpression() { QTEST(formatMask(Mask(QTest::currentDataTag(), 4, 4)), "cells"); }

    void rectangularMaskFollowsAlignment() {
        QCOMPARE(formatMask(Mask("tril", 2, 4)), "1110 1111");
        QCOMPARE(formatMask(Mask({Expression("tril"), Alignment::TopLeft}, 2, 4)), "1000 1100");
        const Mask tall("tril", 4, 2);
        QCOMPARE(formatMask(tall), "00 00 10 11");
        QCOMPARE(tall.findEmptyRows(), (std::vector<Index>{0, 1}));
    }

    void cellOverridesPersistUnlessRedundant() {
        MaskRule rule;
        rule.setCellOverride({0, 2}, true, 3, 3);
        rule.setCellOverride({2, 0}, false, 3, 3);
        QCOMPARE(formatMask(Mask(rule, 3, 3)), "101 110 011");
        QCOMPARE(formatMask(Mask(rule, 2, 2)), "10 11");
        QCOMPARE(describeMaskRule(rule), "tril, with 2 painted cells");
        rule.setCellOverride({0, 2}, false, 3, 3);
        QCOMPARE(rule.cellOverrides.size(), 1U);
    }

    void rowEvaluatorMatchesScalarPredicate() {
        Random random(7);
        for (std::uint32_t seed = 0; seed < 600; ++seed) {
            const ExpressionGenerator::GeneratedExpression generated = ExpressionGenerator(seed).generateCondition(2);
            const Index queryCount = 1 + random.nextIndex(seed % 8 == 0 ? 140 : 12);
            const Index keyCount =
                std::array<Index, 8>{1, 7, 63, 64, 65, 129, queryCount, 1 + random.nextIndex(200)}[random.nextIndex(8)];
            const bool topLeft = seed % 3 == 0;
            const Mask mask({Expression(generated.text), topLeft ? Alignment::TopLeft : Alignment::BottomRight},
                            queryCount, keyCount);
            for (Index row = 0; row < queryCount; ++row) {
                Index count = 0;
                for (Index key = 0; key < keyCount; ++key) {
                    const bool expected =
                        generated.evaluate(topLeft ? row : row + keyCount - queryCount, key, keyCount) != 0;
                    if (mask.isVisible(row, key) != expected)
                        QFAIL(qPrintable(translateText("%1 at (%2, %3) of %4 × %5", generated.text, row, key,
                                                       queryCount, keyCount)));
                    count += expected ? 1 : 0;
                }
                QCOMPARE(countBits(mask.getRow(row), {0, getWordCount(keyCount) * wordBits}), count);
            }
        }
    }

    void rejectsInvalidExpression_data() {
        QTest::addColumn<QString>("expression");
        QTest::addColumn<QString>("message");
        QTest::addColumn<int>("errorOffset");
        const std::vector<std::tuple<QString, const char*, int>> cases{
            {"", "empty", 0},
            {"tril & windo(3)", "Unknown name “windo”", 7},
            {"window(3", "is missing", 8},
            {"tril &", "ends too early", 6},
            {"tril tril", "Unexpected “tril”", 5},
            {"q = k", "Did you mean “==”", 2},
            {"tril & q / 2 > k", "Did you mean “//”", 9},
            {"q - k", "a condition", 0},
            {"tril + 1 > 0", "a number is needed", 0},
            {"window(1.5)", "not an integer", 7},
            {"window(0)", "at least 1", 7},
            {"pad(-1, 0)", "at least 0", 4},
            {"window(q)", "not q or k", 7},
            {"pad(1)", "pad(2, 0)", 0},
            {"tril & q % k == 0", "Division by zero at q = 0, k = 0", 7},
            {"k < 5 // (q - 3)", "Division by zero at q = 3", 4},
            {"k < 99999999999999999999", "Overflow", 4},
            {"q * k * 9223372036854775807 > 0", "Overflow", 0},
            {"(-9223372036854775807 - 1) // -1 > k", "Overflow", 0},
            {QString(65, u'(') + "tril" + QString(65, u')'), "64 levels", 65},
            {QString(4'000, u'~') + "tril", "64 levels", 65},
            {QString(4'097, u' '), "limit is 4,096", 4'096}};
        for (const auto& [expression, message, errorOffset] : cases)
            QTest::addRow("%s (%d)", qPrintable(expression.left(30)), errorOffset)
                << expression << message << errorOffset;
    }
    void rejectsInvalidExpression() {
        QFETCH(QString, expression);
        QFETCH(QString, message);
        try {
            const Mask mask(expression, 6, 6);
            QFAIL("No ExpressionError was thrown.");
        } catch (const ExpressionError& error) {
            CHECK_CONTAINS(error.getMessage(), message);
            CHECK_CONTAINS(error.getCaretSnippet(), "^");
            QTEST(static_cast<int>(error.getSourceRange().begin), "errorOffset");
        }
    }

    void limitsAcceptMaximumAndRejectExcess() {
        QCOMPARE(formatMask(Mask(QString(64, u'(') + "tril" + QString(64, u')'), 2, 2)), "10 11");
        QCOMPARE(formatMask(Mask("k<q" + QString("+0").repeated(2'046), 2, 2)), "00 10");
        QCOMPARE(Mask("window(2)", 16'384, 16'384).getVisibleKeyRange({16'383, 16'384}), (Range{16'382, 16'384}));
        CHECK_THROWS_MESSAGE("limit of 16,384", Mask("tril", 1, 16'385));
        CHECK_THROWS_MESSAGE("too many", Mask("0<q" + QString("*k+q").repeated(500), 16'384, 16'384));
    }

    void presetsEvaluateAndRoundTripAtAnySize() {
        for (const Index tokenCount : {1, 6, 300}) {
            for (Preset preset : createMaskPresets(tokenCount)) {
                QCOMPARE(Mask(preset.formatExpression(), tokenCount, tokenCount).getKeyCount(), tokenCount);
                const QString defaultExpression = preset.formatExpression();
                for (Preset::Parameter& parameter : preset.parameters)
                    parameter.value = parameter.minValue;
                QCOMPARE(Mask(preset.formatExpression(), tokenCount, tokenCount).getKeyCount(), tokenCount);
                QVERIFY(preset.tryParseParameters(defaultExpression) && !preset.tryParseParameters("k < 1"));
                QCOMPARE(preset.formatExpression(), defaultExpression);
            }
        }
    }
};

QTEST_GUILESS_MAIN(MaskTest)
#include "mask_test.moc"
