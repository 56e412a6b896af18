#include "app/export/export.h"
#include "core/formats/files.h"
#include "tests/support/program.h"
#include "tests/support/window_driver.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>
#include <QProcess>
#include <QStandardPaths>
#include <QSvgRenderer>
#include <QTemporaryDir>
#include <QXmlStreamReader>

using namespace maskscope;

namespace {

QByteArray readBytes(const QString& path) {
    return readFile(path, 1 << 30);
}

/// The content of each text element of `svg`, or the XML error.
QStringList extractSvgTexts(const QByteArray& svg) {
    QStringList texts;
    QXmlStreamReader reader(svg);
    while (!reader.atEnd())
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
            texts.append(reader.readElementText());
    return reader.hasError() ? QStringList{reader.errorString()} : texts;
}

qsizetype countPdfPages(const QString& pdf) {
    return readBytes(pdf).count("/Type /Page\n");
}

/// The maximum difference, from 0 to 255, between the mean colour channels of corresponding 32 × 32 tiles.
/// Averaging removes differences in antialiasing, but not a missing or miscoloured cell.
int computeMaxTileError(const QImage& actual, const QImage& expected) {
    if (actual.isNull() || actual.size() != expected.size())
        return 255;
    const QImage actualTiles = actual.scaled(actual.size() / 32, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    const QImage expectedTiles = expected.scaled(actual.size() / 32, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    int maxError = 0;
    for (int y = 0; y < actualTiles.height(); ++y)
        for (int x = 0; x < actualTiles.width(); ++x)
            for (const auto getChannel : {&QColor::red, &QColor::green, &QColor::blue})
                maxError = std::max(maxError, std::abs((actualTiles.pixelColor(x, y).*getChannel)() -
                                                       (expectedTiles.pixelColor(x, y).*getChannel)()));
    return maxError;
}

constexpr int tileTolerance = 16;

} // namespace

class ExportTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void svgMatchesPng_data() {
        QTest::addColumn<QStringList>("arguments");
        for (const char* view : {"before-after", "mask", "pipeline", "difference", "arcs", "compare", "predictions",
                                 "heads", "leak", "generate", "check"})
            QTest::newRow(view) << QStringList{"--view", view, "--text", "Mia found a red kite"};
        QTest::newRow("train") << QStringList{"--view", "train", "--steps", "10"};
        QTest::newRow("blocks") << QStringList{"--random", "80", "--theme", "dark"};
        QTest::newRow("long") << QStringList{"--random", "2000", "--mask", "window(300)", "--row", "900"};
        QTest::newRow("saved and zoomed") << QStringList{getDataPath("scenes/version1.maskscope")};
    }
    void svgMatchesPng() {
        QFETCH(QStringList, arguments);
        const QTemporaryDir directory;
        for (const char* name : {"a.png", "a.svg"})
            QCOMPARE(runProgram(QStringList{"render", "--out", directory.filePath(name)} + arguments).errors, "");
        QImage rendered(1'600, 900, QImage::Format_RGB32);
        QPainter painter(&rendered);
        // QSvgRenderer reads a font-family list as one unknown name, and would draw the text in another font.
        QSvgRenderer(readBytes(directory.filePath("a.svg")).replace(", Helvetica, Arial, sans-serif", ""))
            .render(&painter);
        QCOMPARE_LT(computeMaxTileError(rendered, QImage(directory.filePath("a.png"))), tileTolerance);
        QCOMPARE_GT(extractSvgTexts(readBytes(directory.filePath("a.svg"))).size(), 8);
    }

    /// Poppler is the independent reader.
    void pdfWithEmbeddedImagesMatchesPng() {
        if (QStandardPaths::findExecutable("pdftoppm").isEmpty())
            QSKIP("pdftoppm is not installed");
        const QTemporaryDir directory;
        for (const char* name : {"a.png", "a.pdf"})
            runProgram({"render", "--random", "700", "--mask", "window(300)", "--fill", "-2", "--out",
                        directory.filePath(name)});
        QProcess poppler;
        poppler.start("pdftoppm", {"-r", "96", directory.filePath("a.pdf")});
        QVERIFY(poppler.waitForFinished());
        QCOMPARE(poppler.readAllStandardError(), "");
        QCOMPARE_LT(
            computeMaxTileError(QImage::fromData(poppler.readAllStandardOutput()), QImage(directory.filePath("a.png"))),
            tileTolerance);
    }

    void vectorFormatsContainWeightsAsText() {
        const QTemporaryDir directory;
        // The scores are logarithms, so row 2 is (1, 3, 6) / 10 before and after masking, and row 1 becomes (1, 4) / 5.
        const QByteArray scores = "0,0,0\n0,1.386294,1.609438\n0,1.098612,1.791759\n";
        for (const char* name : {"a.svg", "a.pdf"})
            QCOMPARE(runProgram({"render", "--scores", "-", "--out", directory.filePath(name)}, scores).errors, "");
        const QString texts = extractSvgTexts(readBytes(directory.filePath("a.svg"))).join(u' ');
        const QString unmasked = "0.33 0.33 0.33 0.10 0.40 0.50 0.10 0.30 0.60";
        const QString masked = "1.00 0 0 0.20 0.80 0 0.10 0.30 0.60";
        CHECK_CONTAINS(texts, unmasked);
        CHECK_CONTAINS(texts, masked);

        if (QStandardPaths::findExecutable("pdftotext").isEmpty())
            QSKIP("pdftotext is not installed");
        QProcess poppler;
        poppler.start("pdftotext", {"-raw", directory.filePath("a.pdf"), "-"});
        QVERIFY(poppler.waitForFinished());
        const QString pdfText = poppler.readAllStandardOutput().simplified();
        CHECK_CONTAINS(pdfText, unmasked);
        CHECK_CONTAINS(pdfText, masked);
    }

    void svgDisablesImageInterpolation() {
        const QTemporaryDir directory;
        runProgram({"render", "--random", "150", "--out", directory.filePath("a.svg")});
        QCOMPARE(readBytes(directory.filePath("a.svg")).count("<image style=\"image-rendering:pixelated\""), 2);
    }

    void svgAndLatexEscapeTokens() {
        const QTemporaryDir directory;
        const QStringList source{"--random", "3", "--tokens", "<s> a&b $\\x_{"};
        runProgram(QStringList{"render", "--out", directory.filePath("a.svg")} + source);
        QVERIFY(extractSvgTexts(readBytes(directory.filePath("a.svg"))).contains("<s>"));
        runProgram(QStringList{"compute", "--stage", "masked_scores", "--out", directory.filePath("a.tex")} + source);
        CHECK_CONTAINS(readBytes(directory.filePath("a.tex")),
                       R"( & {\textless{}s\textgreater{}} & {a\&b} & {\$\textbackslash{}x\_\{} \\)");
        CHECK_CONTAINS(readBytes(directory.filePath("a.tex")), R"($-\infty$ \\)");
    }

    void windowExportsFiguresStepsAndMatrices() {
        const QTemporaryDir directory;
        WindowDriver driver;
        driver.pressKey(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
        QVERIFY(
            extractSvgTexts(QGuiApplication::clipboard()->mimeData()->data("image/svg+xml")).contains("After masking"));
        QCOMPARE(QGuiApplication::clipboard()->image().width(), 3'200);
        driver.triggerMenuItem("Weights…");
        driver.acceptFileDialog(directory.filePath("weights.npy"));
        CHECK_CLOSE(readMatrix(directory.filePath("weights.npy")), driver.getWeights(), 0);

        driver.clickWidget("views", "Generate");
        driver.pressKey(Qt::Key_Space, {}, 3);
        for (const char* name : {"steps", "frames.svg", "frames.svg"}) {
            driver.triggerMenuItem("every step");
            driver.acceptFileDialog(directory.filePath(name));
        }
        CHECK_CONTAINS(driver.waitForMessage(), "frames-01.svg exists already");
        QCOMPARE(countPdfPages(directory.filePath("steps.pdf")), 4);
        QVERIFY(extractSvgTexts(readBytes(directory.filePath("frames-04.svg"))).contains("·step"));
        QVERIFY(!extractSvgTexts(readBytes(directory.filePath("frames-01.svg"))).contains("·step"));
    }

    void exportResamplesAboveWindowResolution() {
        const QTemporaryDir directory;
        SceneInput input;
        input.scene.source.kind = SourceKind::Random;
        input.scene.source.randomTokenCount = 400;
        WindowDriver driver(input);
        QVERIFY(!driver.getFrame().heatmap.full->grid.isFullResolution());
        driver.pressKey(Qt::Key_E, Qt::ControlModifier);
        driver.acceptFileDialog(directory.filePath("a.pdf"));
        QVERIFY(readBytes(directory.filePath("a.pdf")).simplified().contains("/Width 400 /Height 400"));
    }

    void cancelledExportLeavesNoFile() {
        const QTemporaryDir directory;
        std::stop_source stopSource;
        const CancelToken cancel{stopSource.get_token()};
        const PageSequence pages{3, [&](Index) -> PagePainter {
                                     stopSource.request_stop();
                                     return [](Canvas&, QRectF) {};
                                 }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, savePages(pages, {}, directory.filePath("a.pdf"), cancel));
        QVERIFY(QDir(directory.path()).isEmpty());
    }

    void worksheetShowsAnswersOnlyInKey() {
        const QTemporaryDir directory;
        // Row 1 reads the scores 0.50 and 1.00, so its weights are 0.38 and 0.62.
        runProgram({"worksheet", "--scores", "-", "--row", "1", "--out", directory.filePath("a.svg")},
                   "1,2,3\n0.501,1,3\n3,2,1\n");
        QVERIFY(!extractSvgTexts(readBytes(directory.filePath("a-01.svg"))).contains("0.62"));
        QVERIFY(extractSvgTexts(readBytes(directory.filePath("a-02.svg"))).contains("0.62"));
        runProgram({"worksheet", "--seed", "3", "--out", directory.filePath("a.pdf")});
        QCOMPARE(countPdfPages(directory.filePath("a.pdf")), 2);
        CHECK_CONTAINS(runProgram({"worksheet", "--random", "30", "--out", directory.filePath("b.pdf")}).errors,
                       "limited to 8 tokens");
    }
};

QTEST_MAIN(ExportTest)
#include "export_test.moc"
