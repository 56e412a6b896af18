#include "app/export/export.h"
#include "app/export/worksheet.h"
#include "app/rendering/captions.h"
#include "app/rendering/chips.h"
#include "app/rendering/heatmap.h"
#include "app/rendering/text.h"
#include "app/views/common/evaluator.h"
#include "app/views/explore/layout.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/generate/generate_view.h"
#include "app/views/registry.h"
#include "tests/support/checks.h"
#include "tests/support/drawn_text.h"

#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTextLayout>
#include <QXmlStreamReader>

using namespace maskscope;

namespace {

QString getDrawnText(const SceneInput& input, const DisplayState& display = {.sidePanel = SidePanel::None}) {
    const auto frame = Evaluator().evaluate(input);
    return getDrawnText(createPagePainter(frame, createInteractionState(*frame, display)));
}

/// The layouts that can show `input`.
QStringList listLayoutIds(const SceneInput& input) {
    QStringList layoutIds = getSceneSchema().layoutIds;
    layoutIds.removeIf([&](const QString& id) { return getView(id).info.requiresModel && !usesModel(input); });
    return layoutIds;
}

SceneInput createGeneratedScene(Index tokenCount) {
    SceneInput input;
    input.navigation.viewId = generateViewId;
    for (Index index = 0; index < tokenCount; ++index)
        input.scene.viewSettings.edit<GenerateSettings>().appendToken(static_cast<TokenId>(400 + index),
                                                                      input.scene.masking);
    return input;
}

/// The text that starts inside `rect`.
QString findTextInRect(const QByteArray& svg, const QRectF& rect) {
    QString text;
    for (QXmlStreamReader reader(svg); !reader.atEnd();)
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text" &&
            rect.contains(reader.attributes().value("x").toDouble(), reader.attributes().value("y").toDouble()))
            text += reader.readElementText();
    return text;
}

/// The glyph-to-text tables of a PDF from QPdfWriter.
QByteArray readUnicodeMaps(const QByteArray& pdf) {
    QByteArray maps;
    for (qsizetype start = 0; (start = pdf.indexOf("\nstream\n", start)) >= 0;) {
        start += qstrlen("\nstream\n");
        QByteArray stream = pdf.sliced(start, pdf.indexOf("endstream", start) - start);
        if (stream.startsWith('\x78')) // zlib; qUncompress expects a 4-byte size estimate first
            stream = qUncompress(QByteArray("\0\1\0\0", 4) + stream);
        if (stream.contains("beginbfrange"))
            maps += stream;
    }
    return maps;
}

} // namespace

class FiguresTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void narrowFigurePaintsLongLabels() {
        SceneInput input;
        input.scene.source.kind = SourceKind::Random;
        input.scene.source.randomTokenCount = 9;
        input.scene.source.labels = QStringList(9, "incomprehensibilities");
        for (const QString& layoutId : listLayoutIds(input)) {
            input.navigation.layoutId = layoutId;
            const auto frame = Evaluator().evaluate(input);
            for (int width = 400; width < 640; width += 17) {
                const QImage image =
                    renderImage(createPagePainter(frame, createInteractionState(*frame, {})), {{width, 450}});
                QVERIFY(!image.allGray());
            }
        }
    }

    void formatsNumbersAndTokens() {
        QCOMPARE(formatNumber(0.20456, 4), "0.2046");
        QCOMPARE(formatNumber(-1e9, 4), "−1e9");
        QCOMPARE(formatNumber(3.14e-7, 4), "3.1e−7");
        QCOMPARE(formatNumber(485.1652, 4), "485.17");
        QCOMPARE(formatNumber(minusInfinity, 2), "−∞");
        QCOMPARE(formatPercent(0.9996), ">99.9%");
        QCOMPARE(formatPercent(0.004), "0.4%");
        QCOMPARE(formatToken(" a\n\t\x01"), "·a↵⇥‹01›");
        QCOMPARE(formatToken("\u202Eab\u202C"), "‹202E›ab‹202C›");
        QCOMPARE(formatToken("<s>&日本👩‍👧"), "<s>&日本👩‍👧");
    }

    void cellsShowReferenceValuesAndColors() {
        const Eigen::MatrixXd scores{{0.3, -1, 2, 0.5}, {1.5, 0.2, -0.4, 1}, {-2, 0.9, 0.1, 3}, {0, 1, 2, -1}};
        SceneInput input;
        input.scene.source.kind = SourceKind::Imported;
        input.scene.source.imported.scores = std::make_shared<Matrix>(scores.cast<float>());
        const auto frame = Evaluator().evaluate(input);
        const PagePainter page =
            createPagePainter(frame, createInteractionState(*frame, {.sidePanel = SidePanel::None}));
        std::vector<HitRegion> grids;
        const QImage image = renderImage(
            [&](Canvas& canvas, QRectF area) {
                page(canvas, area);
                grids = canvas.hitRegions;
            },
            {});
        const QByteArray svg = renderSvg(page, {});
        std::erase_if(grids, [](const HitRegion& region) { return region.kind != HitRegion::Kind::Grid; });
        QCOMPARE(grids.size(), 2U);

        const Theme theme;
        Eigen::MatrixXd exponentials = scores.array().exp();
        for (const HitRegion& grid : grids) { // before masking, then after
            for (Index row = 0; row < scores.rows(); ++row) {
                for (Index key = 0; key < scores.cols(); ++key) {
                    const double weight = exponentials(row, key) / exponentials.row(row).sum();
                    const QRectF cell = grid.mapToRect(Cell{row, key});
                    QCOMPARE(findTextInRect(svg, cell), weight == 0 ? "0" : QString::number(weight, 'f', 2));
                    const QRgb color = image.pixel((cell.topLeft() + QPointF(16, 16)).toPoint());
                    const auto level = static_cast<std::size_t>(255.99 * std::pow(weight, 0.72));
                    if (weight > 0)
                        QCOMPARE(color, theme.weightColormap[level]);
                }
            }
            exponentials.triangularView<Eigen::StrictlyUpper>().setZero();
        }
    }

    void logarithmicScaleSpacesDecadesEvenly() {
        const ColorScale scale = ColorScale::createWeightScale(1'000);
        CHECK_CLOSE(scale.normalizeValues(Matrix{{0, 1e-4F, 1e-3F, 1e-2F, 0.1F, 1}}),
                    (Matrix{{0, 0, 0.25F, 0.5F, 0.75F, 1}}), 1e-5);
    }

    void weightColormapIsMonotonicInLightness() {
        for (const ColorScheme colorScheme : {ColorScheme::Light, ColorScheme::Dark}) {
            const Colormap colormap = Theme(colorScheme).weightColormap;
            for (std::size_t index = 8; index < colormap.size(); index += 8)
                QCOMPARE(qGray(colormap[index]) < qGray(colormap[index - 8]), colorScheme == ColorScheme::Light);
        }
    }

    void poolingPreservesSingleCellDiagonal() {
        SceneInput input;
        input.scene.source.kind = SourceKind::Random;
        input.scene.source.randomTokenCount = 3'001;
        setMaskExpression(input.scene, "k == q");
        const auto frame = Evaluator().evaluate(input);
        QImage image(200, 200, QImage::Format_RGB32);
        QPainter painter(&image);
        const Theme theme;
        Canvas canvas(painter, theme);
        paintCells(canvas, {HitRegion::Kind::Grid, image.rect(), 0, {0, 0, 3'001, 3'001}},
                   Heatmap::fromStage(frame->heatmap, Stage::Weights));
        for (int index = 0; index < 200; ++index)
            QCOMPARE(image.pixel(index, index), theme.weightColormap.back());
        QVERIFY(qGray(image.pixel(150, 20)) > 190);
    }

    void describeRowExplainsEachMethod() {
        const auto getCaption = [](const char* mask, const MaskingConfig& config, Index row) {
            SceneInput input;
            input.scene.masking = {{Expression(mask)}, config};
            const Frame frame = Evaluator().evaluateAttention(input);
            return describeRow(frame, SoftmaxRowTrace(frame.getAttention(), row));
        };
        CHECK_CONTAINS(getCaption("tril", {}, 5), "Nothing is hidden");
        CHECK_CONTAINS(getCaption("tril(-1)", {}, 0), "NaN");
        CHECK_CONTAINS(getCaption("tril(-1)", {MaskingMethod::Fill, -1e9F}, 0), "lies on hidden tokens");
        CHECK_CONTAINS(getCaption("tril", {MaskingMethod::Fill, -1}, 3), "too weak: 9% still");
        CHECK_CONTAINS(getCaption("tril", {MaskingMethod::Multiply}, 3), "exp(0) = 1: 20% still");
    }

    void weightColorsStayFixedWhileTokensAreAdded() {
        const auto getColor = [](const SceneInput& input) {
            const auto frame = Evaluator().evaluate(input);
            return Heatmap::fromStage(frame->heatmap, Stage::Weights).scale.getColor(Theme(), 0.05F);
        };
        QCOMPARE(getColor(createGeneratedScene(60)), getColor(createGeneratedScene(0)));

        SceneInput input;
        input.scene.source.kind = SourceKind::Random;
        input.scene.source.randomTokenCount = 60;
        const QColor expected = getColor(input);
        input.navigation.revealedTokenCount = 3;
        QCOMPARE(getColor(input), expected);
    }

    void contextLineKeepsRightToLeftLabelsInOrder() {
        SceneInput input;
        input.scene.source.labels = {"אב", "גד", "הו", "זח", "טי", "כל"};
        const Frame frame = Evaluator().evaluateAttention(input);
        const QString text = describeContext(frame, {frame.getAttention(), 2});
        QTextLayout layout(text);
        QTextOption option;
        option.setTextDirection(Qt::LeftToRight);
        layout.setTextOption(option);
        layout.beginLayout();
        const QTextLine line = layout.createLine();
        layout.endLayout();

        QList<double> offsets;
        for (const QRegularExpressionMatch& match : QRegularExpression("[×+=]").globalMatch(text))
            offsets.append(line.cursorToX(static_cast<int>(match.capturedStart())));
        QCOMPARE(offsets.size(), 6);
        QVERIFY(std::ranges::is_sorted(offsets));
    }

    void captionsLabelTheirValues() {
        SceneInput input;
        input.scene.masking.config.fillValue = 0;
        CHECK_CONTAINS(getDrawnText(input), "hidden scores become 0");

        input = {};
        input.navigation.layoutId = "predictions";
        input.scene.source.kind = SourceKind::Model;
        CHECK_CONTAINS(getDrawnText(input), "|P(true next)|");

        input.navigation.viewId = "train";
        const QString training = getDrawnText(input);
        CHECK_CONTAINS(training, "Loss on whole sentences|held-out text");
        QVERIFY(!training.contains("Training loss"));
    }

    void captionsWrapInNarrowFigure() {
        SceneInput input;
        input.scene.source.queryCount = 3;
        input.scene.masking.rule.alignment = Alignment::TopLeft;
        const auto frame = Evaluator().evaluate(input);
        const InteractionState interaction = createInteractionState(*frame);
        const PagePainter pagePainter = [&](Canvas& canvas, QRectF area) {
            paintProblemStrip(canvas, takeBottom(area, 86), {*frame, interaction}, 0);
            dynamic_cast<const Layout&>(getView(defaultLayoutId))
                .paintCard(canvas, area, {*frame, interaction}, {0, 0});
        };
        const QString text = getDrawnText(pagePainter, {{520, 600}}).replace(u'|', u' ');
        CHECK_CONTAINS(text, "softmax(masked): tril, aligned top-left");
        CHECK_CONTAINS(text, describeEdgeCase(*frame));
        CHECK_CONTAINS(text, describePredictionTask(*frame, interaction.selectedCell.row));
    }

    void topLeftAlignmentIsNotDescribedAsCausal() {
        SceneInput input;
        input.scene.source.queryCount = 3;
        input.scene.masking.rule.alignment = Alignment::TopLeft;
        const QString text = getDrawnText(input);
        CHECK_CONTAINS(text, "The mask treats row 0 as position 0, but its token, “with”, is at position 3.");
        QVERIFY(!text.contains("itself and the past"));
    }

    void tokensFromAnotherMaskAreMarked() {
        SceneInput input = createGeneratedScene(3);
        flipTriangle(input.scene);
        input.scene.viewSettings.edit<GenerateSettings>().appendToken(500, input.scene.masking);
        CHECK_CONTAINS(getDrawnText(input),
                       "3 tokens (dashed underline) were generated under tril, not under the current triu.");
        flipTriangle(input.scene);
        CHECK_CONTAINS(getDrawnText(input), "1 token (dashed underline) was generated under triu");
        input.scene.viewSettings.edit<GenerateSettings>().truncateTokens(3);
        QVERIFY(!getDrawnText(input).contains("dashed"));
    }

    void nextTokenPanelShowsRowAndSampling() {
        SceneInput input = createGeneratedScene(0);
        const Candidate topCandidate = getStep(Evaluator().evaluateAttention(input)).nextPrediction.top[0];
        const QString earlierRow = getDrawnText(input, {.selectedCell = {0, 0}, .sidePanel = SidePanel::None});
        CHECK_CONTAINS(earlierRow, "from row 1: “journey”");
        CHECK_CONTAINS(earlierRow, "not the selected row 0");

        input.scene.viewSettings.edit<GenerateSettings>().prompt = {"Then she gave the"};
        const float modelProbability = getStep(Evaluator().evaluateAttention(input)).nextPrediction.top[0].probability;
        input.scene.viewSettings.edit<GenerateSettings>().sampling = {.greedy = false, .topK = 1};
        const QString sampled = getDrawnText(input);
        CHECK_CONTAINS(sampled, "|model|sampling: top-k 1|");
        CHECK_CONTAINS(sampled, '|' + formatPercent(modelProbability) + "|100%|");
        CHECK_CONTAINS(earlierRow, '|' + formatPercent(topCandidate.probability) + '|');
    }

    void worksheetKeyMatchesComputedWeights() {
        const PageSequence pages = createWorksheet(Evaluator().evaluateAttention({}), 3);
        CHECK_CONTAINS(getDrawnText(pages.getPage(1), worksheetPageSetup), "weight|0.20|0.30|0.29|0.21|0|0|1.00|");
        CHECK_CONTAINS(getDrawnText(pages.getPage(0), worksheetPageSetup), "score|0.4753|0.8434|0.8296|0.4937|");
    }

    void pdfMapsEveryGlyphToText() {
        const QTemporaryDir directory;
        const PagePainter pagePainter = [](Canvas& canvas, QRectF area) {
            canvas.drawText(area, "−0.50 (2×3) A->B", canvas.getBodyStyle());
        };
        savePages(PageSequence::fromPage(pagePainter), {}, directory.filePath("a.pdf"));
        QFile file(directory.filePath("a.pdf"));
        QVERIFY(file.open(QIODevice::ReadOnly));
        const QString maps = readUnicodeMaps(file.readAll());
        for (const char* codePoint : {"<2212>", "<00D7>", "<002D>", "<003E>", "<0028>"})
            CHECK_CONTAINS(maps, codePoint);
    }

    /// Under the sanitizers this also catches any index that an odd shape pushes out of range.
    void layoutsPaintDegenerateShapes() {
        std::vector<SceneInput> scenes(7);
        const std::array<std::pair<Index, Index>, 4> shapes{{{1, 0}, {700, 2}, {3, 40}, {90, 0}}};
        for (std::size_t index = 0; index < shapes.size(); ++index) {
            scenes[index].scene.source.kind = SourceKind::Random;
            std::tie(scenes[index].scene.source.randomTokenCount, scenes[index].scene.source.queryCount) =
                shapes[index];
        }
        scenes[3].scene.masking = {{Expression("tril(-3)")}, {MaskingMethod::Add, -2}};
        scenes[4].scene.source.kind = SourceKind::Imported;
        scenes[4].scene.source.imported.scores = std::make_shared<Matrix>(Matrix{{-1e30F, 1e30F}, {0, 0}});
        scenes[4].scene.masking.config.method = MaskingMethod::AfterRenormalize;
        scenes[5].scene.source.kind = scenes[6].scene.source.kind = SourceKind::Model;
        scenes[5].scene.sentence = {"a"};
        scenes[6].scene.sentence = {"<b> שלום 😀\n kite"};
        scenes[6].navigation.revealedTokenCount = 5;

        Evaluator evaluator;
        for (SceneInput input : scenes) {
            QSet<QByteArray> images;
            const QStringList layoutIds = listLayoutIds(input);
            for (const QString& layoutId : layoutIds) {
                input.navigation.layoutId = layoutId;
                InteractionState interaction;
                interaction.selectedCell = {99'999, 99'999};
                const QImage image =
                    renderImage(createPagePainter(evaluator.evaluate(input), interaction), {{1'100, 560}});
                images.insert({reinterpret_cast<const char*>(image.constBits()), image.sizeInBytes()});
            }
            QCOMPARE(images.size(), layoutIds.size());
        }
    }
};

QTEST_MAIN(FiguresTest)
#include "figures_test.moc"
