#include "app/views/generate/generate_view.h"

#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"
#include "core/formats/number_text.h"

namespace maskscope {
namespace {

const SamplingConfig& getSampling(EditorContext editor) {
    return editor.getSettings<GenerateSettings>().sampling;
}

/// Editing any parameter turns sampling on.
SamplingConfig& editSampling(SceneInput& input) {
    SamplingConfig& sampling = input.scene.viewSettings.edit<GenerateSettings>().sampling;
    sampling.greedy = false;
    return sampling;
}

QWidget* createFloatField(EditorContext editor, const char* name, const QString& label,
                          float SamplingConfig::* member) {
    auto* field = new BoundLineEdit(
        editor, name, label, [=] { return formatRoundTrip(getSampling(editor).*member); },
        [=](SceneInput& input, const QString& text) { editSampling(input).*member = parseFloatField(text, label); });
    field->setAlignment(Qt::AlignCenter);
    return setScaledWidth(editor, field, 48);
}

} // namespace

QLayout* createSamplingControls(EditorContext editor) {
    const auto setMode = [=](int index) {
        editor.document.applyEdit(tr("Sampling"), [=](SceneInput& input) { editSampling(input).greedy = index == 0; });
    };
    auto* mode = new SegmentedControl(
        editor, "samplingMode", {tr("Greedy"), tr("Sample")}, [=] { return getSampling(editor).greedy ? 0 : 1; },
        setMode);
    BoundLineEdit* seed = BoundLineEdit::createIntegerField(
        editor, "seed", tr("The seed"), 0, UINT32_MAX, [=] { return getSampling(editor).seed; },
        [](SceneInput& input, qint64 value) { editSampling(input).seed = static_cast<std::uint32_t>(value); });
    auto* topK = new BoundLineEdit(
        editor, "topK", tr("Top-k"),
        [=] { return getSampling(editor).topK == 0 ? QString() : QString::number(getSampling(editor).topK); },
        [](SceneInput& input, const QString& text) {
            editSampling(input).topK = text.isEmpty() ? 0 : parseIntegerField(text, tr("Top-k"), 0, INT32_MAX);
        });
    topK->setPlaceholderText(tr("off"));
    topK->setAlignment(Qt::AlignCenter);
    QWidget* temperature = createFloatField(editor, "temperature", tr("The temperature"), &SamplingConfig::temperature);
    QWidget* topP = createFloatField(editor, "topP", tr("Top-p"), &SamplingConfig::topP);

    // On a very small screen the card shrinks with the text, so fixed gaps would cut the labels.
    const bool isCompact = editor.viewState.getTheme().scale < 1;
    const int margin = isCompact ? 0 : 6;
    QLayout* modeRow = createRow({mode, nullptr, createLabel(tr("seed")), setScaledWidth(editor, seed, 48)}, 5);
    QLayout* parameterRow = createRow({createLabel(tr("temperature")), temperature, nullptr, createLabel(tr("top-k")),
                                       setScaledWidth(editor, topK, 48), nullptr, createLabel(tr("top-p")), topP},
                                      isCompact ? 2 : 5);
    QLayout* column = createColumn({modeRow, parameterRow}, 4);
    column->setContentsMargins(margin, 0, margin, 2);
    return column;
}

} // namespace maskscope
