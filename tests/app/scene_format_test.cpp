#include "app/document/scene_file.h"
#include "app/views/check/check_settings.h"
#include "app/views/compare/compare_layout.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/heads/heads_layout.h"
#include "app/views/leak/leak_layout.h"
#include "app/views/registry.h"
#include "tests/support/checks.h"

#include <QJsonDocument>

using namespace maskscope;

namespace {

/// The paths at which `actual` lacks a value of `expected`. Keys that a later format adds are ignored.
QStringList findMissingValues(const QJsonValue& actual, const QJsonValue& expected, const QString& path = {}) {
    QStringList paths;
    if (expected.isObject()) {
        for (const QString& key : expected.toObject().keys())
            paths += findMissingValues(actual[key], expected[key], path + u'.' + key);
    } else if (expected.isArray() && actual.toArray().size() == expected.toArray().size()) {
        for (qsizetype index = 0; index < expected.toArray().size(); ++index)
            paths += findMissingValues(actual[index], expected[index], path + u'.' + QString::number(index));
    } else if (actual != expected) {
        paths.append(path);
    }
    return paths;
}

} // namespace

/// The files in tests/data/scenes are permanent: every later release must load all their values.
class SceneFormatTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void versionOneKeepsEveryValueWhenSavedAgain_data() {
        QTest::addColumn<QString>("name");
        QTest::newRow("every field") << "scenes/every-field.maskscope";
        QTest::newRow("binary matrices") << "scenes/version1.maskscope";
    }
    void versionOneKeepsEveryValueWhenSavedAgain() {
        QFETCH(QString, name);
        QJsonObject expected = readJson(name).toObject();
        QCOMPARE(expected.take("version").toInt(), 1);
        const QJsonObject actual =
            QJsonDocument::fromJson(serializeScene(getSceneSchema(), loadScene(getSceneSchema(), getDataPath(name))))
                .object();
        QCOMPARE(findMissingValues(actual, expected), QStringList());
    }

    /// A round trip alone would pass if two keys were swapped in both the reader and the writer.
    void versionOneKeysKeepTheirMeaning() {
        const LessonStep step =
            loadScene(getSceneSchema(), getDataPath("scenes/every-field.maskscope")).lesson.content->steps.at(1);
        const SceneInput& input = step.snapshot;
        QCOMPARE(step.note, "Second note");
        QCOMPARE(step.generatedTokenCount, 2);
        QCOMPARE(input.navigation.viewId, generateViewId);
        QCOMPARE(input.navigation.layoutId, "compare");
        QCOMPARE(input.scene.masking,
                 (Masking{{Expression("window(4) | (tril & k < 1)"), Alignment::TopLeft, {{{2, 1}, false}}},
                          {MaskingMethod::Add, -30}}));
        QCOMPARE(
            input.scene.viewSettings.get<CompareSettings>().pinnedMasking,
            (Masking{{Expression("prefix(2)"), Alignment::TopLeft, {{{0, 2}, true}}}, {MaskingMethod::After, -7}}));
        QCOMPARE(input.scene.lastEnabledMask,
                 (MaskRule{Expression("blocks(2)"), Alignment::TopLeft, {{{1, 0}, false}}}));
        QCOMPARE(input.scene.modelName, "trained:tril");
        QCOMPARE((std::array{input.scene.layerIndex, input.scene.headIndex, input.navigation.revealedTokenCount,
                             input.navigation.trainingStep, input.navigation.findingIndex}),
                 (std::array<Index, 5>{1, 1, 3, 20, 1}));
        QCOMPARE(input.scene.sentence, ModelText{"the cat saw the hen"});
        QCOMPARE(input.scene.viewSettings.get<GenerateSettings>().prompt, (ModelText{"", {5, 6, 7}}));
        QCOMPARE(input.scene.viewSettings.get<GenerateSettings>().generatedTokens, (TokenIds{8, 9}));
        QCOMPARE(input.scene.viewSettings.get<LeakSettings>().replacement, "owl");
        QCOMPARE(input.scene.viewSettings.get<GenerateSettings>().sampling, (SamplingConfig{false, 0.8F, 7, 0.95F, 3}));
        QVERIFY(!input.scene.viewSettings.get<GenerateSettings>().useCache);

        const Source& source = input.scene.source;
        QCOMPARE(source.kind, SourceKind::Model);
        QCOMPARE((std::array<Index, 3>{source.randomTokenCount, source.seed, source.queryCount}),
                 (std::array<Index, 3>{11, 5, 2}));
        QCOMPARE(source.scaling, Scaling::SquareRoot);
        QCOMPARE(source.labels.join(""), "wxyz");
        QCOMPARE(source.example.words.join(u' '), "one two three four");
        QCOMPARE((std::array{source.example.embeddings->coeff(0, 0), source.example.queryWeights->coeff(0, 0),
                             source.example.keyWeights->coeff(0, 0), source.example.valueWeights->coeff(0, 0)}),
                 (std::array{0.1F, 0.3F, 0.4F, 0.2F}));
        QCOMPARE(source.imported.queryLabels.join("") + source.imported.keyLabels.join(""), "pqrstu");
        QCOMPARE((std::array{source.imported.queries->coeff(0, 0), source.imported.keys->coeff(0, 0),
                             source.imported.values->coeff(0, 0)}),
                 (std::array{1.0F, 0.0F, 3.0F}));

        QCOMPARE(input.scene.training.variantMask.expression.getText(), "tril(2)");
        QCOMPARE(input.scene.training.seed, 9U);
        QCOMPARE(input.scene.training.corpusName, "animals.txt");
        QVERIFY(input.scene.training.corpus->startsWith("the cat saw the hen\n"));
        QCOMPARE(input.scene.viewSettings.get<CheckSettings>().api, TargetApi::Sdpa);
        QCOMPARE(input.scene.viewSettings.get<CheckSettings>().exampleCode, "nan");
        QCOMPARE(input.scene.viewSettings.get<CheckSettings>().expectedMask.expression.getText(), "window(2)");
        CHECK_CLOSE(input.scene.viewSettings.get<CheckSettings>().matrix->toFloatMatrix(),
                    (Matrix{{1, 1, 1}, {0, 1, 1}, {0, 0, 1}}), 0);

        DisplayState display{.selectedCell = {3, 1},
                             .zoomRect = QRectF(0, 1, 3, 3),
                             .encoding = MaskEncoding::Additive,
                             .sidePanel = SidePanel::Gallery,
                             .inspectorTab = InspectorTab::Context,
                             .firstCoveredRow = 4};
        display.viewOptions.edit<HeadsOptions>().order = HeadOrder::Entropy;
        display.viewOptions.edit<LeakOptions>().layerIndex = 1;
        display.viewOptions.edit<GenerateOptions>().showsUnmasked = true;
        display.viewOptions.edit<GenerateOptions>().phase = GenerationPhase::Predict;
        QCOMPARE(step.snapshot.display, display);
    }
};

QTEST_GUILESS_MAIN(SceneFormatTest)
#include "scene_format_test.moc"
