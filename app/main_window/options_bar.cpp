#include "app/main_window/toolbars.h"

#include "app/views/registry.h"
#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"
#include "core/base/limits.h"
#include "core/formats/number_text.h"

#include <QMenu>

namespace maskscope {
namespace {

/// In the order of MaskingMethod.
QStringList listMethodCaptions() {
    return {tr("fill, then softmax"), tr("add, then softmax"), tr("× mask, then softmax"), tr("softmax, then × mask"),
            tr("softmax, × mask, ÷ sum")};
}

QWidget* createOffsetStepper(EditorContext editor) {
    const auto getTriangle = [=] { return editor.getScene().masking.rule.expression.getTriangle(); };
    BoundLineEdit* offset = BoundLineEdit::createIntegerField(
        editor, "offset", tr("The diagonal's offset"), -maxTokens, maxTokens,
        [=] { return getTriangle().value_or(Triangle{}).offset; },
        [=](SceneInput& input, qint64 value) {
            input.scene.masking.rule.expression =
                Expression(Triangle{getTriangle().value_or(Triangle{}).isLower, value}.toString());
        });
    QPushButton* decrement =
        createSymbolButton("offsetDown", "−", tr("Move the diagonal left"), [=] { offset->stepBy(-1); });
    QPushButton* increment =
        createSymbolButton("offsetUp", "+", tr("Move the diagonal right"), [=] { offset->stepBy(1); });
    QWidget* stepper = createGroup({decrement, setScaledWidth(editor, offset, 44), increment}, 2);
    editor.bindToState(stepper, [=] { stepper->setEnabled(getTriangle().has_value()); });
    return createGroup({createLabel(tr("Offset")), stepper}, 6);
}

QWidget* createMethodChooser(EditorContext editor) {
    const QStringList captions = listMethodCaptions();
    const auto getMethod = [=] { return editor.getScene().masking.config.method; };
    const auto setMethod = [=](MaskingMethod method) {
        editor.document.applyEdit(tr("Method"), [=](Scene& scene) { scene.masking.config.method = method; });
    };
    auto* chooser = new Dropdown("method", [=](QMenu& menu) {
        for (int index = 0; index < captions.size(); ++index) {
            const auto method = static_cast<MaskingMethod>(index);
            const bool isIncorrect = method == MaskingMethod::Multiply || method == MaskingMethod::After;
            Dropdown::addChoice(menu, isIncorrect ? translateText("%1 (a mistake)", captions[index]) : captions[index],
                                getMethod() == method, [=] { setMethod(method); });
        }
    });
    editor.bindToState(chooser, [=] { chooser->setText(captions[static_cast<int>(getMethod())]); });
    return setScaledWidth(editor, chooser, 196);
}

QWidget* createShapeSettings(EditorContext editor) {
    const auto getText = [=] {
        const Index count = editor.getScene().source.queryCount;
        return count == 0 ? QString() : QString::number(count);
    };
    auto* queries = new BoundLineEdit(
        editor, "queryCount", tr("The number of queries"), getText, [](SceneInput& input, const QString& text) {
            input.scene.source.queryCount =
                text.trimmed().isEmpty() ? 0 : parseIntegerField(text, tr("The number of queries"), 1, maxTokens);
            input.navigation.revealedTokenCount = 0;
        });
    queries->setPlaceholderText(tr("all"));
    queries->setAlignment(Qt::AlignCenter);
    queries->setToolTip(tr("Only the last few tokens ask, as with a key/value cache."));
    const auto setAlignment = [=](int index) {
        editor.document.applyEdit(tr("Alignment"),
                                  [=](Scene& scene) { scene.masking.rule.alignment = static_cast<Alignment>(index); });
    };
    auto* alignment = new SegmentedControl(
        editor, "alignment", {tr("bottom-right"), tr("top-left")},
        [=] { return static_cast<int>(editor.getScene().masking.rule.alignment); }, setAlignment);
    QWidget* group = createGroup({createLabel(tr("Queries")), setScaledWidth(editor, queries, 62), alignment});
    editor.bindToState(group, [=] { alignment->setVisible(editor.isFrameRectangular()); });
    return group;
}

/// The options that are not at their defaults.
QStringList describeChangedOptions(EditorContext editor) {
    const Scene& scene = editor.getScene();
    QStringList captions;
    if (const std::int64_t offset = scene.masking.rule.expression.getTriangle().value_or(Triangle{}).offset;
        offset != 0)
        captions.append(translateText("offset %1", QString::number(offset).replace(u'-', u'−')));
    if (scene.masking.config.method != MaskingConfig().method)
        captions.append(listMethodCaptions()[static_cast<int>(scene.masking.config.method)]);
    if (!usesModel(editor.getState()) && scene.source.queryCount != 0)
        captions.append(formatCount("%n queries", "1 query", scene.source.queryCount));
    if (editor.isFrameRectangular() && scene.masking.rule.alignment == Alignment::TopLeft)
        captions.append(tr("top-left"));
    return captions;
}

} // namespace

QWidget* createOptionsBar(EditorContext editor) {
    QWidget* shape = createShapeSettings(editor);
    QWidget* bar =
        createContainer(createRow({nullptr, createOffsetStepper(editor),
                                   createGroup({createLabel(tr("Hide by")), createMethodChooser(editor)}), shape},
                                  20));
    editor.bindToState(bar, [=] { shape->setVisible(!usesModel(editor.getState())); });
    return bar;
}

QWidget* createOptionsButton(EditorContext editor) {
    const auto toggleOptions = [=] { editor.viewState.toggleMode(&ViewState::WindowModes::showsOptions); };
    QPushButton* chip = createButton("changedOptions", {}, toggleOptions, "chip");
    QPushButton* button = createButton("options", tr("Options"), toggleOptions);
    button->setCheckable(true);
    button->setToolTip(tr("The diagonal's offset, the masking method and the number of queries"));
    QWidget* group = createGroup({chip, button});
    editor.bindToState(group, [=] {
        const bool showsOptions = editor.viewState.getModes().showsOptions;
        button->setChecked(showsOptions);
        chip->setText(describeChangedOptions(editor).join(" · "));
        chip->setVisible(!showsOptions && !chip->text().isEmpty());
    });
    return group;
}

} // namespace maskscope
