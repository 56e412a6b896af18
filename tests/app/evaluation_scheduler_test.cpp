#include "app/document/lesson.h"
#include "app/lessons/lesson_edits.h"
#include "app/views/common/evaluator.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/generate/generate_view.h"
#include "tests/support/checks.h"
#include "tests/support/gated_evaluator.h"

using namespace maskscope;

namespace {

using Status = EvaluationScheduler::Status;
using Behaviour = GatedEvaluator::Behaviour;

SceneInput createInput(const QString& expression) {
    SceneInput input;
    setMaskExpression(input.scene, expression);
    return input;
}

bool isCurrent(const EvaluationScheduler& scheduler, const SceneInput& input) {
    return scheduler.getCurrentFrame() && *scheduler.getCurrentFrame() == input;
}

void waitUntilIdle(const EvaluationScheduler& scheduler) {
    while (scheduler.isBusy())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

} // namespace

class EvaluationSchedulerTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void newestSceneSupersedesABlockedOne() {
        const auto gate = std::make_shared<GatedEvaluator>(createMaskRule("triu", Behaviour::Block));
        EvaluationScheduler scheduler(createInput("triu"), {}, gate->createFunction());
        QTRY_VERIFY(gate->isBlocking(createInput("triu")));
        QVERIFY(scheduler.isRunning() && !scheduler.getLatestFrame());
        for (const char* expression : {"window(2)", "window(3)", "window(4)"})
            scheduler.submitInput(createInput(expression));
        waitUntilIdle(scheduler);
        QVERIFY(isCurrent(scheduler, createInput("window(4)")));
        QCOMPARE(gate->getCallCount(), 2);
    }

    void lessonEditDoesNotRestartTheEvaluation() {
        const auto gate = std::make_shared<GatedEvaluator>(createMaskRule("triu", Behaviour::Block));
        DocumentState state{createInput("triu")};
        EvaluationScheduler scheduler(state, {}, gate->createFunction());
        captureStep(state, {});
        scheduler.submitInput(state);
        gate->setRule({});
        waitUntilIdle(scheduler);
        QVERIFY(isCurrent(scheduler, state));

        captureStep(state, {});
        scheduler.submitInput(state);
        QVERIFY(isCurrent(scheduler, state));
        QCOMPARE(gate->getCallCount(), 1);
    }

    void cancelKeepsTheLatestFrameUntilARetry() {
        const auto gate = std::make_shared<GatedEvaluator>(createMaskRule("triu", Behaviour::Block));
        EvaluationScheduler scheduler({}, {}, gate->createFunction());
        waitUntilIdle(scheduler);
        scheduler.submitInput(createInput("triu"));
        scheduler.cancelEvaluation();
        waitUntilIdle(scheduler);
        QCOMPARE(scheduler.getStatus(), Status::Cancelled);
        QVERIFY(!scheduler.getCurrentFrame() && scheduler.getLatestFrame()->scene == Scene());
        gate->setRule({});
        scheduler.retryEvaluation();
        waitUntilIdle(scheduler);
        QVERIFY(isCurrent(scheduler, createInput("triu")));
    }

    void unexpectedExceptionSetsFailedStatus() {
        const auto gate = std::make_shared<GatedEvaluator>(createMaskRule("triu", Behaviour::ThrowUnexpected));
        EvaluationScheduler scheduler(createInput("triu"), {}, gate->createFunction());
        waitUntilIdle(scheduler);
        QCOMPARE(scheduler.getStatus(), Status::Failed);
        CHECK_CONTAINS(scheduler.getError().message, "injected exception");
        scheduler.submitInput({});
        waitUntilIdle(scheduler);
        QCOMPARE(scheduler.getStatus(), Status::UpToDate);
    }

    void partialFrameIsShownButNeverCurrent() {
        const auto gate = std::make_shared<GatedEvaluator>(createMaskRule("tril", Behaviour::Block));
        EvaluationScheduler scheduler({}, {},
                                      [evaluate = gate->createFunction()](const auto& request, const auto& cancel) {
                                          request.publishPartialFrame(Evaluator().evaluate(request.input));
                                          return evaluate(request, cancel);
                                      });
        QTRY_VERIFY(scheduler.getLatestFrame());
        scheduler.submitInput({});
        QVERIFY(scheduler.isRunning() && !scheduler.getCurrentFrame());
    }

    void nextTokenIsPrefetched() {
        std::atomic<int> oneTokenEvaluationCount = 0;
        const auto gate = std::make_shared<GatedEvaluator>([&](const SceneInput& input) {
            oneTokenEvaluationCount +=
                input.scene.viewSettings.get<GenerateSettings>().generatedTokens.size() == 1 ? 1 : 0;
            return Behaviour::Evaluate;
        });
        SceneInput input;
        input.navigation.viewId = generateViewId;
        EvaluationScheduler scheduler(input, {}, gate->createFunction());
        QTRY_COMPARE_WITH_TIMEOUT(oneTokenEvaluationCount.load(), 1, 60'000);
        input.scene.viewSettings.edit<GenerateSettings>().appendToken(
            getStep(*scheduler.getCurrentFrame()).nextPrediction.chosen.token, input.scene.masking);
        scheduler.submitInput(input);
        waitUntilIdle(scheduler);
        QVERIFY(isCurrent(scheduler, input));
        QCOMPARE(oneTokenEvaluationCount.load(), 1);
    }

    void failedModelLeavesThePreviousOneLoaded() {
        SceneInput input;
        setModelName(input, builtinModelName);
        setInputText(input, QString(" kite").repeated(60));
        EvaluationScheduler scheduler(input, {}, createEvaluateFunction());
        waitUntilIdle(scheduler);
        const auto loaded = scheduler.getCurrentFrame()->model;
        for (const QString& name : {QString("/no/such/directory"), getDataPath("reference/gpt2")}) {
            SceneInput failing = input;
            setModelName(failing, name);
            scheduler.submitInput(failing);
            waitUntilIdle(scheduler);
            QCOMPARE(scheduler.getStatus(), Status::Failed);
        }
        CHECK_CONTAINS(scheduler.getError().message, "context holds 48");
        flipTriangle(input.scene);
        scheduler.submitInput(input);
        waitUntilIdle(scheduler);
        QCOMPARE(scheduler.getCurrentFrame()->model, loaded);
    }

    void keyLabelsLeaveExtraQueriesNumbered() {
        SceneInput input;
        input.scene.source.kind = SourceKind::Random;
        input.scene.source.randomTokenCount = 2;
        input.scene.source.queryCount = 3;
        input.scene.source.labels = {"a", "b"};
        QCOMPARE(Evaluator().evaluate(input)->queryLabels, (QStringList{"0", "1", "2"}));
    }
};

QTEST_GUILESS_MAIN(EvaluationSchedulerTest)
#include "evaluation_scheduler_test.moc"
