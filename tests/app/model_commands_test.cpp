#include "core/formats/files.h"
#include "core/model/model_folder.h"
#include "tests/support/checks.h"
#include "tests/support/program.h"

#include <QTemporaryDir>

using namespace maskscope;

class ModelCommandsTest : public QObject {
    Q_OBJECT
    std::unique_ptr<QTemporaryDir> directory_;

    [[nodiscard]] ProgramResult runTrain(const QStringList& options) const {
        return runProgram(QStringList{"train", "--out", directory_->path()} + options);
    }

    [[nodiscard]] QByteArray readOutputFile(const QString& fileName) const {
        return readFile(directory_->filePath(fileName), 1 << 24);
    }

private Q_SLOTS:
    void init() { directory_ = std::make_unique<QTemporaryDir>(); }

    void trainRejectsExistingModelFilesBeforeTraining() {
        for (const char* fileName : {"config.json", "model.safetensors", "tokenizer.json", "generation_config.json"}) {
            init();
            writeFile(directory_->filePath(fileName), QByteArray("original"));
            const ProgramResult result = runTrain({"--steps", "10000000"});
            QCOMPARE(result.exitCode, 2);
            CHECK_CONTAINS(result.errors, fileName);
            CHECK_CONTAINS(result.errors, "--overwrite");
            QCOMPARE(readOutputFile(fileName), "original");
        }
        CHECK_CONTAINS(runProgram({"train", "--overwrite"}).errors, "needs --out");
    }

    void trainWritesBesideOtherFiles() {
        writeFile(directory_->filePath("corpus.txt"), QByteArray("a cat\na dog\n"));
        QCOMPARE(runTrain({"--steps", "1", "--corpus", directory_->filePath("corpus.txt")}).exitCode, 0);
        QCOMPARE(readOutputFile("corpus.txt"), "a cat\na dog\n");
    }

    void trainOverwriteLeavesNoStaleSettings() {
        copyDirectory(getDataPath("reference/llama"), directory_->path());
        QCOMPARE(runTrain({"--steps", "1", "--overwrite"}).exitCode, 0);
        const auto model = loadModel(directory_->path());
        QCOMPARE(model->config.architecture->modelType, "gpt2");
        QCOMPARE(model->tokenizer->decode(model->config.eosTokenIds), "<s>");
    }

    void trainOverwriteKeepsTheTargetOfALink() {
        writeFile(directory_->filePath("blob"), QByteArray("original"));
        QVERIFY(QFile::link(directory_->filePath("blob"), directory_->filePath("config.json")));
        QCOMPARE(runTrain({"--steps", "1", "--overwrite"}).exitCode, 0);
        QCOMPARE(readOutputFile("blob"), "original");
    }

    void trainNeverOverwritesAnInput() {
        const QByteArray contents = "[[1, 0],\n[1, 1]]\n";
        writeFile(directory_->filePath("tokenizer.json"), contents);
        for (const char* option : {"--corpus", "--mask"}) {
            const ProgramResult result =
                runTrain({"--steps", "1", "--overwrite", option, directory_->filePath("./tokenizer.json")});
            QCOMPARE(result.exitCode, 2);
            CHECK_CONTAINS(result.errors, "input");
            QCOMPARE(readOutputFile("tokenizer.json"), contents);
        }
    }

    void commandsReportASmallerMaskFile() {
        const QString maskPath = directory_->filePath("mask.txt");
        writeFile(maskPath, QByteArray("1 0\n1 1\n"));
        CHECK_CONTAINS(runProgram({"train", "--steps", "0", "--mask", maskPath}).errors, "PyTorch");
        CHECK_CONTAINS(runProgram({"generate", "--ids", "1,2", "--steps", "2", "--mask", maskPath}).errors, "PyTorch");
    }

    void generateNamesIgnoredSettings() {
        copyDirectory(getDataPath("reference/gpt2"), directory_->path());
        const QStringList arguments{"generate", "--model", directory_->path(), "--text", "a", "--steps", "1"};
        QCOMPARE(runProgram(arguments).errors, "");
        writeFile(directory_->filePath("generation_config.json"),
                  QByteArray(R"({"repetition_penalty": 1.3, "do_sample": true, "num_beams": 1})"));
        CHECK_CONTAINS(runProgram(arguments).errors, ": do_sample, repetition_penalty.");
        QCOMPARE(runForJson(arguments)["ignored_generation_settings"].toArray(),
                 (QJsonArray{"do_sample", "repetition_penalty"}));
    }
};

QTEST_GUILESS_MAIN(ModelCommandsTest)
#include "model_commands_test.moc"
