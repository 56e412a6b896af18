#include "core/formats/files.h"

#include "tests/support/checks.h"
#include "tests/support/program.h"

#include <QImage>
#include <QProcess>
#include <QTemporaryDir>

using namespace maskscope;

class CliTest : public QObject {
    Q_OBJECT
    QTemporaryDir directory_;

    QString createFile(const QString& name, const QByteArray& content) {
        writeFile(directory_.filePath(name), content);
        return directory_.filePath(name);
    }

private Q_SLOTS:
    void computeDefaultsToTheWorkedExample() {
        const QJsonValue all = runForJson({"compute"});
        QCOMPARE(all.toObject().keys(), (QStringList{"context", "empty_rows", "mask", "masked_scores", "scores",
                                                     "tokens", "weights", "weights_before"}));
        QCOMPARE(all["tokens"][3].toString(), "with");
        QCOMPARE(all["masked_scores"][0][1].toString(), "-inf");
        QCOMPARE(all["mask"][0][1], QJsonValue(false));
        CHECK_CLOSE(parseJsonMatrix(runForJson({"compute", "--row", "3"})["weights"]),
                    (Matrix{{0.2046F, 0.2956F, 0.2915F, 0.2084F, 0, 0}}), 5.1e-5);
        CHECK_CLOSE(parseJsonMatrix(runForJson({"compute", "--example", "weights"})["weights"][1]),
                    (Matrix{{0.5517F, 0.4483F, 0, 0, 0, 0}}), 5.1e-5);
        CHECK_CONTAINS(runProgram({"compute"}).output, "0.2046   0.2956  0.2915  0.2084");
        CHECK_CONTAINS(runProgram({"compute", "--row", "3"}).output, "“one” and “step” held 30%");
    }

    void computeTakesEverySource() {
        const auto computeWeights = [](const QStringList& options) {
            return parseJsonMatrix(
                runForJson(QStringList{"compute", "--scores", "-"} + options, "1 2 3\n2 1 3\n3 2 1")["weights"][1]);
        };
        CHECK_CLOSE(computeWeights({}), (Matrix{{0.731F, 0.269F, 0}}), 6e-4);
        CHECK_CLOSE(computeWeights({"--fill", "0"}), (Matrix{{0.665F, 0.245F, 0.090F}}), 6e-4);
        CHECK_CLOSE(computeWeights({"--method", "after"}), (Matrix{{0.245F, 0.090F, 0}}), 6e-4);

        const QString keys = createFile("keys.csv", "a,1,0,0,0\nb,0,1,0,0\nc,0,0,1,0");
        const QStringList rectangle{"compute", "--query", createFile("query.csv", "2,4,6,0"), "--key", keys};
        CHECK_CLOSE(parseJsonMatrix(runForJson(rectangle)["masked_scores"]), (Matrix{{1, 2, 3}}), 0);
        CHECK_CLOSE(parseJsonMatrix(
                        runForJson(rectangle + QStringList{"--align", "top-left", "--scale", "none"})["masked_scores"]),
                    (Matrix{{2, minusInfinity, minusInfinity}}), 0);
        QCOMPARE(runForJson({"compute", "--embeddings", keys})["tokens"], QJsonValue(QJsonArray{"a", "b", "c"}));
        QCOMPARE(parseJsonTokenIds(runForJson({"compute", "--mask", "tril & pad(2, 0)"})["empty_rows"]),
                 (std::vector{0, 1}));

        const Matrix random =
            parseJsonMatrix(runForJson({"compute", "--random", "200", "--seed", "4", "--stage", "scores"})["scores"]);
        QVERIFY(std::abs(random.mean()) < 0.05F && std::abs(random.array().square().mean() - 1) < 0.15F);
        const QJsonValue model = runForJson(
            {"compute", "--text", "Mia found a red kite. Then", "--layer", "2", "--head", "1", "--mask", "triu"});
        CHECK_CLOSE(parseJsonMatrix(model["weights"]),
                    parseJsonMatrix(readJson("reference/builtin.json")["masks"]["triu"]["attention"][2][1]), 1e-5);
    }

    void computeSavesAStageAtFullPrecision() {
        const Matrix expected = parseJsonMatrix(runForJson({"compute"})["weights"]);
        QCOMPARE(runProgram({"compute", "--out", directory_.filePath("w.csv")}).exitCode, 0);
        CHECK_CLOSE(readMatrix(directory_.filePath("w.csv")), expected, 0);
        QCOMPARE(runProgram({"compute", "--out", directory_.filePath("w.npy"), "--stage", "weights"}).exitCode, 0);
        const QByteArray npy = readFile(directory_.filePath("w.npy"), 1 << 20);
        QVERIFY(npy.startsWith("\x93NUMPY") && npy.contains("'shape': (6, 6)") && npy.size() == 128 + 36 * 4);
        CHECK_CLOSE(Eigen::Map<const Matrix>(reinterpret_cast<const float*>(npy.constData() + 128), 6, 6), expected, 0);
    }

    void generateReportsEachStep() {
        const QStringList command{"generate", "--text", "Your journey", "--steps", "4"};
        const QJsonValue result = runForJson(command);
        QCOMPARE(result["text"].toString(), "Your journey starts with one step");
        const QJsonValue step = result["steps"][1];
        QCOMPARE(step["token"].toString(), " with");
        QCOMPARE(step["top"].toArray().size(), 10);
        QCOMPARE(step["top"][0]["probability"], step["probability"]);
        CHECK_CLOSE(parseJsonMatrix(step["attention"]),
                    parseJsonMatrix(runForJson({"compute", "--text", "Your journey starts", "--row", "2"})["weights"]),
                    0);

        const QJsonValue uncached = runForJson(command + QStringList{"--no-cache"});
        QCOMPARE(uncached["ids"], result["ids"]);
        QCOMPARE(uncached["steps"][1]["rows_computed"].toInt(), 3);
        QCOMPARE(step["rows_computed"].toInt(), 1);
        QCOMPARE(parseJsonTokenIds(runForJson({"generate", "--ids", "12,45", "--steps", "0"})["ids"]),
                 (std::vector{12, 45}));
    }

    void samplingFollowsItsSeed() {
        const auto sampleIds = [](const char* seed) {
            return runForJson(
                {"generate", "--text", "Mia", "--temperature", "1.2", "--top-p", "0.95", "--seed", seed})["ids"];
        };
        QCOMPARE(sampleIds("1"), sampleIds("1"));
        QVERIFY(sampleIds("1") != sampleIds("2"));
    }

    void trainSavesAModelThatGenerates() {
        const QString model = directory_.filePath("model");
        const QJsonValue result = runForJson({"train", "--steps", "80", "--out", model});
        QVERIFY(result["train_loss"].toDouble(9) < 2 && result["floor"].toDouble() > 0.8 &&
                result["samples"][0].isString());
        QCOMPARE(runForJson({"generate", "--model", model, "--text", "<s> Mia saw", "--steps", "1"})["text"].toString(),
                 "<s> Mia saw a");
        QVERIFY(runForJson({"train", "--steps", "2", "--corpus", "-"}, "a cat\na dog\n")["floor"].isNull());
        QVERIFY(runForJson({"train", "--preset", "builtin", "--steps", "0", "--corpus", "-"},
                           "a cat\na dog\n")["train_loss"]
                    .toDouble() > 4);
    }

    void influenceShowsNoLeakUnderTril() {
        const Matrix influence =
            parseJsonMatrix(runForJson({"influence", "--text", "Your journey starts"})["influence"]);
        CHECK_CLOSE((influence.array() > 0).cast<float>().matrix(), (Matrix{{1, 0, 0}, {1, 1, 0}, {1, 1, 1}}), 0);
    }

    void renderDrawsWithoutADisplay() {
        const auto render = [&](const QStringList& options) {
            const ProgramResult result =
                runProgram(QStringList{"render", "--out", "-", "--width", "1000", "--height", "560"} + options);
            return result.errors.isEmpty() ? QImage::fromData(result.output) : QImage();
        };
        const QImage causal = render({});
        QCOMPARE(causal.size(), QSize(1'000, 560));
        const QImage flipped = render({"--mask", "triu"});
        // The left half is "before", which no mask changes.
        QCOMPARE(flipped.copy(0, 0, 480, 480), causal.copy(0, 0, 480, 480));
        QVERIFY(flipped != causal);
        QCOMPARE(render({"--view", "generate", "--text", "Mia", "--row", "0", "--theme", "dark"}).pixelColor(0, 0),
                 QColor(0x191C27));
    }

    void codeIsWrittenFromTheMask() {
        CHECK_CONTAINS(runProgram({"code", "--api", "numpy"}).output, "block = np.triu(ones, k=1)");
        CHECK_CONTAINS(runProgram({"code", "--api", "sdpa"}).output, "is_causal=True");
        CHECK_CONTAINS(runProgram({"code", "--api", "sdpa", "--queries", "2"}).output, "keep.tril(4)");
        CHECK_CONTAINS(runProgram({"code", "--api", "flex", "--mask", "not 0 < q-(k-1) < 3"}).output,
                       "return ~((0 < q - (k - 1)) & (q - (k - 1) < 3))");
    }

    void invalidInputExitsWithCodeTwo_data() {
        QTest::addColumn<QString>("cause");
        const std::vector<std::pair<const char*, const char*>> cases{
            {"compute --bogus", "bogus"},
            {"compte", "compte"},
            {"compute stray", "stray"},
            {"compute --text=", "text is empty"},
            {"compute --fill big", "--fill needs a number"},
            {"compute --fill nan", "NaN"},
            {"compute --row 6", "at most 5"},
            {"compute --mask window(", "window(\n       ^"},
            {"compute --method zero", "after-renormalize"},
            {"compute --text Mia --layer 4", "layers 0 to 3"},
            {"compute --layer 1", "needs --text"},
            {"compute --random 16385", "at most 16,384"},
            {"compute --random 3 --text a", "one source"},
            {"compute --scores -", "ragged"},
            {"compute --scores missing.csv", "missing.csv"},
            {"compute --tokens a", "number of labels"},
            {"compute --out w.txt", ".npy, .csv or .tex"},
            {"compute --out /no/such/w.csv", "Cannot write"},
            {"generate", "one of --text, --text-file and --ids"},
            {"generate --ids 1,x", "“x”"},
            {"generate --ids 99999", "Token id 99999"},
            {"generate --text Mia --top-p 2", "Top-p"},
            {"generate --text Mia --head 9 --steps 0", "heads 0 to 3"},
            {"train --preset huge", "demo, builtin"},
            {"influence --text Mia --layer 7", "layers 0 to 3"},
            {"render --view leak --out x.png", "needs a model"},
            {"fetch ../up", "not a hub id"},
#ifdef Q_OS_LINUX
            {"--mask triu", "no display"},
#endif
        };
        for (const auto& [command, cause] : cases)
            QTest::newRow(command) << cause;
    }
    void invalidInputExitsWithCodeTwo() {
        QFETCH(QString, cause);
        const QStringList arguments = QProcess::splitCommand(QString(QTest::currentDataTag()));
        const ProgramResult result = runProgram(arguments, arguments.contains("-") ? "1,2\n3\n" : "");
        QCOMPARE(result.exitCode, 2);
        QCOMPARE(result.output, "");
        CHECK_CONTAINS(result.errors, cause);
    }

    void helpListsCommandsAndOptions() {
        CHECK_CONTAINS(runProgram({"--help"}).output, "influence");
        CHECK_CONTAINS(runProgram({"generate", "-h"}).output, "--no-cache");
    }
};

QTEST_GUILESS_MAIN(CliTest)
#include "cli_test.moc"
