#include "core/analysis/attention_sink.h"
#include "core/analysis/head_ranking.h"
#include "core/analysis/token_ablation.h"
#include "core/attention/pooled_attention.h"
#include "core/base/random.h"
#include "core/mask/hidden_keys.h"
#include "core/model/model_folder.h"
#include "tests/support/checks.h"

using namespace maskscope;

namespace {

void addFixtureRows() {
    QTest::addColumn<QJsonValue>("expected");
    const QJsonArray cases = readJson("reference/rows.json")["cases"].toArray();
    QCOMPARE(cases.size(), 6);
    for (const QJsonValue testCase : cases)
        QTest::addRow("%s, row %d", qPrintable(testCase["mask"].toString()), testCase["row"].toInt()) << testCase;
}

TokenIds readFixtureTokens() {
    return parseJsonTokenIds(readJson("reference/rows.json")["ids"]);
}

Decoder runModel(const QString& name, const TokenIds& tokens, const MaskRule& rule, const MaskingConfig& masking = {}) {
    Decoder decoder(loadModel(name));
    decoder.runForward(tokens, rule, masking);
    return decoder;
}

QString toggleKey(const QString& expression, Index key) {
    return toggleHiddenKey({Expression(expression)}, key).expression.getText();
}

} // namespace

class RowAnalysisTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void ablationMatchesTransformers_data() { addFixtureRows(); }
    void ablationMatchesTransformers() {
        QFETCH(QJsonValue, expected);
        const TokenIds tokens = readFixtureTokens();
        QCOMPARE_GT(std::ssize(tokens), 64);
        const MaskRule rule{Expression(expected["mask"].toString())};
        TokenAblation ablation{expected["row"].toInt()};
        completeTokenAblation(ablation, runModel(builtinModelName, tokens, rule), rule);

        QCOMPARE(ablation.target.token, expected["ablation"]["target_id"].toInt());
        QCOMPARE_LE(std::abs(ablation.target.probability - expected["ablation"]["baseline_probability"].toDouble()),
                    1e-5);
        const QJsonArray results = expected["ablation"]["results"].toArray();
        QCOMPARE(std::ssize(ablation.results), results.size());
        for (qsizetype index = 0; index < results.size(); ++index) {
            const AblationResult& actual = ablation.results[index];
            QCOMPARE(actual.tokenIndex, results[index]["index"].toInt());
            QCOMPARE(actual.topToken, results[index]["top_id"].toInt());
            QCOMPARE_LE(std::abs(actual.targetProbability - results[index]["probability"].toDouble()), 2e-5);
            QCOMPARE_LE(std::abs(actual.klDivergence - results[index]["kl_divergence"].toDouble()), 1e-4);
        }
    }

    void headsMatchTransformers_data() { addFixtureRows(); }
    void headsMatchTransformers() {
        QFETCH(QJsonValue, expected);
        const MaskRule rule{Expression(expected["mask"].toString())};
        const Decoder decoder = runModel(builtinModelName, readFixtureTokens(), rule);
        const Index row = expected["row"].toInt();
        const std::vector<HeadWeight> heads = rankHeads(decoder, {row, readJson("reference/rows.json")["key"].toInt()});
        QVERIFY(std::ranges::is_sorted(heads, std::greater(), &HeadWeight::weight));
        Matrix weights = Matrix::Constant(4, 4, -1);
        for (const HeadWeight& head : heads)
            weights(head.layer, head.head) = head.weight;
        CHECK_CLOSE(weights, parseJsonMatrix(expected["cell_weights"]), 1e-5);

        const Matrix meanRows = parseJsonMatrix(expected["mean_rows"]);
        for (Index layer = 0; layer < 4; ++layer) {
            const Attention mean = decoder.createAttention(layer, std::nullopt, rule);
            CHECK_CLOSE(mean.compute(Stage::Weights, {row, row + 1}), meanRows.row(layer), 1e-5);
            CHECK_CLOSE(decoder.computeRowWeights(layer, std::nullopt, row), meanRows.row(layer), 1e-5);
        }
    }

    void ablationEqualsWholePassesUnderAnyMasking() {
        const QStringList expressions{"tril",
                                      "tril(1)",
                                      "window(3) | k == 0",
                                      "blocks(4)",
                                      "tril & pad(1, 2)",
                                      "tril & hide_keys(2)",
                                      "tril & documents(4, 3)",
                                      "k < n - 3"};
        const std::vector<MaskingConfig> configs{{}, {}, {MaskingMethod::Fill, -2}, {MaskingMethod::After}};
        Random random(12);
        for (int trial = 0; trial < 32; ++trial) {
            TokenIds tokens(5 + random.nextIndex(10));
            for (TokenId& token : tokens)
                token = static_cast<TokenId>(random.nextIndex(300));
            const Index count = std::ssize(tokens);
            MaskRule rule{Expression(expressions[trial % expressions.size()])};
            rule.cellOverrides[{count - 1, random.nextIndex(count)}] = trial % 3 != 0;
            const MaskingConfig masking = configs[random.nextIndex(std::ssize(configs))];
            Decoder decoder =
                runModel(getDataPath(trial % 5 < 2 ? "reference/llama" : "reference/gpt2"), tokens, rule, masking);
            TokenAblation ablation{random.nextIndex(count)};
            completeTokenAblation(ablation, decoder, rule);
            QCOMPARE(std::ssize(ablation.results), count - 1);
            for (const AblationResult& result : ablation.results) {
                decoder.runForward(tokens, addHiddenKey(rule, result.tokenIndex), masking, /*useCache=*/false);
                const Vector probabilities =
                    computeProbabilities(decoder.computeRowLogits({ablation.row, ablation.row + 1}));
                QCOMPARE_LE(std::abs(result.targetProbability - probabilities[ablation.target.token]), 1e-6F);
                QCOMPARE(probabilities[result.topToken], probabilities.maxCoeff());
            }
        }
    }

    void cancelledAblationResumes() {
        TokenIds tokens = readFixtureTokens();
        tokens.resize(40);
        const Decoder decoder = runModel(builtinModelName, tokens, {});
        TokenAblation expected{39};
        completeTokenAblation(expected, decoder, {});

        TokenAblation ablation{.row = 39, .priorityTokenIndex = 7};
        const auto cancel = [](const VariantProgress&) { throw Cancelled(); };
        QVERIFY_THROWS_EXCEPTION(Cancelled, completeTokenAblation(ablation, decoder, {}, cancel));
        QVERIFY(!ablation.isComplete && ablation.results.size() == 1 && ablation.results[0].tokenIndex == 7);
        completeTokenAblation(ablation, decoder, {});
        QVERIFY(ablation.isComplete);
        QVERIFY(std::ranges::equal(ablation.results, expected.results, {}, &AblationResult::klDivergence,
                                   &AblationResult::klDivergence));
    }

    void indicesOutOfRangeAreRejected() {
        const Decoder decoder = runModel(builtinModelName, {1, 2, 3}, {});
        TokenAblation ablation{3};
        CHECK_THROWS_MESSAGE("Row 3 is out of range", completeTokenAblation(ablation, decoder, {}));
        CHECK_THROWS_MESSAGE("the tokens are 0 to 2", rankHeads(decoder, {0, 3}));
        CHECK_THROWS_MESSAGE("at least 0", Mask("hide_keys(-1)", 3, 3));
    }

    void forkedDecodersDoNotAffectEachOther() {
        const TokenIds tokens{5, 301, 77, 260, 12, 45};
        Decoder original = runModel(builtinModelName, tokens, {});
        const Vector expectedWeights = original.computeRowWeights(2, 1, 4);
        const Decoder snapshot = original.fork();
        QCOMPARE(original.runForward(tokens).computedRowCount, 0);
        QCOMPARE(&original.getCache(), &snapshot.getCache());

        const TokenIds branch{5, 301, 77, 9, 9, 9, 9};
        QCOMPARE(original.runForward(branch).computedRowCount, 4);
        CHECK_CLOSE(snapshot.computeRowWeights(2, 1, 4), expectedWeights, 0);
        const Decoder fresh = runModel(builtinModelName, branch, {});
        CHECK_CLOSE(original.computeNextLogits(), fresh.computeNextLogits(), 0);
        CHECK_CLOSE(original.computeRowWeights(2, 1, 2), fresh.computeRowWeights(2, 1, 2), 0);
    }

    void meanOverHeadsHasOnlyWeightStages() {
        const Decoder decoder = runModel(builtinModelName, {5, 301, 77, 260, 12}, {});
        const Attention mean = decoder.createAttention(1, std::nullopt, {});
        const Region region{{0, 5}, {0, 5}};
        for (const Stage stage : {Stage::Mask, Stage::UnmaskedWeights, Stage::Weights, Stage::Difference}) {
            Matrix sum = Matrix::Zero(5, 5);
            for (Index head = 0; head < 4; ++head)
                sum += decoder.createAttention(1, head, {}).compute(stage);
            CHECK_CLOSE(mean.compute(stage), sum / 4, 1e-6);
            CHECK_CLOSE(computePooledAttention(mean, {region}, {stage}).stages.at(stage), sum / 4, 1e-6);
        }
        for (const Stage stage : {Stage::Scores, Stage::MaskedScores, Stage::Context})
            CHECK_THROWS_MESSAGE("Choose one head", mean.compute(stage));
    }

    void sinkNeedsMostOfTheWeightAndAChoice() {
        Matrix scores = Matrix::Zero(5, 5);
        const auto measureSink = [&](const char* mask) {
            return measureAttentionSink(
                Attention(Scores::fromMatrix(std::make_shared<Matrix>(scores)), {Expression(mask)}));
        };
        QVERIFY(!measureSink("tril").isSink);
        QVERIFY(!measureSink("k == 0").isSink);
        scores.col(0).setConstant(std::log(6.0F));
        QVERIFY(measureSink("tril").isSink);
        QCOMPARE(measureSink("tril").firstKeyWeight, (6.0F / 7 + 6.0F / 8 + 6.0F / 9 + 6.0F / 10) / 4);
        QCOMPARE(measureSink("tril").maxOtherWeight, 1.0F / 7);
    }

    void togglingAKeyEditsOnlyItsTerm() {
        QCOMPARE(toggleKey("tril", 20), "tril & hide_keys(20)");
        QCOMPARE(toggleKey("tril & hide_keys(20)", 3), "tril & hide_keys(3, 20)");
        QCOMPARE(toggleKey("hide_keys(3, 20) and tril", 20), "tril & hide_keys(3)");
        QCOMPARE(toggleKey("tril & hide_keys(20)", 20), "tril");
        QCOMPARE(toggleKey("hide_keys(1)", 1), "none");
        QCOMPARE(toggleKey("window(2) | k == 0", 1), "(window(2) | k == 0) & hide_keys(1)");
        QCOMPARE(toggleKey("(window(2) | k == 0) & hide_keys(1)", 2), "(window(2) | k == 0) & hide_keys(1, 2)");
        QCOMPARE(toggleKey("0 <= q - k < 4", 1), "0 <= q - k < 4 & hide_keys(1)");
        QCOMPARE(toggleKey("tril & hide_keys(n - 1)", 1), "tril & hide_keys(n - 1) & hide_keys(1)");
        for (const char* text :
             {"(k < 2) or (q < 2)", "not k < 2", "1 < k < 4 & triu", "~hide_keys(2)", "hide_keys(2) | tril"})
            QVERIFY2(Mask(toggleKey(text, 2), 6, 6) == (Mask(text, 6, 6) & Mask("hide_keys(2)", 6, 6)), text);
    }

    void hidingAKeyOverridesPaintedCells() {
        const MaskRule rule{.cellOverrides = {{{0, 2}, true}, {{0, 3}, true}, {{2, 2}, false}}};
        QVERIFY(Mask(addHiddenKey(rule, 2), 4, 4) == (Mask(rule, 4, 4) & Mask("hide_keys(2)", 4, 4)));
    }
};

QTEST_GUILESS_MAIN(RowAnalysisTest)
#include "row_analysis_test.moc"
