#include "app/main_window/text_input.h"

#include "app/views/common/scene_edits.h"
#include "app/widgets/controls.h"
#include "core/analysis/head_ranking.h"

#include <QMenu>

namespace maskscope {
namespace {

/// The last token of `text` needs `keyWord`, whose first occurrence is meant. The head is not stored: it is whichever
/// one of the model links the two most.
struct TextExample {
    QString title;
    QString text;
    QString keyWord;
};

std::vector<TextExample> listTextExamples(const QString& modelName) {
    if (modelName == QLatin1String(builtinModelName) || trainedModelNames.contains(modelName))
        return {{tr("The object that comes back"), "Mary found a red ball. Then she gave the", "ball"},
                {tr("The other name"), "When Mary and John went to the store, John gave a shiny ring to", "Mary"},
                {tr("The colour of the cup"), "Ben had a blue cup and Zoe had a golden key. The cup was", "blue"}};
    return {
        {tr("The other name"),
         "The rain had not stopped all day, and the little shop by the harbour was almost empty. When Mary and John "
         "came in to buy bread, the baker had only one loaf left. They paid for it together and walked home. At the "
         "door, John handed the loaf to",
         "Mary"},
        {tr("A repeated phrase"),
         "The password is purple window seven. She wrote it down and read it back: the password is purple", "window"},
        {tr("A list on several lines"), "France: Paris\nJapan: Tokyo\nEgypt: Cairo\nThe capital of Italy:", "Italy"}};
}

Index findKeyToken(const Frame& frame, const QString& keyWord) {
    const auto startsKeyWord = [&](const QString& label) {
        return label.trimmed().size() > 1 && keyWord.startsWith(label.trimmed());
    };
    const auto token = std::ranges::find_if(frame.keyLabels, startsKeyWord);
    return token == frame.keyLabels.end() ? 0 : token - frame.keyLabels.begin();
}

void openExample(EditorContext editor, const TextExample& example) {
    static const int mergeKey = 0; // the text and its head are one undo step
    editor.document.endMerge();
    const auto setText = [&](SceneInput& input) {
        setInputText(input, example.text);
        input.navigation.layoutId = textLayoutId;
    };
    editor.document.applyEdit(tr("Example"), setText, &mergeKey);

    auto* listener = new QObject(&editor.viewState);
    const auto selectCellAndHead = [=, input = SceneInput(editor.getState())] {
        const bool isSuperseded = input != editor.getState();
        if (!isSuperseded && editor.scheduler.isRunning())
            return;
        editor.viewState.disconnect(listener);
        listener->deleteLater();
        const SharedFrame frame = editor.scheduler.getCurrentFrame();
        if (isSuperseded || !frame)
            return;
        const Cell cell{frame->keyLabels.size() - 1, findKeyToken(*frame, example.keyWord)};
        editor.viewState.selectCell(cell);
        editor.viewState.editInteraction([](DisplayState& display) { display.inspectorTab = InspectorTab::Heads; });
        const HeadWeight strongest = rankHeads(*frame->forwardPass, cell)[0];
        editor.document.applyEdit(
            tr("Example"), [&](Scene& scene) { scene.selectHead(strongest.layer, strongest.head); }, &mergeKey);
    };
    QObject::connect(&editor.viewState, &ViewState::controlsChanged, listener, selectCellAndHead);
    selectCellAndHead();
}

void addPrompts(QMenu& menu, EditorContext editor) {
    const QStringList prompts{"Your journey",
                              "Mary found a red ball. Then she gave the",
                              "Once upon a time, there was a",
                              "When Mary and John went to the store, John gave a shiny ring to",
                              "The cat sat on the",
                              "Ben had a blue cup and Zoe had a golden key. The cup was",
                              "One, two, three,",
                              "Attention is"};
    for (const QString& text : prompts)
        menu.addAction(text, &menu, [=] {
            editor.document.applyEdit(tr("Text"), [&](SceneInput& input) { setInputText(input, text); });
        });
}

} // namespace

QWidget* createExampleMenu(EditorContext editor) {
    auto* dropdown = new Dropdown("examples", [editor](QMenu& menu) {
        if (editor.getNavigation().isExplore()) {
            for (const TextExample& example : listTextExamples(editor.getScene().modelName))
                menu.addAction(example.title, &menu, [=] { openExample(editor, example); });
            menu.addSeparator();
        }
        addPrompts(menu, editor);
    });
    dropdown->setText(tr("Examples"));
    return dropdown;
}

} // namespace maskscope
