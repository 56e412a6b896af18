#include "app/views/check/check_view.h"
#include "app/views/common/import/import_actions.h"
#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"
#include "core/diagnosis/error_examples.h"
#include "core/diagnosis/mask_import.h"

#include <QClipboard>
#include <QGuiApplication>

namespace maskscope {
namespace {

/// Null unless `frame` is one of this view.
const CheckResult* findResult(const Frame* frame) {
    return frame != nullptr ? std::any_cast<CheckResult>(frame->result.get()) : nullptr;
}

/// For edits after which the findings differ.
CheckSettings& editCheckSettings(SceneInput& input) {
    input.navigation.findingIndex = 0;
    return input.scene.viewSettings.edit<CheckSettings>();
}

void showErrorExample(EditorContext editor, const MaskErrorExample& example) {
    CheckSettings settings;
    settings.exampleCode = example.code;
    settings.api = example.api;
    settings.expectedMask.expression = Expression(example.expectedExpression);
    editor.document.applyEdit(tr("Example"), [&](SceneInput& input) { editCheckSettings(input) = settings; });
}

void setExpectedExpression(SceneInput& input, const QString& text) {
    MaskRule& rule = editCheckSettings(input).expectedMask;
    rule.expression = Expression(text);
    if (input.scene.masking.rule.imported)
        rule.imported = input.scene.masking.rule.imported;
}

/// An additive mask keeps its bias.
void exploreCheckedMask(EditorContext editor) {
    const CheckResult* result = findResult(editor.scheduler.getCurrentFrame().get());
    if (result == nullptr)
        return;
    const SharedMask visible = result->diagnosis->visible;
    const auto matrix = editor.getSettings<CheckSettings>().matrix;
    const bool isAdditive = result->diagnosis->interpretation == Interpretation::Additive && matrix &&
                            matrix->rowCount == visible->getQueryCount() &&
                            matrix->columnCount == visible->getKeyCount();
    editor.document.applyEdit(tr("Mask"), [&](SceneInput& input) {
        applyImportedMask(input, isAdditive ? shareMask(attachBias(*visible, *matrix)) : visible);
    });
}

QWidget* createApiChooser(EditorContext editor) {
    const QStringList captions{tr("no API in particular"),
                               tr("sdpa: scaled_dot_product_attention"),
                               tr("mha: nn.MultiheadAttention"),
                               tr("flex: a mask_mod"),
                               tr("hf: transformers' attention_mask"),
                               "keras",
                               "jax",
                               "flax"};
    const auto getIndex = [=] { return static_cast<int>(editor.getSettings<CheckSettings>().api); };
    const auto setIndex = [=](int index) {
        editor.document.applyEdit(tr("API"), [=](SceneInput& input) {
            CheckSettings& settings = editCheckSettings(input);
            settings.api = static_cast<TargetApi>(index);
            settings.isApiChosen = true;
        });
    };
    auto* chooser = new Dropdown("api", [=](QMenu& menu) {
        for (int index = 0; index < captions.size(); ++index)
            Dropdown::addChoice(menu, captions[index], getIndex() == index, [=] { setIndex(index); });
    });
    setScaledWidth(editor, chooser, 290);
    editor.bindToState(chooser, [=] { chooser->setCaption(captions[getIndex()]); });
    return chooser;
}

} // namespace

QWidget* CheckView::createUpperToolbar(EditorContext editor) const {
    auto* examples = new Dropdown("mistakes", [=](QMenu& menu) {
        const auto& settings = editor.getSettings<CheckSettings>();
        for (const MaskErrorExample& example : createErrorExamples())
            Dropdown::addChoice(menu, example.matrix.name, !settings.matrix && settings.exampleCode == example.code,
                                [=] { showErrorExample(editor, example); });
    });
    QPushButton* paste = createButton("paste", tr("Paste your mask"), [=] { pasteMatrix(editor); }, "primary");
    paste->setToolTip(tr("As PyTorch, NumPy, JAX or pandas print it (Ctrl+V). You can also drop a file here."));
    QPushButton* open =
        createButton("openMatrix", tr("Open…"), [=] { promptForMatrix(editor, ImportRole::MaskToCheck); });
    QWidget* bar = createContainer(createRow({paste, open, setScaledWidth(editor, examples, 340), nullptr}));
    editor.bindToState(bar, [=] {
        const auto& settings = editor.getSettings<CheckSettings>();
        const auto exampleName = captureError([&] { return getErrorExample(settings.exampleCode).matrix.name; });
        examples->setCaption(settings.matrix
                                 ? settings.matrix->name
                                 : translateText("Example: %1", exampleName.value_or(settings.exampleCode)));
    });
    return bar;
}

QWidget* CheckView::createLowerToolbar(EditorContext editor, Playback& /*playback*/) const {
    const auto getExpected = [=] { return editor.getSettings<CheckSettings>().expectedMask; };
    auto* expected = new BoundLineEdit(
        editor, "expectField", tr("The expected mask"), [=] { return getExpected().expression.getText(); },
        setExpectedExpression);
    const auto setAlignment = [=](int index) {
        editor.document.applyEdit(tr("Alignment"), [=](Scene& scene) {
            scene.viewSettings.edit<CheckSettings>().expectedMask.alignment = static_cast<Alignment>(index);
        });
    };
    auto* alignment = new SegmentedControl(
        editor, "expectAlignment", {tr("bottom-right"), tr("top-left")},
        [=] { return static_cast<int>(getExpected().alignment); }, setAlignment);
    QPushButton* copy = createButton("copyFix", tr("Copy the fix"), [=] {
        if (const CheckResult* result = findResult(editor.scheduler.getCurrentFrame().get());
            result != nullptr && result->finding != nullptr)
            QGuiApplication::clipboard()->setText(result->finding->fix);
    });
    QPushButton* explore = createButton("exploreMask", tr("Use in Explore"), [=] { exploreCheckedMask(editor); });
    QWidget* bar =
        createContainer(createRow({createLabel(tr("Given to"), "heading"), createApiChooser(editor),
                                   createLabel(tr(" Expected"), "heading"), expected, alignment, copy, explore}));
    editor.bindToState(bar, [=] {
        const CheckResult* result = editor.viewState.isStale() ? nullptr : findResult(editor.getFrame());
        alignment->setVisible(editor.isFrameRectangular());
        copy->setEnabled(result != nullptr && result->finding != nullptr);
        explore->setEnabled(result != nullptr);
    });
    return bar;
}

} // namespace maskscope
