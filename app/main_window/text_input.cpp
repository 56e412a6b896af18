#include "app/main_window/text_input.h"

#include "app/rendering/text.h"
#include "app/views/common/import/import_actions.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"
#include "app/widgets/dialogs.h"
#include "core/formats/files.h"
#include "core/model/hub_cache.h"

#include <QDialog>
#include <QPlainTextEdit>
#include <QShortcut>

namespace maskscope {
namespace {

QString describeUnknownWords(const Frame& frame) {
    const Range first = frame.unknownWords.at(0);
    const QString word =
        quoteToken(frame.model->tokenizer->decode(std::span(frame.tokens).subspan(first.begin, first.size())).left(24));
    const Index otherCount = std::ssize(frame.unknownWords) - 1;
    return otherCount == 0 ? translateText("This model does not know %1.", word)
                           : translateText("This model does not know %1 and %2 more.", word, otherCount);
}

} // namespace

QString getInputText(EditorContext editor) {
    const Scene& scene = editor.getScene();
    if (!usesModel(editor.getState()))
        return (scene.source.isExample() ? scene.source.example.words : scene.source.labels).join(u' ');
    const ModelText& input = editor.getNavigation().viewId == generateViewId
                                 ? editor.getSettings<GenerateSettings>().prompt
                                 : scene.sentence;
    const Model* model = editor.getModel();
    if (input.ids.empty() || model == nullptr)
        return input.text;
    // An opened file may hold ids that the model lacks.
    return captureError([&] { return model->tokenizer->decode(input.toTokenIds(*model)); }).value_or(QString());
}

void showTextDialog(EditorContext editor) {
    auto* dialog = new QDialog(&editor.window);
    dialog->setObjectName("textDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("The model's text"));
    auto* field = new QPlainTextEdit(getInputText(editor));
    field->setObjectName("textEditor");
    field->setAccessibleName(dialog->windowTitle());
    field->setTabChangesFocus(true);
    field->moveCursor(QTextCursor::End);
    QLabel* errorLabel = createWrappedLabel("textError", "error");

    const auto loadFile = [=](const QString& path) {
        const auto text = captureError([&] { return readTextFile(path); });
        errorLabel->setText(text ? QString() : text.error().message);
        if (text)
            field->setPlainText(*text);
    };
    const auto applyText = [=] {
        // toPlainText would turn no-break spaces into spaces, and so change the tokens.
        QString text = field->document()->toRawText();
        text.replace(QChar::ParagraphSeparator, u'\n').replace(QChar::LineSeparator, u'\n');
        editor.document.applyEdit(tr("Text"), [&](SceneInput& input) { setInputText(input, text); });
        dialog->accept();
    };
    QPushButton* open = createButton("openTextFile", tr("Open a file…"), [=] {
        showOpenDialog(dialog, tr("Open a text"), tr("Text files (*.txt *.md);;All files (*)"), loadFile);
    });
    QPushButton* apply = createButton("applyText", tr("Use this text"), applyText, "primary");
    apply->setToolTip(tr("Ctrl+Enter"));
    new QShortcut(Qt::CTRL | Qt::Key_Return, dialog, applyText);
    QHBoxLayout* buttons =
        createRow({open, errorLabel, createButton("cancelText", tr("Cancel"), [=] { dialog->reject(); }), apply});
    buttons->setStretch(1, 1);
    dialog->setLayout(createColumn({field, buttons}, 10));
    dialog->layout()->setContentsMargins(14, 14, 14, 12);
    dialog->resize(editor.window.size() * 0.55);
    dialog->open();
}

QWidget* createUnknownWordsLink(EditorContext editor) {
    static const QString gpt2 = QStringLiteral("openai-community/gpt2");
    const auto useGpt2 = [=] {
        if (findCachedSnapshot(gpt2))
            applyModel(editor, gpt2);
        else
            showDownloadDialog(&editor.window, gpt2, std::bind_front(applyModel, editor));
    };
    QPushButton* link = createButton("useGpt2", {}, useGpt2, "link");
    link->hide();
    QObject::connect(&editor.viewState, &ViewState::controlsChanged, link, [=] {
        const Frame* frame = editor.getFrame();
        const bool isShown =
            editor.getModel() != nullptr && !frame->unknownWords.empty() && !editor.getLesson().content;
        if (isShown)
            link->setText(escapeMnemonics(translateText("%1 Use GPT-2 →", describeUnknownWords(*frame))));
        link->setVisible(isShown);
    });
    return link;
}

} // namespace maskscope
