#include "app/rendering/text.h"
#include "app/views/common/scene_edits.h"
#include "app/views/registry.h"
#include "app/views/text/text_layout.h"
#include "core/analysis/head_ranking.h"
#include "tests/support/drawn_text.h"
#include "tests/support/program.h"
#include "tests/support/window_driver.h"

#include <QAbstractButton>
#include <QPlainTextEdit>

using namespace maskscope;
using Kind = HitRegion::Kind;

namespace {

const QString ballText = "Mary found a red ball. Then she gave the";
const QString thirtyTokens = "Mary found a red ball. Then she gave the ball to Tom. Ben had a blue cup and Zoe had a "
                             "golden key. The cup was blue";

SceneInput createModelInput(const QString& text, const QString& layoutId = "text") {
    SceneInput input;
    setModelName(input, builtinModelName);
    setInputText(input, text);
    input.navigation.layoutId = layoutId;
    return input;
}

/// The text of the window's figure and inspector, as an export of them draws it.
QString readPage(WindowDriver& driver) {
    return getDrawnText(createPagePainter(driver.getScheduler().getCurrentFrame(), driver.getInteraction()),
                        {{1'600, 900}});
}

/// The last match, since the text is painted after the panels.
QRectF findRegion(WindowDriver& driver, const char* figure, Kind kind, Index index) {
    QRectF rect;
    for (const HitRegion& region : driver.findWidget<FigureWidget>(figure)->getHitRegions())
        if (region.kind == kind && region.index == index)
            rect = region.rect;
    return rect;
}

void clickRegion(WindowDriver& driver, Kind kind, Index index, const char* figure = "figure") {
    const QRectF rect = findRegion(driver, figure, kind, index);
    QVERIFY(!rect.isEmpty());
    driver.clickWidget(driver.findWidget(figure), rect.center().toPoint());
}

const TextAnalysis& getAnalysis(WindowDriver& driver) {
    return *findTextAnalysis({driver.getFrame(), driver.getInteraction()});
}

} // namespace

class TextLayoutTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void clicksAndArrowsChooseQueryAndKey() {
        WindowDriver driver;
        driver.selectLayout("Text");
        CHECK_CONTAINS(readPage(driver),
                       "What “with” reads|row 3 · tril|Your|journey|starts|with|one|step|0.30|0.29|0.21|0.20|");
        clickRegion(driver, Kind::Key, 2);
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{3, 2}));
        driver.pressKey(Qt::Key_Left);
        driver.pressKey(Qt::Key_Down);
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{4, 1}));
        const QPoint point = findRegion(driver, "figure", Kind::Key, 2).center().toPoint();
        QTest::mouseDClick(driver.window.windowHandle(), Qt::LeftButton, {},
                           driver.findWidget("figure")->mapTo(&driver.window, point));
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{2, 1}));

        driver.clickWidget("textShading", "who reads it");
        clickRegion(driver, Kind::Row, 5);
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{5, 1}));
        CHECK_CONTAINS(readPage(driver),
                       "Who reads “journey”|key 1 · tril|Your|journey|starts|with|one|step|0.22|0.63|0.39|0.30|0.22|");
    }

    void coveredRowShowsNoResult() {
        WindowDriver driver(createModelInput(ballText));
        driver.pressKey(Qt::Key_I);
        QVERIFY(readPage(driver).contains(u'%'));
        driver.pressKey(Qt::Key_C);
        CHECK_CONTAINS(readPage(driver), "|gave|the|weight|");
        QVERIFY(!readPage(driver).contains(u'%'));
    }

    void lineBreaksAreKeptAndWordPiecesTouch() {
        WindowDriver driver(createModelInput("Mary\nfound a lighthouse"));
        const auto getRect = [&](Index key) { return findRegion(driver, "figure", Kind::Key, key); };
        const Index last = driver.getFrame().keyLabels.size() - 1;
        QCOMPARE(getRect(1).top(), getRect(0).top());
        QCOMPARE_GT(getRect(2).top(), getRect(1).bottom());
        QCOMPARE(getRect(2).left(), getRect(0).left());
        QCOMPARE_LE(getRect(last).left() - getRect(last - 1).right(), 1.0);
    }

    void longTextScrollsAndFollowsTheSelection() {
        SceneInput input;
        input.scene.source.kind = SourceKind::Random;
        input.scene.source.randomTokenCount = 2'000;
        input.navigation.layoutId = "text";
        WindowDriver driver(input);
        const auto isShown = [&](Index key) {
            return driver.findHitRegion("figure", Kind::Table)
                .rect.contains(findRegion(driver, "figure", Kind::Key, key).center());
        };
        QVERIFY(isShown(1'000) && !isShown(1'999));
        driver.scrollWheel(driver.findWidget("figure"), {200, 200}, -100);
        QVERIFY(isShown(1'999) && !isShown(1'000));
        clickRegion(driver, Kind::Key, 1'990);
        QVERIFY(isShown(1'999));
        driver.pressKey(Qt::Key_Home);
        QVERIFY(isShown(1));
        driver.pressKey(Qt::Key_Right);
        QVERIFY(isShown(1'991));
    }

    void clickedWordIsPreviewedKeptAndUndone() {
        WindowDriver driver(createModelInput(ballText));
        clickRegion(driver, Kind::Key, 4);
        const auto generateUnder = [](const char* mask) {
            return runForJson({"generate", "--text", ballText, "--mask", mask, "--steps", "10"});
        };
        const QJsonValue with = generateUnder("tril");
        const QJsonValue without = generateUnder("tril & hide_keys(4)");
        const QJsonValue result = runForJson({"ablate", "--text", ballText})["results"][4];
        const QString page = readPage(driver);
        CHECK_CONTAINS(page, QString("“ball” falls from %1 to %2, and the model says %3.")
                                 .arg(formatPercent(with["steps"][0]["probability"].toDouble()),
                                      formatPercent(result["probability"].toDouble()),
                                      quoteToken(without["steps"][0]["token"].toString())));
        CHECK_CONTAINS(page, "change (KL)|4 ·ball|");
        CHECK_CONTAINS(page, u'|' + formatWeight(static_cast<float>(result["kl_divergence"].toDouble())) + u'|');
        const auto getContinuation = [](const std::optional<RowOutcome>& outcome) {
            return outcome.value_or(RowOutcome()).continuation.value_or(TokenIds());
        };
        QVERIFY(std::ranges::equal(getContinuation(getAnalysis(driver).current),
                                   parseJsonTokenIds(with["ids"]) | std::views::drop(10)));
        QVERIFY(std::ranges::equal(getContinuation(getAnalysis(driver).toggled),
                                   parseJsonTokenIds(without["ids"]) | std::views::drop(10)));
        QCOMPARE(driver.getMaskText(), "tril");

        clickRegion(driver, Kind::Item, std::to_underlying(TextButton::ToggleKey));
        QCOMPARE(driver.getMaskText(), "tril & hide_keys(4)");
        CHECK_CONTAINS(readPage(driver), "If “ball” were not hidden");
        CHECK_CONTAINS(readPage(driver), "and the model says “ball”.");
        driver.clickWidget("inspectorTabs", "Code");
        CHECK_CONTAINS(driver.findWidget<QPlainTextEdit>("code")->toPlainText(), "(k != 4) | (q == k)");
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getMaskText(), "tril");
        driver.pressKey(Qt::Key_Delete, {}, 2);
        QCOMPARE(driver.getMaskText(), "tril");
        QCOMPARE(driver.getDocument().getUndoStack().index(), 2);
    }

    void rankingCanBeCancelledAndResumed() {
        WindowDriver driver(createModelInput(ballText));
        driver.pressKey(Qt::Key_R);
        driver.pressKey(Qt::Key_Up);
        QVERIFY(getAnalysis(driver).toggled && !getAnalysis(driver).ablation.isComplete);
        CHECK_CONTAINS(readPage(driver), "0 of 9 tokens, 0% of the work");
        clickRegion(driver, Kind::Item, std::to_underlying(TextButton::ToggleAblation));
        QVERIFY(getAnalysis(driver).ablation.isComplete);
        QCOMPARE(getAnalysis(driver).ablation.row, 8);

        driver.clickWidget("textShading", "effect of hiding");
        const QString largest = formatWeight(getAnalysis(driver).ablation.rankResults()[0].klDivergence);
        CHECK_CONTAINS(readPage(driver).section("|gave|the|", 1).section("change (KL)", 0, 0), largest);
    }

    void headGridOpensHeadsWithNoNewPass() {
        SceneInput input = createModelInput(ballText, defaultLayoutId);
        input.scene.selectHead(0, 0);
        WindowDriver driver(input);
        driver.selectLayout("Text");
        clickRegion(driver, Kind::Key, 4);
        const std::shared_ptr<const Decoder> pass = driver.getFrame().forwardPass;
        const QJsonValue strongest = runForJson({"rank-heads", "--text", ballText, "--key", "4"})["heads"][0];
        const Index strongestIndex = strongest["layer"].toInt() * 4 + strongest["head"].toInt();
        const auto getShownIndex = [&] { return driver.getScene().layerIndex * 4 + driver.getScene().headIndex; };
        CHECK_CONTAINS(readPage(driver), QString("Strongest is layer %1, head %2: %3")
                                             .arg(strongestIndex / 4)
                                             .arg(strongestIndex % 4)
                                             .arg(formatWeight(static_cast<float>(strongest["weight"].toDouble()))));
        clickRegion(driver, Kind::Head, strongestIndex, "headInspector");
        QCOMPARE(getShownIndex(), strongestIndex);
        QCOMPARE(driver.getWeights()(9, 4), static_cast<float>(strongest["weight"].toDouble()));
        clickRegion(driver, Kind::Head, 1, "headInspector");
        QCOMPARE(getShownIndex(), 1);
        driver.pressKey(Qt::Key_S);
        QCOMPARE(getShownIndex(), strongestIndex);
        QCOMPARE(driver.getFrame().forwardPass, pass);
        QCOMPARE(&driver.getFrame().forwardPass->getCache(), &pass->getCache());

        driver.selectLayout("Heads");
        driver.clickWidget("headOrder", "selected cell");
        QCOMPARE(driver.findHitRegion("figure", Kind::Item).index, strongestIndex);
    }

    void meanOverHeadsWorksInEveryViewAndIsSaved() {
        WindowDriver driver(createModelInput(ballText));
        driver.selectDropdownItem("head", "Mean");
        CHECK_CLOSE(
            driver.getWeights(),
            parseJsonMatrix(runForJson({"compute", "--text", ballText, "--layer", "3", "--head", "mean"})["weights"]),
            0);
        CHECK_CONTAINS(readPage(driver), "layer 3, mean over heads");
        const QByteArray saved = serializeScene(getSceneSchema(), {driver.window.getEditor().getSnapshot()});
        QVERIFY(parseScene(getSceneSchema(), saved, "file").snapshot.scene.showsHeadMean);
        for (const char* tab : {"Dot product", "Context", "Code", "Heads", "Row"})
            driver.clickWidget("inspectorTabs", tab);
        for (const QString& id : getSceneSchema().layoutIds) {
            driver.selectLayout(getView(id).info.title);
            if (id == u"pipeline")
                CHECK_CONTAINS(driver.waitForMessage(), "Choose one head");
            else
                CHECK_CONTAINS(readPage(driver), "mean over ");
        }
        driver.clickWidget("views", "Generate");
        driver.pressKey(Qt::Key_Space);
        QVERIFY(driver.getFrame().getAttention().isMean());
        driver.pressKey(Qt::Key_H);
        QVERIFY(!driver.getFrame().getAttention().isMean());
    }

    void dotProductListsItsLargestTerms() {
        WindowDriver driver(createModelInput(ballText, defaultLayoutId));
        driver.clickWidget("inspectorTabs", "Dot product");
        const Scores& scores = driver.getFrame().getAttention().getScores();
        const Cell cell = driver.getInteraction().selectedCell;
        Vector magnitudes = scores.getQueries().row(cell.row).cwiseProduct(scores.getKeys().row(cell.key)).cwiseAbs();
        Index largest = 0;
        magnitudes.maxCoeff(&largest);
        CHECK_CONTAINS(readPage(driver), QString("|share|%1|").arg(largest));
        std::ranges::sort(magnitudes, std::greater());
        CHECK_CONTAINS(readPage(driver), "The 5 largest of 16 terms make up " +
                                             formatPercent(magnitudes.head(5).sum() / magnitudes.sum()));
    }

    void attentionSinkIsExplainedAndCanLeaveTheScale() {
        SceneInput input = createModelInput(ballText, defaultLayoutId);
        Matrix bias = Matrix::Zero(10, 10);
        bias.col(0).setConstant(8);
        input.scene.masking.rule = createRuleFromMask(std::make_shared<Mask>(Mask("tril", 10, 10).withBias(bias)));
        input.scene.selectHead(0, 0);
        WindowDriver driver(input);
        const Matrix weights = driver.getWeights();
        CHECK_CONTAINS(readPage(driver), "Later rows give the first token " +
                                             formatNumber(weights.col(0).tail(9).mean(), 2) + " on average");
        driver.clickWidget("omitFirstKey");
        QCOMPARE(ColorScale::createWeightScale(driver.getFrame().heatmap).getTicks().back(),
                 weights.rightCols(9).maxCoeff());
        CHECK_CONTAINS(readPage(driver), "scaled without key 0");
        CHECK_CLOSE(driver.getWeights(), weights, 0);
        driver.pressKey(Qt::Key_T);
        QVERIFY(!readPage(driver).contains("sink"));
    }

    void axesKeepTheirWords_data() {
        QTest::addColumn<int>("tokenCount");
        for (const int tokenCount : {10, 13, 14, 15, 16, 18, 20, 25, 30})
            QTest::addRow("%d", tokenCount) << tokenCount;
    }
    void axesKeepTheirWords() {
        QFETCH(int, tokenCount);
        SceneInput input = createModelInput(thirtyTokens, defaultLayoutId);
        input.scene.sentence.ids = input.scene.sentence.toTokenIds(*loadModel(builtinModelName));
        QCOMPARE_GE(std::ssize(input.scene.sentence.ids), 30);
        input.scene.sentence.ids.resize(tokenCount);
        WindowDriver driver(input);
        for (Index index = 0; index < tokenCount; ++index)
            QVERIFY(!findRegion(driver, "figure", Kind::Key, index).isEmpty() &&
                    !findRegion(driver, "figure", Kind::Row, index).isEmpty());
        driver.clickWidget("revealBack");
        QCOMPARE(driver.getNavigation().revealedTokenCount, tokenCount - 1);
    }

    void largeMatrixSwapsAndTellsEqualWordsApart() {
        WindowDriver driver(createModelInput(thirtyTokens, defaultLayoutId));
        clickRegion(driver, Kind::Item, 0);
        QVERIFY(driver.getInteraction().enlargesFirstPanel);
        CHECK_CONTAINS(readPage(driver), "|·red|4 ·ball|");
        CHECK_CONTAINS(readPage(driver), "|10 ·ball|");
    }

    void longHeatmapOffersTheTextLayout() {
        WindowDriver driver(createModelInput(thirtyTokens + ". " + thirtyTokens, defaultLayoutId));
        clickRegion(driver, Kind::Item, 1);
        QCOMPARE(driver.getNavigation().layoutId, "text");
    }

    void selectionOutlineLeavesItsRowVisible() {
        WindowDriver driver(createModelInput(QString(" ball").repeated(120), defaultLayoutId));
        driver.clickWidget(driver.findWidget("figure"), driver.getCellCenter("figure", {100, 50}));
        QTest::mouseMove(driver.window.windowHandle(), {5, 5});
        const QImage selected = driver.findWidget("figure")->grab().toImage();
        driver.pressKey(Qt::Key_Home);
        const QImage unselected = driver.findWidget("figure")->grab().toImage();
        for (Index key = 1; key < 119; ++key) {
            const QPoint point = driver.getCellCenter("figure", {100, key});
            QCOMPARE(selected.pixel(point), unselected.pixel(point));
        }
    }

    void changedOptionsShowAsAChip() {
        WindowDriver driver;
        QVERIFY(driver.window.findChild<QWidget*>("method") == nullptr);
        driver.clickWidget("options");
        driver.clickWidget("offsetDown");
        driver.selectDropdownItem("method", "add");
        driver.typeText("queryCount", "2");
        driver.clickWidget("options");
        QCOMPARE(driver.findWidget<QAbstractButton>("changedOptions")->text(),
                 "offset −1 · add, then softmax · 2 queries");
    }

    void textComesFromTheEditorOrAPaste() {
        WindowDriver driver(createModelInput("Mary"));
        driver.clickWidget("editText");
        QTest::keyClick(driver.findWidget("textEditor"), Qt::Key_Return);
        QTest::keyClicks(driver.findWidget("textEditor"), "Tom");
        driver.clickWidget("applyText");
        QCOMPARE(driver.getDecodedText(), "Mary\nTom");
        driver.window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&driver.window));
        driver.pasteText("Ben had a cup.\r\nZoe had a key.");
        QCOMPARE(driver.getDecodedText(), "Ben had a cup.\nZoe had a key.");
    }

    void exampleOpensOnItsStrongestHeadInOneUndoStep() {
        SceneInput input = createModelInput("Mary", defaultLayoutId);
        input.scene.selectHead(0, 0);
        WindowDriver driver(input);
        driver.selectDropdownItem("examples", "The object");
        QCOMPARE(driver.getInteraction().selectedCell, (Cell{9, 4}));
        QCOMPARE(driver.getWeights()(9, 4), rankHeads(*driver.getFrame().forwardPass, {9, 4})[0].weight);
        QCOMPARE_GT(driver.getWeights()(9, 4), 0.5F);
        QVERIFY(driver.getFrame().unknownWords.empty());
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.getScene(), input.scene);
    }

    void unknownWordsAreNamedWithAnOfferOfGpt2() {
        WindowDriver driver(createModelInput("Mary found a lighthouse, and a zebra."));
        auto* link = driver.findWidget<QAbstractButton>("useGpt2");
        QCOMPARE(link->text(), "This model does not know “lighthouse” and 1 more. Use GPT-2 →");
        driver.clickWidget(link);
        QVERIFY(driver.findWidget("advance") != nullptr); // the download dialog, since the cache is empty
    }
};

QTEST_MAIN(TextLayoutTest)
#include "text_layout_test.moc"
