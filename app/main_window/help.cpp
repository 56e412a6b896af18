#include "app/main_window/menus.h"

#include "app/widgets/controls.h"

#include <QMainWindow>
#include <QMessageBox>

namespace maskscope {

void showShortcutsDialog(QMainWindow& window) {
    QList<std::pair<QString, QString>> shortcuts{{tr("Arrows"), tr("Move the selected cell")},
                                                 {tr("Ctrl+Arrows"), tr("Move it further")},
                                                 {"X", tr("Hide or show the cell")},
                                                 {tr("Shift+Arrows"), tr("Paint the next cell alike")},
                                                 {tr("Enter"), tr("Pick the cell in a question")},
                                                 {"1 … 9", tr("Take that candidate token")},
                                                 {"R", tr("Start or cancel ranking words")},
                                                 {tr("Tab"), tr("Go to the next control")}};
    for (const QAction* action : window.actions())
        shortcuts.append({action->shortcut().toString(QKeySequence::NativeText),
                          action->iconText().section(u':', 0, 0).remove(u'…')});

    auto* dialog = new QDialog(&window);
    dialog->setObjectName("keySheet");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Keys"));
    auto* grid = new QGridLayout(dialog);
    grid->setContentsMargins(20, 16, 20, 12);
    grid->setHorizontalSpacing(14);
    constexpr int columnCount = 3;
    const int rowCount = static_cast<int>(divideRoundingUp(shortcuts.size(), columnCount));
    for (int index = 0; index < shortcuts.size(); ++index) {
        grid->addWidget(createLabel(shortcuts[index].first, "heading"), index % rowCount, index / rowCount * 2,
                        Qt::AlignRight);
        grid->addWidget(createLabel(shortcuts[index].second), index % rowCount, index / rowCount * 2 + 1);
    }
    grid->addWidget(createButton("closeKeys", tr("Close"), [dialog] { dialog->close(); }), rowCount,
                    2 * columnCount - 1, Qt::AlignRight);
    dialog->open();
}

void showAboutDialog(QMainWindow& window) {
    const QString text =
        translateText("Maskscope %1 shows what an attention mask does.\n\nThe worked example's numbers are "
                      "from Sebastian Raschka, “Build a Large Language Model (From Scratch)”, chapter 3.",
                      MASKSCOPE_VERSION);
    auto* box = new QMessageBox(QMessageBox::NoIcon, tr("About Maskscope"), text, QMessageBox::Close, &window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

} // namespace maskscope
