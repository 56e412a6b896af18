#include "app/views/common/figure_widget.h"
#include "app/views/common/playback.h"
#include "app/views/common/side_panel/side_panel.h"
#include "app/views/generate/generate_view.h"
#include "app/widgets/controls.h"

namespace maskscope {
namespace {

QLayout* createPhaseControls(EditorContext editor) {
    QPushButton* slow = createButton("slow", tr("Slow"), [=] {
        const bool isSlow = editor.getOptions<GenerateOptions>().phase.has_value();
        editor.setOption(&GenerateOptions::phase, isSlow ? std::nullopt : std::optional(GenerationPhase::Mask));
    });
    slow->setCheckable(true);
    slow->setToolTip(tr("Walk through the four phases of each step"));
    QHBoxLayout* row = createRow({slow, nullptr}, 4);
    QList<QLabel*> labels;
    for (const QString& name : {tr("mask"), tr("attend"), tr("predict"), tr("append")}) {
        if (!labels.isEmpty())
            row->addWidget(createLabel(QStringLiteral("›")));
        row->addWidget(labels.emplace_back(createLabel(name)));
    }
    editor.bindToState(slow, [=] {
        const std::optional<GenerationPhase> phase = editor.getOptions<GenerateOptions>().phase;
        slow->setChecked(phase.has_value());
        for (int index = 0; index < labels.size(); ++index)
            setStyleRole(labels[index], phase == static_cast<GenerationPhase>(index) ? "current" : "");
    });
    return row;
}

QWidget* createTextCard(EditorContext editor, Playback& playback) {
    QPushButton* reset = createButton("reset", tr("Reset"), [=, &playback] {
        playback.stopPlaying();
        if (editor.getOptions<GenerateOptions>().phase)
            editor.setOption(&GenerateOptions::phase, GenerationPhase::Mask);
        editor.document.applyEdit(tr("Reset"),
                                  [](Scene& scene) { scene.viewSettings.edit<GenerateSettings>().truncateTokens(0); });
    });
    QPushButton* back = createButton("back", tr("← Back"), [&playback] { playback.stepBack(); });
    QPushButton* step = createButton("step", tr("Step →"), [&playback] { playback.stepForward(); }, "primary");
    QLayout* buttons = createRow({reset, back, step, createPlayButton(editor, playback, "play")}, 6);
    QWidget* controls = createContainer(createColumn({buttons, createPhaseControls(editor)}));
    controls->layout()->setContentsMargins(0, 0, 4, 0);
    QFrame* card = createCard({createRow(
        {new FigureWidget(editor, "generatedText", paintGeneratedText), setScaledWidth(editor, controls, 322)})});
    editor.bindToState(card, [=, &playback] {
        card->setFixedHeight(editor.viewState.getTheme().scaleToInt(84) + 16);
        reset->setEnabled(!getGeneratedTokens(editor.getScene()).empty());
        back->setEnabled(playback.canGoBack());
        step->setEnabled(playback.canGoForward());
    });
    return card;
}

/// A card whose figure has `control` beside its title.
QWidget* createSwitchedCard(FigureWidget* figure, SegmentedControl* control) {
    QFrame* card = createCard({createOverlayLayout(figure, control, Qt::AlignRight | Qt::AlignTop)});
    control->raise();
    return card;
}

QWidget* createMatrixCard(EditorContext editor) {
    auto* figure = new FigureWidget(editor, "matrix", paintGrowingMatrix);
    auto* control = new SegmentedControl(
        editor, "beforeAfter", {tr("Before"), tr("After")},
        [=] { return editor.getOptions<GenerateOptions>().showsUnmasked ? 0 : 1; },
        [=](int index) { editor.setOption(&GenerateOptions::showsUnmasked, index == 0); });
    return createSwitchedCard(figure->setAsMainFigure(), control);
}

QWidget* createCacheCard(EditorContext editor) {
    const auto setMode = [=](int index) {
        editor.document.applyEdit(
            tr("Cache"), [=](Scene& scene) { scene.viewSettings.edit<GenerateSettings>().useCache = index == 0; });
    };
    auto* control = new SegmentedControl(
        editor, "cacheMode", {tr("Reuse"), tr("Feed again")},
        [=] { return editor.getSettings<GenerateSettings>().useCache ? 0 : 1; }, setMode);
    control->getButton(1)->setToolTip(tr("Feed the whole sequence through the model at every step"));
    return createSwitchedCard(new FigureWidget(editor, "cache", paintCache), control);
}

} // namespace

QWidget* GenerateView::createPage(EditorContext editor, Playback& playback) const {
    QVBoxLayout* middle = createColumn({}, 10);
    middle->addWidget(
        createCard({new FigureWidget(editor, "candidates", paintNextToken), createSamplingControls(editor)}), 58);
    middle->addWidget(createCacheCard(editor), 42);
    QWidget* matrix = createMatrixCard(editor);
    QVBoxLayout* column = createColumn({createTextCard(editor, playback)}, 10);
    column->addLayout(
        createRow({matrix, setScaledWidth(editor, createContainer(middle), 378), createSidePanel(editor)}, 10), 1);
    return createContainer(column);
}

} // namespace maskscope
