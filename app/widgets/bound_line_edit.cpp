#include "app/widgets/bound_line_edit.h"

#include "app/widgets/controls.h"
#include "core/formats/number_text.h"

#include <QKeyEvent>
#include <QStyle>

namespace maskscope {

BoundLineEdit::BoundLineEdit(EditorContext editor, const char* name, const QString& label, Getter getValue,
                             Setter setValue)
    : editor_(editor), getValue_(std::move(getValue)), setValue_(std::move(setValue)) {
    setObjectName(name);
    setAccessibleName(label);
    setMaxLength(1 << 20); // the document rejects text that is too long; the field must not truncate it
    connect(this, &QLineEdit::textEdited, this, [this] {
        isTyping_ = true;
        commitText();
    });
    connect(&editor.document, &Document::editAccepted, this, [this] {
        if (std::exchange(isRejected_, false) && !isTyping_) {
            lastSceneValue_ = QChar(0); // unlike any value, so that the rejected text is replaced
            syncWithScene();
        }
    });
    editor.bindToState(this, [this] { syncWithScene(); });
}

BoundLineEdit* BoundLineEdit::createIntegerField(EditorContext editor, const char* name, const QString& label,
                                                 qint64 minValue, qint64 maxValue,
                                                 const std::function<qint64()>& getValue,
                                                 const std::function<void(DocumentState&, qint64)>& setValue) {
    auto* field = new BoundLineEdit(
        editor, name, label, [getValue] { return QString::number(getValue()); },
        [=](DocumentState& state, const QString& text) {
            setValue(state, parseIntegerField(text, label, minValue, maxValue));
        });
    field->range_ = {minValue, maxValue};
    field->setAlignment(Qt::AlignCenter);
    return field;
}

void BoundLineEdit::stepBy(int stepCount) {
    if (!range_)
        return;
    setText(QString::number(std::clamp(getValue_().toLongLong() + stepCount, range_->first, range_->second)));
    commitText();
}

void BoundLineEdit::commitText() {
    Document& document = editor_.document;
    if (!document.isLastEditCurrent(this))
        wasFailingBeforeEdit_ = editor_.scheduler.getStatus() == EvaluationScheduler::Status::Failed;
    isRejected_ =
        !document.applyEdit(accessibleName(), [this](DocumentState& state) { setValue_(state, text()); }, this);
    syncWithScene();
}

bool BoundLineEdit::hasCausedFailure() const {
    return editor_.scheduler.getStatus() == EvaluationScheduler::Status::Failed && !wasFailingBeforeEdit_ &&
           editor_.document.isLastEditCurrent(this);
}

void BoundLineEdit::syncWithScene() {
    const QString value = getValue_();
    if (std::exchange(lastSceneValue_, value) != value && !isTyping_ && text() != value) {
        setText(value);
        setCursorPosition(0);
        isRejected_ = false;
    }
    if (const bool isInvalid = isRejected_ || hasCausedFailure(); property("invalid").toBool() != isInvalid) {
        setProperty("invalid", isInvalid);
        style()->polish(this);
    }
}

void BoundLineEdit::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down)
        return stepBy(event->key() == Qt::Key_Up ? 1 : -1);
    if (event->key() == Qt::Key_Escape && property("invalid").toBool()) {
        isTyping_ = false;
        if (hasCausedFailure())
            editor_.document.undo();
        else
            editor_.document.navigate([](Navigation&) {}); // is accepted, which clears the text and the message
    }
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Escape)
        return window()->setFocus();
    if (event->matches(QKeySequence::Undo) || event->matches(QKeySequence::Redo))
        return event->ignore();
    QLineEdit::keyPressEvent(event);
}

void BoundLineEdit::focusOutEvent(QFocusEvent* event) {
    QLineEdit::focusOutEvent(event);
    isTyping_ = false;
    editor_.document.endMerge();
}

bool BoundLineEdit::event(QEvent* event) {
    if (isUndoShortcut(*event)) {
        isTyping_ = false;
        return false;
    }
    return QLineEdit::event(event);
}

} // namespace maskscope
