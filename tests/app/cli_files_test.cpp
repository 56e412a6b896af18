// What the commands do with the files that they read and write, and with text that reaches the terminal.

#include "app/document/scene_file.h"
#include "app/views/common/import/import.h"
#include "app/views/registry.h"
#include "core/formats/files.h"
#include "tests/support/checks.h"
#include "tests/support/program.h"

#include <QDir>
#include <QJsonDocument>
#include <QProcess>
#include <QRegularExpression>
#include <QTemporaryDir>

#include <filesystem>

#ifdef Q_OS_UNIX
#include <sys/stat.h>
#endif

using namespace maskscope;

namespace {

const QByteArray causalCsv = "1,0,0\n1,1,0\n1,1,1\n";

QString getSamplePath(const QString& name) {
    return getDataPath("masks/" + name);
}

SceneInput importFile(const QString& path, ImportRole role) {
    const MatrixFile file = MatrixFile::fromPath(path, getShapeHint(role));
    SceneInput imported;
    prepareImport(file, file.arrays[0], {}, role).apply(imported);
    return imported;
}

} // namespace

class CliFilesTest : public QObject {
    Q_OBJECT
    std::unique_ptr<QTemporaryDir> directory_;

    [[nodiscard]] QString getPath(const QString& name) const { return directory_->filePath(name); }

    QString createFile(const QString& name, const QByteArray& content) {
        writeFile(getPath(name), content);
        return getPath(name);
    }

    /// Each @ in `command` stands for the temporary directory.
    ProgramResult runCommand(const QString& command, const QByteArray& input = {}) {
        return runProgram(QProcess::splitCommand(command).replaceInStrings("@", directory_->path() + u'/'), input);
    }

    [[nodiscard]] QStringList listFiles() const {
        return QDir(directory_->path()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot, QDir::Name);
    }

private Q_SLOTS:
    void init() { directory_ = std::make_unique<QTemporaryDir>(); }

    void outputNeverReplacesAnInput_data() {
        QTest::addColumn<QString>("inputName");
        for (const char* command :
             {"compute --scores @in.csv --out @in.csv", "compute --embeddings @in.csv --out @./in.csv",
              "compute --query @other.csv --key @other.csv --value @in.csv --out @in.csv",
              "compute --random 3 --mask @in.csv --stage mask --out @in.csv"})
            QTest::newRow(command) << "in.csv";
        for (const char* command : {"render @in.svg --out @in.svg", "render --view compare --pin @in.svg --out @in.svg",
                                    "render --view check --expect @in.svg --out @in.svg"})
            QTest::newRow(command) << "in.svg";
        QTest::newRow("worksheet --scores @in-02.svg --out @in.svg") << "in-02.svg";
    }
    void outputNeverReplacesAnInput() {
        QFETCH(QString, inputName);
        createFile("other.csv", causalCsv);
        const QString inputPath = createFile(inputName, causalCsv);
        const ProgramResult result = runCommand(QTest::currentDataTag());
        QCOMPARE(result.exitCode, 2);
        CHECK_CONTAINS(result.errors, "is an input of this command");
        QCOMPARE(readFile(inputPath, 1 << 20), causalCsv);
    }

#ifdef Q_OS_UNIX
    void outputNeverReplacesAnInputThroughALink() {
        const QString inputPath = createFile("in.csv", causalCsv);
        std::filesystem::create_symlink(inputPath.toStdString(), getPath("symbolic.csv").toStdString());
        std::filesystem::create_hard_link(inputPath.toStdString(), getPath("hard.csv").toStdString());
        for (const char* command :
             {"compute --scores @in.csv --out @symbolic.csv", "compute --scores @symbolic.csv --out @in.csv",
              "compute --scores @in.csv --out @hard.csv"})
            CHECK_CONTAINS(runCommand(command).errors, "is an input of this command");

        QProcess redirected;
        redirected.setStandardInputFile(inputPath);
        redirected.start(MASKSCOPE_PROGRAM, {"compute", "--scores", "-", "--out", inputPath});
        QVERIFY(redirected.waitForFinished());
        QCOMPARE(redirected.exitCode(), 2);
        QCOMPARE(readFile(inputPath, 1 << 20), causalCsv);
    }

    void namedPipeIsNotReplaced() {
        for (const char* name : {"pipe.csv", "pipe-02.svg"})
            QCOMPARE(mkfifo(qPrintable(getPath(name)), 0600), 0);
        QVERIFY(QFile::link(getPath("pipe.csv"), getPath("link.png")));
        for (const char* command : {"compute --out @pipe.csv", "render --out @link.png", "worksheet --out @pipe.svg"})
            CHECK_CONTAINS(runCommand(command).errors, "not a regular file");
        for (const char* name : {"pipe.csv", "pipe-02.svg", "link.png"})
            QVERIFY(std::filesystem::is_fifo(getPath(name).toStdString()));
    }

    void pathThatIsNotUtf8IsNamedAsTheCause() {
        // QProcess can pass only valid UTF-8, so a shell builds the argument.
        QProcess shell;
        shell.setWorkingDirectory(directory_->path());
        shell.start("sh", {"-c", "exec \"$0\" compute --out $(printf 'caf\\351.csv')", MASKSCOPE_PROGRAM});
        QVERIFY(shell.waitForFinished());
        QCOMPARE(shell.exitCode(), 2);
        CHECK_CONTAINS(QString::fromUtf8(shell.readAllStandardError()), "not valid UTF-8");
        QCOMPARE(listFiles(), QStringList());

        CHECK_THROWS_MESSAGE("not valid UTF-8", readFile(getPath(QString::fromUtf8("caf\xE9.csv")), 100));
        QCOMPARE(runProgram({"compute", "--scores", createFile(QStringLiteral("\uFFFD.csv"), causalCsv)}).exitCode, 0);
    }
#endif

    void framesAreNotMixedWithEarlierOnes() {
        createFile("step-2024.svg", "not a frame");
        const QString render = "render --view generate --frames --out @step.svg --steps ";
        QCOMPARE(runCommand(render + "2").exitCode, 0);
        QCOMPARE(runCommand(render + "3").exitCode, 0);
        const QStringList expectedFiles{"step-01.svg", "step-02.svg", "step-03.svg", "step-04.svg", "step-2024.svg"};
        QCOMPARE(listFiles(), expectedFiles);

        const QByteArray firstFrame = readFile(getPath("step-01.svg"), 1 << 24);
        for (const QString& command : {QString(render + "1 --text Mia"), QString("worksheet --out @step.svg")}) {
            const ProgramResult result = runCommand(command);
            QCOMPARE(result.exitCode, 2);
            CHECK_CONTAINS(result.errors, "step-03.svg to step-04.svg");
        }
        QCOMPARE(listFiles(), expectedFiles);
        QCOMPARE(readFile(getPath("step-01.svg"), 1 << 24), firstFrame);
    }

    void failedSeriesReplacesNoFile() {
        const QStringList paths{createFile("a", "old"), createFile("b", "old")};
        CHECK_THROWS_MESSAGE("second page", writeFiles(paths, [](qsizetype index) {
                                 if (index == 1)
                                     throwError("The second page failed.");
                                 return QByteArray("new");
                             }));
        QCOMPARE(readFile(paths[0], 100), "old");
        QCOMPARE(listFiles(), (QStringList{"a", "b"}));
    }

    void pdfPageHasTheRequestedSize() {
        // 609 × 789 points, which is within Qt's tolerance for US Letter.
        QCOMPARE(runCommand("render --width 812 --height 1052 --out @a.pdf").exitCode, 0);
        const QString pdf = QString::fromLatin1(readFile(getPath("a.pdf"), 1 << 24));
        QVERIFY(pdf.contains(QRegularExpression(R"(/MediaBox \[0 0 609(\.0+)? 789(\.0+)?\])")));
        QCOMPARE(runCommand("worksheet --out @a4.pdf").exitCode, 0);
        const QString worksheet = QString::fromLatin1(readFile(getPath("a4.pdf"), 1 << 24));
        QVERIFY(worksheet.contains(QRegularExpression(R"(/MediaBox \[0 0 595(\.0+)? 842(\.0+)?\])")));
    }

    void importedWeightsAreNotMaskedAgain() {
        const QString path = createFile("bert.csv", "0.5,0.25,0.25\n0.125,0.125,0.75\n0.25,0.5,0.25\n");
        CHECK_CLOSE(parseJsonMatrix(runForJson({"compute", "--weights", path})["weights"]), readMatrix(path), 1e-6);
        CHECK_CLOSE(parseJsonMatrix(runForJson({"compute", "--weights", path, "--mask", "tril"})["weights"][0]),
                    (Matrix{{1, 0, 0}}), 0);
        QCOMPARE(importFile(path, ImportRole::Weights).scene.masking.rule.expression.getText(), "none");
    }

    void biasIsAppliedUnlessTheFileIsReadAsScores() {
        const QStringList command{"compute", "--mask", getSamplePath("alibi-mask.npy")};
        const QJsonValue biased = runForJson(command);
        CHECK_CLOSE(parseJsonMatrix(biased["masked_scores"]),
                    parseJsonMatrix(biased["scores"]) + readMatrix(getSamplePath("alibi-mask.npy")), 0);
        const ProgramResult row = runProgram(command + QStringList{"--row", "2"});
        CHECK_CONTAINS(row.errors, "added to the scores");
        CHECK_CONTAINS(row.output, " bias ");
        QCOMPARE(runForJson(command + QStringList{"--reading", "scores"}), runForJson({"compute"}));
    }

    void biasIsSavedWithTheScene() {
        const SceneInput imported = importFile(getSamplePath("alibi-mask.npy"), ImportRole::Mask);
        const Snapshot loaded =
            parseScene(getSceneSchema(), serializeScene(getSceneSchema(), {{imported}}), "scene").snapshot;
        QCOMPARE(loaded.scene.masking.rule.imported->getBias(5, 0), -10.0F);
        CHECK_CLOSE(loaded.scene.masking.rule.imported->copyBias(), imported.scene.masking.rule.imported->copyBias(),
                    0);
    }

    void rowOfMinusInfinityIsListedAsEmpty() {
        const QStringList command{"compute", "--scores", getSamplePath("minus-inf-row.csv")};
        const QJsonValue result = runForJson(command);
        QCOMPARE(parseJsonTokenIds(result["empty_rows"]), std::vector{0});
        QCOMPARE(result["empty_row_causes"][0].toString(), "minus-inf-scores");
        CHECK_CONTAINS(runProgram(command).output, "visible scores are all −∞: 1, starting with row 0");
    }

    void topLeftMaskIsReadAsWritten() {
        const QString path = getSamplePath("top-left.txt");
        const QJsonValue result =
            runForJson({"compute", "--random", "8", "--queries", "3", "--align", "top-left", "--mask", path});
        CHECK_CLOSE(parseJsonMatrix(result["mask"]), readMatrix(path), 0);
    }

    void smallMaskIsReportedByEveryCommand_data() {
        QTest::addColumn<QString>("command");
        for (const char* command :
             {"compute --mask", "code --mask", "render --out @a.svg --mask", "render --view compare --out @a.svg --pin",
              "worksheet --out @a.pdf --mask", "worksheet --seed 1 --out @a.pdf --mask",
              "generate --ids 1,2,3 --steps 3 --mask", "influence --ids 1,2,3,4 --mask", "train --steps 1 --mask"})
            QTest::newRow(command) << command;
    }
    void smallMaskIsReportedByEveryCommand() {
        QFETCH(QString, command);
        createFile("mask.csv", causalCsv);
        const ProgramResult result = runCommand(command + " @mask.csv");
        QCOMPARE(result.exitCode, 0);
        CHECK_CONTAINS(result.errors, "The mask is 3 × 3");
        CHECK_CONTAINS(result.errors, "PyTorch would raise");
    }

    void optionThatHasNoEffectIsRejected_data() {
        QTest::addColumn<QString>("cause");
        const std::vector<std::pair<const char*, const char*>> cases{
            {"compute --scores @a.csv --index 7", "--index selects"},
            {"compute --scores @a.csv --array nope", "--array selects"},
            {"compute --scores @a.csv:nope", "no array called “nope”"},
            {"compute --reading keep", "--reading describes"},
            {"check @a.csv --index 7 --array nope", "--array selects"},
            {"check @a.csv --reading block", "--reading describes"},
            {"code --index 0", "--index selects"},
            {"generate --text Mia --array mask", "--array selects"},
            {"render @a.csv --index 1 --out @a.png", "--index selects"},
            {"render @a.csv --head 1 --out @a.png", "--head needs a model"},
            {"render --pin triu --out @a.png", "--pin needs --view compare"},
            {"render --view generate --random 5 --out @a.png", "--random does not apply"},
            {"render --view train --fill 0 --out @a.png", "--fill does not apply"},
            {"worksheet --seed 1 --queries 2 --out @a.pdf", "--queries cannot be combined with --seed"},
            {"worksheet @a.csv --seed 1 --out @a.pdf", "FILE cannot be combined with --seed"},
        };
        for (const auto& [command, cause] : cases)
            QTest::newRow(command) << cause;
    }
    void optionThatHasNoEffectIsRejected() {
        QFETCH(QString, cause);
        createFile("a.csv", causalCsv);
        const ProgramResult result = runCommand(QTest::currentDataTag());
        QCOMPARE(result.exitCode, 2);
        CHECK_CONTAINS(result.errors, cause);
    }

    void indexAppliesToTheInputsThatOfferAChoice() {
        createFile("plain.csv", causalCsv);
        createFile("heads.json", "[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]");
        createFile("single.json", "[[[[1, 2], [3, 4]]]]");
        QCOMPARE(runCommand("compute --scores @heads.json --index 1 --mask @plain.csv").exitCode, 0);
        QCOMPARE(runCommand("compute --scores @single.json --index 0,0").exitCode, 0);
        CHECK_CONTAINS(runCommand("compute --scores @single.json --index 0,1").errors, "--index selects");
    }

    void controlCharactersArePrintedAsText() {
        const QString text = QStringLiteral("a\u001b[2J\u0007\u007f\u009b\u202e\u2066b");
        const QRegularExpression rawCharacter(R"([\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}\x{2066}])");
        const QString maskPath = createFile(text.right(5) + ".csv", causalCsv);
        const QList<QStringList> commands{{"compute", "--random", "1", "--tokens", text},
                                          {"compute", "--random", "1", "--tokens", text, "--row", "0"},
                                          {"compute", "--random", "1", "--tokens", text, "--format", "json"},
                                          {"generate", "--text", text, "--steps", "1"},
                                          {"compute", "--mask", text},
                                          {"compute", "--scores", text},
                                          {"compute", "--mask", maskPath},
                                          {"check", maskPath}};
        for (const QStringList& command : commands) {
            const ProgramResult result = runProgram(command);
            const QString printed = QString::fromUtf8(result.output) + result.errors;
            QVERIFY2(!printed.isEmpty() && !printed.contains(rawCharacter), qPrintable(command.value(1)));
        }
        CHECK_CONTAINS(runProgram(commands[5]).errors, R"(a\u001b[2J\u0007\u007f\u009b\u202e\u2066b)");
        QCOMPARE(QJsonDocument::fromJson(runProgram(commands[2]).output)["tokens"][0].toString(), text);
    }
};

QTEST_GUILESS_MAIN(CliFilesTest)
#include "cli_files_test.moc"
