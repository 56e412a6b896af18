#include "core/attention/attention.h"
#include "core/base/random.h"
#include "core/diagnosis/error_examples.h"
#include "core/diagnosis/mask_import.h"
#include "core/formats/matrix_file.h"
#include "tests/support/checks.h"

#include <QDir>

using namespace maskscope;

namespace {

StridedMatrix parseMatrix(const QByteArray& text) {
    return MatrixFile::parseBytes(text, "text").arrays[0].sliceMatrix({}, ShapeHint::PreferSquare);
}

StridedMatrix readSample(const QString& name) {
    return MatrixFile::fromPath(getDataPath("matrices/" + name), ShapeHint::PreferSquare)
        .arrays[0]
        .sliceMatrix({}, ShapeHint::PreferSquare);
}

QString joinFindingCodes(const Diagnosis& diagnosis) {
    QStringList codes;
    for (const Finding& finding : diagnosis.findings)
        codes.append(finding.code);
    return codes.join(u' ');
}

Matrix computeRandomStage(const QString& expression, Index queryCount, Index keyCount, Stage stage,
                          float scoreScale = 1) {
    const auto scores = std::make_shared<const Matrix>(Random(3).nextNormalMatrix(queryCount, keyCount) * scoreScale);
    return Attention(Scores::fromMatrix(scores), {Expression(expression)}).compute(stage);
}

} // namespace

class DiagnosisTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void diagnoseMaskAcceptsCausalSamples() {
        const QStringList names = QDir(getDataPath("matrices")).entryList({"*.mask6.*", "torch_softmax*", "*masked*"});
        QVERIFY(names.size() >= 35);
        for (const QString& name : names) {
            if (name.endsWith(".pt"))
                continue;
            const Diagnosis diagnosis = diagnoseMask(readSample(name));
            QCOMPARE(name + ": " + diagnosis.formatDescription() + joinFindingCodes(diagnosis), name + ": causal");
            QVERIFY2(*importMask(readSample(name)).mask == Mask("tril", 6, 6), qPrintable(name));
        }
    }

    /// The matrices were computed with PyTorch, from the scores 1 2 3; 2 1 3; 3 2 1.
    void diagnoseMaskReportsFindingCodes_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("api");
        QTest::addColumn<QString>("expected");
        QTest::addColumn<QString>("codes");
        const auto addRow = [](const char* codes, const QByteArray& text, const QString& api = "none",
                               const QString& expected = "tril") {
            QTest::newRow(text + ' ' + api.toUtf8()) << text << api << expected << QString(codes);
        };
        addRow("", "[1 0 0; .731 .269 0; .665 .245 .090]");
        addRow("inverted empty-row leak over-masked", "[0 .269 .731; 0 0 1; 0 0 0]");
        addRow("inverted empty-row leak over-masked", "[1 0 0; 1 1 0; 1 1 1]", "mha");
        addRow("inverted empty-row leak over-masked", "[0 -inf -inf; 0 0 -inf; 0 0 0]", "keras");
        addRow("transposed leak over-masked", "[1 1 1; 0 1 1; 0 0 1]", "sdpa");
        addRow("diagonal-hidden transposed empty-row over-masked", "[1 1 1; 0 1 1; 0 0 1]");
        addRow("diagonal-hidden empty-row over-masked", "[1 1 1; 0 1 1; 0 0 1]", "mha");
        addRow("diagonal-hidden empty-row over-masked", "[nan nan nan; 1 0 0; .731 .269 0]");
        addRow("added-zero-one leak", "tensor([[1., 0., 0.], [1., 1., 0.], [1., 1., 1.]])", "sdpa");
        addRow("", "[1 0 0; 1 1 0; 1 1 1]", "sdpa");
        addRow("leak", "[.212 .212 .576; .422 .155 .422; .665 .245 .090]");
        addRow("weak-fill leak", "[.576 .212 .212; .665 .245 .090; .665 .245 .090]");
        addRow("weak-fill leak", "[1 0 0; 2 1 0; 3 2 1]");
        addRow("weak-fill leak", "[1 -1e-9 -1e-9; 2 1 -1e-9; 3 2 1]");
        addRow("weak-fill leak", "[0 -100 -100; 0 0 -100; 0 0 0]", "mha");
        addRow("", "[0 -9984 -9984; 0 0 -9984; 0 0 0]", "sdpa");
        addRow("", "[0 -inf -inf; -.5 0 -inf; -1 -.5 0]", "sdpa");
        addRow("nan", "[nan -inf -inf; nan nan -inf; nan nan nan]");
        addRow("nan", "[nan nan nan; nan nan nan; nan nan nan]");
        addRow("not-renormalized", "[.090 0 0; .245 .090 0; .665 .245 .090]");
        addRow("wrong-axis", "[.090 0 0; .245 .269 0; .665 .731 1]");
        addRow("empty-row over-masked", "[0 0 0; 0 1 0; 0 1 1]", "sdpa");
        addRow("empty-row", "[0 0 0; 0 1 0; 0 1 1]", "flex", "tril & pad(1, 0)");
        addRow("overflow empty-row",
               "[-3.4028e38 -inf -3.4028e38; -3.4028e38 -3.4028e38 -3.4028e38; -3.4028e38 -3.4028e38 0]", "sdpa",
               "tril & pad(2, 0)");
        addRow("transposed padding-on-rows empty-row leak over-masked", "[1 1 1; 1 1 1; 0 0 0]", "sdpa", "pad(0, 1)");
        addRow("misaligned over-masked", "[1 0 0 0; 1 1 0 0]", "sdpa");
        addRow("misaligned over-masked", "[1 0 0 0; .5 .5 0 0]");
        addRow("window-off-by-one leak", "[1 0 0 0; 1 1 0 0; 1 1 1 0; 0 1 1 1]", "none", "window(2)");
        addRow("document-leak leak", "[1 0 0 0; 1 1 0 0; 1 1 1 0; 1 1 1 1]", "none", "tril & documents(2, 2)");
        addRow("misaligned over-masked", "[1 0 0 0 0; 1 1 0 0 0]");
        addRow("misaligned over-masked", "[0 1 1 1 1 1]");
        addRow("over-masked", "[1 0 0; .3 .7 0; 0 .41234567 .58765433]");
        addRow("weak-fill leak", "[0 1e9 1e9; 0 0 1e9; 0 0 0]");
        addRow("wrong-dtype", "tensor([[0, 1, 1], [0, 0, 1], [0, 0, 0]])", "mha");
        addRow("mixed-encoding leak", "[1 0 -1e9; 1 1 0; 1 1 1]", "sdpa");
        addRow("", "[1.0000 0 0; 0.0000 1.0000 0; 0.0000 0.3333 0.6666]");
        addRow("", "[2 0 0; 0 .538 0; 1.33 0 .18]");
        addRow("", "[1 1 1 1; 1 1 0 0]", "hf");
        addRow("empty-row", "[1 1 1 1; 0 0 1 1]", "hf");
    }
    void diagnoseMaskReportsFindingCodes() {
        QFETCH(QByteArray, text);
        QFETCH(QString, api);
        QFETCH(QString, expected);
        QTEST(joinFindingCodes(diagnoseMask(parseMatrix(text), static_cast<TargetApi>(targetApiNames.indexOf(api)),
                                            {Expression(expected)})),
              "codes");
    }

    void errorExamplesProduceTheirFindingAtAnySize() {
        for (const Index tokenCount : {5, 6, 64, 131, 700}) {
            for (const MaskErrorExample& example : createErrorExamples(tokenCount)) {
                const Diagnosis diagnosis =
                    diagnoseMask(example.matrix, example.api, {Expression(example.expectedExpression)});
                QCOMPARE(joinFindingCodes(diagnosis).section(u' ', 0, 0) + QString::number(tokenCount),
                         example.code + QString::number(tokenCount));
                for (const Finding& finding : diagnosis.findings)
                    QVERIFY2(finding.cells->countVisibleCells() > 0 && !finding.fix.isEmpty(),
                             qPrintable(finding.code));
            }
        }
    }

    void inferMaskPatternFormatsExpressionAndDescription() {
        const auto describePattern = [](const char* expression, Index queryCount, Index keyCount) {
            const MaskPattern pattern =
                inferMaskPattern(Mask(expression, queryCount, keyCount)).value_or(MaskPattern());
            return pattern.formatExpression() + " = " + pattern.formatDescription();
        };
        QCOMPARE(describePattern("k <= q & q - k < 128 & k >= 3", 300, 300),
                 "window(128) & pad(3, 0) = causal, window of 128, 3 padding tokens on the left");
        QCOMPARE(describePattern("causal", 2, 6), "tril = causal");
        QCOMPARE(describePattern("prefix(3)", 9, 9), "prefix(3) = causal after a prefix of 3");
        QCOMPARE(describePattern("blocks(2)", 9, 9), "blocks(2) = block-causal in blocks of 2");
        QCOMPARE(describePattern("tril & documents(3, 2)", 9, 9),
                 "tril & documents(3, 2, 4) = causal, documents of 3, 2, 4 tokens");
        QCOMPARE(describePattern("window(4) | (tril & k < 2)", 12, 12),
                 "window(4) | (tril & k < 2) = causal, window of 4, 2 attention sinks");
        QCOMPARE(describePattern("k < 0", 3, 3), "~none = nothing is visible");
        QVERIFY(!inferMaskPattern(Mask("(q * k) % 7 < 3", 30, 30)));
    }

    void diagnoseMaskAcceptsExpectedMaskInEveryEncoding() {
        Random random(7);
        for (int trial = 0; trial < 400; ++trial) {
            const Index keyCount = 4 + random.nextIndex(90);
            const Index queryCount = trial % 4 == 0 ? 1 + random.nextIndex(keyCount) : keyCount;
            const auto sampleSize = [&] { return 2 + random.nextIndex(keyCount / 2); };
            const QStringList patterns{"tril",
                                       "none",
                                       "triu",
                                       "window(%1)",
                                       "prefix(%1)",
                                       "blocks(%1)",
                                       "tril & documents(%1, %2)",
                                       "abs(q - k) <= %1",
                                       "window(%1) | (tril & k < %2)",
                                       "tril & (q - k) % %1 == 0",
                                       "tril & pad(0, %1 - 1)",
                                       "window(%1) & documents(%2)"};
            const QString expression = QString(patterns[random.nextIndex(patterns.size())])
                                           .replace("%1", QString::number(sampleSize()))
                                           .replace("%2", QString::number(sampleSize()));
            const Mask mask(expression, queryCount, keyCount);
            const Matrix keep = computeRandomStage(expression, queryCount, keyCount, Stage::Mask);
            const Matrix rounded =
                (computeRandomStage(expression, queryCount, keyCount, Stage::Weights, 2).array() * 1e4F).round() / 1e4F;
            const std::array<StridedMatrix, 4> encodings{StridedMatrix::fromMatrix(keep, {}, DType::Bool),
                                                         StridedMatrix::fromMatrix(1 - keep.array(), {}, DType::Bool),
                                                         StridedMatrix::fromMatrix((keep.array() - 1) * 1e9F, {}),
                                                         StridedMatrix::fromMatrix(rounded, {})};
            for (std::size_t encodingIndex = 0; encodingIndex < encodings.size(); ++encodingIndex) {
                const Diagnosis diagnosis =
                    diagnoseMask(encodings[encodingIndex], TargetApi::Unspecified, {Expression(expression)});
                const QString context = QStringLiteral("%1, %2 x %3, encoding %4: ")
                                            .arg(expression)
                                            .arg(queryCount)
                                            .arg(keyCount)
                                            .arg(encodingIndex);
                QCOMPARE(context + joinFindingCodes(diagnosis), context);
                QVERIFY2(*diagnosis.visible == mask, qPrintable(context));
                QVERIFY2(diagnosis.pattern ? Mask(diagnosis.pattern->formatExpression(), queryCount, keyCount) == mask
                                           : queryCount != keyCount,
                         qPrintable(context));
            }
        }
    }

    void diagnosisNotesNameCompatibleApis() {
        CHECK_CONTAINS(diagnoseMask(readSample("torch_bool_block.mask6.txt")).notes.join(u' '),
                       "right for mha, and inverted for sdpa");
        CHECK_CONTAINS(diagnoseMask(parseMatrix("1,0\n1,1")).notes.join(u' '), "read as bool");
        CHECK_CONTAINS(diagnoseMask(readSample("edge_torch_padding.batch2x6.txt")).notes.join(u' '), "check it as hf");
        QCOMPARE(diagnoseMask(readSample("edge_torch_padding.batch2x6.txt"), TargetApi::Hf).formatDescription(),
                 "causal, 2 padding tokens on the left");
    }

    void importedTermExtendsWithTril() {
        MaskRule rule = createRuleFromMask(importMask(parseMatrix("[1 1 1; 0 1 1; 0 0 1]")).mask);
        QVERIFY(Mask(rule, 70, 70) == Mask("(q < 3 & k < 3 & triu) | (q >= 3 & tril)", 70, 70));
        QVERIFY(Mask(rule, 2, 2) == Mask("triu", 2, 2));
        rule.expression = Expression("~imported | k == 2");
        QVERIFY(Mask(rule, 3, 3) == Mask("k < q | k == 2", 3, 3));
        CHECK_THROWS_MESSAGE("No mask has been imported", Mask("imported", 3, 3));
        CHECK_THROWS_MESSAGE("not clearly a mask", importMask(parseMatrix("[2 5; 3 4]")));
    }
};

QTEST_GUILESS_MAIN(DiagnosisTest)
#include "diagnosis_test.moc"
