#include "app/document/scene_file.h"
#include "app/views/registry.h"
#include "core/base/random.h"
#include "core/formats/files.h"
#include "tests/support/window_driver.h"

#include <QDirIterator>
#include <QLabel>
#include <QTemporaryDir>

using namespace maskscope;

namespace {

QDir getRecoveryDirectory() {
    return {qEnvironmentVariable("XDG_DATA_HOME") + "/maskscope/recovery"};
}

SceneFile createSceneFile(const QString& expression) {
    SceneFile sceneFile;
    setMaskExpression(sceneFile.snapshot.scene, expression);
    return sceneFile;
}

QStringList listDataFiles() {
    QStringList paths;
    for (QDirIterator files(getRecoveryDirectory().path(), {"*.json"}, QDir::Files, QDirIterator::Subdirectories);
         files.hasNext();)
        paths.append(files.next());
    return paths;
}

} // namespace

class RecoveryTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void init() {
        QVERIFY(qEnvironmentVariableIsSet("XDG_DATA_HOME"));
        QFile::remove(getRecoveryDirectory().path());
        QVERIFY(getRecoveryDirectory().removeRecursively());
    }
    void cleanup() { init(); }

    void restoredCopyAsksBeforeItReplacesANewerFile() {
        const QTemporaryDir directory;
        const QString path = directory.filePath("talk.maskscope");
        saveScene(getSceneSchema(), {}, path);
        RecoveryFile().saveCopy(getSceneSchema(), createSceneFile("window(2)"), {path, readFileStamp(path)});
        saveScene(getSceneSchema(), createSceneFile("prefix(3)"), path);

        WindowDriver driver;
        const QString offer = driver.findWidget<QLabel>("offerMessage")->text();
        CHECK_CONTAINS(offer, "talk.maskscope, from");
        CHECK_CONTAINS(offer, QString::number(QFileInfo(path).lastModified().date().year()));
        CHECK_CONTAINS(offer, "do not include what was saved to that file");
        driver.clickWidget("acceptOffer");
        QCOMPARE(driver.getMaskText(), "window(2)");
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        CHECK_CONTAINS(WindowDriver::getDialogText(), "changed on disk");
        driver.clickDialogButton("Cancel");
        QCOMPARE(loadScene(getSceneSchema(), path).snapshot.scene.masking,
                 createSceneFile("prefix(3)").snapshot.scene.masking);
    }

    void findAbandonedIgnoresALockWithNoLiveProcess_data() {
        QTest::addColumn<QByteArray>("lock");
        QTest::newRow("empty") << QByteArray();
        QTest::newRow("another computer") << QByteArray("1\nmaskscope\nanother-computer\n0123\n4567\n");
    }
    void findAbandonedIgnoresALockWithNoLiveProcess() {
        QFETCH(QByteArray, lock);
        RecoveryFile().saveCopy(getSceneSchema(), {}, {});
        writeFile(getRecoveryDirectory().entryInfoList({"*.maskscope"}).at(0).filePath() + ".lock", lock);
        QTRY_VERIFY(RecoveryFile::findAbandoned());
    }

    void findAbandonedSkipsALiveCopy() {
        RecoveryFile file;
        file.saveCopy(getSceneSchema(), {}, {});
        QTest::qSleep(20); // the lock is then older than its stale time
        QVERIFY(!RecoveryFile::findAbandoned());
    }

    void unchangedDataIsWrittenOnce() {
        SceneFile sceneFile;
        sceneFile.snapshot.scene.source.imported =
            ImportedSource::fromScores(StridedMatrix::fromMatrix(Random(1).nextNormalMatrix(200, 200), "scores"));
        RecoveryFile file;
        file.saveCopy(getSceneSchema(), sceneFile, {});
        const QStringList dataFiles = listDataFiles();
        QCOMPARE(dataFiles.size(), 1);
        file.removeCopy();
        flipTriangle(sceneFile.snapshot.scene);
        file.saveCopy(getSceneSchema(), sceneFile, {});
        QCOMPARE(listDataFiles(), dataFiles); // each write takes a new name
        QCOMPARE(serializeScene(getSceneSchema(), file.loadCopy(getSceneSchema())),
                 serializeScene(getSceneSchema(), sceneFile));
        file.saveCopy(getSceneSchema(), {}, {});
        QCOMPARE(listDataFiles(), QStringList());
    }

    void writeFailureIsReportedOnce() {
        QVERIFY(QDir().mkpath(QFileInfo(getRecoveryDirectory().path()).path()));
        writeFile(getRecoveryDirectory().path(), "a file in the directory's way");
        WindowDriver driver;
        driver.pressKey(Qt::Key_T);
        CHECK_CONTAINS(driver.waitForMessage(), "recovery copy cannot be written");
        driver.pressKey(Qt::Key_M);
        driver.window.getFileController().getRecoveryWriter().updateCopy();
        driver.waitUntilIdle();
        QVERIFY(!driver.window.findChild<QLabel*>("errorMessage")->isVisible());
    }
};

QTEST_MAIN(RecoveryTest)
#include "recovery_test.moc"
