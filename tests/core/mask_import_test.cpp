#include "core/diagnosis/mask_import.h"

#include "core/attention/pooled_attention.h"
#include "core/formats/matrix_file.h"
#include "core/formats/python_snippet.h"
#include "core/mask/description.h"
#include "core/model/decoder.h"
#include "core/model/model_folder.h"
#include "tests/support/checks.h"

using namespace maskscope;

namespace {

constexpr float infinity = -minusInfinity;

StridedMatrix readSample(const QString& name) {
    return MatrixFile::fromPath(getDataPath("masks/" + name), ShapeHint::PreferSquare)
        .arrays[0]
        .sliceMatrix({}, ShapeHint::PreferSquare);
}

ImportedMask importMatrix(const Matrix& values, std::optional<MaskReading> reading = {}) {
    return importMask(StridedMatrix::fromMatrix(values, "mask"), reading);
}

Scores createScores(const Matrix& values) {
    return Scores::fromMatrix(std::make_shared<const Matrix>(values));
}

MaskRule createAlibiRule(Index tokenCount, Index window, float slope) {
    const Matrix values = Matrix::NullaryExpr(tokenCount, tokenCount, [=](Index query, Index key) {
        return key <= query && query - key < window ? -slope * static_cast<float>(query - key) : minusInfinity;
    });
    return createRuleFromMask(importMatrix(values).mask);
}

} // namespace

class MaskImportTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void biasMatchesPyTorchUnderEveryMethod() {
        const QJsonValue fixture = readJson("masks/bias.json");
        const MaskRule rule = createRuleFromMask(importMask(readSample("alibi-mask.npy")).mask);
        const std::map<QString, MaskingConfig> methods{{"exact", {}},
                                                       {"fill", {MaskingMethod::Fill, -2}},
                                                       {"add", {MaskingMethod::Add, -2}},
                                                       {"multiply", {MaskingMethod::Multiply}},
                                                       {"after", {MaskingMethod::After}},
                                                       {"after-renormalize", {MaskingMethod::AfterRenormalize}}};
        for (const auto& [name, maskingConfig] : methods) {
            const Attention attention(createScores(parseJsonMatrix(fixture["scores"])), rule, maskingConfig);
            CHECK_CLOSE(attention.compute(Stage::Weights), parseJsonMatrix(fixture["weights"][name]), 1e-6);
        }
    }

    void biasMatchesTransformersWithAndWithoutCache() {
        const QJsonValue fixture = readJson("masks/bias.json")["model"];
        const TokenIds ids = parseJsonTokenIds(fixture["ids"]);
        const MaskRule rule = createAlibiRule(std::ssize(ids), fixture["window"].toInt(),
                                              static_cast<float>(fixture["slope"].toDouble()));
        Decoder decoder(loadModel(builtinModelName));
        decoder.runForward(ids, rule);
        const Vector uncachedLogits = decoder.computeNextLogits();
        CHECK_CLOSE(uncachedLogits.head(32), parseJsonMatrix(fixture["first_logits_of_last_row"]), 2e-4);
        CHECK_CLOSE(decoder.computeLastRowWeights(3, 1), parseJsonMatrix(fixture["last_row_of_layer_3_head_1"]), 1e-5);

        decoder.runForward(std::span(ids).first(ids.size() - 1), rule, {}, false);
        QCOMPARE(decoder.runForward(ids, rule).computedRowCount, 1);
        CHECK_CLOSE(decoder.computeNextLogits(), uncachedLogits, 0);
    }

    void biasChangeInvalidatesKvCache() {
        const TokenIds ids{5, 6, 7, 8};
        Decoder decoder(loadModel(builtinModelName));
        decoder.runForward(ids, createAlibiRule(4, 4, 1));
        QCOMPARE(decoder.runForward(ids, createAlibiRule(4, 4, 1)).computedRowCount, 0);
        QCOMPARE(decoder.runForward(ids, createAlibiRule(4, 4, 2)).computedRowCount, 4);
        QCOMPARE(decoder.runForward(ids).computedRowCount, 4);
    }

    void biasAppliesOnlyWithImportedTerm() {
        MaskRule rule = createAlibiRule(3, 3, 1);
        CHECK_CLOSE(Mask(rule, 4, 4).copyBias(), (Matrix{{0, 0, 0, 0}, {-1, 0, 0, 0}, {-2, -1, 0, 0}, {0, 0, 0, 0}}),
                    0);
        CHECK_CLOSE(Mask(rule, 1, 3).copyBias(), (Matrix{{-2, -1, 0}}), 0);
        CHECK_CLOSE(Mask(rule, 2, 2).copyBias(), (Matrix{{0, 0}, {-1, 0}}), 0);
        rule.expression = Expression("imported & window(2)");
        CHECK_CLOSE(Attention(createScores(Matrix::Ones(3, 3)), rule).compute(Stage::MaskedScores, {2, 3}),
                    (Matrix{{minusInfinity, 0, 1}}), 0);
        rule.expression = Expression("tril");
        QVERIFY(!Mask(rule, 3, 3).hasBias());

        const MaskRule oneRow = createRuleFromMask(importMatrix(Matrix{{-1, -3, minusInfinity}}).mask);
        CHECK_CLOSE(Mask(oneRow, 2, 3).copyBias(), (Matrix{{-1, -3, 0}, {-1, -3, 0}}), 0);
    }

    void pooledMaskedScoresIncludeTheBias() {
        const Attention attention(createScores(Matrix::Zero(4, 4)), createAlibiRule(4, 4, 1));
        const Region fullRegion{{0, 4}, {0, 4}};
        const PooledAttention pooled = computePooledAttention(
            attention, PoolingGrid::fromRegion(fullRegion, 2, fullRegion), {Stage::MaskedScores});
        CHECK_CLOSE(pooled.stages.at(Stage::MaskedScores), (Matrix{{-1, 0}, {-3, -1}}), 0);
    }

    void scoresReadingDiscardsBias() {
        const ImportedMask imported = importMask(readSample("alibi-mask.npy"), MaskReading::Scores);
        QVERIFY(*imported.mask == Mask("tril", 6, 6) && !imported.mask->hasBias());
        QVERIFY(!importMatrix(Matrix{{0, -1e9F}, {0, 0}}).mask->hasBias());
        CHECK_CLOSE(importMatrix(Matrix{{1, 0}, {1, 1}}, MaskReading::Additive).mask->copyBias(),
                    (Matrix{{1, 0}, {1, 1}}), 0);
        CHECK_THROWS_MESSAGE("do not apply", importMask(readSample("alibi-mask.npy"), MaskReading::Block));
    }

    void importMaskHidesCellsBelowMargin() {
        const Mask causal("tril", 2, 2);
        const ImportedMask atMargin = importMatrix(Matrix{{0, -50}, {0, 0}});
        QVERIFY(*atMargin.mask == causal && !atMargin.mask->hasBias());
        CHECK_CONTAINS(atMargin.note, "margin of only 50");
        QVERIFY(!importMatrix(Matrix{{0, -9'984}, {0, 0}}).note.contains("margin"));

        const ImportedMask belowMargin = importMatrix(Matrix{{0, -49}, {0, 0}});
        QCOMPARE(belowMargin.mask->countVisibleCells(), 4);
        QCOMPARE(belowMargin.mask->getBias(0, 1), -49.0F);
        CHECK_CONTAINS(belowMargin.note, "no cell hidden");

        QVERIFY(*importMatrix(Matrix{{2, -8'998}, {-8'997, 2.5F}}).mask == causal);
        QVERIFY(*importMatrix(Matrix{{-5'000, -9'984}, {1, 2}}).mask == causal);
        QVERIFY(*importMatrix(Matrix{{1e12F, -1}, {1, 2}}).mask == causal);
    }

    void importMaskHidesPlusInfinity() {
        const StridedMatrix grid = readSample("infinity-grid.txt");
        const Mask band("abs(q - k) <= 2", 8, 8);
        const ImportedMask imported = importMask(grid);
        QVERIFY(*imported.mask == band && !imported.mask->hasBias());
        CHECK_CONTAINS(imported.note, "∞ = hidden");

        const MaskRule expected{Expression("abs(q - k) <= 2")};
        const Diagnosis diagram = diagnoseMask(grid, TargetApi::Unspecified, expected);
        QVERIFY(*diagram.visible == band && diagram.findings.empty());
        CHECK_CONTAINS(diagram.notes.join(u' '), "∞ are read as hidden");
        // Given to an API, or in a tensor, +∞ gives NaN.
        QCOMPARE(diagnoseMask(grid, TargetApi::Sdpa, expected).findings.at(0).code, "weak-fill");
        QCOMPARE(diagnoseMask(StridedMatrix::fromMatrix(Matrix{{0, infinity}, {0, 0}}, "mask")).findings.at(0).code,
                 "weak-fill");
    }

    void importMaskPreservesRectangleForBothAlignments() {
        QVERIFY(*importMask(readSample("top-left.txt"), {}, Alignment::TopLeft).mask ==
                Mask(MaskRule{{}, Alignment::TopLeft}, 3, 8));
        for (const char* expression : {"tril", "window(2)", "tril & pad(1, 0) | k == q"}) {
            for (const Alignment fileAlignment : {Alignment::TopLeft, Alignment::BottomRight}) {
                const Attention attention(createScores(Matrix::Zero(3, 8)), {Expression(expression), fileAlignment});
                const Matrix keep = attention.compute(Stage::Mask);
                for (const Matrix& values : {keep, Matrix(1 - keep.array())})
                    for (const Alignment requestedAlignment : {fileAlignment, getOppositeAlignment(fileAlignment)})
                        QVERIFY2(*importMask(StridedMatrix::fromMatrix(values, "mask"), {}, requestedAlignment).mask ==
                                     attention.getMask(),
                                 expression);
            }
        }
    }

    void sizeMismatchNoticeStatesEffectAndPyTorchBehaviour() {
        const auto describeMismatch = [](Index rowCount, Index keyCount) {
            return describeMaskSizeMismatch(createRuleFromMask(shareMask(Mask("none", rowCount, keyCount))), 6, 6)
                .value_or("");
        };
        QCOMPARE(describeMismatch(6, 6) + describeMismatch(1, 6), "");
        CHECK_CONTAINS(describeMismatch(3, 3), "tril applies beyond the mask's edge. PyTorch would raise");
        CHECK_CONTAINS(describeMismatch(8, 8), "cut to size. PyTorch would raise");
        CHECK_CONTAINS(describeMismatch(6, 8), "tril applies");
        CHECK_CONTAINS(describeMismatch(6, 1), "PyTorch would broadcast");
        QVERIFY(!describeMaskSizeMismatch({{}, {}, {}, shareMask(Mask("none", 3, 3))}, 6, 6));
    }

    void rowOfMinusInfinityScoresIsEmpty() {
        const Matrix scores = readSample("minus-inf-row.csv").toFloatMatrix();
        for (const MaskingMethod method :
             {MaskingMethod::Fill, MaskingMethod::Add, MaskingMethod::After, MaskingMethod::AfterRenormalize}) {
            const Attention attention(createScores(scores), {Expression("k == 0 & q < 2 | q == 1")}, {method});
            QCOMPARE(attention.findEmptyRows(), (std::vector<Index>{0, 2}));
            QVERIFY(attention.findEmptyRowCause(0) == EmptyRowCause::MinusInfinityScores);
            QVERIFY(attention.findEmptyRowCause(2) == EmptyRowCause::NoVisibleKey);
            CHECK_CLOSE(attention.compute(Stage::Weights).rowwise().sum().transpose(), (Matrix{{0, 1, 0}}), 1e-6);
        }
    }

    /// −∞ × 0 is NaN, and so is PyTorch's softmax of a row that holds one.
    void multiplyMethodPropagatesNanAcrossRow() {
        for (const char* expression : {"k != 0", "k != 1", "k != 2"}) {
            const Attention attention(createScores(Matrix::Constant(1, 3, minusInfinity)), {Expression(expression)},
                                      {MaskingMethod::Multiply});
            QVERIFY2(attention.compute(Stage::Weights).array().isNaN().all(), expression);
        }
    }

    /// tests/reference/check_snippets.py runs such scripts.
    void snippetEmbedsALargeMaskUpToTheLimit() {
        const MaskRule rule = createAlibiRule(200, 9, 1);
        const Attention attention(createScores(Matrix::Zero(200, 200)), rule);
        const QStringList segments =
            generatePythonSnippet(CodegenTarget::PyTorch, rule, attention).split(QString(3, u'"'));
        QCOMPARE(segments.size(), 5);
        const auto decodeBytes = [](const QString& base64) {
            return qUncompress(QByteArray(4, '\0') + QByteArray::fromBase64(base64.toLatin1()));
        };
        const std::span<const Word> words = attention.getMask().getWords();
        QCOMPARE(decodeBytes(segments[1]), QByteArray(reinterpret_cast<const char*>(words.data()), words.size_bytes()));
        const QByteArray bias = decodeBytes(segments[3]);
        QCOMPARE(bias.size(), 200 * 200 * 4);
        CHECK_CLOSE(Eigen::Map<const Matrix>(reinterpret_cast<const float*>(bias.constData()), 200, 200),
                    attention.getMask().copyBias(), 0);
        CHECK_CONTAINS(generatePythonSnippet(CodegenTarget::PyTorch, rule, attention, 100), "exported_keep.npy");
    }

    void snippetNamesTheFloat32Minimum() {
        const Attention attention(createScores(Matrix::Zero(2, 2)), {},
                                  {MaskingMethod::Fill, std::numeric_limits<float>::lowest()});
        CHECK_CONTAINS(generatePythonSnippet(CodegenTarget::PyTorch, {}, attention),
                       "~keep, torch.finfo(torch.float32).min)");
    }
};

QTEST_GUILESS_MAIN(MaskImportTest)
#include "mask_import_test.moc"
