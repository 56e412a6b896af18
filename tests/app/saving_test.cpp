#include "app/document/saved_data.h"
#include "app/document/scene_file.h"
#include "app/lessons/lesson_edits.h"
#include "app/views/check/check_settings.h"
#include "app/views/common/evaluator.h"
#include "app/views/common/import/import.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "core/base/random.h"
#include "core/formats/files.h"
#include "tests/support/window_driver.h"

#include <QApplication>
#include <QLineEdit>
#include <QProcess>
#include <QTemporaryDir>

#ifdef Q_OS_UNIX
#include <csignal>
#include <sys/resource.h>
#endif

using namespace maskscope;

namespace {

constexpr qint64 maxReadBytes = 1 << 30;

/// The content of scenes/version1.maskscope if `tokenCount` is 70: imports, escaped text and non-finite numbers.
SceneFile createNonDefaultFile(Index tokenCount) {
    SceneFile file;
    Scene& scene = file.snapshot.scene;
    scene.source.example.setSentence("<b>\"a\" b\\ 日本 😀");
    scene.source.imported = ImportedSource::fromScores(
        StridedMatrix::fromMatrix(Random(1).nextNormalMatrix(tokenCount, tokenCount), "scores.npy"));
    scene.source.kind = SourceKind::Imported;
    scene.masking = {createRuleFromMask(shareMask(Mask("window(3)", 70, 70))), {MaskingMethod::Add, -2.5F}};
    scene.masking.rule.setCellOverride({0, 3}, true, tokenCount, tokenCount);
    scene.training = {{Expression("tril(1)")}, 4'000'000'000, std::make_shared<const QString>("one\ntwo"), "mine.txt"};
    auto& check = scene.viewSettings.edit<CheckSettings>();
    check.matrix = std::make_shared<const StridedMatrix>(
        StridedMatrix::fromMatrix(Matrix{{NAN, minusInfinity}, {-0.0F, 1e-9F}}, "odd", DType::BFloat16));
    check.exampleCode = "nan";
    auto& generation = scene.viewSettings.edit<GenerateSettings>();
    generation.sampling = {false, 0.7F, 5, 0.9F, 11};
    generation.appendToken(3, scene.masking);
    generation.appendToken(4, scene.masking);
    file.snapshot.display = {.selectedCell = {4, 2},
                             .zoomRect = QRectF(1, 1, 4, 4),
                             .encoding = MaskEncoding::Block,
                             .sidePanel = SidePanel::None,
                             .firstCoveredRow = 5};
    editLesson(file.lesson, [&](Lesson& lesson) {
        lesson.steps = {{.snapshot = file.snapshot, .question = Question{"row-sum", "What?"}}, {.snapshot = {{scene}}}};
    });
    file.lesson.stepIndex = 1;
    return file;
}

Matrix computeWeights(const SceneInput& input) {
    return Evaluator().evaluateAttention(input).getAttention().compute(Stage::Weights);
}

/// Runs `test` of this executable in a child process, which the caller kills.
void startChildProcess(QProcess& process, const char* test, const QString& path) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("CHILD_FILE", path);
    process.setProcessEnvironment(environment);
    process.start(QCoreApplication::applicationFilePath(), {test});
}

} // namespace

class SavingTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void roundTripPreservesImportsAndLesson() {
        for (const Index tokenCount : {8, 100}) {
            const SceneFile saved = createNonDefaultFile(tokenCount);
            const QByteArray bytes = serializeScene(getSceneSchema(), saved);
            const SceneFile opened = parseScene(getSceneSchema(), bytes, "file");
            QCOMPARE(serializeScene(getSceneSchema(), opened), bytes);
            CHECK_CLOSE(computeWeights(opened.snapshot), computeWeights(saved.snapshot), 0);
            QCOMPARE(opened.snapshot.display, saved.snapshot.display);
            QCOMPARE(opened.snapshot.scene.viewSettings.get<GenerateSettings>().sampling,
                     saved.snapshot.scene.viewSettings.get<GenerateSettings>().sampling);
            QCOMPARE(opened.snapshot.scene.source.imported.scores,
                     opened.lesson.content->steps[0].snapshot.scene.source.imported.scores);
        }
    }

    /// The second step of the fixture sets every field of format 1; scene_format_test checks those values.
    void roundTripPreservesEveryField() {
        Snapshot expected = loadScene(getSceneSchema(), getDataPath("scenes/every-field.maskscope"))
                                .lesson.content->steps.at(1)
                                .snapshot;
        expected.scene.viewSettings.edit<CheckSettings>().isApiChosen = true;
        expected.scene.viewSettings.edit<GenerateSettings>().appendToken(10, {{Expression("triu")}, {}});
        Snapshot actual = parseScene(getSceneSchema(), serializeScene(getSceneSchema(), {expected}), "file").snapshot;

        // Imports compare by pointer, so compare each by value and then share it.
        const auto shareIfEqual = [](auto& actualData, const auto& expectedData) {
            if (actualData && toJson(*actualData) == toJson(*expectedData))
                actualData = expectedData;
        };
        for (const auto member : {&ExampleSource::embeddings, &ExampleSource::queryWeights, &ExampleSource::keyWeights,
                                  &ExampleSource::valueWeights})
            shareIfEqual(actual.scene.source.example.*member, expected.scene.source.example.*member);
        for (const auto member : {&ImportedSource::queries, &ImportedSource::keys, &ImportedSource::values})
            shareIfEqual(actual.scene.source.imported.*member, expected.scene.source.imported.*member);
        shareIfEqual(actual.scene.training.corpus, expected.scene.training.corpus);
        shareIfEqual(actual.scene.viewSettings.edit<CheckSettings>().matrix,
                     expected.scene.viewSettings.get<CheckSettings>().matrix);
        QCOMPARE(actual, expected);
    }

    /// The file is permanent: every later version must load all its values.
    void loadSceneReadsVersionOne() {
        QCOMPARE(
            serializeScene(getSceneSchema(), loadScene(getSceneSchema(), getDataPath("scenes/version1.maskscope"))),
            serializeScene(getSceneSchema(), createNonDefaultFile(70)));
    }

    void parseSceneReportsCorruptField_data() {
        QTest::addColumn<QByteArray>("bytes");
        const QByteArray validBytes = serializeScene(getSceneSchema(), createNonDefaultFile(8));
        const auto wrapScene = [](const QByteArray& json) {
            return R"({"format": "maskscope", "version": 1, "scene": )" + json + '}';
        };
        const std::vector<std::pair<const char*, QByteArray>> cases{
            {"not valid JSON", validBytes.left(validBytes.size() / 2)},
            {"not a Maskscope file", "{}"},
            {"newer Maskscope, in format 3", QByteArray(validBytes).replace("\"version\": 2", "\"version\": 3")},
            {"scene.layer must be a non-negative integer", wrapScene(R"({"layer": -1})")},
            {"“scene.colour” is unknown", wrapScene(R"({"colour": 1})")},
            {"scene.mask.method must be one of", wrapScene(R"({"mask": {"method": "x"}})")},
            {"ends too early", wrapScene(R"({"mask": {"expression": "k <"}})")},
            {"source.imported requires", wrapScene(R"({"source": {"kind": "imported"}})")},
            {"but words has 1 entries", wrapScene(R"({"source": {"example": {"words": ["a"]}}})")},
            {"an entry in data", wrapScene(R"({"check": {"matrix": 0}})")},
            {"no such lesson step", wrapScene(R"({}, "lesson": {"steps": []})")},
            {"bytes that its shape requires", QByteArray(validBytes).replace("\"bits\": \"", "\"bits\": \"AAAA")}};
        for (const auto& [cause, bytes] : cases)
            QTest::newRow(cause) << bytes;
    }
    void parseSceneReportsCorruptField() {
        QFETCH(QByteArray, bytes);
        CHECK_THROWS_MESSAGE(QTest::currentDataTag(), parseScene(getSceneSchema(), bytes, "file"));
    }

    void modelPathIsRelativeToSceneFile() {
        const QTemporaryDir directory;
        QVERIFY(QDir(directory.path()).mkpath("teacher/model"));
        copyDirectory(getDataPath("reference/llama"), directory.filePath("teacher/model"));
        Snapshot snapshot;
        setModelName(snapshot, directory.filePath("teacher/model"));
        saveScene(getSceneSchema(), {snapshot}, directory.filePath("teacher/a.maskscope"));
        QVERIFY(QDir(directory.path()).rename("teacher", "student"));
        QCOMPARE(loadScene(getSceneSchema(), directory.filePath("student/a.maskscope")).snapshot.scene.modelName,
                 directory.filePath("student/model"));
    }

    void unsavedChangesRequireConfirmation() {
        const QTemporaryDir directory;
        writeFile(directory.filePath("damaged.maskscope"), "{");
        WindowDriver driver;
        driver.pressKey(Qt::Key_T);
        driver.pressKey(Qt::Key_Q, Qt::ControlModifier);
        driver.clickDialogButton("Cancel");
        QVERIFY(driver.window.isVisible() && driver.window.isWindowModified());

        driver.pressKey(Qt::Key_O, Qt::ControlModifier);
        driver.acceptFileDialog(directory.filePath("damaged.maskscope"));
        CHECK_CONTAINS(driver.waitForMessage(), "not valid JSON");
        QVERIFY(driver.getMaskText() == "triu" && driver.getDocument().isModified());

        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        QVERIFY(QDir(directory.path()).mkdir("gone"));
        driver.acceptFileDialog(directory.filePath("gone/a.maskscope"));
        QVERIFY(!driver.window.isWindowModified());
        QVERIFY(QDir(directory.filePath("gone")).removeRecursively());
        driver.pressKey(Qt::Key_M);
        driver.pressKey(Qt::Key_Q, Qt::ControlModifier);
        driver.clickDialogButton("Save");
        CHECK_CONTAINS(driver.waitForMessage(), "Cannot write");
        QVERIFY(driver.window.isVisible() && driver.window.isWindowModified());

        QVERIFY(QDir(directory.path()).mkdir("gone"));
        driver.pressKey(Qt::Key_Q, Qt::ControlModifier);
        driver.clickDialogButton("Save");
        QTRY_VERIFY(!driver.window.isVisible());
        QVERIFY(loadScene(getSceneSchema(), directory.filePath("gone/a.maskscope"))
                    .snapshot.scene.masking.rule.expression.isNone());
    }

    void failingSceneSavesAndOpensWithoutAnExtension() {
        const QTemporaryDir directory;
        WindowDriver driver;
        driver.typeText("maskField", "q % k == 0");
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.acceptFileDialog(directory.filePath("a"));
        QVERIFY(QFile::rename(directory.filePath("a.maskscope"), directory.filePath("plain")));
        driver.pressKey(Qt::Key_N, Qt::ControlModifier);
        QCOMPARE(driver.getMaskText(), "tril");
        driver.window.getFileController().openFile(directory.filePath("plain"));
        driver.waitUntilIdle();
        QCOMPARE(driver.getMaskText(), "q % k == 0");
        CHECK_CONTAINS(driver.waitForMessage(), "Division by zero");
    }

    void undoAndCancelLeaveTheSavedSceneOnScreen() {
        const QTemporaryDir directory;
        const auto gate = std::make_shared<GatedEvaluator>();
        WindowDriver driver({}, gate);
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.acceptFileDialog(directory.filePath("a"));
        driver.pressKey(Qt::Key_T);
        gate->setRule(createMaskRule("tril", GatedEvaluator::Behaviour::Block));
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QTRY_VERIFY(driver.window.findChild<QWidget*>("cancel")->isVisible());
        driver.clickWidget("cancel");
        QCOMPARE(driver.findWidget<QLineEdit>("maskField")->text(), "tril");
        QVERIFY(!driver.window.isWindowModified() && driver.window.getEditor().viewState.isFrameOutdated());
        CHECK_CONTAINS(driver.waitForMessage(), "has not been computed");
        gate->setRule({});
        driver.clickWidget("retryEvaluation");
        QCOMPARE(driver.getFrame().scene, Scene());
    }

    void windowAppearsBeforeItsFirstFrame() {
        for (const QString& view : getSceneSchema().viewIds) {
            const auto gate = std::make_shared<GatedEvaluator>(createMaskRule("", GatedEvaluator::Behaviour::Block));
            SceneInput input;
            input.navigation.viewId = view;
            WindowDriver driver(input, gate);
            QVERIFY(driver.window.isVisible() && driver.window.getEditor().getFrame() == nullptr);
            QTRY_VERIFY(driver.window.findChild<QWidget*>("cancel")->isVisible());
            gate->setRule({});
            driver.waitUntilIdle();
            QVERIFY(driver.getFrame() == input);
        }
    }

    void saveAsksWhenTheFileChangedOnDisk() {
        const QTemporaryDir directory;
        const QString path = directory.filePath("a.maskscope");
        saveScene(getSceneSchema(), {}, path);
        WindowDriver driver;
        driver.window.getFileController().openFile(path);
        driver.waitUntilIdle();
        Snapshot other;
        setMaskExpression(other.scene, "window(2)");
        saveScene(getSceneSchema(), {other}, path);
        driver.pressKey(Qt::Key_T);
        for (const auto& [reply, savedMask] : {std::array{"Cancel", "window(2)"}, {"Replace", "triu"}}) {
            driver.pressKey(Qt::Key_S, Qt::ControlModifier);
            CHECK_CONTAINS(WindowDriver::getDialogText(), "a.maskscope has changed on disk");
            driver.clickDialogButton(reply);
            QCOMPARE(loadScene(getSceneSchema(), path).snapshot.scene.masking.rule.expression.getText(), savedMask);
        }
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(WindowDriver::getDialogText(), "");
    }

    void quitWaitsForARunningExport() {
        std::atomic<bool> mayFinish = false;
        WindowDriver driver;
        driver.window.getEditor().tasks.startTask([&](const CancelToken& cancel) {
            while (!mayFinish && !cancel.isCancelled())
                QTest::qSleep(1);
            return nullptr;
        });
        // Not through the driver, which would wait for the export.
        QTest::keyClick(driver.window.windowHandle(), Qt::Key_Q, Qt::ControlModifier);
        CHECK_CONTAINS(WindowDriver::getDialogText(), "still exporting");
        QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Return);
        QTest::qWait(20);
        QVERIFY(driver.window.isVisible());
        mayFinish = true;
        QTRY_VERIFY(!driver.window.isVisible());
    }

    void desktopLaunchKeepsWindowForCorruptFile() {
        const QTemporaryDir directory;
        writeFile(directory.filePath("damaged.maskscope"), "{");
        QProcess program; // it inherits the offscreen platform, which counts as a display
        program.start(MASKSCOPE_PROGRAM, {directory.filePath("damaged.maskscope")});
        program.setReadChannel(QProcess::StandardError);
        QTRY_VERIFY_WITH_TIMEOUT(program.peek(4'096).contains("not valid JSON"), 60'000);
        QVERIFY(!program.waitForFinished(300));
        program.kill();
        program.waitForFinished();
    }

    void failedWritePreservesOldFile() {
#ifdef Q_OS_UNIX
        const QTemporaryDir directory;
        const QString path = directory.filePath("a.maskscope");
        saveScene(getSceneSchema(), {}, path);
        const SceneFile large = createNonDefaultFile(300);
        rlimit originalLimit{};
        getrlimit(RLIMIT_FSIZE, &originalLimit);
        const rlimit reducedLimit{100'000, originalLimit.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &reducedLimit);
        const QString message = captureErrorMessage([&] { saveScene(getSceneSchema(), large, path); });
        setrlimit(RLIMIT_FSIZE, &originalLimit);
        CHECK_CONTAINS(message, "Cannot write");
        QCOMPARE(readFile(path, maxReadBytes), serializeScene(getSceneSchema(), {}));
        QCOMPARE(QDir(directory.path()).entryList(QDir::Files).size(), 1);
#else
        QSKIP("RLIMIT_FSIZE is available only on Unix");
#endif
    }

    void killDuringSaveLeavesValidFile() {
        if (const QString path = qEnvironmentVariable("CHILD_FILE"); !path.isEmpty())
            for (const QByteArray bytes = serializeScene(getSceneSchema(), createNonDefaultFile(600));;)
                writeFile(path, bytes);
        const QTemporaryDir directory;
        for (int round = 0; round < 5; ++round) {
            const QString path = directory.filePath(QString::number(round) + ".maskscope");
            QProcess child;
            startChildProcess(child, QTest::currentTestFunction(), path);
            QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(path), 60'000);
            QTest::qSleep(1 + round);
            child.kill();
            child.waitForFinished();
            QCOMPARE(loadScene(getSceneSchema(), path).snapshot.scene.source.imported.scores->rows(), 600);
        }
    }

    void recoveryFileRestoresSceneAfterKill() {
        if (qEnvironmentVariableIsSet("CHILD_FILE")) {
            WindowDriver driver;
            driver.typeText("maskField", "window(2)");
            QTest::qWait(600'000);
        }
        QDir recovery(qEnvironmentVariable("XDG_DATA_HOME") + "/maskscope/recovery");
        const auto listRecoveryFiles = [&] { return QDir(recovery.path()).entryInfoList({"*.maskscope"}); };
        QVERIFY(qEnvironmentVariableIsSet("XDG_DATA_HOME") && recovery.removeRecursively());
        QProcess child;
        startChildProcess(child, QTest::currentTestFunction(), "unused");
        QTRY_VERIFY_WITH_TIMEOUT(!listRecoveryFiles().isEmpty() &&
                                     readFile(listRecoveryFiles()[0].filePath(), maxReadBytes).contains("window(2)"),
                                 60'000);
        QVERIFY(!RecoveryFile::findAbandoned()); // its process still lives
        child.kill();
        child.waitForFinished();
        {
            WindowDriver driver;
            driver.clickWidget("acceptOffer");
            QVERIFY(driver.getMaskText() == "window(2)" && driver.window.isWindowModified());
        }
        QVERIFY(listRecoveryFiles().isEmpty());
    }
};

QTEST_MAIN(SavingTest)
#include "saving_test.moc"
