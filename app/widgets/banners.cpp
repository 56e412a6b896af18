#include "app/widgets/banners.h"

#include <QAccessible>
#include <QApplication>
#include <QLineEdit>
#include <QStyle>

namespace maskscope {

Banner::Banner(QWidget* parent, Qt::Alignment edge) : QFrame(parent), edge_(edge) {
    hide();
    parent->installEventFilter(this);
}

void Banner::showOverlay() {
    ensurePolished();
    layout()->invalidate();
    layout()->activate();
    const int width = std::min(sizeHint().width(), parentWidget()->width() - 40);
    const int height = hasHeightForWidth() ? heightForWidth(width) : sizeHint().height();
    const QRect area = parentWidget()->rect().adjusted(0, 4, 0, -18);
    setGeometry(QStyle::alignedRect(layoutDirection(), Qt::AlignHCenter | edge_, {width, height}, area));
    show();
    raise();
}

void Banner::setMessage(QLabel& label, const QString& text) {
    label.setText(text);
    label.ensurePolished();
    label.setMinimumWidth(std::min(label.fontMetrics().horizontalAdvance(text) + 8, window()->width() * 2 / 3));
}

bool Banner::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Resize && isVisible())
        showOverlay();
    return false;
}

TextBanner::TextBanner(QWidget* parent, const QString& name) : Banner(parent, Qt::AlignTop) {
    setObjectName(name + "Notice");
    message_->setObjectName(name + "Message");
    caretSnippet_->setObjectName(name + "Pointer");
    message_->setTextInteractionFlags(Qt::TextSelectableByMouse); // some contain a command or a line of code
}

void TextBanner::setContent(const ErrorInfo& content, bool isError) {
    setStyleRole(this, isError ? "alert" : "popup");
    setStyleRole(message_, isError ? "error" : "body");
    setMessage(*message_, content.message);
    caretSnippet_->setText(content.caretSnippet);
    caretSnippet_->setVisible(!content.caretSnippet.isEmpty());
}

void TextBanner::announceMessage() {
    QAccessibleEvent alert(message_, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

MessageBanner::MessageBanner(EditorContext editor, QWidget* parent) : TextBanner(parent, "error") {
    setStyleRole(this, "alert");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 6, 6, 6);
    row->addLayout(createColumn({message_, caretSnippet_}), 1);
    row->addWidget(createSymbolButton("closeError", "×", tr("Close the message"), [this] { hide(); }), 0, Qt::AlignTop);

    showTimer_.setSingleShot(true);
    connect(&showTimer_, &QTimer::timeout, this, [this] { showOverlay(); });
    connect(&editor.notifier, &Notifier::errorReported, this,
            [this](const ErrorInfo& error) { showMessage(error, /*isError=*/true); });
    connect(&editor.notifier, &Notifier::infoReported, this, [this](const QString& message) {
        // Messages about one edit are shown together.
        if (!hideTimer_.isActive())
            infoMessages_.clear();
        if (!infoMessages_.contains(message))
            infoMessages_.append(message);
        showMessage({infoMessages_.join(u'\n')}, /*isError=*/false);
    });
    connect(&editor.document, &Document::editAccepted, this, [this] {
        showTimer_.stop();
        hideTimer_.stop();
        hide();
    });
    // An info message times out; an error stays until it is closed or an edit is accepted.
    hideTimer_.setSingleShot(true);
    connect(&hideTimer_, &QTimer::timeout, this, &QWidget::hide);
}

void MessageBanner::showMessage(const ErrorInfo& content, bool isError) {
    edge_ = isError ? Qt::AlignTop : Qt::AlignBottom; // an error is shown near the field that caused it
    setContent(content, isError);
    // Incomplete input is usually invalid, so the message is delayed while a field has the focus.
    const bool isTyping = qobject_cast<QLineEdit*>(QApplication::focusWidget()) != nullptr;
    showTimer_.start(isTyping && !isVisible() ? 400 : 0);
    if (isError)
        hideTimer_.stop();
    else
        hideTimer_.start(3'000 + 60 * static_cast<int>(content.message.size()));
    announceMessage();
}

ConfirmationBanner::ConfirmationBanner(QWidget* parent, const QString& text, const DialogAction& accept,
                                       const DialogAction& decline)
    : Banner(parent, Qt::AlignTop) {
    setObjectName("offerNotice");
    setStyleRole(this, "popup");
    const auto createChoiceButton = [this](const char* name, const DialogAction& choice, const char* role) {
        const auto closeAndRun = [this, choice] {
            hide();
            deleteLater();
            choice.action();
        };
        return createButton(name, choice.label, closeAndRun, role);
    };
    QLabel* message = createWrappedLabel("offerMessage", "body");
    QPushButton* acceptButton = createChoiceButton("acceptOffer", accept, "primary");
    setLayout(createRow({message, acceptButton, createChoiceButton("declineOffer", decline, "")}, 10));
    layout()->setContentsMargins(14, 6, 6, 6);
    setMessage(*message, text);
    showOverlay();
}

void showProgress(const Progress& progress, QLabel& activity, QProgressBar& bar) {
    constexpr int maxProgressValue = 1'000;
    activity.setText(progress.activity.isEmpty() ? tr("Working…") : progress.activity);
    bar.setTextVisible(false);
    bar.setRange(0, progress.activity.isEmpty() ? 0 : maxProgressValue);
    bar.setValue(qRound(maxProgressValue * progress.fraction));
}

ProgressBanner::ProgressBanner(EditorContext editor, QWidget* parent) : Banner(parent, Qt::AlignBottom) {
    setObjectName("busyNotice");
    setStyleRole(this, "popup");
    QPushButton* cancel = createButton("cancel", tr("Cancel"), [editor] {
        if (editor.tasks.isBusy())
            editor.tasks.cancelAll();
        else
            editor.scheduler.cancelEvaluation();
    });
    setLayout(createRow({activity_, setScaledWidth(editor, bar_, 160), cancel}, 12));
    layout()->setContentsMargins(14, 6, 6, 6);
    const auto updateProgress = [this, editor] {
        showProgress(editor.tasks.isBusy() ? editor.tasks.getProgress() : editor.scheduler.getProgress(), *activity_,
                     *bar_);
        activity_->setMinimumWidth(activity_->sizeHint().width());
        showOverlay();
    };
    showDelayTimer_.setSingleShot(true);
    connect(&showDelayTimer_, &QTimer::timeout, this, updateProgress);
    const auto update = [=, this] {
        if (!editor.scheduler.isRunning() && !editor.tasks.isBusy()) {
            showDelayTimer_.stop();
            hide();
        } else if (!isHidden()) {
            updateProgress();
        } else if (!showDelayTimer_.isActive()) {
            showDelayTimer_.start(400);
        }
    };
    connect(&editor.scheduler, &EvaluationScheduler::stateChanged, this, update);
    connect(&editor.scheduler, &EvaluationScheduler::progressChanged, this, update);
    connect(&editor.tasks, &TaskRunner::busyChanged, this, update);
    connect(&editor.tasks, &TaskRunner::progressChanged, this, update);
    update();
}

} // namespace maskscope
