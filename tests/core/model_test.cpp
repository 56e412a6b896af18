#include "core/analysis/head_summary.h"
#include "core/analysis/influence.h"
#include "core/analysis/row_predictions.h"
#include "core/attention/attention.h"
#include "core/base/random.h"
#include "core/model/generation.h"
#include "core/model/model_folder.h"
#include "tests/support/checks.h"

#include <QDir>

using namespace maskscope;

namespace {

std::shared_ptr<const Model> loadFixtureModel(const QString& name) {
    return loadModel(name == QLatin1String(builtinModelName) ? name : getDataPath("reference/" + name));
}

void addModelRows() {
    QTest::addColumn<QString>("name");
    for (const Architecture& architecture : getArchitectures())
        QTest::newRow(qPrintable(architecture.modelType)) << architecture.modelType;
    QTest::newRow(builtinModelName) << builtinModelName;
}

QString generateContinuation(const QString& prompt, Index steps) {
    Decoder decoder(loadModel(builtinModelName));
    TokenIds tokens = decoder.model().tokenizer->encode(prompt);
    generate(decoder, tokens, steps);
    return decoder.model().tokenizer->decode(tokens).mid(prompt.size());
}

std::vector<Matrix> measureInfluence(const Model& model, const TokenIds& tokens, const InfluenceOptions& options) {
    Influence influence;
    completeInfluence(influence, model, tokens, options);
    return influence.byLayer;
}

} // namespace

class ModelTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void forwardPassMatchesTransformers_data() { addModelRows(); }
    void forwardPassMatchesTransformers() {
        QFETCH(QString, name);
        Decoder decoder(loadFixtureModel(name));
        const QJsonValue expected = readJson("reference/" + name + ".json");
        const QJsonObject masks = expected["masks"].toObject();
        QCOMPARE(masks.size(), 5);
        for (const QString& mask : masks.keys()) {
            const MaskRule rule{Expression(mask)};
            TokenIds tokens = parseJsonTokenIds(expected["ids"]);
            decoder.runForward(tokens, rule);
            for (Index layer = 0; layer < decoder.model().config.numLayers; ++layer) {
                for (Index head = 0; head < decoder.model().config.numHeads; ++head) {
                    const Matrix weights = parseJsonMatrix(masks[mask]["attention"][layer][head]);
                    CHECK_CLOSE(Attention(decoder.getHeadScores(layer, head), rule).compute(Stage::Weights), weights,
                                1e-5);
                    CHECK_CLOSE(decoder.computeLastRowWeights(layer, head), weights.bottomRows(1), 1e-5);
                }
            }
            CHECK_CLOSE(decoder.computeRowLogits({0, std::ssize(tokens)}).leftCols(24),
                        parseJsonMatrix(masks[mask]["logits"]), 1e-4);
            generate(decoder, tokens, 8, {rule});
            QCOMPARE(tokens, parseJsonTokenIds(masks[mask]["greedy"]));
        }
    }

    void tokenizerMatchesTokenizersLibrary_data() { addModelRows(); }
    void tokenizerMatchesTokenizersLibrary() {
        QFETCH(QString, name);
        const auto tokenizer = loadFixtureModel(name)->tokenizer;
        const QJsonArray texts = readJson("reference/" + name + ".json")["texts"].toArray();
        QVERIFY(texts.size() > 10);
        for (const QJsonValue text : texts) {
            QVERIFY2(tokenizer->encode(text["text"].toString()) == parseJsonTokenIds(text["ids"]),
                     qPrintable(text["text"].toString()));
            QCOMPARE(tokenizer->decode(parseJsonTokenIds(text["ids"])), text["decoded"].toString());
        }
    }

    void tokenLabelShowsPartialCharacterAsHex() {
        const auto tokenizer = loadModel(builtinModelName)->tokenizer;
        QCOMPARE(tokenizer->getLabels(tokenizer->encode("é kite")), (QStringList{"‹C3›", "‹A9›", " kite"}));
        QCOMPARE(tokenizer->getLabel(999'999), "‹id 999999›");
    }

    /// After any sequence of earlier passes, the logits must be bit-identical to those of a new decoder.
    void cachedLogitsEqualUncachedLogits() {
        const QStringList masks{
            "tril",     "none", "triu", "window(3)", "blocks(4)", "tril & pad(0, 2)", "tril(-1)", "tril & k > n - 9",
            "prefix(5)"};
        const std::vector<MaskingConfig> maskings{{},
                                                  {MaskingMethod::Fill, -1e9F},
                                                  {MaskingMethod::Add, -1e9F},
                                                  {MaskingMethod::Fill, -3},
                                                  {MaskingMethod::After},
                                                  {MaskingMethod::Multiply}};
        Random random(11);
        for (const char* name : {"builtin", "qwen3"}) {
            Decoder decoder(loadFixtureModel(name));
            TokenIds tokens;
            MaskRule rule;
            MaskingConfig masking;
            int reuseCount = 0;
            for (int trial = 0; trial < 140; ++trial) {
                if (trial % 5 == 4) {
                    rule = {Expression(masks[random.nextIndex(masks.size())])};
                    masking = maskings[random.nextIndex(2) * random.nextIndex(std::ssize(maskings))];
                }
                tokens.resize(std::clamp<Index>(std::ssize(tokens) + random.nextIndex(5) - 2, 0,
                                                std::min<Index>(80, decoder.model().config.maxPositions - 1)));
                tokens.push_back(static_cast<TokenId>(random.nextIndex(300)));
                reuseCount += decoder.runForward(tokens, rule, masking).cacheStatus == CacheStatus::Reused ? 1 : 0;
                Decoder fresh(decoder.getSharedModel());
                fresh.runForward(tokens, rule, masking);
                CHECK_CLOSE(decoder.computeRowLogits({0, std::ssize(tokens)}),
                            fresh.computeRowLogits({0, std::ssize(tokens)}), 0);
            }
            QVERIFY(reuseCount > 20);
        }
    }

    void decoderReportsCacheStatus() {
        const auto runSecondPass = [](const char* mask, const MaskingConfig& masking, bool useCache = true) {
            Decoder decoder(loadModel(builtinModelName));
            decoder.runForward(TokenIds{12, 45}, {Expression(mask)}, masking);
            const ForwardStats stats = decoder.runForward(TokenIds{12, 45, 7}, {Expression(mask)}, masking, useCache);
            return std::pair(stats.cacheStatus, stats.computedRowCount);
        };
        QCOMPARE(runSecondPass("tril", {}), std::pair(CacheStatus::Reused, Index{1}));
        QCOMPARE(runSecondPass("tril", {MaskingMethod::Fill, -1e9F}), std::pair(CacheStatus::Reused, Index{1}));
        QCOMPARE(runSecondPass("tril", {}, false), std::pair(CacheStatus::Disabled, Index{3}));
        QCOMPARE(runSecondPass("triu", {}), std::pair(CacheStatus::MaskChangesRows, Index{3}));
        QCOMPARE(runSecondPass("tril(-1)", {MaskingMethod::Fill, -1e9F}),
                 std::pair(CacheStatus::MethodReadsMasked, Index{3}));
    }

    void samplingMatchesTransformers() {
        const QJsonValue expected = readJson("reference/sampling.json");
        QVERIFY(!expected["cases"].toArray().isEmpty());
        for (const QJsonValue setting : expected["cases"].toArray()) {
            const SamplingConfig sampling{false, static_cast<float>(setting["temperature"].toDouble()),
                                          setting["top_k"].toInt(), static_cast<float>(setting["top_p"].toDouble()), 3};
            const Matrix expectedProbabilities = parseJsonMatrix(setting["probabilities"]);
            const Vector logits = parseJsonMatrix(expected["logits"]);
            for (const Candidate& candidate : sampleNextToken(logits, sampling, 0).top)
                QVERIFY(std::abs(candidate.probability - expectedProbabilities(0, candidate.token)) < 1e-6F);
            constexpr int sampleCount = 2'000;
            Matrix frequencies = Matrix::Zero(1, expectedProbabilities.cols());
            for (Index position = 0; position < sampleCount; ++position)
                frequencies(0, sampleNextToken(logits, sampling, position).chosen.token) += 1.0F / sampleCount;
            CHECK_CLOSE(frequencies, expectedProbabilities, 0.035);
            QVERIFY((expectedProbabilities.array() > 0 || frequencies.array() == 0).all());
        }
    }

    void generateStopsAtEosTokenOrMaxLength() {
        Decoder decoder(loadModel(builtinModelName));
        TokenIds tokens =
            decoder.model().tokenizer->encode("Mia found a red kite. Then she gave the kite to Sam. The end.");
        const std::size_t promptLength = tokens.size();
        QCOMPARE(generate(decoder, tokens, 9), StopReason::EosToken);
        QCOMPARE(tokens.size(), promptLength + 1);
        tokens.assign(126, 97);
        QCOMPARE(generate(decoder, tokens, 9), StopReason::MaxLength);
        QCOMPARE(tokens.size(), 128U);
        CHECK_THROWS_MESSAGE("129 tokens, but this model's context holds 128", decoder.runForward(TokenIds(129, 1)));
    }

    void builtinModelGeneratesExpectedContinuations() {
        QCOMPARE(generateContinuation("Your journey", 4), " starts with one step");
        QCOMPARE(generateContinuation("Omar saw a shiny bell. Then", 4), " he gave the bell");
        QCOMPARE(generateContinuation("When Mary and John went to the store, John gave a shiny ring to", 1), " Mary");
        QCOMPARE(generateContinuation("Ben had a blue cup and Zoe had a golden key. The cup was", 1), " blue");
        qint64 bytes = 0;
        for (const QFileInfo& file : QDir(":/models/builtin").entryInfoList())
            bytes += file.size();
        QVERIFY(bytes > 0 && bytes <= 3'000'000);
    }

    void influenceMatchesTransformers() {
        const QJsonValue expected = readJson("reference/influence.json");
        const InfluenceOptions options{.rule = {Expression(expected["mask"].toString())},
                                       .masking = {},
                                       .replacement = {expected["replacement"].toInt(), 0},
                                       .layers = {0, 2}};
        const std::vector<Matrix> layers =
            measureInfluence(*loadFixtureModel("gpt2"), parseJsonTokenIds(expected["ids"]), options);
        CHECK_CLOSE(layers[0], parseJsonMatrix(expected["layers"][0]), 1e-4);
        CHECK_CLOSE(layers[1], parseJsonMatrix(expected["layers"][1]), 1e-4);
    }

    void influenceIsNonzeroExactlyInReceptiveField() {
        const auto model = loadModel(builtinModelName);
        const TokenIds tokens = model->tokenizer->encode("Then she gave the kite to Sam.");
        const auto findInfluencedCells = [&](const char* mask, Index layer,
                                             const MaskingConfig& masking = {}) -> Matrix {
            const InfluenceOptions options{
                {Expression(mask)}, masking, Replacement::fromWord(*model), {layer, layer + 1}};
            return (measureInfluence(*model, tokens, options)[0].array() > 0).cast<float>();
        };
        const auto computeMaskCells = [&](const QString& mask) {
            return Attention(Scores::fromEmbeddings(Matrix::Ones(std::ssize(tokens), 1)), {Expression(mask)})
                .compute(Stage::Mask);
        };
        CHECK_CLOSE(findInfluencedCells("tril", 3), computeMaskCells("tril"), 0);
        CHECK_CLOSE(findInfluencedCells("none", 3), computeMaskCells("none"), 0);
        CHECK_CLOSE(findInfluencedCells("tril", 3, {MaskingMethod::After}), computeMaskCells("none"), 0);
        for (Index layer = 0; layer < 3; ++layer)
            CHECK_CLOSE(findInfluencedCells("window(2)", layer),
                        computeMaskCells(translateText("window(%1)", layer + 2)), 0);
        CHECK_THROWS_MESSAGE("must be one token", Replacement::fromWord(*model, "xylophone"));
    }

    void headSummariesAndRowPredictionsMatchKnownValues() {
        Decoder decoder(loadModel(builtinModelName));
        const TokenIds tokens = decoder.model().tokenizer->encode("Your journey starts with one step");
        const MaskRule previous{Expression("k == q - 1")};
        decoder.runForward(tokens, previous);
        const std::vector<HeadSummary> heads = summarizeHeads(decoder, previous, {}, 8);
        QCOMPARE(heads.size(), 16U);
        QCOMPARE(heads[5].previousTokenWeight, 1.0F);
        QCOMPARE(heads[5].firstTokenWeight, 0.2F);

        decoder.runForward(tokens);
        const std::vector<RowPrediction> rows = predictEveryRow(decoder, tokens);
        QCOMPARE(rows[2].predicted.token, tokens[3]);
        QCOMPARE(rows[2].target.value_or(Candidate{}).probability, rows[2].predicted.probability);
        QVERIFY(!rows[5].target);
    }
};

QTEST_GUILESS_MAIN(ModelTest)
#include "model_test.moc"
