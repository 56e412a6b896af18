#include "app/rendering/text.h"
#include "core/formats/files.h"
#include "core/formats/matrix_file.h"
#include "tests/support/checks.h"
#include "tests/support/program.h"
#include "tests/support/token_labels.h"

#include <QTemporaryDir>

using namespace maskscope;

namespace {

QStringList getDisplayedLabels(QStringList labels) {
    std::ranges::transform(labels, labels.begin(), formatToken);
    return labels;
}

MatrixFile parseOutput(const QByteArray& output) {
    return MatrixFile::parseBytes(output, "output", ShapeHint::PreferSquare);
}

} // namespace

class MatrixRoundTripTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void printedAndExportedStagesReadBack() {
        const QTemporaryDir directory;
        const QString latexPath = directory.filePath("stage.tex");
        const QString csvPath = directory.filePath("stage.csv");
        Random random(3);
        for (int trial = 0; trial < 24; ++trial) {
            const Index size = 3 + random.nextIndex(8);
            const QStringList labels = sampleTokenLabels(random, size);
            const QByteArray input = formatTable(random.nextNormalMatrix(size, size), labels, labels, ',');
            const QStringList command{"compute", "--scores", "-", "--mask",
                                      trial % 4 == 0 ? "tril & pad(1, 0)" : "tril"};
            const QJsonValue expected = runForJson(command, input);

            const MatrixFile printed = parseOutput(runProgram(command, input).output);
            QCOMPARE(printed.arrays.size(), 5U);
            std::vector<std::pair<QString, StridedMatrix>> matrices;
            matrices.reserve(printed.arrays.size());
            for (const NdArray& array : printed.arrays)
                matrices.emplace_back(array.name, array.sliceMatrix({}, ShapeHint::PreferSquare));
            const QString stage = matrices[trial % matrices.size()].first;
            runProgram(command + QStringList{"--stage", stage, "--out", latexPath}, input);
            matrices.emplace_back(stage, parseOutput(readFile(latexPath, 1 << 20)).arrays[0].storage);
            for (const auto& [name, matrix] : matrices) {
                CHECK_CLOSE(matrix.toFloatMatrix(), parseJsonMatrix(expected[name]), 1e-4);
                QCOMPARE(getDisplayedLabels(matrix.rowLabels), getDisplayedLabels(labels));
                QCOMPARE(getDisplayedLabels(matrix.columnLabels), getDisplayedLabels(labels));
            }

            runProgram(command + QStringList{"--stage", stage, "--out", csvPath}, input);
            CHECK_CLOSE(readMatrix(csvPath), parseJsonMatrix(expected[stage]), 0);
        }
    }

    void printedStageReadsBack_data() {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("stage");
        for (const auto& [arguments, stage] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"--random 1", "weights"},
                 {"--random 5", "mask"},
                 {"--random 8 --queries 3", "weights"},
                 {"--random 8 --queries 3 --align top-left", "mask"},
                 {"--random 6 --row 3", "weights"},
                 {"--row 0", "mask"},
                 {"--fill -1e9", "masked_scores"},
                 {"--mask tril", "context"},
                 {"--mask tril", "difference"}})
            QTest::addRow("%s %s", arguments, stage) << QString(arguments) << QString(stage);
    }
    void printedStageReadsBack() {
        QFETCH(QString, arguments);
        QFETCH(QString, stage);
        const QStringList command = QStringList{"compute", "--stage", stage} + arguments.split(u' ');
        const Matrix expected = parseJsonMatrix(runForJson(command)[stage]);
        CHECK_CLOSE(parseOutput(runProgram(command).output).arrays[0].storage.toFloatMatrix(), expected, 1e-4);

        const QTemporaryDir directory;
        runProgram(command + QStringList{"--out", directory.filePath("stage.tex")});
        CHECK_CLOSE(readMatrix(directory.filePath("stage.tex")), expected, 1e-4);
    }

    void checkAcceptsPrintedWeights() {
        QCOMPARE(runProgram({"check", "-"}, runProgram({"compute", "--stage", "weights"}).output).exitCode, 0);
    }

    void truncatedPrintIsRejected() {
        const QByteArray output = runProgram({"compute", "--random", "30", "--stage", "weights"}).output;
        CHECK_THROWS_MESSAGE("shortened", parseOutput(output));
        CHECK_THROWS_MESSAGE("shortened", parseOutput(output.left(output.indexOf("(the first"))));
    }
};

QTEST_GUILESS_MAIN(MatrixRoundTripTest)
#include "matrix_round_trip_test.moc"
