#include "app/rendering/captions.h"
#include "app/views/compare/compare_layout.h"
#include "app/views/leak/leak_layout.h"
#include "core/formats/files.h"
#include "tests/support/window_driver.h"

#include <QApplication>
#include <QClipboard>

#include <QLabel>
#include <QLineEdit>
#include <QSlider>
#include <QTableView>
#include <QTemporaryDir>

using namespace maskscope;
using Kind = HitRegion::Kind;

namespace {

SceneInput createRandomInput(Index tokenCount) {
    SceneInput input;
    input.scene.source.kind = SourceKind::Random;
    input.scene.source.randomTokenCount = tokenCount;
    return input;
}

} // namespace

class ExploreTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void opensOnTheWorkedExample() {
        WindowDriver driver;
        QCOMPARE(driver.getFrame().queryLabels[driver.getInteraction().selectedCell.row], "with");
        QCOMPARE(QApplication::focusWidget(), driver.findWidget("figure"));
        QVERIFY(driver.window.centralWidget()->minimumSizeHint().width() <= 1'280);
        QCOMPARE(describeRow(driver.getFrame(), SoftmaxRowTrace(driver.getFrame().getAttention(), 3)),
                 "“one” and “step” held 30% of this row. The 4 visible weights each grow ×1.43, so the row still sums "
                 "to 1.");
    }

    void keysAndButtonsSwitchTheMask() {
        WindowDriver driver;
        driver.clickWidget("triangles", "triu");
        QCOMPARE(driver.getWeights()(5, 5), 1.0F);
        driver.clickWidget("options");
        driver.clickWidget("offsetUp");
        QCOMPARE(driver.getMaskText(), "triu(1)");
        driver.pressKey(Qt::Key_T);
        QCOMPARE(driver.findWidget<QLineEdit>("maskField")->text(), "tril(-1)");
        driver.pressKey(Qt::Key_M);
        QCOMPARE(driver.getMaskText(), "none");
        driver.pressKey(Qt::Key_M);
        QCOMPARE(driver.getMaskText(), "tril(-1)");
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier, 5);
        QCOMPARE(driver.getScene(), Scene());
        driver.pressKey(Qt::Key_Y, Qt::ControlModifier, 2);
        QCOMPARE(driver.getMaskText(), "triu(1)");
    }

    void maskChangeAnimatesToFinalColors() {
        WindowDriver driver;
        const auto getCellColor = [&](Cell cell) {
            return driver.findWidget("figure")->grab().toImage().pixelColor(driver.getCellCenter("figure", cell) +
                                                                            QPoint(0, 16));
        };
        const QColor maxWeightColor = Theme().weightColormap.back();
        QCOMPARE(getCellColor({0, 0}), maxWeightColor);
        bool hasFaded = false;
        connect(&driver.window.getEditor().viewState, &ViewState::changed, this,
                [&] { hasFaded = hasFaded || driver.getInteraction().previousFrame; });
        driver.pressKey(Qt::Key_T);
        QTRY_VERIFY(hasFaded && !driver.getInteraction().previousFrame);
        QCOMPARE(getCellColor({5, 5}), maxWeightColor);
        QVERIFY(getCellColor({0, 0}) != maxWeightColor);
    }

    void selectionAndHoverAreShared() {
        WindowDriver driver;
        driver.clickWidget(driver.findWidget("figure"), driver.getCellCenter("figure", {1, 4}));
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{1, 4}));
        driver.pressKey(Qt::Key_Down);
        driver.pressKey(Qt::Key_Right, {}, 3);
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{2, 5}));
        driver.clickWidget(driver.findWidget("strip"),
                           driver.findHitRegion("strip", Kind::Token, 4).rect.center().toPoint());
        QCOMPARE(driver.getInteraction().selectedCell.row, 4);

        const QImage inspector = driver.findWidget("rowInspector")->grab().toImage();
        QTest::mouseMove(driver.window.windowHandle(),
                         driver.findWidget("figure")->mapTo(&driver.window, driver.getCellCenter("figure", {2, 0})));
        QCOMPARE(driver.getInteraction().hoveredCell, (Cell{2, 0}));
        QVERIFY(driver.findWidget("rowInspector")->grab().toImage() != inspector);
    }

    void playbackRevealsOneTokenPerStep() {
        WindowDriver driver;
        const Matrix fullWeights = driver.getWeights();
        driver.pressKey(Qt::Key_Space, {}, 3);
        CHECK_CLOSE(driver.getWeights(), fullWeights.topLeftCorner(3, 3), 0);
        QCOMPARE(describePredictionTask(driver.getFrame(), driver.getInteraction().selectedCell.row),
                 "Row 2 is one prediction problem: it may read 3 tokens and must predict “with”.");
        driver.pressKey(Qt::Key_Backspace);
        QCOMPARE(driver.getWeights().rows(), 2);
        driver.clickWidget("revealPlay");
        QTRY_COMPARE_WITH_TIMEOUT(driver.getWeights().rows(), 6, 20'000);
        QVERIFY(!driver.getDocument().getUndoStack().canUndo());
    }

    void failingEditStaysUntilEscapeUndoesIt() {
        WindowDriver driver;
        driver.typeText("maskField", "window(2) | q % k == 0");
        CHECK_CONTAINS(driver.waitForMessage(), "Division by zero");
        QTRY_VERIFY(driver.window.getEditor().viewState.isFrameOutdated());
        QCOMPARE(driver.findWidget<QLabel>("evaluationPointer")->text(), "window(2) | q % k == 0\n            ^^^^^");
        QCOMPARE(driver.getMaskText(), "window(2) | q % k == 0");
        QCOMPARE(driver.getFrame().scene.masking.rule.expression.getText(), "window(2) ");
        driver.pressKey(Qt::Key_Escape);
        QCOMPARE(driver.findWidget<QLineEdit>("maskField")->text(), "tril");
        QCOMPARE(driver.getFrame().scene, Scene());
        QCOMPARE(QApplication::focusWidget(), driver.findWidget("figure"));
        QVERIFY(!driver.window.findChild<QLabel*>("evaluationMessage")->isVisible());
    }

    void maskOfAnotherSizeGetsANote() {
        SceneInput input;
        input.scene.masking.rule.imported = shareMask(Mask("tril", 3, 3));
        WindowDriver driver(input);
        driver.typeText("maskField", "imported");
        CHECK_CONTAINS(driver.waitForMessage(), "PyTorch would raise");
    }

    void rejectedTextChangesNothing() {
        WindowDriver driver;
        driver.clickWidget("options");
        for (const auto& [field, text, cause] : {std::array{"fillField", "big", "“big” is not one"},
                                                 {"fillField", "nan", "NaN"},
                                                 {"textField", "", "text is empty"},
                                                 {"queryCount", "0", "number of queries"}}) {
            driver.typeText(field, text);
            CHECK_CONTAINS(driver.waitForMessage(), cause);
            QCOMPARE(driver.getScene(), Scene());
        }
        driver.pressKey(Qt::Key_Escape);
        QCOMPARE(driver.findWidget<QLineEdit>("queryCount")->text(), "");
        QVERIFY(!driver.window.findChild<QLabel*>("errorMessage")->isVisible());
    }

    void wordsAndVectorsAreEditedLive() {
        WindowDriver driver;
        const Matrix original = driver.getFrame().getAttention().getScores().getKeys();
        driver.typeText("textField", "<b>a & %1 trip starts here now");
        QCOMPARE(driver.getFrame().keyLabels, (QStringList{"<b>a", "&", "%1", "trip", "starts", "here", "now"}));
        CHECK_CLOSE(driver.getFrame().getAttention().getScores().getKeys().topRows(6), original, 0);

        driver.clickWidget("editVectors");
        auto* table = driver.findWidget<QTableView>("vectorTable");
        driver.clickWidget(table->viewport(), table->visualRect(table->model()->index(0, 1)).center());
        QTest::keyClicks(QApplication::focusWidget(), "-2.5");
        driver.waitUntilIdle();
        QCOMPARE(driver.getFrame().getAttention().getScores().getKeys()(0, 1), -2.5F);
        driver.pressKey(Qt::Key_Return);
        QTRY_COMPARE(QApplication::focusWidget(), driver.findWidget("figure"));
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getFrame().getAttention().getScores().getKeys()(0, 1), 0.15F);
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getScene(), Scene());
    }

    void typedSentenceMatchesReferenceAttention() {
        WindowDriver driver;
        driver.selectDropdownItem("source", "Built-in");
        driver.typeText("textField", "Mia found a red kite. Then");
        driver.selectDropdownItem("layer", "Layer 1");
        driver.pressKey(Qt::Key_H, {}, 2);
        CHECK_CLOSE(driver.getWeights(),
                    parseJsonMatrix(readJson("reference/builtin.json")["masks"]["tril"]["attention"][1][2]), 1e-5);
    }

    void invalidFileLeavesSceneUnchanged() {
        WindowDriver driver;
        const QTemporaryDir directory;
        const auto openPath = [&](const char* choice, const QString& path) {
            driver.selectDropdownItem("source", choice);
            driver.acceptFileDialog(path);
        };
        openPath("A matrix from", getDataPath("matrices/pandas_tokens.scores6.csv"));
        driver.clickWidget("import");
        QTRY_COMPARE(driver.getFrame().keyLabels[1], "cat");
        writeFile(directory.filePath("ragged.csv"), "1,2\n3\n");
        openPath("A matrix from", directory.filePath("ragged.csv"));
        CHECK_CONTAINS(driver.waitForMessage(), "ragged");
        openPath("Model from", directory.path());
        QTRY_VERIFY(driver.waitForMessage().contains("config.json"));
        driver.clickWidget("undoLastEdit");
        QCOMPARE(driver.getFrame().keyLabels[1], "cat");
        openPath("Model from", getDataPath("reference/llama"));
        QTRY_VERIFY(driver.getFrame().model && driver.getFrame().model->config.architecture->modelType == "llama");
    }

    void paintingIsOneUndoStepForEachStroke() {
        WindowDriver driver;
        driver.clickWidget("paint");
        driver.dragMouse(driver.findWidget("figure"), driver.getCellCenter("figure", {0, 1}),
                         driver.getCellCenter("figure", {0, 5}));
        QCOMPARE(driver.getFrame().getAttention().getMask().countVisibleKeys(0), 6);
        driver.pressKey(Qt::Key_X);
        driver.pressKey(Qt::Key_Left, Qt::ShiftModifier);
        QCOMPARE(driver.getFrame().getAttention().getMask().countVisibleKeys(0), 4);
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getFrame().getAttention().getMask().countVisibleKeys(0), 6);
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getScene(), Scene());
    }

    void galleryAndFillSliderEditMasking() {
        WindowDriver driver;
        driver.clickWidget("gallery");
        driver.clickWidget("maskGallery", "Sliding window");
        QCOMPARE(driver.getMaskText(), "window(2)");
        auto* width = driver.findWidget<QSlider>("presetSlider");
        driver.clickWidget(width, {width->width() - 3, width->height() / 2});
        QCOMPARE(driver.getMaskText(), "window(3)");

        auto* fill = driver.findWidget<QSlider>("fillSlider");
        driver.dragMouse(fill, {fill->width() - 6, fill->height() / 2}, {0, fill->height() / 2});
        QCOMPARE(driver.getScene().masking.config.fillValue, 0.0F);
        QVERIFY(driver.getFrame().heatmap.full->maxHiddenWeight > 0.1F);
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getScene().masking.config.fillValue, minusInfinity);
        driver.clickWidget("options");
        driver.selectDropdownItem("method", "softmax, then × mask");
        CHECK_CONTAINS(describeRow(driver.getFrame(), SoftmaxRowTrace(driver.getFrame().getAttention(), 0)),
                       "the row sums to 0.21");
    }

    void codePanelTracksMask() {
        WindowDriver driver;
        driver.clickWidget("inspectorTabs", "Code");
        driver.clickWidget("options");
        driver.typeText("queryCount", "2");
        driver.clickWidget("alignment", "top-left");
        driver.pressKey(Qt::Key_X);
        driver.clickWidget("apis", "NumPy");
        driver.clickWidget("copyCode");
        CHECK_CONTAINS(QGuiApplication::clipboard()->text(), "rows, n = 2, 6");
        CHECK_CONTAINS(QGuiApplication::clipboard()->text(), "block = np.triu(ones, k=1)\nblock[1, ");
    }

    void longSequenceZoomsPansAndResamples() {
        WindowDriver driver(createRandomInput(1'500));
        QWidget* figure = driver.findWidget("figure");
        QVERIFY(!driver.getFrame().heatmap.full->grid.isFullResolution());
        driver.scrollWheel(figure, driver.getCellCenter("figure", {900, 600}), 12);
        const QRectF zoomed = driver.findHitRegion("figure", Kind::Grid).cells;
        QCOMPARE(driver.findHitRegion("figure", Kind::Grid, 1).cells, zoomed);
        QVERIFY(zoomed.width() < 30 && zoomed.contains(600, 900));
        const PooledAttention& zoomedPooling = *driver.getFrame().heatmap.zoomed;
        const auto [rows, keys] = zoomedPooling.grid.region;
        CHECK_CLOSE(zoomedPooling.stages.at(Stage::Weights),
                    driver.getFrame().getAttention().compute(Stage::Weights, rows).middleCols(keys.begin, keys.size()),
                    0);

        const QPoint middle = driver.findHitRegion("figure", Kind::Grid).rect.center().toPoint();
        driver.dragMouse(figure, middle, middle + QPoint(60, 0));
        QVERIFY(driver.findHitRegion("figure", Kind::Grid).cells.left() < zoomed.left() - 2);
        driver.clickWidget(figure,
                           driver.findHitRegion("figure", Kind::Minimap).rect.topLeft().toPoint() + QPoint(2, 2));
        QVERIFY(driver.findHitRegion("figure", Kind::Grid).cells.top() < 60);
        driver.pressKey(Qt::Key_0);
        QVERIFY(!driver.getInteraction().zoomRect);

        QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2, middle, middle,
                                  middle, 1, {});
        QCoreApplication::sendEvent(figure, &pinch);
        QCOMPARE(driver.getInteraction().zoomRect.value_or(QRectF()).width(), 750);
        driver.scrollWheel(driver.findWidget("rowInspector"),
                           driver.findHitRegion("rowInspector", Kind::Table).rect.center().toPoint(), -2);
        QCOMPARE(driver.findHitRegion("rowInspector", Kind::Table).cells.top(), 6);
    }

    void modelLayoutsRespondToControls() {
        WindowDriver driver;
        driver.selectLayout("Heads");
        driver.clickWidget(driver.findWidget("figure"),
                           driver.findHitRegion("figure", Kind::Item, 6).rect.center().toPoint());
        QCOMPARE((std::pair{driver.getScene().layerIndex, driver.getScene().headIndex}),
                 (std::pair<Index, Index>{1, 2}));

        driver.selectLayout("Leak test");
        QCOMPARE(getInfluence(driver.getFrame()).byLayer[3](0, 1), 0.0F);
        driver.pressKey(Qt::Key_M);
        QVERIFY(getInfluence(driver.getFrame()).byLayer[3](0, 1) > 0);
        driver.typeText("replacement", "cat");
        QCOMPARE(driver.getFrame().getTokenLabel(getInfluence(driver.getFrame()).replacement.token), " cat");

        driver.selectLayout("Compare");
        const auto arePreviewsEqual = [&] {
            const auto& result = driver.getFrame().getResult<CompareResult>();
            return result.preview && result.pinnedPreview &&
                   result.preview->continuation == result.pinnedPreview->continuation;
        };
        QVERIFY(!arePreviewsEqual());
        driver.clickWidget("pin");
        QVERIFY(arePreviewsEqual());
    }
};

QTEST_MAIN(ExploreTest)
#include "explore_test.moc"
