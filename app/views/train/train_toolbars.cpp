#include "app/views/common/playback.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/train/train_view.h"
#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"
#include "app/widgets/dialogs.h"
#include "core/base/limits.h"
#include "core/formats/files.h"

#include <QMenu>

#include <ranges>

namespace maskscope {
namespace {

void setVariantMask(SceneInput& input, const QString& expression) {
    TrainingSettings settings = input.scene.training;
    settings.variantMask = {.expression = Expression(expression), .imported = input.scene.masking.rule.imported};
    setTrainingSettings(input, settings);
}

void setTrainingSeed(SceneInput& input, qint64 seed) {
    TrainingSettings settings = input.scene.training;
    settings.seed = static_cast<std::uint32_t>(seed);
    setTrainingSettings(input, settings);
}

void setCorpus(EditorContext editor, const std::shared_ptr<const QString>& text, const QString& name) {
    editor.document.applyEdit(tr("Corpus"), [&](SceneInput& input) {
        setTrainingSettings(input, {input.scene.training.variantMask, input.scene.training.seed, text, name});
    });
}

void promptForCorpus(EditorContext editor) {
    showOpenDialog(&editor.window, tr("Train on a text file"), tr("Text files (*.txt)"), [=](const QString& path) {
        editor.tasks.startTask([=](const CancelToken&) {
            const auto text = std::make_shared<const QString>(decodeText(readFile(path, maxCorpusBytes), path));
            return [=] { setCorpus(editor, text, getDisplayName(path)); };
        });
    });
}

/// Opens it under the mask that it was trained with, on the sentence and the head that Train shows.
void openTrainedModel(EditorContext editor, int modelIndex, const QString& viewId) {
    constexpr Index sentenceLength = 10;
    constexpr Index promptLength = 2;
    const SharedFrame frame = editor.scheduler.getCurrentFrame();
    if (!frame || !frame->view->usesTrainingSettings)
        return editor.notifier.reportInfo(tr("A trained model opens once the training on screen is computed."));
    const NextTokenHead& head = getTraining(*frame).records.back().models[1].nextTokenHead;
    const auto slicePrefix = [&](Index length) {
        return ModelText{QString(), frame->tokens | std::views::take(length) | std::ranges::to<TokenIds>()};
    };
    editor.document.applyEdit(tr("Model"), [&](SceneInput& input) {
        auto& [scene, navigation] = input;
        setModelName(input, trainedModelNames[modelIndex]);
        navigation.viewId = viewId;
        navigation.layoutId = defaultLayoutId;
        scene.masking = {modelIndex == 0 ? MaskRule() : scene.training.variantMask, MaskingConfig()};
        scene.selectHead(head.layer, head.head);
        scene.sentence = slicePrefix(sentenceLength);
        scene.viewSettings.edit<GenerateSettings>().resetPrompt(slicePrefix(promptLength));
    });
}

} // namespace

QWidget* TrainView::createUpperToolbar(EditorContext editor) const {
    const auto getSettings = [=] { return editor.getScene().training; };
    auto* corpus = new Dropdown("corpus", [=](QMenu& menu) {
        Dropdown::addChoice(menu, tr("One-pattern stories"), !getSettings().corpus,
                            [=] { setCorpus(editor, nullptr, QString()); });
        menu.addAction(tr("A text file of your own…"), &editor.window, [=] { promptForCorpus(editor); });
    });
    const auto getExpression = [=] { return getSettings().variantMask.expression.getText(); };
    const QStringList presets{"none", "tril(1)"};
    auto* presetControl = new SegmentedControl(
        editor, "rivals", presets, [=] { return static_cast<int>(presets.indexOf(getExpression())); },
        [=](int index) {
            editor.document.applyEdit(tr("Mask"), [&](SceneInput& input) { setVariantMask(input, presets[index]); });
        });
    auto* expression =
        new BoundLineEdit(editor, "rivalField", tr("The second model's mask"), getExpression, setVariantMask);
    BoundLineEdit* seed = BoundLineEdit::createIntegerField(
        editor, "trainingSeed", tr("The seed"), 0, UINT32_MAX, [=] { return getSettings().seed; }, setTrainingSeed);
    setScaledWidth(editor, corpus, 200);
    editor.bindToState(corpus, [=] {
        corpus->setCaption(getSettings().corpus ? getSettings().corpusName : tr("One-pattern stories"));
    });
    return createContainer(createRow({corpus, createLabel(tr(" tril against"), "heading"), presetControl, expression,
                                      createLabel(tr("Seed")), setScaledWidth(editor, seed, 56)}));
}

QWidget* TrainView::createLowerToolbar(EditorContext editor, Playback& playback) const {
    const Index stepCount = demoTrainingConfig.stepCount;
    QPushButton* train = createButton("train", {}, [&playback] { playback.togglePlaying(); }, "primary");
    QSlider* stepSlider = createSlider(editor, "scrubber", [=, &playback](int recordIndex) {
        playback.stopPlaying();
        editor.document.navigate(
            [=](Navigation& navigation) { navigation.trainingStep = recordIndex * MaskAblation::evalInterval; });
    });
    stepSlider->setMaximum(static_cast<int>(stepCount / MaskAblation::evalInterval));
    stepSlider->setAccessibleName(tr("The training step"));
    QLabel* stepLabel = createLabel({}, "body");
    auto* open = new Dropdown("openTrained", [=](QMenu& menu) {
        for (const QString& viewId : {exploreViewId, generateViewId}) {
            const QString format =
                viewId == exploreViewId ? tr("Explore the %1 model") : tr("Generate with the %1 model");
            for (const int modelIndex : {0, 1})
                Dropdown::addChoice(menu, format.arg(getModelLabel(editor.getScene(), modelIndex).left(40)),
                                    /*isCurrent=*/false, [=] { openTrainedModel(editor, modelIndex, viewId); });
        }
    });
    open->setText(tr("Open a trained model"));
    const auto update = [=, &playback] {
        const Index step = std::min(editor.getNavigation().trainingStep, stepCount);
        const QString resumeText = step < stepCount ? tr("Go on") : tr("Watch again");
        const QString startText = step == 0 ? tr("Train both models") : resumeText;
        train->setText(playback.isPlaying() ? tr("Pause") : startText);
        stepLabel->setText(translateText("step %1 of %2", step, stepCount));
        if (!stepSlider->isSliderDown())
            stepSlider->setValue(static_cast<int>(step / MaskAblation::evalInterval));
    };
    QObject::connect(&playback, &Playback::playingChanged, train, update);
    editor.bindToState(train, update);
    return createContainer(
        createRow({setScaledWidth(editor, train, 150), stepSlider, setScaledWidth(editor, stepLabel, 118), open}, 12));
}

} // namespace maskscope
