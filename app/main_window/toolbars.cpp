#include "app/main_window/toolbars.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

namespace maskscope {

QWidget* createToolbars(EditorContext editor, Playback& playback) {
    const QStringList viewIds = getSceneSchema().viewIds;
    QStringList titles;
    for (const QString& id : viewIds)
        titles.append(getTabTitle(id));
    auto* tabs = new SegmentedControl(
        editor, "views", titles, [=] { return static_cast<int>(viewIds.indexOf(editor.getNavigation().viewId)); },
        [=](int index) {
            editor.document.navigate([&](Navigation& navigation) { navigation.viewId = viewIds[index]; });
        });

    const auto showsSceneBars = [=] { return usesSceneMask(editor.getState()); };
    QHBoxLayout* upperRow =
        createRow({tabs, createLazyWidget(editor, showsSceneBars, [=] { return createSourceBar(editor); })});
    QHBoxLayout* lowerRow =
        createRow({createLazyWidget(editor, showsSceneBars, [=] { return createMaskBar(editor); })});
    for (const QString& id : viewIds) {
        const auto isShown = [=] { return editor.getNavigation().viewId == id && !showsSceneBars(); };
        upperRow->addWidget(createLazyWidget(editor, isShown, [=] { return getView(id).createUpperToolbar(editor); }));
        lowerRow->addWidget(createLazyWidget(
            editor, isShown, [=, &playback] { return getView(id).createLowerToolbar(editor, playback); }));
    }
    auto* toolbars = new QFrame;
    toolbars->setObjectName("bars");
    const auto showsOptions = [=] { return showsSceneBars() && editor.viewState.getModes().showsOptions; };
    QWidget* optionsRow = createLazyWidget(editor, showsOptions, [=] { return createOptionsBar(editor); });
    toolbars->setLayout(createColumn({upperRow, lowerRow, optionsRow}, 6));
    toolbars->layout()->setContentsMargins(12, 3, 12, 8);
    return toolbars;
}

} // namespace maskscope
