#include "app/views/check/check_settings.h"
#include "app/views/check/check_view.h"
#include "core/diagnosis/error_examples.h"

#include "tests/support/program.h"
#include "tests/support/window_driver.h"

#include <QApplication>
#include <QClipboard>
#include <QListWidget>
#include <QMimeData>
#include <QSpinBox>

using namespace maskscope;

namespace {

QString getSamplePath(const char* name) {
    return getDataPath(QStringLiteral("matrices/") + name);
}

QString getFirstFindingCode(WindowDriver& driver) {
    const auto& findings = driver.getFrame().getResult<CheckResult>().diagnosis->findings;
    return findings.empty() ? QStringLiteral("(none)") : findings[0].code;
}

} // namespace

class CheckTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void chosenApiSurvivesAPaste() {
        for (const auto& [choice, api] : {std::pair{"sdpa", TargetApi::Sdpa}, {"mha", TargetApi::Mha}}) {
            WindowDriver driver;
            driver.clickWidget("views", "Check");
            driver.selectDropdownItem("api", choice); // the example's own is mha
            driver.pasteText("[[1, 0], [1, 1]]");
            QVERIFY(driver.getSettings<CheckSettings>().matrix);
            QCOMPARE(driver.getSettings<CheckSettings>().api, api);
        }
    }

    void pastedMaskIsDiagnosedAndFixIsCopied() {
        WindowDriver driver;
        driver.pasteText("tensor([[False,  True,  True],\n [False, False,  True],\n [False, False, False]])");
        QCOMPARE(driver.getNavigation().viewId, checkViewId);
        QCOMPARE(getFirstFindingCode(driver), "(none)");
        driver.selectDropdownItem("api", "sdpa");
        QCOMPARE(getFirstFindingCode(driver), "inverted");
        driver.clickWidget("copyFix");
        QCOMPARE(QGuiApplication::clipboard()->text(), "mask = ~mask");
        driver.clickWidget(driver.findWidget("check"),
                           driver.findHitRegion("check", HitRegion::Kind::Item, 2).rect.center().toPoint());
        const HeatmapHandle findingCells = driver.getFrame().getResult<CheckResult>().findingCells;
        QVERIFY(driver.getFrame().extraHeatmaps.at(findingCells).attention->getMask() == Mask("triu(1)", 3, 3));

        driver.pasteText("tensor([[1., 0.,  ..., 0.]])");
        CHECK_CONTAINS(driver.waitForMessage(), "shortened");
        QCOMPARE(getFirstFindingCode(driver), "inverted");
        driver.typeText("expectField", "triu(1)");
        QCOMPARE(getFirstFindingCode(driver), "empty-row");
        driver.clickWidget("exploreMask");
        QCOMPARE(driver.getMaskText(), "imported");
        QCOMPARE(driver.getWeights()(1, 2), 1.0F);
    }

    void checkedMaskKeepsItsBiasInExplore() {
        WindowDriver driver;
        driver.clickWidget("views", "Check");
        driver.clickWidget("openMatrix");
        driver.acceptFileDialog(getDataPath("masks/alibi-mask.npy"));
        driver.clickWidget("exploreMask");
        QCOMPARE(driver.getScene().masking.rule.imported->getBias(5, 0), -10.0F);
    }

    void errorExamplesProduceTheirFinding() {
        WindowDriver driver;
        driver.pressKey(Qt::Key_4, Qt::ControlModifier);
        for (const MaskErrorExample& example : createErrorExamples()) {
            driver.selectDropdownItem("mistakes", example.matrix.name);
            QCOMPARE(getFirstFindingCode(driver), example.code);
        }
    }

    void droppedMultiArrayFileOpensImportDialog() {
        WindowDriver driver;
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(getDataPath("arrays/layouts.npz"))});
        QDragEnterEvent enter(QPoint(300, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent drop({300, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(&driver.window, &enter);
        QApplication::sendEvent(&driver.window, &drop);
        driver.waitUntilIdle();
        auto* roles = driver.findWidget<QListWidget>("roles");
        driver.clickWidget(roles->viewport(), roles->visualItemRect(roles->item(2)).center());
        QTest::keyClick(driver.findWidget<QSpinBox>("axis"), Qt::Key_Up);
        driver.clickWidget("import");
        QCOMPARE(driver.getFrame().getAttention().compute(Stage::Scores)(0, 1), 61.0F);
    }

    void checkCommandReportsJsonAndExitCode() {
        const QJsonValue valid = runForJson({"check", getSamplePath("npy_fortran.mask6.npy")});
        QCOMPARE(valid["reading"], "additive");
        QCOMPARE(valid["mask"], "tril");
        QCOMPARE(valid["findings"], QJsonArray());
        CHECK_CLOSE(parseJsonMatrix(valid["visible"]), parseJsonMatrix(readJson("matrices/truth.json")["keep6"]), 0);
        const ProgramResult invalid = runProgram({"check", "-", "--api", "SDPA"}, "1,0,0,0\n1,1,0,0\n");
        QCOMPARE(invalid.exitCode, 1);
        CHECK_CONTAINS(invalid.output, "misaligned: ");
        CHECK_CONTAINS(invalid.output, "mask = torch.ones(2, 4).bool().tril(2)");
        QCOMPARE(runProgram({"check", getSamplePath("torchsave.mask6.pt")}).exitCode, 2);
        QCOMPARE(
            runProgram({"check", getSamplePath("npy_bool.mask6.npy"), "--expect", getSamplePath("torch_4d.mask6.txt")})
                .exitCode,
            0);
    }

    void commandsSelectArraysAndReadMaskFiles() {
        const QString layouts = getDataPath("arrays/layouts.npz");
        CHECK_CONTAINS(runProgram({"compute", "--scores", layouts}).errors, "--array NAME");
        CHECK_CONTAINS(runProgram({"compute", "--scores", layouts + ":f2_big_F"}).errors, "--index 0,0");
        QCOMPARE(runForJson({"compute", "--scores", layouts, "--array", "i8_big_C", "--index", "1,0"})["scores"][0][2],
                 62);

        const Matrix expected =
            parseJsonMatrix(runForJson({"compute", "--scores", getSamplePath("npy.scores6.npy")})["weights"]);
        CHECK_CLOSE(parseJsonMatrix(runForJson({"compute", "--scores", getSamplePath("npz.both6.npz"), "--mask",
                                                getSamplePath("torch_bool_block.mask6.txt")})["weights"]),
                    expected, 0);
        const QJsonValue premasked =
            runForJson({"compute", "--scores", getSamplePath("torch_masked_inf.scores6.txt"), "--fill", "-1e9"});
        CHECK_CLOSE(parseJsonMatrix(premasked["weights"]), expected, 1e-4);
        CHECK_CLOSE(parseJsonMatrix(
                        runForJson({"compute", "--weights", getSamplePath("torch_softmax.weights6.txt")})["weights"]),
                    expected, 2e-4);
        QCOMPARE(runForJson({"generate", "--text", "Your journey", "--steps", "9", "--mask",
                             getSamplePath("npy.mask6.npy")})["ids"],
                 runForJson({"generate", "--text", "Your journey", "--steps", "9"})["ids"]);
        CHECK_CONTAINS(runProgram({"compute", "--embeddings", "-"}, "1,2\n3,nan\n").errors, "row 2, column 2 is NaN");
    }
};

QTEST_MAIN(CheckTest)
#include "check_test.moc"
