#include "app/export/export.h"
#include "app/lessons/grading.h"
#include "app/views/common/evaluator.h"
#include "app/views/leak/leak_layout.h"
#include "tests/support/answers.h"
#include "tests/support/checks.h"
#include "tests/support/claims.h"
#include "tests/support/program.h"
#include "tests/support/reference_row.h"

using namespace maskscope;

namespace {

const QString sentence =
    QStringLiteral("Mary found a red ball. Then she gave the ball to Sam, and he ran to the park.");

Matrix computeLastResidual(const Model& model, const TokenIds& tokens, const Masking& masking) {
    const Mask mask(masking.rule, std::ssize(tokens), std::ssize(tokens));
    KvCache cache;
    const Sequence sequence{tokens, &mask, &cache};
    Activations activations;
    runForwardPass(model, {&sequence, 1}, masking.config, activations);
    return activations.residual;
}

SceneInput createLeakInput() {
    SceneInput input;
    input.navigation.layoutId = "leak";
    input.scene.sentence = {sentence};
    input.scene.source.kind = SourceKind::Model;
    return input;
}

/// The leak count and reach that follow from the mask alone, for an exact masking method.
std::pair<Index, Index> predictLeakCountAndReach(const Mask& mask, Index layerCount) {
    const Index count = mask.getKeyCount();
    const Matrix dependencies = Matrix::NullaryExpr(
        count, count, [&](Index row, Index key) { return row == key || mask.isVisible(row, key) ? 1.0F : 0.0F; });
    Matrix paths = Matrix::Identity(count, count);
    for (Index layer = 0; layer < layerCount; ++layer)
        paths = dependencies * paths;
    Index leakCount = 0;
    Index reach = 0;
    for (Index row = 0; row < count; ++row) {
        for (Index key = 0; key < count; ++key) {
            leakCount += key > row && paths(row, key) > 0 ? 1 : 0;
            reach = std::max(reach, paths(row, key) > 0 ? row - key : 0);
        }
    }
    return {leakCount, reach};
}

} // namespace

class LeakTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void prefixReuseEqualsFullPassesAndSkipsOnlyIndependentRows() {
        const auto model = loadModel(builtinModelName);
        const TokenIds tokens = model->tokenizer->encode(sentence);
        const Index count = std::ssize(tokens);
        const Replacement replacement = Replacement::fromWord(*model);
        const Index triangle = count * (count + 1) / 2;
        const std::vector<std::pair<Masking, Index>> cases{
            {{{Expression("tril")}, {}}, triangle},
            {{{Expression("window(3)")}, {}}, triangle},
            {{{Expression("prefix(4)")}, {}}, triangle + 1 + 2 + 3},
            {{{Expression("tril | (q == 2 & k == 5)")}, {}}, triangle + 1 + 2 + 3},
            {{{Expression("tril(1)")}, {}}, count * count},
            {{{Expression("tril")}, {MaskingMethod::Fill, -3}}, count * count},
            {{{Expression("tril")}, {MaskingMethod::After}}, count * count},
        };
        for (const auto& [masking, expectedRowCount] : cases) {
            Influence influence;
            VariantProgress progress;
            completeInfluence(
                influence, *model, tokens,
                {masking.rule, masking.config, replacement, {3, 4}, 1, [&](const VariantProgress& latest) {
                     progress = latest;
                 }});
            QCOMPARE(progress.computedRowCount, count + expectedRowCount);
            QCOMPARE(progress.totalRowCount, progress.computedRowCount);

            const Matrix baseline = computeLastResidual(*model, tokens, masking);
            Matrix expected(count, count);
            for (Index column = 0; column < count; ++column) {
                TokenIds variant = tokens;
                variant[column] = replacement.getReplacementFor(tokens[column]);
                expected.col(column) = (computeLastResidual(*model, variant, masking) - baseline).rowwise().norm();
            }
            CHECK_CLOSE(influence.byLayer[0], expected, 1e-4);
            QVERIFY(((influence.byLayer[0].array() == 0) == (expected.array() == 0)).all());
        }
    }

    void roundingFollowsItsDefinition() {
        SceneInput input = createLeakInput();
        setMaskExpression(input.scene, "none");
        const auto frame = Evaluator().evaluate(input);
        const auto run = [&](const Masking& masking) {
            return computeLastResidual(*frame->model, frame->tokens, masking);
        };
        const Vector minThreshold = 1e-5F * run(input.scene.masking).rowwise().norm();
        const Vector noise = 10 * (run({}) - run({{}, {MaskingMethod::AfterRenormalize}})).rowwise().norm();
        CHECK_CLOSE(getInfluence(*frame).roundingByLayer.back(), minThreshold.cwiseMax(noise), 1e-8);

        input.scene.masking = {{}, {MaskingMethod::AfterRenormalize}};
        const Vector renormalizedMinThreshold = 1e-5F * run(input.scene.masking).rowwise().norm();
        CHECK_CLOSE(getInfluence(*Evaluator().evaluate(input)).roundingByLayer.back(),
                    renormalizedMinThreshold.cwiseMax(noise.maxCoeff()), 1e-8);
    }

    void influenceCommandCountsLeaksButNotRounding() {
        const auto run = [](const QStringList& options) {
            return runForJson(QStringList{"influence", "--text", "Mary found a red ball. Then she"} + options);
        };
        const auto renormalized = run({"--method", "after-renormalize"});
        QVERIFY(!Matrix(parseJsonMatrix(renormalized["influence"]).triangularView<Eigen::StrictlyUpper>()).isZero(0));
        QCOMPARE(renormalized["leak_count"].toInt(-1), 0);
        QCOMPARE(run({"--mask", "none"})["leak_count"].toInt(), 28);
        QCOMPARE(run({"--mask", "window(2)", "--method", "after-renormalize"})["reach"].toInt(), 4);
    }

    void describeInfluenceReportsNan() {
        const Influence influence{{Matrix{{1, NAN}, {1, 1}}}, {Vector::Zero(2)}, {true, true}};
        CHECK_CONTAINS(describeInfluence(influence, 0), "No verdict: 1 distance is NaN");
    }

    void partialFrameHasThePriorityColumnAndNoVerdict() {
        for (const Index priorityKey : {-1, 7}) {
            std::vector<std::shared_ptr<const Frame>> frames;
            const auto complete = Evaluator().evaluateRequest(
                {.input = createLeakInput(),
                 .priorityKey = priorityKey,
                 .publishPartialFrame = [&](SharedFrame frame) { frames.push_back(std::move(frame)); },
                 .partialFrameInterval = {}});
            QVERIFY(getInfluence(*complete).isComplete());

            const Frame& first = *frames.at(0);
            const Index column = priorityKey < 0 ? getDefaultSelectedCell(*complete).key : priorityKey;
            QCOMPARE(getInfluence(first).countMeasuredColumns(), 1);
            QVERIFY(getInfluence(first).isColumnMeasured[column]);
            CHECK_CLOSE(Matrix(getInfluence(first).byLayer[3].col(column)),
                        Matrix(getInfluence(*complete).byLayer[3].col(column)), 0);
            QVERIFY(
                !gradeResponse(requireAnswer("future-leaks", first, {}), {.number = {}, .choiceIndex = 1, .cells = {}})
                     .has_value());

            const QString svg = renderSvg(createPagePainter(frames[0], createInteractionState(first)), {});
            CHECK_CONTAINS(svg, "No verdict yet");
            CHECK_CONTAINS(svg, "not measured yet");
            QVERIFY(!svg.contains("No leak"));
        }
    }

    void cancelledLeakTestResumes() {
        std::stop_source stopSource;
        const CancelToken cancel{stopSource.get_token()};
        std::vector<Index> measuredCounts;
        Evaluator evaluator;
        EvaluationRequest request{.input = createLeakInput(), .priorityKey = 2, .partialFrameInterval = {}};
        request.publishPartialFrame = [&](const std::shared_ptr<const Frame>& frame) {
            measuredCounts.push_back(getInfluence(*frame).countMeasuredColumns());
            stopSource.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, evaluator.evaluateRequest(request, cancel));
        request.priorityKey = 5;
        const auto resumed = evaluator.evaluateRequest(request);
        QCOMPARE(measuredCounts.at(1), 2);
        CHECK_CLOSE(getInfluence(*resumed).byLayer[3],
                    getInfluence(*Evaluator().evaluate(createLeakInput())).byLayer[3], 0);
    }

    void describeInfluenceMatchesMaskPaths() {
        ClaimChecker checker;
        Evaluator evaluator;
        for (int seed = 0; seed < 80 && !QTest::currentTestFailed(); ++seed) {
            Random random(seed);
            SceneInput input;
            input.navigation.layoutId = "leak";
            input.scene.masking = createRandomMasking(random);
            input.scene.source.kind = SourceKind::Model;
            input.scene.sentence.ids = createRandomTokens(random, 5);
            const auto frame = evaluator.evaluate(input);
            const MaskingConfig& config = input.scene.masking.config;
            const Mask& mask = frame->getAttention().getMask();
            // Under the other methods, each row depends on hidden tokens too.
            const bool isEffectivelyExact =
                config.isExact() || config.method == MaskingMethod::AfterRenormalize ||
                (config.usesFill() && config.fillValue <= -1e4F && mask.findEmptyRows().empty());
            const Index layer = random.nextIndex(2);
            DisplayState display;
            display.viewOptions.edit<LeakOptions>().layerIndex = layer;
            const auto [leakCount, reach] = predictLeakCountAndReach(mask, layer + 1);
            const Matrix future = getInfluence(*frame).byLayer[layer].triangularView<Eigen::StrictlyUpper>();
            const auto isLeakCount = [&](const QStringList& parts) {
                const Index count = parts[0].toInt();
                return isEffectivelyExact
                           ? count == leakCount
                           : (future.array() > 0.01F).count() <= count && count <= (future.array() > 0).count();
            };
            const auto isReach = [&](const QStringList& parts) {
                return !isEffectivelyExact || matchesCount(parts[0], reach);
            };
            const auto hasNoLeak = [&](const QStringList&) { return leakCount == 0 && future.maxCoeff() < 1e-3F; };
            const std::vector<Claim> claims{
                {"The future leaks: in # of 10 cases a later token moves an earlier position", isLeakCount},
                {R"(Yes\. It does in # cases?)", isLeakCount},
                {R"(^No(?: leak:|\.))", hasNoLeak},
                {"no token moves an earlier position at all", [&](const QStringList&) { return future.isZero(0); }},
                {"Every such distance is exactly 0", [&](const QStringList&) { return future.isZero(0); }},
                {"earlier positions move only by rounding", [&](const QStringList&) { return !future.isZero(0); }},
                {"Every such distance is 0 or only float32 rounding",
                 [&](const QStringList&) { return !future.isZero(0); }},
                {"A change reaches at most # positions? ahead", isReach},
                {"^#, after (?:1 layer|2 layers)", isReach}};
            for (const QString& text : {describeInfluence(getInfluence(*frame), layer),
                                        requireAnswer("future-leaks", *frame, display).explanation,
                                        requireAnswer("reach", *frame, display).explanation})
                checker.checkText(text, claims, describeScene(input, seed));
        }
        QCOMPARE(checker.getUnusedPatterns(), "");
    }
};

QTEST_MAIN(LeakTest)
#include "leak_test.moc"
