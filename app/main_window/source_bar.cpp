#include "app/main_window/toolbars.h"

#include "app/main_window/text_input.h"
#include "app/rendering/captions.h"
#include "app/views/common/import/import_actions.h"
#include "app/views/common/scene_edits.h"
#include "app/views/registry.h"
#include "app/widgets/bound_line_edit.h"
#include "app/widgets/controls.h"
#include "core/base/limits.h"
#include "core/model/hub_cache.h"

#include <QMenu>

namespace maskscope {
namespace {

QString getSourceCaption(const Scene& scene, SourceKind kind) {
    switch (kind) {
    case SourceKind::Example: return tr("Worked example");
    case SourceKind::ExampleWithWeights: return tr("Example with weights");
    case SourceKind::Random: return tr("Random vectors");
    case SourceKind::Imported: return scene.source.imported.name;
    default: return describeModel(scene.modelName);
    }
}

void fillSourceMenu(QMenu& menu, EditorContext editor) {
    const Scene& scene = editor.getScene();
    if (getShownView(editor.getState()).info.usesSource()) {
        for (const SourceKind kind :
             {SourceKind::Example, SourceKind::ExampleWithWeights, SourceKind::Random, SourceKind::Imported})
            if (kind != SourceKind::Imported || !scene.source.imported.name.isEmpty())
                Dropdown::addChoice(menu, getSourceCaption(scene, kind), scene.source.kind == kind, [=] {
                    editor.document.applyEdit(tr("Source"), [kind](SceneInput& input) { setSourceKind(input, kind); });
                });
        menu.addAction(tr("A matrix from a file…"), &editor.window, [=] { promptForMatrix(editor); });
        menu.addSeparator();
    }
    QStringList models = QStringList{builtinModelName} + listCachedModels() + QStringList{scene.modelName};
    models.removeDuplicates();
    for (const QString& name : std::as_const(models))
        Dropdown::addChoice(
            menu, name == models[0] || trainedModelNames.contains(name) ? describeModel(name) : name,
            usesModel(editor.getState()) && scene.modelName == name,
            [=] { editor.document.applyEdit(tr("Model"), [&](SceneInput& input) { setModelName(input, name); }); });
    menu.addAction(tr("Model from a folder…"), &editor.window, [=] { promptForModelDirectory(editor); });
    menu.addAction(tr("Download a model…"), &editor.window, [=] { downloadModel(editor); });
}

QWidget* createLayerChooser(EditorContext editor) {
    auto* chooser = new Dropdown("layer", [=](QMenu& menu) {
        // Index 0 is always valid, so it is offered even if the scene fails on its layer or head.
        const Model* model = editor.getModel();
        for (Index layer = 0; layer < (model != nullptr ? model->config.numLayers : 1); ++layer)
            Dropdown::addChoice(menu, translateText("Layer %1", layer), editor.getScene().layerIndex == layer, [=] {
                editor.document.applyEdit(tr("Layer"), [=](Scene& scene) { scene.layerIndex = layer; });
            });
    });
    editor.bindToState(chooser, [=] { chooser->setText(translateText("Layer %1", editor.getScene().layerIndex)); });
    return setScaledWidth(editor, chooser, 102);
}

QWidget* createHeadChooser(EditorContext editor) {
    const auto formatHead = [](std::optional<Index> head) {
        return head ? translateText("Head %1", *head) : tr("Mean");
    };
    auto* chooser = new Dropdown("head", [=](QMenu& menu) {
        const auto addChoice = [&](std::optional<Index> head) {
            Dropdown::addChoice(menu, head ? formatHead(head) : tr("Mean over heads"),
                                editor.getScene().getHead() == head, [=] {
                                    editor.document.applyEdit(
                                        tr("Head"), [=](Scene& scene) { scene.selectHead(scene.layerIndex, head); });
                                });
        };
        const Model* model = editor.getModel();
        for (Index head = 0; head < (model != nullptr ? model->config.numHeads : 1); ++head)
            addChoice(head);
        menu.addSeparator();
        addChoice(std::nullopt);
    });
    editor.bindToState(chooser, [=] { chooser->setText(formatHead(editor.getScene().getHead())); });
    return setScaledWidth(editor, chooser, 102);
}

QWidget* createRandomSettings(EditorContext editor) {
    BoundLineEdit* tokens = BoundLineEdit::createIntegerField(
        editor, "tokenCount", tr("The number of tokens"), 1, maxTokens,
        [=] { return editor.getScene().source.randomTokenCount; },
        [](SceneInput& input, qint64 count) {
            input.scene.source.randomTokenCount = count;
            input.scene.source.labels.clear();
            input.navigation.revealedTokenCount = 0;
        });
    BoundLineEdit* seed = BoundLineEdit::createIntegerField(
        editor, "sourceSeed", tr("The seed"), 0, UINT32_MAX, [=] { return editor.getScene().source.seed; },
        [](SceneInput& input, qint64 value) { input.scene.source.seed = static_cast<std::uint32_t>(value); });
    return createGroup({createLabel(tr("Tokens")), setScaledWidth(editor, tokens, 70), createLabel(tr("Seed")),
                        setScaledWidth(editor, seed, 56)});
}

} // namespace

QWidget* createSourceBar(EditorContext editor) {
    auto* source = new Dropdown("source", [=](QMenu& menu) { fillSourceMenu(menu, editor); });
    auto* text = new BoundLineEdit(editor, "textField", tr("Text"), [=] { return getInputText(editor); }, setInputText);
    QPushButton* editVectors =
        createButton("editVectors", tr("Edit vectors"), [=] { editor.viewState.toggleSidePanel(SidePanel::Vectors); });
    editVectors->setCheckable(true);
    QWidget* random = createRandomSettings(editor);
    QPushButton* editText =
        createSymbolButton("editText", "¶", tr("Edit the text on several lines"), [=] { showTextDialog(editor); });
    editText->setToolTip(editText->accessibleName());
    QWidget* model =
        createGroup({editText, createExampleMenu(editor), createLayerChooser(editor), createHeadChooser(editor)});

    QWidget* bar = createContainer(createRow({setScaledWidth(editor, source, 200), text, editVectors, random, model}));
    editor.bindToState(bar, [=] {
        const Scene& scene = editor.getScene();
        const bool hasModel = usesModel(editor.getState());
        const SourceKind kind = hasModel ? SourceKind::Model : scene.source.kind;
        const bool isExample = !hasModel && scene.source.isExample();

        source->setCaption(getSourceCaption(scene, kind));
        text->setPlaceholderText(hasModel || isExample ? tr("Type a sentence") : tr("Labels, one word for each token"));
        editVectors->setVisible(isExample);
        editVectors->setChecked(editor.viewState.getSidePanel() == SidePanel::Vectors);
        random->setVisible(kind == SourceKind::Random);
        model->setVisible(hasModel);
    });
    return bar;
}

} // namespace maskscope
