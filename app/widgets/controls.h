#pragma once

#include "app/widgets/editor_context.h"

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QPushButton>
#include <QSlider>

class QMenu;

namespace maskscope {

// Small controls in the window's style. None takes the focus from a click, and none reads its text as markup.
// A `role` selects a rule in resources/window.qss.

/// Applies the theme's colours and scale to all controls of `window`.
void applyStyle(QWidget& window, const Theme& theme);
void setStyleRole(QWidget* widget, const char* role);
QLabel* createLabel(const QString& text = {}, const char* role = "");
QLabel* createWrappedLabel(const char* name = "", const char* role = "");
QPushButton* createButton(const char* name, const QString& text, const std::function<void()>& onClick,
                          const char* role = "");
/// A square button. Screen readers read `description` in place of `symbol`.
QPushButton* createSymbolButton(const char* name, const QString& symbol, const QString& description,
                                const std::function<void()>& onClick);
/// `onMove` is called only for user input. A drag is one undo step if its edits share a merge key.
QSlider* createSlider(EditorContext editor, const char* name, const std::function<void(int)>& onMove);
/// Whether the event offers Undo or Redo to a text control, which must decline: the only history is the document's.
bool isUndoShortcut(const QEvent& event);
/// Text for a button or a menu, where & would mark a shortcut.
QString escapeMnemonics(QString text);

/// Fixes a width in the pixels of the 1280 × 720 design.
QWidget* setScaledWidth(EditorContext editor, QWidget* widget, double designPixels);

/// The spacing of the style, as QBoxLayout::setSpacing takes it.
inline constexpr int defaultSpacing = -1;

// These lay out widgets and layouts without margins. A null item is a stretch.
QHBoxLayout* createRow(std::initializer_list<QObject*> items, int spacing = 8);
QVBoxLayout* createColumn(std::initializer_list<QObject*> items, int spacing = defaultSpacing);
/// A row of fixed size.
QWidget* createGroup(std::initializer_list<QObject*> items, int spacing = 8);
/// A plain widget with `layout`.
QWidget* createContainer(QLayout* layout);
/// `controls` float over a corner of `figure`, which must leave them room. Raise them once they have a parent.
QLayout* createOverlayLayout(QWidget* figure, QWidget* controls, Qt::Alignment corner);
/// Visible while `isShown`, and created when that first holds, which keeps the launch quick. It is hidden until the
/// next ViewState::controlsChanged.
QWidget* createLazyWidget(EditorContext editor, const std::function<bool()>& isShown,
                          const std::function<QWidget*()>& createWidget);
/// A rounded panel around a column of `items`.
QFrame* createCard(std::initializer_list<QObject*> items);

/// A row of buttons, of which at most one is checked.
class SegmentedControl : public QFrame {
public:
    /// `getIndex` returns the index of the button to check, or −1 for none.
    SegmentedControl(EditorContext editor, const char* name, const QStringList& labels,
                     const std::function<int()>& getIndex, const std::function<void(int)>& onChoose,
                     const char* role = "segments");
    [[nodiscard]] QAbstractButton* getButton(int index) const { return buttons_[index]; }

private:
    QList<QPushButton*> buttons_; // not a QButtonGroup, in which Tab reaches only one
};

/// A button whose menu is filled each time that it opens.
class Dropdown : public QPushButton {
public:
    Dropdown(const char* name, const std::function<void(QMenu&)>& populateMenu);
    /// Shortened to fit a fixed width.
    void setCaption(const QString& caption);
    static void addChoice(QMenu& menu, const QString& text, bool isCurrent, const std::function<void()>& onChoose);

protected:
    void paintEvent(QPaintEvent* event) override;
};

} // namespace maskscope
