#include "app/views/common/side_panel/side_panel.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

#include <QStackedWidget>

namespace maskscope {

QWidget* createSidePanel(EditorContext editor) {
    static const std::map<SidePanel, QWidget* (*)(EditorContext)> factories{{SidePanel::Inspector, createInspector},
                                                                            {SidePanel::Gallery, createMaskGallery},
                                                                            {SidePanel::Vectors, createVectorEditor}};
    auto* stack = new QStackedWidget;
    // Each page is created when it is first shown.
    editor.bindToState(stack, [=, pages = std::make_shared<std::map<SidePanel, QWidget*>>()] {
        SidePanel panel =
            editor.viewState.getModes().isEditingLesson ? SidePanel::None : editor.viewState.getSidePanel();
        if (panel == SidePanel::Vectors && (usesModel(editor.getState()) || !editor.getScene().source.isExample()))
            panel = SidePanel::Inspector;
        if (panel != SidePanel::None) {
            QWidget*& page = (*pages)[panel];
            if (page == nullptr) {
                page = factories.at(panel)(editor);
                stack->addWidget(page);
            }
            stack->setCurrentWidget(page);
        }
        if (stack->parentWidget() != nullptr || panel == SidePanel::None)
            stack->setHidden(panel == SidePanel::None);
    });
    return setScaledWidth(editor, stack, 368);
}

} // namespace maskscope
