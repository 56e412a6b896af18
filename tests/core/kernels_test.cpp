#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/kernels/multiply.h"
#include "core/kernels/simd.h"
#include "core/mask/bits.h"
#include "tests/support/checks.h"

#include <hwy/targets.h>

#include <atomic>

using namespace maskscope;

/// Every kernel against plain arithmetic, under each instruction set that this processor can run.
class KernelsTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase_data() {
        QTest::addColumn<qint64>("disabled");
        QTest::newRow("best") << qint64{0};
#if HWY_ARCH_X86
        // Better targets have lower bits.
        QTest::newRow("without AVX-512") << qint64{HWY_AVX2 - 1};
        QTest::newRow("without AVX2") << qint64{2 * HWY_AVX2 - 1};
        QTest::newRow("baseline") << qint64{2 * HWY_SSE4 - 1};
#endif
    }

    void init() {
        QFETCH_GLOBAL(qint64, disabled);
        hwy::DisableTargets(disabled);
        QCOMPARE(hwy::SupportedTargets() & disabled, 0);
    }

    void multiplyMatchesEigenOnOddShapes() {
        Random random(1);
        for (int trial = 0; trial < 40; ++trial) {
            const Index maxSize = trial < 38 ? 40 : 230;
            const Matrix left = random.nextNormalMatrix(1 + random.nextIndex(maxSize), 1 + random.nextIndex(maxSize));
            const Matrix right = random.nextNormalMatrix(left.cols(), 1 + random.nextIndex(maxSize));
            const Matrix bias = random.nextNormalMatrix(1, right.cols());
            const PackedMatrix packedBias = PackedMatrix::fromMatrix(bias);
            const Matrix expected = left * right;

            // A border of sentinel values detects a write outside the slice.
            Matrix padded = Matrix::Constant(left.rows() + 2, right.cols() + 2, 7);
            multiplyMatrices(left, PackedMatrix::fromMatrix(right), padded.block(1, 1, left.rows(), right.cols()),
                             {.scale = 0.5F, .bias = &packedBias});
            Matrix expectedPadded = Matrix::Constant(padded.rows(), padded.cols(), 7);
            expectedPadded.block(1, 1, left.rows(), right.cols()) = (0.5F * expected).rowwise() + bias.row(0);
            CHECK_CLOSE(padded, expectedPadded, 1e-4);

            PackedMatrix sum = PackedMatrix::fromMatrix(expected);
            PackedMatrix transposed;
            transposed.assignTransposed(right);
            PackedMatrix transposedTwice;
            transposedTwice.assignTransposed(transposed);
            accumulateTransposed(Matrix(left.transpose()), transposedTwice, sum);
            CHECK_CLOSE(sum.toMatrix(), 2 * expected, 2e-4);
        }
    }

    void softmaxMatchesDoublesOnRandomMasks() {
        Random random(2);
        for (int trial = 0; trial < 300; ++trial) {
            const Matrix scores =
                random.nextNormalMatrix(1, 1 + random.nextIndex(270)) * (trial % 3 == 0 ? 30.0F : 2.0F);
            std::vector<Word> visible(getWordCount(scores.size()));
            Eigen::RowVectorXd exps = Eigen::RowVectorXd::Zero(scores.size());
            const double density = std::array{0.0, 0.02, 0.5, 0.99, 1.0}[trial % 5];
            for (Index key = 0; key < scores.size(); ++key) {
                setBit(visible, key, random.nextUniform() < density);
                exps[key] = getBit(visible, key) ? std::exp(static_cast<double>(scores(0, key))) : 0;
            }
            Matrix weights = Matrix::Constant(1, scores.size(), 7);
            simd::computeSoftmax(getRowSpan(scores, 0), visible.data(), getRowSpan(weights, 0));
            CHECK_CLOSE(weights, (exps / std::max(exps.sum(), 1e-300)).cast<float>(), 5e-7);
            for (Index key = 0; key < scores.size(); ++key)
                QVERIFY(getBit(visible, key) || weights(0, key) == 0);
        }
    }

    void expIsAccurateDownToUnderflow() {
        for (int step = 0; step < 8'000; ++step) {
            std::array row{0.0F, -17 - static_cast<float>(step) * 0.0123F};
            const double expected = std::exp(static_cast<double>(row[1]));
            simd::computeSoftmax(row, nullptr, row);
            QVERIFY2(std::abs(row[1] - expected) <= 3e-7 * expected + 1.5e-45, qPrintable(QString::number(step)));
        }
    }

    void logMatchesDoublesAndKeepsNan() {
        const Vector inputs = Vector::LinSpaced(203, -14, 3).array().exp();
        Vector values = inputs;
        values[0] = std::numeric_limits<float>::quiet_NaN();
        simd::applyLog(getRowSpan(values, 0));
        QVERIFY(std::isnan(values[0]));
        for (Index index = 1; index < inputs.size(); ++index)
            QVERIFY(std::abs(values[index] - std::log(static_cast<double>(inputs[index]))) < 4e-6);
    }

    void activationsMatchFormulas() {
        const auto computeGelu = [](double x) {
            return 0.5 * x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
        };
        const Vector inputs = Vector::LinSpaced(203, -12, 12);
        Vector values = inputs;
        Vector derivatives = inputs;
        Vector gated = inputs;
        simd::applyGelu(getRowSpan(values, 0), getRowSpan(derivatives, 0));
        simd::applySwiglu(getRowSpan(gated, 0), getRowSpan(inputs, 0));
        for (Index index = 0; index < inputs.size(); ++index) {
            const double x = inputs[index];
            QVERIFY(std::abs(values[index] - computeGelu(x)) < 2e-6);
            QVERIFY(std::abs(derivatives[index] - (computeGelu(x + 1e-5) - computeGelu(x - 1e-5)) / 2e-5) < 1e-5);
            QVERIFY(std::abs(gated[index] - x * x / (1 + std::exp(-x))) < 4e-5);
        }
    }

    void normalizationMatchesFormula() {
        const Matrix rows = Random(3).nextNormalMatrix(3, 21).array() + 2;
        const auto x = rows.row(0).array();
        Vector out(21);
        simd::normalizeVector(getRowSpan(rows, 0), {rows.row(1).data(), rows.row(2).data(), 1e-5F}, getRowSpan(out, 0),
                              nullptr);
        CHECK_CLOSE(out,
                    ((x - x.mean()) / std::sqrt((x - x.mean()).square().mean() + 1e-5F) * rows.row(1).array() +
                     rows.row(2).array())
                        .matrix(),
                    1e-5);
        simd::normalizeVector(getRowSpan(rows, 0), {rows.row(1).data(), nullptr, 1e-5F}, getRowSpan(out, 0), nullptr);
        CHECK_CLOSE(out, (x / std::sqrt(x.square().mean() + 1e-5F) * rows.row(1).array()).matrix(), 1e-5);
    }

    void compareIntegersSetsExpectedBits() {
        std::array<std::int64_t, 64> ascending{};
        std::array<std::int64_t, 64> zeros{};
        std::iota(ascending.begin(), ascending.end(), -9);
        std::array<Word, 1> bits{};
        simd::compareIntegers(ascending.data(), zeros.data(), false, bits);
        QCOMPARE(bits[0], Word{0x1FF});
        simd::compareIntegers(ascending.data(), zeros.data(), true, bits);
        QCOMPARE(bits[0], Word{0x200});
    }

    void setBitsInRangeMatchesComparisons() {
        Matrix values = Random(4).nextNormalMatrix(1, 147);
        values(0, 70) = std::numeric_limits<float>::quiet_NaN();
        std::vector<Word> bits(getWordCount(values.size()));
        simd::setBitsInRange(getRowSpan(values, 0), -0.5F, 1, bits);
        for (Index index = 0; index < std::ssize(bits) * wordBits; ++index)
            QCOMPARE(getBit(bits, index), index < values.size() && values(0, index) >= -0.5F && values(0, index) <= 1);
    }

    void parallelForCoversRangeAndRethrows() {
        std::atomic<Index> total = 0;
        parallelFor(1'001, 7, 1e9, [&](Range chunk) { total += chunk.size(); });
        QCOMPARE(total.load(), 1'001);
        const auto throwInChunk = [](Range chunk) {
            if (chunk.begin == 50)
                throw Error("chunk 50");
        };
        CHECK_THROWS_MESSAGE("chunk 50", parallelFor(100, 1, 1e9, throwInChunk));
    }
};

QTEST_GUILESS_MAIN(KernelsTest)
#include "kernels_test.moc"
