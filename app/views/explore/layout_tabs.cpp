#include "app/views/common/scene_edits.h"
#include "app/views/explore/layout.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

#include <QMenu>

namespace maskscope {
namespace {

/// Gives up its width to the tabs in a narrow window, and is then blank rather than cut off.
struct OptionalLabel : QLabel {
    using QLabel::QLabel;

protected:
    void paintEvent(QPaintEvent* event) override {
        if (width() >= sizeHint().width())
            QLabel::paintEvent(event);
    }
};

QStringList listLayoutIds(LayoutGroup group) {
    QStringList ids = getSceneSchema().layoutIds;
    ids.removeIf([group](const QString& id) { return getLayout(id).layoutInfo.group != group; });
    return ids;
}

QWidget* createGroupTabs(EditorContext editor, LayoutGroup group) {
    const QStringList ids = listLayoutIds(group);
    QStringList titles;
    for (const QString& id : ids)
        titles.append(tr(getLayout(id).info.title));
    return new SegmentedControl(
        editor, "", titles, [=] { return static_cast<int>(ids.indexOf(editor.getNavigation().layoutId)); },
        [=](int index) { selectLayout(editor, ids[index]); }, "tabs");
}

QWidget* createMoreMenu(EditorContext editor) {
    auto* more = new Dropdown("moreLayouts", [=](QMenu& menu) {
        for (const QString& id : listLayoutIds(LayoutGroup::More))
            Dropdown::addChoice(menu, tr(getLayout(id).info.title), id == editor.getNavigation().layoutId,
                                [=] { selectLayout(editor, id); });
    });
    editor.bindToState(more, [=] {
        const Layout& layout = getLayout(editor.getNavigation().layoutId);
        const bool isCurrent = layout.layoutInfo.group == LayoutGroup::More;
        more->setText(isCurrent ? tr(layout.info.title) : tr("More"));
        setStyleRole(more, isCurrent ? "currentMenuTab" : "menuTab");
    });
    return more;
}

} // namespace

const Layout& getLayout(const QString& layoutId) {
    return dynamic_cast<const Layout&>(getView(layoutId));
}

void selectLayout(EditorContext editor, const QString& layoutId) {
    const Layout& layout = getLayout(layoutId);
    if (const auto tab = layout.layoutInfo.inspectorTab)
        editor.viewState.editInteraction([tab = *tab](DisplayState& display) { display.inspectorTab = tab; });
    if (!layout.info.requiresModel || usesModel(editor.getState()))
        return editor.document.navigate([&](Navigation& navigation) { navigation.layoutId = layoutId; });
    editor.document.applyEdit(tr("Source"), [&](SceneInput& input) {
        setSourceKind(input, SourceKind::Model);
        input.navigation.layoutId = layoutId;
    });
    editor.notifier.reportInfo(tr("This layout needs a model, so the source has changed to one. Ctrl+Z goes back."));
}

QWidget* createLayoutTabs(EditorContext editor) {
    const auto createHeading = [](const QString& text) {
        auto* label = new OptionalLabel(text);
        label->setTextFormat(Qt::PlainText);
        label->setMinimumWidth(1);
        setStyleRole(label, "group");
        return label;
    };
    QWidget* tabs = createContainer(createRow(
        {createHeading(tr("One head:")), createGroupTabs(editor, LayoutGroup::OneHead), createHeading(tr("Model:")),
         createGroupTabs(editor, LayoutGroup::WholeModel), createMoreMenu(editor)},
        2));
    tabs->setObjectName("layouts");
    return tabs;
}

} // namespace maskscope
