#include "core/formats/files.h"
#include "tests/support/checks.h"
#include "tests/support/program.h"

#include <QStringEncoder>
#include <QTemporaryDir>

using namespace maskscope;

class RowCommandsTest : public QObject {
    Q_OBJECT
    const QJsonValue fixture_ = readJson("reference/rows.json");
    const QString text_ = fixture_["text"].toString();

private Q_SLOTS:
    void ablatePrintsTheResultsOfTransformers() {
        const QJsonValue expected = fixture_["cases"][0]["ablation"];
        const QJsonValue actual = runForJson({"ablate", "--text", text_});
        QCOMPARE(actual["target_id"], expected["target_id"]);
        QCOMPARE_LE(std::abs(actual["baseline_probability"].toDouble() - expected["baseline_probability"].toDouble()),
                    1e-5);
        QCOMPARE(actual["results"].toArray().size(), fixture_["ids"].toArray().size() - 1);
        for (const QJsonValue result : expected["results"].toArray()) {
            const QJsonValue printed = actual["results"][result["index"].toInt()];
            QCOMPARE(printed["index"], result["index"]);
            QCOMPARE(printed["top_id"], result["top_id"]);
            for (const char* key : {"probability", "kl_divergence"})
                QCOMPARE_LE(std::abs(printed[key].toDouble() - result[key].toDouble()), 1e-4);
        }
        QCOMPARE(actual["results"][1]["token"].toString(), " found");
    }

    void ablateTableIsRanked() {
        const QStringList lines =
            QString(runProgram({"ablate", "--text", "Mary found a red ball. Then she gave the"}).output).split(u'\n');
        CHECK_CONTAINS(lines[0], "Row 9, “the”, predicts “ball”");
        QVERIFY2(lines[2].startsWith("4 ·ball"), qPrintable(lines[2]));
    }

    void rankHeadsAndHeadMeanPrintTheWeightsOfTransformers() {
        const QJsonValue expected = fixture_["cases"][4];
        const QStringList options{"--text", text_, "--mask", expected["mask"].toString(), "--row", "30"};
        const QJsonArray heads = runForJson(QStringList{"rank-heads", "--key", "3"} + options)["heads"].toArray();
        QCOMPARE(heads.size(), 16);
        const Matrix weights = parseJsonMatrix(expected["cell_weights"]);
        QCOMPARE(weights(heads[0]["layer"].toInt(), heads[0]["head"].toInt()), weights.maxCoeff());
        for (const QJsonValue head : heads)
            QCOMPARE_LE(std::abs(head["weight"].toDouble() - weights(head["layer"].toInt(), head["head"].toInt())),
                        1e-5);

        const QJsonValue mean = runForJson(QStringList{"compute", "--layer", "2", "--head", "mean"} + options);
        CHECK_CLOSE(parseJsonMatrix(mean["weights"]), parseJsonMatrix(expected["mean_rows"][2]), 1e-5);
        QCOMPARE(mean.toObject().keys(),
                 (QStringList{"empty_rows", "ids", "mask", "tokens", "weights", "weights_before"}));
        const QJsonValue step =
            runForJson({"generate", "--text", text_, "--layer", "2", "--head", "mean", "--steps", "1"})["steps"][0];
        CHECK_CLOSE(parseJsonMatrix(step["attention"]), parseJsonMatrix(fixture_["cases"][0]["mean_rows"][2]), 1e-5);
        CHECK_CONTAINS(QString(runProgram({"compute", "--text", "a b", "--head", "mean", "--row", "1"}).output),
                       "the mean over the 4 heads");
    }

    void textFileGivesTheSameTokensHoweverItIsSaved() {
        const QString text = "Mary found a ball.\nThen she";
        const QJsonValue expected = runForJson({"generate", "--text", text, "--steps", "0"})["ids"];
        const QString windowsText = QStringLiteral("\uFEFFMary found a ball.\r\nThen she\r\n\r\n");
        const QByteArray utf16 = QStringEncoder(QStringEncoder::Utf16LE).encode(windowsText);
        const QTemporaryDir directory;
        const QString path = directory.filePath("text.txt");
        for (const QByteArray& bytes : {text.toUtf8(), QByteArray(text.toUtf8() + '\n'),
                                        QByteArray("Mary found a ball.\rThen she\r  "), windowsText.toUtf8(), utf16}) {
            writeFile(path, bytes);
            QCOMPARE(runForJson({"generate", "--text-file", path, "--steps", "0"})["ids"], expected);
        }
        CHECK_CONTAINS(runProgram({"compute", "--text-file", "-"}, utf16.sliced(2)).errors, "Save it as UTF-8");
        for (const char* command : {"compute", "ablate", "influence"})
            QCOMPARE(runForJson({command, "--text-file", "-"}, text.toUtf8())["ids"], expected);
    }

    void badInputNamesItsCause_data() {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("message");
        const std::vector<std::pair<QStringList, QString>> cases{
            {{"ablate", "--ids", "1,2,3", "--row", "3"}, "--row"},
            {{"ablate", "--random", "8"}, "--random is a source with no model"},
            {{"ablate"}, "--text"},
            {{"ablate", "--text", QString(" ball").repeated(129)}, "128"},
            {{"rank-heads", "--ids", "1,2,3", "--key", "3"}, "--key"},
            {{"rank-heads", "--ids", "1,2,3"}, "needs --key"},
            {{"rank-heads", "--example", "plain", "--key", "1"}, "no model"},
            {{"compute", "--ids", "1,2", "--head", "mean", "--stage", "scores"}, "Choose one head"},
            {{"compute", "--text-file", "missing.txt"}, "missing.txt"},
            {{"compute", "--text-file", "-"}, "holds no text"},
            {{"compute", "--text-file", "-", "--text", "a"}, "Only one source"},
            {{"render", "--view", "text", "--shading", "effect", "--out", "-"}, "needs a model"}};
        for (const auto& [arguments, message] : cases)
            QTest::newRow(qPrintable(arguments.join(u' ').left(70))) << arguments << message;
    }
    void badInputNamesItsCause() {
        QFETCH(QStringList, arguments);
        QFETCH(QString, message);
        const ProgramResult result = runProgram(arguments);
        QCOMPARE(result.exitCode, 2);
        CHECK_CONTAINS(result.errors, message);
    }

    void hiddenKeyPastTheEndGetsANotice() {
        const ProgramResult result = runProgram({"compute", "--mask", "tril & hide_keys(6)"});
        QCOMPARE(result.exitCode, 0);
        CHECK_CONTAINS(result.errors, "hide_keys(6) hides nothing: the keys are 0 to 5.");
    }

    void renderDrawsTheAblation() {
        const QTemporaryDir directory;
        const QString path = directory.filePath("figure.svg");
        QCOMPARE(runProgram({"render", "--view", "text", "--text", "Mary found a red ball. Then she gave the",
                             "--column", "4", "--out", path})
                     .exitCode,
                 0);
        const QString svg = readTextFile(path);
        CHECK_CONTAINS(svg, "If “ball” were hidden");
        CHECK_CONTAINS(svg, "“ball” falls from");
        QVERIFY(!svg.contains("of the work") && !svg.contains("Keep it hidden"));
    }
};

QTEST_GUILESS_MAIN(RowCommandsTest)
#include "row_commands_test.moc"
