#pragma once

#include "app/widgets/editor_context.h"

#include <QLineEdit>

namespace maskscope {

/// A text field bound to the scene, which changes with every keystroke. Text that the document rejects, or on
/// which the evaluation fails, stays in the field, marked, until it is corrected, replaced, or dropped with Esc.
class BoundLineEdit : public QLineEdit {
public:
    using Getter = std::function<QString()>;
    /// Throws Error for text that it cannot use.
    using Setter = std::function<void(DocumentState&, const QString&)>;

    /// `label` names the field to screen readers and in the undo menu.
    BoundLineEdit(EditorContext editor, const char* name, const QString& label, Getter getValue, Setter setValue);

    /// An integer, which the up and down keys step.
    static BoundLineEdit* createIntegerField(EditorContext editor, const char* name, const QString& label,
                                             qint64 minValue, qint64 maxValue, const std::function<qint64()>& getValue,
                                             const std::function<void(DocumentState&, qint64)>& setValue);
    void stepBy(int stepCount);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    bool event(QEvent* event) override;

private:
    void commitText();
    void syncWithScene();
    [[nodiscard]] bool hasCausedFailure() const;

    EditorContext editor_;
    Getter getValue_;
    Setter setValue_;
    QString lastSceneValue_; ///< the scene's value when it was last read
    bool isTyping_ = false;
    bool isRejected_ = false;
    bool wasFailingBeforeEdit_ = false;
    std::optional<std::pair<qint64, qint64>> range_;
};

} // namespace maskscope
