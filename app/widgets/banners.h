#pragma once

#include "app/widgets/controls.h"
#include "app/widgets/dialogs.h"

#include <QProgressBar>
#include <QTimer>

namespace maskscope {

/// Floats over the top, the middle or the bottom of its parent, so that nothing below it moves when it appears.
class Banner : public QFrame {
public:
    Banner(QWidget* parent, Qt::Alignment edge);

protected:
    void showOverlay();
    /// Gives a wrapping label its text, and the width for it up to two thirds of the parent.
    void setMessage(QLabel& label, const QString& text);
    bool eventFilter(QObject* watched, QEvent* event) override;

    Qt::Alignment edge_;
};

/// Shows an ErrorInfo, in the style of an error or of an info message.
class TextBanner : public Banner {
protected:
    /// `name` is the prefix of the object names.
    TextBanner(QWidget* parent, const QString& name);
    void setContent(const ErrorInfo& content, bool isError);
    void announceMessage();

    QLabel* message_ = createWrappedLabel("", "error");
    QLabel* caretSnippet_ = createLabel({}, "code");
};

/// Shows an error until the next edit, or an info message for a few seconds.
class MessageBanner : public TextBanner {
public:
    MessageBanner(EditorContext editor, QWidget* parent);

private:
    void showMessage(const ErrorInfo& content, bool isError);

    QStringList infoMessages_;
    QTimer showTimer_;
    QTimer hideTimer_;
};

/// A progress bar and a Cancel button, shown once a computation has run for 400 ms.
class ProgressBanner : public Banner {
public:
    ProgressBanner(EditorContext editor, QWidget* parent);

private:
    QLabel* activity_ = createLabel({}, "body");
    QProgressBar* bar_ = new QProgressBar;
    QTimer showDelayTimer_;
};

/// A non-modal confirmation. Either button closes it.
class ConfirmationBanner : public Banner {
public:
    ConfirmationBanner(QWidget* parent, const QString& text, const DialogAction& accept, const DialogAction& decline);
};

void showProgress(const Progress& progress, QLabel& activity, QProgressBar& bar);

} // namespace maskscope
