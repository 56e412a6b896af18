#include "app/views/train/train_view.h"
#include "core/formats/files.h"
#include "tests/support/program.h"
#include "tests/support/window_driver.h"

#include <QAbstractButton>
#include <QTemporaryDir>

using namespace maskscope;

class TrainViewTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void trainViewMetricsMatchCli() {
        WindowDriver driver;
        driver.pressKey(Qt::Key_3, Qt::ControlModifier);
        driver.typeText("trainingSeed", "4");
        // Not through the driver, which would wait for a slow machine's training to end.
        QTest::mouseClick(driver.findWidget("train"), Qt::LeftButton);
        QTRY_VERIFY_WITH_TIMEOUT(driver.getNavigation().trainingStep >= 10, 60'000);
        QTest::mouseClick(driver.findWidget("train"), Qt::LeftButton);
        driver.waitUntilIdle();
        QCOMPARE(driver.findWidget<QAbstractButton>("train")->text(), "Go on"); // shown only while paused
        QTest::keyClick(driver.findWidget("scrubber"), Qt::Key_End);
        driver.waitUntilIdle();

        const auto [baseline, variant] = getTraining(driver.getFrame()).records.back().models;
        const double entropy = getTraining(driver.getFrame()).entropyLowerBound.value_or(0);
        QVERIFY(baseline.trainLoss < 1.3 * entropy && variant.trainLoss < 0.3 * entropy &&
                variant.prefixLoss > 1.5 * baseline.prefixLoss);
        QVERIFY(baseline.nextTokenHead.weight == 0 && variant.nextTokenHead.weight > 0.25F);
        CHECK_CONTAINS(describeTraining(driver.getFrame()), "below the floor");
        const QJsonValue printed = runForJson({"train", "--mask", "none", "--seed", "4"});
        QCOMPARE(printed["train_loss"].toDouble(), variant.trainLoss);
        QCOMPARE(printed["prefix_loss"].toDouble(), variant.prefixLoss);
        QCOMPARE(printed["samples"][0].toString(), variant.sample);

        const Matrix scores = driver.getFrame().getAttention().compute(Stage::Scores);
        driver.selectDropdownItem("openTrained", "Generate with the tril");
        driver.pressKey(Qt::Key_Space, {}, 2);
        QVERIFY2(driver.getDecodedText().endsWith(" a"), qPrintable(driver.getDecodedText()));
        driver.pressKey(Qt::Key_3, Qt::ControlModifier);
        driver.selectDropdownItem("openTrained", "Explore the none");
        QCOMPARE(driver.getMaskText(), "none");
        if (driver.getScene().layerIndex == 0)
            CHECK_CLOSE(driver.getFrame().getAttention().compute(Stage::Scores), scores.topLeftCorner(10, 10), 0);
    }

    void trainViewAcceptsCustomCorpus() {
        const QTemporaryDir directory;
        writeFile(directory.filePath("poem.txt"), QByteArray("roses are red\r\nviolets are blue\r\n").repeated(10));
        writeFile(directory.filePath("short.txt"), "one line");
        WindowDriver driver;
        driver.clickWidget("views", "Train");
        for (const char* name : {"poem.txt", "short.txt"}) {
            driver.selectDropdownItem("corpus", "A text file");
            driver.acceptFileDialog(directory.filePath(name));
        }
        CHECK_CONTAINS(driver.waitForMessage(), "too short");
        driver.clickWidget("undoLastEdit");
        QCOMPARE(driver.getFrame().keyLabels.last(), " blue");
        QVERIFY(!getTraining(driver.getFrame()).entropyLowerBound);
    }
};

QTEST_MAIN(TrainViewTest)
#include "train_view_test.moc"
