#include "core/attention/formula.h"
#include "core/attention/pooled_attention.h"
#include "core/attention/softmax_row_trace.h"
#include "core/attention/worked_example.h"
#include "core/base/random.h"
#include "tests/support/checks.h"

using namespace maskscope;

namespace {

constexpr double fourDecimalTolerance = 5.1e-5;

Attention createExampleAttention(const QString& mask, const MaskingConfig& config = {}) {
    return Attention(Scores::fromEmbeddings(WorkedExample().embeddings), {Expression(mask)}, config);
}

Attention createAttention(const Matrix& scores, const QString& mask, const MaskingConfig& config = {}) {
    return Attention(Scores::fromMatrix(std::make_shared<Matrix>(scores)), {Expression(mask)}, config);
}

/// 1 = visible. Each run of 64 keys has its own density, so that rows mix hidden, visible and partial words.
Matrix createRandomMaskCells(Random& random, Index queryCount, Index keyCount) {
    Matrix cells(queryCount, keyCount);
    double density = 0;
    for (Index row = 0; row < queryCount; ++row) {
        for (Index key = 0; key < keyCount; ++key) {
            if (key % wordBits == 0)
                density = std::array{0.0, 0.0, 0.03, 0.5, 1.0}[random.nextIndex(5)];
            cells(row, key) = random.nextUniform() < density ? 1 : 0;
        }
    }
    return cells;
}

Mask packMask(const Matrix& cells) {
    const Index wordCount = getWordCount(cells.cols());
    return {cells.rows(), cells.cols(), Alignment::BottomRight, [&](Range rows, std::span<Word> words) {
                for (Index row = rows.begin; row < rows.end; ++row)
                    for (Index key = 0; key < cells.cols(); ++key)
                        setBit(words.subspan((row - rows.begin) * wordCount), key, cells(row, key) == 1);
            }};
}

} // namespace

class AttentionTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void weightsMatchTextbookExample() {
        const Matrix causal = createExampleAttention("tril").compute(Stage::Weights);
        CHECK_CLOSE(createExampleAttention("none").compute(Stage::Weights).row(3),
                    (Matrix{{0.1435F, 0.2074F, 0.2046F, 0.1462F, 0.1263F, 0.1720F}}), fourDecimalTolerance);
        CHECK_CLOSE(causal.row(3), (Matrix{{0.2046F, 0.2956F, 0.2915F, 0.2084F, 0, 0}}), fourDecimalTolerance);
        CHECK_CLOSE(causal.row(0), (Matrix{{1, 0, 0, 0, 0, 0}}), 0);
        CHECK_CLOSE(causal.row(5), (Matrix{{0.1385F, 0.2184F, 0.2128F, 0.1420F, 0.0988F, 0.1896F}}),
                    fourDecimalTolerance);
        CHECK_CLOSE(createExampleAttention("triu").compute(Stage::Weights).row(5), (Matrix{{0, 0, 0, 0, 0, 1}}), 0);
        CHECK_CLOSE(createExampleAttention("none").compute(Stage::Context).row(1),
                    (Matrix{{0.4419F, 0.6515F, 0.5683F}}), fourDecimalTolerance);
        CHECK_CLOSE(createExampleAttention("tril", {MaskingMethod::Fill, -1e9F}).compute(Stage::Weights), causal, 0);
    }

    void projectedWeightsMatchTextbookExample() {
        const WorkedExample example;
        const Matrix& x = example.embeddings;
        const Matrix weights = Attention(Scores::fromQueriesAndKeys(x * example.queryWeights.transpose(),
                                                                    x * example.keyWeights.transpose()))
                                   .compute(Stage::Weights);
        CHECK_CLOSE(weights.row(1), (Matrix{{0.5517F, 0.4483F, 0, 0, 0, 0}}), fourDecimalTolerance);
        CHECK_CLOSE(weights.row(3), (Matrix{{0.2758F, 0.2460F, 0.2462F, 0.2319F, 0, 0}}), fourDecimalTolerance);
    }

    void maskingMethodsMatchPyTorch() {
        const QStringList methods{"fill", "add", "multiply", "after", "after-renormalize"};
        int caseCount = 0;
        for (const QJsonValue shape : readJson("reference/attention.json").toArray()) {
            const auto scores = std::make_shared<const Scores>(Scores::fromQueriesAndKeys(
                parseJsonMatrix(shape["q"]), parseJsonMatrix(shape["k"]), parseJsonMatrix(shape["v"])));
            for (const QJsonValue result : shape["results"].toArray()) {
                const Attention attention(scores,
                                          {Expression(result["mask"].toString()),
                                           shape["top_left"].toBool() ? Alignment::TopLeft : Alignment::BottomRight},
                                          {static_cast<MaskingMethod>(methods.indexOf(result["method"].toString())),
                                           static_cast<float>(result["fill"].toVariant().toDouble())});
                CHECK_CLOSE(attention.compute(Stage::Scores), parseJsonMatrix(shape["scores"]), 3e-6);
                CHECK_CLOSE(attention.compute(Stage::Weights), parseJsonMatrix(result["weights"]), 1e-6);
                CHECK_CLOSE(attention.compute(Stage::Context), parseJsonMatrix(result["context"]), 3e-6);
                ++caseCount;
            }
        }
        QCOMPARE(caseCount, 120);
    }

    void attentionMatchesFormulaOnRandomInputs() {
        using enum MaskingMethod;
        const std::vector<MaskingConfig> configs{{Fill},    {Add},      {Fill, -1e9F}, {Fill, -2},
                                                 {Add, -2}, {Multiply}, {After},       {AfterRenormalize}};
        Random random(11);
        Index emptyRowCount = 0;
        for (const Index keyCount : {1, 7, 63, 64, 65, 127, 129, 192, 201, 333}) {
            for (const bool hasBias : {false, true}) {
                const Index queryCount = 1 + 2 * random.nextIndex(9);
                const Index headDim = 1 + random.nextIndex(20);
                const Matrix queries = 2 * random.nextNormalMatrix(queryCount, headDim);
                const Matrix keys = random.nextNormalMatrix(keyCount, headDim);
                const Matrix values = random.nextNormalMatrix(keyCount, 5);
                const Matrix cells = createRandomMaskCells(random, queryCount, keyCount);
                const Matrix bias = random.nextNormalMatrix(queryCount, hasBias ? keyCount : 0);
                const auto mask = std::make_shared<Mask>(hasBias ? packMask(cells).withBias(bias) : packMask(cells));
                const float scale = 1 / std::sqrt(static_cast<float>(headDim));
                emptyRowCount += (cells.rowwise().sum().array() == 0).count();

                for (const MaskingConfig& config : configs) {
                    const Attention attention(Scores::fromQueriesAndKeys(queries, keys, values),
                                              createRuleFromMask(mask), config);
                    const Matrix scores = attention.compute(Stage::Scores);
                    Matrix maskedScores(queryCount, keyCount);
                    Matrix weights(queryCount, keyCount);
                    Matrix context(queryCount, values.cols());
                    for (Index row = 0; row < queryCount; ++row) {
                        maskedScores.row(row) =
                            formula::maskScores(scores.row(row), cells.row(row), bias.row(row), config);
                        weights.row(row) = formula::maskWeights(formula::computeSoftmax(maskedScores.row(row)),
                                                                maskedScores.row(row), cells.row(row), config);
                        context.row(row) = formula::computeContext(queries.row(row), keys, values, scale,
                                                                   cells.row(row), bias.row(row), config);
                    }
                    const Matrix actualWeights = attention.compute(Stage::Weights);
                    CHECK_CLOSE(attention.compute(Stage::MaskedScores), maskedScores, 0);
                    CHECK_CLOSE(actualWeights, weights, 1e-6);
                    QVERIFY(((actualWeights.array() == 0) == (weights.array() == 0)).all());
                    CHECK_CLOSE(attention.compute(Stage::Context), context, 1e-5);
                }
            }
        }
        QCOMPARE_GT(emptyRowCount, 20);
    }

    void formulaAndFastPathAgreeOnNonFiniteScores() {
        // In turn: an empty row; NaN beside −∞, which is not an empty row; NaN; +∞; a denormal weight; underflow.
        const Matrix scores{
            {minusInfinity, minusInfinity}, {minusInfinity, NAN}, {1, NAN}, {1, INFINITY}, {0, -100}, {0, -105}};
        Matrix fastWeights(scores.rows(), scores.cols());
        maskedSoftmax(scores, Mask("none", scores.rows(), scores.cols()), {}, fastWeights);
        Matrix plainWeights(scores.rows(), scores.cols());
        for (Index row = 0; row < scores.rows(); ++row)
            plainWeights.row(row) = formula::computeSoftmax(scores.row(row));
        for (const Matrix& weights : {fastWeights, plainWeights}) {
            QVERIFY(weights.row(0).isZero(0));
            QVERIFY(weights.middleRows(1, 3).array().isNaN().all());
            CHECK_CLOSE(weights.bottomRows(2), (Matrix{{1, 3.72e-44F}, {1, 0}}), 2e-45);
            QVERIFY(weights(5, 1) == 0);
        }
    }

    void differenceIsExactlyZeroWithoutHiddenKeys() {
        const Matrix scores = Random(3).nextNormalMatrix(5, 71);
        for (const MaskingMethod method : {MaskingMethod::Fill, MaskingMethod::Multiply, MaskingMethod::After})
            CHECK_CLOSE(createAttention(scores, "none", {method}).compute(Stage::Difference), Matrix::Zero(5, 71), 0);
    }

    void softmaxAvoidsOverflowAndPropagatesUnderflow() {
        const Matrix scores{{-3e38F, 3e38F}, {1e30F, 1e30F}};
        CHECK_CLOSE(createAttention(scores, "tril").compute(Stage::Weights), (Matrix{{1, 0}, {0.5F, 0.5F}}), 0);
        QVERIFY(std::isnan(
            createAttention(scores, "tril", {MaskingMethod::AfterRenormalize}).compute(Stage::Weights)(0, 0)));
    }

    void rowTraceShiftsOnlyLargeScores() {
        const SoftmaxRowTrace row(createExampleAttention("tril"), 3);
        QCOMPARE(row.shift, 0.0F);
        QCOMPARE(row.visibleCount, 4);
        QVERIFY(std::abs(row.expSum - 7.8635) < fourDecimalTolerance &&
                std::abs(row.unmaskedHiddenWeight - 0.2983) < 1e-4);

        const Attention large = createAttention(Matrix{{3, 500}, {99, 100}}, "tril");
        QCOMPARE(SoftmaxRowTrace(large, 0).shift, 0.0F);
        QCOMPARE(SoftmaxRowTrace(large, 1).shift, 100.0F);
        QCOMPARE(SoftmaxRowTrace(large, 1).exponentials[1], 1.0);
    }

    void pooledAttentionMatchesPooledFullMatrix() {
        Random random(5);
        for (int trial = 0; trial < 12; ++trial) {
            const Matrix scores = random.nextNormalMatrix(30 + random.nextIndex(90), 30 + random.nextIndex(130));
            const Attention attention = createAttention(scores, "window(9) | k % 31 == 0",
                                                        {MaskingMethod::Fill, trial % 2 == 0 ? minusInfinity : -1});
            const Region fullRegion{{0, scores.rows()}, {0, scores.cols()}};
            const PoolingGrid grid = PoolingGrid::fromRegion(
                {{random.nextIndex(20), scores.rows()}, {random.nextIndex(20), scores.cols() - 3}},
                7 + random.nextIndex(60), fullRegion);
            const auto [rows, keys] = grid.region;
            const auto poolReference = [&, rows = rows, keys = keys](const Matrix& cells) {
                Matrix pooledValues = Matrix::Zero(grid.getRowCount(), grid.getColumnCount());
                for (Index row = rows.begin; row < rows.end; ++row) {
                    for (Index key = keys.begin; key < keys.end; ++key) {
                        float& block = pooledValues((row - rows.begin) / grid.rowsPerBlock,
                                                    (key - keys.begin) / grid.keysPerBlock);
                        block = std::abs(cells(row, key)) > std::abs(block) ? cells(row, key) : block;
                    }
                }
                return pooledValues;
            };
            const std::vector stages{Stage::Scores, Stage::UnmaskedWeights, Stage::Weights, Stage::Difference};
            const PooledAttention pooled = computePooledAttention(attention, grid, stages);
            for (const Stage stage : stages)
                CHECK_CLOSE(pooled.stages.at(stage), poolReference(attention.compute(stage)), 1e-7);
            const Matrix visible = attention.compute(Stage::Mask);
            const Matrix hidden = 1 - visible.array();
            CHECK_CLOSE(pooled.stages.at(Stage::Mask),
                        (poolReference(visible).array() * (1 - 0.5F * poolReference(hidden).array())).matrix(), 0);
            CHECK_CLOSE(pooled.rowSums.at(Stage::Weights), Vector::Ones(rows.size()), 1e-6);
            QCOMPARE(
                pooled.maxHiddenWeight,
                attention.compute(Stage::Weights).cwiseProduct(hidden).middleRows(rows.begin, rows.size()).maxCoeff());
        }
    }

    void scoresRejectInvalidInput() {
        CHECK_THROWS_MESSAGE("Row 1 of the embeddings contains NaN", Scores::fromEmbeddings(Matrix{{1, 2}, {NAN, 0}}));
        CHECK_THROWS_MESSAGE("overflow", Scores::fromEmbeddings(Matrix{{1e30F, 0}}));
        CHECK_THROWS_MESSAGE("Query dimension (2) must equal key dimension (3)",
                             Scores::fromQueriesAndKeys(Matrix::Ones(2, 2), Matrix::Ones(2, 3)));
        CHECK_THROWS_MESSAGE("Key count (2) must equal value count (3)",
                             Scores::fromQueriesAndKeys(Matrix::Ones(2, 2), Matrix::Ones(2, 2), Matrix::Ones(3, 2)));
        CHECK_THROWS_MESSAGE("at least one token", Scores::fromEmbeddings({}));
        CHECK_THROWS_MESSAGE("Row 6 is out of range", SoftmaxRowTrace(createExampleAttention("tril"), 6));
    }
};

QTEST_GUILESS_MAIN(AttentionTest)
#include "attention_test.moc"
