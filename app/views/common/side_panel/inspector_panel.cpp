#include "app/views/common/side_panel/side_panel.h"

#include "app/views/common/figure_widget.h"
#include "app/views/common/side_panel/inspector_figure.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"
#include "core/formats/python_snippet.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QPlainTextEdit>
#include <QStackedWidget>

namespace maskscope {
namespace {

/// The current mask as Python, to read or copy.
class CodePanel : public QWidget {
public:
    explicit CodePanel(EditorContext editor) : editor_(editor) {
        code_->setObjectName("code");
        code_->setAccessibleName(tr("The mask as Python"));
        code_->setReadOnly(true);
        code_->setLineWrapMode(QPlainTextEdit::NoWrap);
        code_->setFocusPolicy(Qt::TabFocus);
        auto* apis = new SegmentedControl(
            editor, "apis", {"PyTorch", "NumPy", "SDPA", "Flex"}, [this] { return static_cast<int>(target_); },
            [this](int index) {
                target_ = static_cast<CodegenTarget>(index);
                updateCode();
            });
        const auto copyCode = [this] { QGuiApplication::clipboard()->setText(code_->toPlainText()); };
        setLayout(createColumn({createRow({apis, nullptr, createButton("copyCode", tr("Copy"), copyCode)}, 2), code_}));
        layout()->setContentsMargins(2, 4, 2, 2);
        editor.bindToState(this, [this] { updateCode(); });
    }

protected:
    void showEvent(QShowEvent* /*event*/) override { updateCode(); }

private:
    void updateCode() {
        if (!isVisible())
            return;
        const Frame* frame = editor_.viewState.isFrameOutdated() ? nullptr : editor_.getFrame();
        const QString code = frame != nullptr
                                 ? generatePythonSnippet(target_, frame->scene.masking.rule, frame->getAttention())
                                 : QString();
        if (code != code_->toPlainText())
            code_->setPlainText(code);
    }

    EditorContext editor_;
    CodegenTarget target_ = CodegenTarget::PyTorch;
    QPlainTextEdit* code_ = new QPlainTextEdit;
};

} // namespace

QWidget* createInspector(EditorContext editor) {
    auto* pages = new QStackedWidget;
    pages->addWidget(new FigureWidget(editor, "rowInspector", paintRowInspector));
    pages->addWidget(new FigureWidget(editor, "cellInspector", paintCellInspector));
    pages->addWidget(new FigureWidget(editor, "contextInspector", paintContextInspector));
    pages->addWidget(new FigureWidget(editor, "headInspector", paintHeadInspector));
    pages->addWidget(new CodePanel(editor));
    const auto hasHeads = [=] { return editor.getNavigation().isExplore() && usesModel(editor.getState()); };
    const auto getTabIndex = [=] {
        const InspectorTab tab = editor.viewState.getInteraction().inspectorTab;
        return static_cast<int>(tab != InspectorTab::Heads || hasHeads() ? tab : InspectorTab::Row);
    };
    const auto selectTab = [=](int index) {
        editor.viewState.editInteraction([=](InteractionState& interaction) {
            interaction.inspectorTab = static_cast<InspectorTab>(index);
            interaction.tableScrollRow.reset();
        });
    };
    const QStringList titles{tr("Row"), tr("Dot product"), tr("Context"), tr("Heads"), tr("Code")};
    auto* tabs = new SegmentedControl(editor, "inspectorTabs", titles, getTabIndex, selectTab, "tabs");
    editor.bindToState(pages, [=] {
        pages->setCurrentIndex(getTabIndex());
        tabs->getButton(static_cast<int>(InspectorTab::Heads))->setVisible(hasHeads());
    });
    QFrame* card = createCard({tabs, pages});
    card->setObjectName("inspector");
    return card;
}

} // namespace maskscope
