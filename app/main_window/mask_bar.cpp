#include "app/main_window/toolbars.h"

#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"
#include "core/formats/number_text.h"

namespace maskscope {
namespace {

/// The slider runs from 0 to −12 in growing steps, where the masked weights become negligible, then jumps to −1e9 and
/// −∞.
std::vector<float> createFillSliderStops() {
    std::vector<float> stops;
    int tenths = 0;
    for (const auto& [endTenths, stepTenths] : {std::pair{-30, 1}, {-60, 2}, {-120, 5}})
        for (; tenths > endTenths; tenths -= stepTenths)
            stops.push_back(static_cast<float>(tenths) / 10);
    stops.insert(stops.end(), {-12, -15, -20, -50, -100, -1e4F, -1e9F, minusInfinity});
    return stops;
}

QWidget* createTriangleSwitch(EditorContext editor) {
    const auto getIndex = [=] {
        const Expression& expression = editor.getScene().masking.rule.expression;
        if (const auto triangle = expression.getTriangle())
            return triangle->isLower ? 1 : 2;
        return expression.isNone() ? 0 : -1;
    };
    const auto setIndex = [=](int index) {
        editor.document.applyEdit(tr("Mask"), [index](Scene& scene) {
            const auto triangle = scene.masking.rule.expression.getTriangle();
            if (index > 0 && triangle && triangle->isLower != (index == 1))
                flipTriangle(scene);
            else
                setMaskExpression(scene, QStringList{"none", "tril", "triu"}[index]);
        });
    };
    auto* segments = new SegmentedControl(editor, "triangles", {tr("none"), "◣ tril", "◥ triu"}, getIndex, setIndex);
    segments->getButton(0)->setToolTip(tr("Every token reads every token (M)"));
    segments->getButton(1)->setToolTip(tr("Each token reads itself and the past (T)"));
    segments->getButton(2)->setToolTip(tr("Each token reads itself and the future (T)"));
    return segments;
}

QWidget* createFillControls(EditorContext editor) {
    static const std::vector<float> stops = createFillSliderStops();
    auto* field = new BoundLineEdit(
        editor, "fillField", tr("The fill value"),
        [=] {
            return formatRoundTrip(editor.getScene().masking.config.fillValue).replace(u'-', u'−').replace("inf", "∞");
        },
        [](SceneInput& input, const QString& text) {
            input.scene.masking.config.fillValue =
                parseFloatField(text, tr("The fill value"), /*allowMinusInfinity=*/true);
        });
    field->setAlignment(Qt::AlignCenter);
    field->setToolTip(tr("The value for hidden cells, such as -inf or -1e9"));
    QSlider* slider = createSlider(editor, "fillSlider", [=](int stop) {
        editor.document.applyEdit(
            tr("The fill value"), [=](Scene& scene) { scene.masking.config.fillValue = stops[stop]; }, &stops);
    });
    slider->setRange(0, static_cast<int>(stops.size()) - 1);
    slider->setAccessibleName(tr("The fill value, from 0 to minus infinity"));
    slider->setToolTip(tr("Slide from 0 to −∞ and watch the hidden cells fade"));
    QWidget* group = createGroup({setScaledWidth(editor, field, 78), setScaledWidth(editor, slider, 104)});
    editor.bindToState(group, [=] {
        const MaskingConfig& config = editor.getScene().masking.config;
        group->setEnabled(config.usesFill());
        if (!slider->isSliderDown())
            slider->setValue(
                static_cast<int>(std::ranges::lower_bound(stops, config.fillValue, std::greater()) - stops.begin()));
    });
    return group;
}

} // namespace

QWidget* createMaskBar(EditorContext editor) {
    auto* expression = new BoundLineEdit(
        editor, "maskField", tr("Mask expression"), [=] { return editor.getScene().masking.rule.expression.getText(); },
        [](SceneInput& input, const QString& text) { input.scene.masking.rule.expression = Expression(text); });
    expression->setToolTip(tr("Which cells are visible, such as: window(3) | k == 0"));
    QPushButton* gallery =
        createButton("gallery", tr("Gallery"), [=] { editor.viewState.toggleSidePanel(SidePanel::Gallery); });
    gallery->setCheckable(true);
    gallery->setToolTip(tr("Windows, padding, packed documents and other masks (G)"));
    QPushButton* paint = createButton("paint", tr("Paint"), [=] { editor.viewState.togglePainting(); });
    paint->setCheckable(true);
    paint->setToolTip(tr("Click or drag over cells to hide or show them (P)"));
    QWidget* bar = createContainer(
        createRow({createLabel(tr("Mask"), "heading"), createTriangleSwitch(editor), gallery, expression, paint,
                   createLabel(tr(" Fill"), "heading"), createFillControls(editor), createOptionsButton(editor)}));
    editor.bindToState(bar, [=] {
        gallery->setChecked(editor.viewState.getSidePanel() == SidePanel::Gallery);
        paint->setChecked(editor.viewState.getInteraction().isPainting);
    });
    return bar;
}

} // namespace maskscope
