#include "app/rendering/captions.h"
#include "app/rendering/text.h"
#include "app/views/common/evaluator.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/generate/generate_view.h"
#include "core/formats/files.h"
#include "tests/support/answers.h"
#include "tests/support/claims.h"
#include "tests/support/program.h"
#include "tests/support/reference_row.h"
#include "tests/support/window_driver.h"

#include <QTemporaryDir>

using namespace maskscope;

namespace {

SceneInput createGenerateInput(const ModelText& prompt = GenerateSettings().prompt) {
    SceneInput input;
    input.navigation.viewId = generateViewId;
    input.scene.viewSettings.edit<GenerateSettings>().prompt = prompt;
    return input;
}

/// The probabilities after the last of `tokens`. The first `cachedCount` tokens come from a pass of their own.
DoubleArray computeNextProbabilities(const Model& model, const TokenIds& tokens, const Masking& masking,
                                     Index cachedCount) {
    KvCache cache;
    Activations activations;
    for (const Index count : {cachedCount, std::ssize(tokens)}) {
        if (count == 0)
            continue;
        const Mask mask(masking.rule, count, count);
        const Sequence sequence{std::span(tokens).first(count), &mask, &cache};
        runForwardPass(model, {&sequence, 1}, masking.config, activations);
    }
    Matrix logits;
    computeLogits(model, activations.lastHiddenState.bottomRows(1), logits);
    return computeSoftmax(logits.row(0).cast<double>());
}

/// What the newest token of a frame in Generate changed.
struct ReferenceStep {
    explicit ReferenceStep(const Frame& frame) : tokenCount(std::ssize(frame.tokens)) {
        const SceneInput& input = frame;
        probabilities = computeNextProbabilities(*frame.model, frame.tokens, input.scene.masking, 0);
        if (input.scene.viewSettings.get<GenerateSettings>().generatedTokens.empty())
            return;
        cacheError =
            (computeNextProbabilities(*frame.model, frame.tokens, input.scene.masking, tokenCount - 1) - probabilities)
                .abs()
                .maxCoeff();
        Decoder decoder(frame.model);
        decoder.runForward(std::span(frame.tokens).first(tokenCount - 1), input.scene.masking.rule,
                           input.scene.masking.config);
        const Attention previous(decoder.getHeadScores(input.scene.layerIndex, input.scene.headIndex),
                                 input.scene.masking.rule, input.scene.masking.config);
        rowChanges.resize(tokenCount - 1);
        for (Index row = 0; row < tokenCount - 1; ++row) {
            const ReferenceRow before(previous, row);
            ReferenceRow after(frame.getAttention(), row);
            doesMaskChangeRows = doesMaskChangeRows || after.keep[tokenCount - 1] > 0 ||
                                 (after.keep.head(tokenCount - 1) != before.keep).any();
            after.weights.head(tokenCount - 1) -= before.weights;
            rowChanges[row] = after.weights.abs().maxCoeff();
        }
    }

    /// Changes between the two thresholds count either way.
    [[nodiscard]] bool isChangedRowCount(Index count) const {
        return (rowChanges > 1e-4).count() <= count && count <= (rowChanges > 1e-7).count();
    }

    Index tokenCount;
    DoubleArray probabilities;
    DoubleArray rowChanges;
    double cacheError = 0;
    bool doesMaskChangeRows = false;
};

std::vector<Claim> createStepClaims(const Frame& frame, const ReferenceStep& step) {
    const Index rowCount = getStep(frame).forwardStats.computedRowCount;
    const Index tokenCount = step.tokenCount;
    const auto isRecomputed = [=](const QStringList&) { return rowCount == tokenCount; };
    const auto isPrompt = [&](const QStringList&) {
        return frame.scene.viewSettings.get<GenerateSettings>().generatedTokens.empty();
    };
    return {
        {"The rows above the newest did not change, so their keys and values are reused",
         [&, rowCount](const QStringList&) {
             return step.isChangedRowCount(0) && step.cacheError == 0 && rowCount == 1;
         }},
        {R"(The prompt went through in one pass\. Each step will add a row and a column)", isPrompt},
        {"No earlier row of this head changed", [&](const QStringList&) { return step.isChangedRowCount(0); }},
        {R"(# earlier rows? changed \(●\))",
         [&](const QStringList& parts) { return step.isChangedRowCount(parts[0].toInt()); }},
        {"The cache is off",
         [&](const QStringList&) { return !frame.scene.viewSettings.get<GenerateSettings>().useCache; }},
        {"so every row was computed again", isRecomputed},
        {"A new token changes what earlier rows may read", [&](const QStringList&) { return step.doesMaskChangeRows; }},
        {"This method does not guarantee that",
         [&](const QStringList&) { return !frame.scene.masking.config.isExact(); }},
        {"A hidden token still affects their weights",
         [&](const QStringList&) {
             return !step.doesMaskChangeRows && frame.scene.masking.config.method != MaskingMethod::AfterRenormalize;
         }},
        {"so those rows cannot be reused", [&](const QStringList&) { return (step.rowChanges > 0).all(); }},
        {"so the cache is not used", isRecomputed},
        {R"((?:The prompt takes|This step computes) # rows?)",
         [=](const QStringList& parts) { return matchesCount(parts[0], rowCount); }},
        {R"(\(# scores?\)(?: in each head)?)",
         [=](const QStringList& parts) { return matchesCount(parts[0], rowCount * tokenCount); }},
        {"Feeding everything again would compute # scores",
         [=](const QStringList& parts) { return matchesCount(parts[0], tokenCount * tokenCount); }},
        {"A cache would be off by # in a probability",
         [&](const QStringList& parts) { return step.cacheError > 5e-5 && matchesNumber(parts[0], step.cacheError); }},
        {"A cache needs only # scores",
         [&, tokenCount](const QStringList& parts) {
             return step.cacheError < 2e-4 && matchesCount(parts[0], tokenCount);
         }},
        {"For this token, a cache would agree to within #",
         [&](const QStringList& parts) { return step.cacheError <= parts[0].toDouble() + 1e-6; }},
        {"so it needs only the mask's last row: .*", [=](const QStringList&) { return rowCount == 1; }},
        {"so it needs the whole # × # mask: .*",
         [=](const QStringList& parts) {
             return rowCount == tokenCount && matchesCount(parts[0], tokenCount) && parts[0] == parts[1];
         }},
    };
}

} // namespace

class GenerateTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void stepsBackAndResets() {
        WindowDriver driver;
        driver.pressKey(Qt::Key_2, Qt::ControlModifier);
        QCOMPARE(driver.getDecodedText(), "Your journey");
        driver.pressKey(Qt::Key_Space, {}, 3);
        const Matrix fiveTokenWeights = driver.getWeights();
        driver.clickWidget("step");
        QCOMPARE(driver.getDecodedText(), "Your journey starts with one step");
        CHECK_CLOSE(driver.getWeights().topLeftCorner(5, 5), fiveTokenWeights, 0);
        QCOMPARE(driver.getInteraction().selectedCell.row, 5);
        driver.pressKey(Qt::Key_Backspace);
        driver.clickWidget("back");
        QCOMPARE(driver.getDecodedText(), "Your journey starts with");
        driver.clickWidget("reset");
        QCOMPARE(driver.getDecodedText(), "Your journey");
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getDecodedText(), "Your journey starts with");
        driver.clickWidget("views", "Explore");
        QCOMPARE(driver.getFrame().keyLabels[1], "journey");
    }

    void rapidStepsAreQueued() {
        WindowDriver driver(createGenerateInput());
        for (int press = 0; press < 10; ++press)
            QTest::keyClick(driver.window.windowHandle(), Qt::Key_Space);
        QTRY_COMPARE_WITH_TIMEOUT(driver.getSettings<GenerateSettings>().generatedTokens.size(), 10U, 60'000);
    }

    void clicksAppendCandidateAndSelectRow() {
        WindowDriver driver(createGenerateInput({"Mia found a"}));
        const TokenId thirdCandidate = getStep(driver.getFrame()).nextPrediction.top[2].token;
        driver.clickWidget(driver.findWidget("candidates"),
                           driver.findHitRegion("candidates", HitRegion::Kind::Item, 2).rect.center().toPoint());
        QCOMPARE(driver.getSettings<GenerateSettings>().generatedTokens, TokenIds{thirdCandidate});
        driver.clickWidget(driver.findWidget("matrix"), driver.getCellCenter("matrix", {1, 0}));
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{1, 0}));
        const QImage after = driver.findWidget("matrix")->grab().toImage();
        driver.clickWidget("beforeAfter", "Before");
        QVERIFY(driver.getOptions<GenerateOptions>().showsUnmasked &&
                driver.findWidget("matrix")->grab().toImage() != after);
    }

    void samplingMatchesCli() {
        WindowDriver driver(createGenerateInput({"Mia"}));
        driver.typeText("temperature", "1.3");
        driver.typeText("topK", "20");
        driver.typeText("seed", "5");
        driver.pressKey(Qt::Key_Return);
        driver.pressKey(Qt::Key_Space, {}, 8);
        driver.pressKey(Qt::Key_Backspace, {}, 3);
        driver.pressKey(Qt::Key_Space, {}, 3);
        QCOMPARE(driver.getDecodedText(), runForJson({"generate", "--text", "Mia", "--temperature", "1.3", "--top-k",
                                                      "20", "--seed", "5", "--steps", "8"})["text"]
                                              .toString());
        driver.typeText("topP", "7");
        CHECK_CONTAINS(driver.waitForMessage(), "Top-p must be");
    }

    void ignoredGenerationSettingsAreNamed() {
        const QTemporaryDir directory;
        copyDirectory(getDataPath("reference/llama"), directory.path());
        writeFile(directory.filePath("generation_config.json"), R"({"repetition_penalty": 1.3})");
        SceneInput input = createGenerateInput();
        setModelName(input, directory.path());
        WindowDriver driver(input);
        CHECK_CONTAINS(driver.waitForMessage(), "repetition_penalty");
    }

    void stepReportsComputedAndChangedRows() {
        WindowDriver driver(createGenerateInput());
        driver.pressKey(Qt::Key_Space, {}, 2);
        QCOMPARE(getStep(driver.getFrame()).forwardStats.computedRowCount, 1);
        const Candidate cached = getStep(driver.getFrame()).nextPrediction.chosen;
        driver.clickWidget("cacheMode", "Feed again");
        QCOMPARE(getStep(driver.getFrame()).forwardStats.computedRowCount, 4);
        QCOMPARE(getStep(driver.getFrame()).nextPrediction.chosen.probability, cached.probability);
        QCOMPARE(getStep(driver.getFrame()).changedRows, std::vector<bool>(3, false));

        driver.clickWidget("cacheMode", "Reuse");
        driver.pressKey(Qt::Key_M);
        QCOMPARE(getStep(driver.getFrame()).changedRows, std::vector<bool>(3, true));
        CHECK_CONTAINS(describeStep(driver.getFrame()), "those rows cannot be reused");
        driver.clickWidget("triangles", "triu");
        CHECK_CONTAINS(describeEdgeCase(driver.getFrame()), "ignores every earlier word");
        driver.typeText("maskField", "tril & pad(0, 1)");
        CHECK_CONTAINS(describeEdgeCase(driver.getFrame()), "hides the newest token from itself");
    }

    void slowModeStepsThroughPhases() {
        WindowDriver driver(createGenerateInput());
        driver.clickWidget("slow");
        for (const GenerationPhase phase :
             {GenerationPhase::Mask, GenerationPhase::Attend, GenerationPhase::Predict, GenerationPhase::Append}) {
            QCOMPARE(driver.getOptions<GenerateOptions>().phase, phase);
            QCOMPARE(driver.getDecodedText(), "Your journey");
            QCOMPARE(driver.findWidget<FigureWidget>("candidates")->getHitRegions().empty(),
                     phase < GenerationPhase::Predict);
            driver.pressKey(Qt::Key_Space);
        }
        QCOMPARE(driver.getDecodedText(), "Your journey starts");
        driver.pressKey(Qt::Key_Backspace);
        QVERIFY(driver.getDecodedText() == u"Your journey" &&
                driver.getOptions<GenerateOptions>().phase == GenerationPhase::Append);
    }

    void playStopsAtEosToken() {
        WindowDriver driver(createGenerateInput({"Mia found a red kite. Then she gave the kite to Sam. The end"}));
        driver.clickWidget("play");
        QTRY_COMPARE_WITH_TIMEOUT(getStep(driver.getFrame()).stopReason, StopReason::EosToken, 60'000);
        QVERIFY(!driver.findWidget("step")->isEnabled() && !driver.findWidget("play")->isEnabled());
        driver.pressKey(Qt::Key_Space);
        QCOMPARE(driver.getSettings<GenerateSettings>().generatedTokens.size(), 2U);
    }

    void generationStopsAtMaxLength() {
        WindowDriver driver(createGenerateInput({{}, TokenIds(127, 97)}));
        driver.pressKey(Qt::Key_Space, {}, 3);
        QCOMPARE(driver.getFrame().tokens.size(), 128U);
        QCOMPARE(getStep(driver.getFrame()).stopReason, StopReason::MaxLength);
    }

    void stepCaptionsMatchReference() {
        ClaimChecker checker;
        Evaluator evaluator;
        for (int seed = 0; seed < 150 && !QTest::currentTestFailed(); ++seed) {
            Random random(seed);
            SceneInput input;
            input.navigation.viewId = generateViewId;
            input.scene.masking = createRandomMasking(random);
            input.scene.layerIndex = random.nextIndex(4);
            input.scene.viewSettings.edit<GenerateSettings>().prompt.ids = createRandomTokens(random, 3);
            for (const TokenId token : createRandomTokens(random, random.nextIndex(4)))
                input.scene.viewSettings.edit<GenerateSettings>().appendToken(token, input.scene.masking);
            input.scene.viewSettings.edit<GenerateSettings>().useCache = random.nextIndex(4) > 0;
            input.scene.viewSettings.edit<GenerateSettings>().sampling = {
                .greedy = random.nextIndex(2) == 0, .temperature = 0.5F, .topK = 3};
            const Frame frame = evaluator.evaluateAttention(input);
            const ReferenceStep step(frame);
            for (const QString& text : {describeStep(frame), describeStepCost(frame), describeMaskPhase(frame)})
                checker.checkText(text, createStepClaims(frame, step), describeScene(input, seed));

            TokenId topToken = 0;
            const double probability = step.probabilities.maxCoeff(&topToken);
            const auto isTopToken = [&](const QStringList& parts) {
                return parts[0] == quoteToken(frame.getTokenLabel(topToken)) && matchesPercent(parts[1], probability);
            };
            checker.checkText(requireAnswer("next-token", frame, {}).explanation, {{"@, with %", isTopToken}},
                              describeScene(input, seed));
        }
        QCOMPARE(checker.getUnusedPatterns(), "");
    }
};

QTEST_MAIN(GenerateTest)
#include "generate_test.moc"
