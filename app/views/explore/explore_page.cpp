#include "app/views/common/figure_widget.h"
#include "app/views/common/side_panel/side_panel.h"
#include "app/views/explore/layout.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

namespace maskscope {
namespace {

QWidget* createSinkSwitch(EditorContext editor) {
    QPushButton* button = createButton("omitFirstKey", tr("Scale without key 0"), [=] {
        editor.document.applyEdit(tr("Colour scale"),
                                  [](Scene& scene) { scene.omitsFirstKeyFromScale = !scene.omitsFirstKeyFromScale; });
    });
    button->setCheckable(true);
    button->setToolTip(tr("Leave the first token, an attention sink, out of the colour scale"));
    editor.bindToState(button, [=] { button->setChecked(editor.getScene().omitsFirstKeyFromScale); });
    return button;
}

QWidget* createLayoutControls(EditorContext editor) {
    QWidget* group = createGroup({}, 6);
    const auto addControls = [=](QWidget* controls, const std::function<bool()>& isShown) {
        static_cast<QBoxLayout*>(group->layout())->addWidget(controls, 0, Qt::AlignRight);
        editor.bindToState(controls, [=] { controls->setVisible(isShown()); });
    };
    addControls(createSinkSwitch(editor), [=] {
        const Frame* frame = editor.getFrame();
        return frame != nullptr && frame->model && (frame->sink.isSink || editor.getScene().omitsFirstKeyFromScale) &&
               getLayout(editor.getNavigation().layoutId).layoutInfo.group != LayoutGroup::WholeModel;
    });
    for (const QString& id : getSceneSchema().layoutIds)
        if (QWidget* controls = getLayout(id).createControls(editor))
            addControls(controls, [=] { return editor.getNavigation().layoutId == id; });
    return group;
}

QWidget* createZoomButtons(EditorContext editor) {
    QPushButton* out = createSymbolButton("zoomOut", "−", tr("Zoom out"), [=] { editor.viewState.zoomBy(0.5); });
    QPushButton* in = createSymbolButton("zoomIn", "+", tr("Zoom in"), [=] { editor.viewState.zoomBy(2); });
    return createGroup({out, in, createButton("zoomFit", tr("Fit"), [=] { editor.viewState.zoomToFit(); })}, 2);
}

/// The figure's card above the token strip. A figure that needs the strip's height takes over its controls.
QLayout* createFigureColumn(EditorContext editor, Playback& playback) {
    constexpr Index maxKeyCountWithoutZoom = 12;
    constexpr int spacing = 6;
    QWidget* controls = createLayoutControls(editor);
    auto* controlsLayout = static_cast<QBoxLayout*>(controls->layout());
    QWidget* revealControls = createRevealControls(editor, playback);
    controlsLayout->addWidget(revealControls, 0, Qt::AlignRight);
    auto* figure =
        new FigureWidget(editor, "figure", [controls](Canvas& canvas, QRectF area, const PaintContext& context) {
            getLayout(context.frame.navigation.layoutId).paintCard(canvas, area, context, controls->sizeHint());
        });
    QWidget* zoomButtons = createZoomButtons(editor);
    QFrame* card =
        createCard({createRow({createLayoutTabs(editor), nullptr, zoomButtons}, 0),
                    createOverlayLayout(figure->setAsMainFigure(), controls, Qt::AlignRight | Qt::AlignBottom)});
    controls->raise();
    QWidget* strip = createTokenStrip(editor, playback);
    QVBoxLayout* column = createColumn({card, strip}, spacing);
    column->setStretch(0, 1);

    const auto arrangeWidgets = [=] {
        const Frame* frame = editor.getFrame();
        const Layout& layout = getLayout((frame != nullptr ? frame->navigation : editor.getNavigation()).layoutId);
        zoomButtons->setVisible(editor.getKeyCount() > maxKeyCountWithoutZoom && layout.layoutInfo.isZoomable);
        // The height comes from the column, which the strip's visibility does not change.
        const double fullHeight = column->geometry().height() - (card->height() - figure->height());
        const auto isCramped = [&](double height) {
            const QRectF area = figure->getPaintArea({figure->width(), qRound(height)});
            return frame != nullptr && layout.isCramped(editor.viewState.getTheme(), area.size(), *frame);
        };
        const bool needsStripHeight = isCramped(fullHeight - strip->maximumHeight() - spacing);
        if (strip->parentWidget() != nullptr)
            strip->setVisible(layout.layoutInfo.hasTokenStrip && !needsStripHeight);
        revealControls->setVisible(needsStripHeight);
        controlsLayout->setDirection(isCramped(fullHeight) ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
    };
    editor.bindToState(card, arrangeWidgets);
    QObject::connect(figure, &FigureWidget::resized, card, arrangeWidgets, Qt::QueuedConnection);
    return column;
}

} // namespace

QWidget* createEncodingControl(EditorContext editor) {
    const auto setEncoding = [=](int index) {
        editor.viewState.editInteraction(
            [=](DisplayState& display) { display.encoding = static_cast<MaskEncoding>(index); });
    };
    return new SegmentedControl(
        editor, "encoding", {tr("keep"), tr("block"), tr("additive")},
        [=] { return static_cast<int>(editor.viewState.getInteraction().encoding); }, setEncoding);
}

QWidget* Layout::createPage(EditorContext editor, Playback& playback) const {
    QHBoxLayout* row = createRow({createFigureColumn(editor, playback), createSidePanel(editor)}, 10);
    row->setStretch(0, 1);
    return createContainer(row);
}

} // namespace maskscope
