#include "app/widgets/controls.h"

#include <QKeyEvent>
#include <QMenu>
#include <QStyle>

namespace maskscope {
namespace {

template <typename BoxLayout>
BoxLayout* createBoxLayout(std::initializer_list<QObject*> items, int spacing) {
    auto* box = new BoxLayout;
    box->setContentsMargins({});
    box->setSpacing(spacing);
    for (QObject* item : items) {
        if (item == nullptr)
            box->addStretch();
        else if (item->isWidgetType())
            box->addWidget(static_cast<QWidget*>(item));
        else
            box->addLayout(qobject_cast<QLayout*>(item));
    }
    return box;
}

} // namespace

void setStyleRole(QWidget* widget, const char* role) {
    if (widget->property("role").toByteArray() == role)
        return;
    widget->setProperty("role", QString(role));
    if (widget->testAttribute(Qt::WA_WState_Polished))
        widget->style()->polish(widget);
}

QLabel* createLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    setStyleRole(label, role);
    return label;
}

QLabel* createWrappedLabel(const char* name, const char* role) {
    QLabel* label = createLabel({}, role);
    label->setObjectName(name);
    label->setWordWrap(true);
    return label;
}

QPushButton* createButton(const char* name, const QString& text, const std::function<void()>& onClick,
                          const char* role) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setFocusPolicy(Qt::TabFocus);
    button->setAutoDefault(false);
    setStyleRole(button, role);
    QObject::connect(button, &QPushButton::clicked, button, onClick);
    return button;
}

QPushButton* createSymbolButton(const char* name, const QString& symbol, const QString& description,
                                const std::function<void()>& onClick) {
    QPushButton* button = createButton(name, symbol, onClick, "square");
    button->setAccessibleName(description);
    return button;
}

QSlider* createSlider(EditorContext editor, const char* name, const std::function<void(int)>& onMove) {
    /// Ignores the wheel, which must scroll the enclosing list without editing the scene.
    struct Slider : QSlider {
        using QSlider::QSlider;
        void wheelEvent(QWheelEvent* event) override { event->ignore(); }
    };
    auto* slider = new Slider(Qt::Horizontal);
    slider->setObjectName(name);
    slider->setFocusPolicy(Qt::TabFocus);
    QObject::connect(slider, &QSlider::actionTriggered, slider, [=] { onMove(slider->sliderPosition()); });
    QObject::connect(slider, &QSlider::sliderReleased, &editor.document, &Document::endMerge);
    return slider;
}

bool isUndoShortcut(const QEvent& event) {
    if (event.type() != QEvent::ShortcutOverride)
        return false;
    const auto& key = static_cast<const QKeyEvent&>(event);
    return key.matches(QKeySequence::Undo) || key.matches(QKeySequence::Redo);
}

QString escapeMnemonics(QString text) {
    return text.replace(u'&', "&&");
}

QWidget* setScaledWidth(EditorContext editor, QWidget* widget, double designPixels) {
    const auto resize = [=] { widget->setFixedWidth(editor.viewState.getTheme().scaleToInt(designPixels)); };
    QObject::connect(&editor.viewState, &ViewState::themeChanged, widget, resize);
    resize();
    return widget;
}

QHBoxLayout* createRow(std::initializer_list<QObject*> items, int spacing) {
    return createBoxLayout<QHBoxLayout>(items, spacing);
}

QVBoxLayout* createColumn(std::initializer_list<QObject*> items, int spacing) {
    return createBoxLayout<QVBoxLayout>(items, spacing);
}

QWidget* createGroup(std::initializer_list<QObject*> items, int spacing) {
    QWidget* group = createContainer(createRow(items, spacing));
    group->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    return group;
}

QLayout* createOverlayLayout(QWidget* figure, QWidget* controls, Qt::Alignment corner) {
    auto* grid = new QGridLayout;
    grid->addWidget(figure, 0, 0);
    grid->addWidget(controls, 0, 0, corner);
    return grid;
}

QWidget* createLazyWidget(EditorContext editor, const std::function<bool()>& isShown,
                          const std::function<QWidget*()>& createWidget) {
    QWidget* container = createContainer(createRow({}));
    container->hide();
    const auto update = [=] {
        if (isShown() && container->layout()->count() == 0)
            container->layout()->addWidget(createWidget());
        container->setVisible(isShown());
    };
    QObject::connect(&editor.viewState, &ViewState::controlsChanged, container, update);
    return container;
}

QWidget* createContainer(QLayout* layout) {
    auto* container = new QWidget;
    container->setLayout(layout);
    return container;
}

QFrame* createCard(std::initializer_list<QObject*> items) {
    auto* card = new QFrame;
    setStyleRole(card, "card");
    card->setLayout(createColumn(items, 2));
    card->layout()->setContentsMargins(8, 7, 8, 7);
    return card;
}

SegmentedControl::SegmentedControl(EditorContext editor, const char* name, const QStringList& labels,
                                   const std::function<int()>& getIndex, const std::function<void(int)>& onChoose,
                                   const char* role) {
    setObjectName(name);
    setStyleRole(this, role);
    setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    setLayout(createRow({}, 0));
    if (qstrcmp(role, "segments") == 0)
        layout()->setContentsMargins(2, 2, 2, 2);

    const auto updateChecked = [=, this] {
        for (QPushButton* button : std::as_const(buttons_))
            button->setChecked(button == buttons_.value(getIndex()));
    };
    for (int index = 0; index < labels.size(); ++index) {
        QPushButton* button = createButton("", labels[index], [=] {
            onChoose(index);
            updateChecked();
        });
        button->setCheckable(true);
        buttons_.append(button);
        layout()->addWidget(button);
    }
    editor.bindToState(this, updateChecked);
}

Dropdown::Dropdown(const char* name, const std::function<void(QMenu&)>& populateMenu) {
    setObjectName(name);
    setStyleRole(this, "dropdown");
    setFocusPolicy(Qt::TabFocus);
    auto* menu = new QMenu(this);
    connect(this, &QPushButton::clicked, this, [=, this] {
        menu->clear();
        populateMenu(*menu);
        menu->popup(mapToGlobal(QPoint(0, height() + 2)));
    });
}

void Dropdown::setCaption(const QString& caption) {
    const int availableWidth = maximumWidth() - fontMetrics().height() * 9 / 4;
    setText(escapeMnemonics(fontMetrics().elidedText(caption, Qt::ElideMiddle, availableWidth)));
}

void Dropdown::addChoice(QMenu& menu, const QString& text, bool isCurrent, const std::function<void()>& onChoose) {
    QAction* action = menu.addAction(escapeMnemonics(text), &menu, onChoose);
    action->setCheckable(isCurrent);
    action->setChecked(isCurrent);
}

void Dropdown::paintEvent(QPaintEvent* event) {
    QPushButton::paintEvent(event);
    const double unit = height() / 8.0;
    const QPointF tip(width() - 3.6 * unit, height() / 2.0 + unit / 2);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(withAlpha(palette().color(QPalette::ButtonText), 0.7), unit * 0.4, Qt::SolidLine, Qt::RoundCap,
                        Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({tip + QPointF(-unit, -unit), tip, tip + QPointF(unit, -unit)}));
}

} // namespace maskscope
