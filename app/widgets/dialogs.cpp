#include "app/widgets/dialogs.h"

#include "app/widgets/controls.h"

#include <QFileDialog>
#include <QMessageBox>

namespace maskscope {
namespace {

QFileDialog* createFileDialog(QWidget* window, const QString& title, const PathCallback& onChosen) {
    auto* dialog = new QFileDialog(window, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::fileSelected, window, onChosen);
    return dialog;
}

} // namespace

void showOpenDialog(QWidget* window, const QString& title, const QString& filter, const PathCallback& onChosen) {
    QFileDialog* dialog = createFileDialog(window, title, onChosen);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->setNameFilters({filter, tr("All files (*)")});
    dialog->open();
}

void showDirectoryDialog(QWidget* window, const QString& title, const PathCallback& onChosen) {
    QFileDialog* dialog = createFileDialog(window, title, onChosen);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void showSaveDialog(QWidget* window, const QString& title, const QString& suggestedName, const QStringList& filters,
                    const PathCallback& onChosen) {
    QFileDialog* dialog = createFileDialog(window, title, onChosen);
    const auto setDefaultExtension = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section(u'.', -1).remove(u')'));
    };
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, setDefaultExtension);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    setDefaultExtension(filters[0]);
    dialog->selectFile(suggestedName);
    dialog->open();
}

void showQuestionDialog(QWidget* window, const QString& text, const std::vector<DialogAction>& choices,
                        const std::function<void()>& onCancel) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, QStringLiteral("Maskscope"), {}, QMessageBox::NoButton, window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(text);
    std::map<const QAbstractButton*, std::function<void()>> actions;
    // One role for all, since each style orders the roles in its own way.
    for (const DialogAction& choice : choices) {
        QPushButton* button = box->addButton(choice.label, QMessageBox::ActionRole);
        if (actions.empty()) {
            box->setDefaultButton(button);
            setStyleRole(button, "primary");
        }
        actions[button] = choice.action;
    }
    box->setEscapeButton(box->addButton(tr("Cancel"), QMessageBox::ActionRole));
    QObject::connect(box, &QMessageBox::finished, window, [=] {
        const auto clicked = actions.find(box->clickedButton());
        // Queued, because an action may open the next dialog or close the window.
        if (const std::function<void()> action = clicked != actions.end() ? clicked->second : onCancel)
            QMetaObject::invokeMethod(window, action, Qt::QueuedConnection);
    });
    box->open();
}

} // namespace maskscope
