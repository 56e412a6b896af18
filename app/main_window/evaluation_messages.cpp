#include "app/main_window/evaluation_messages.h"

#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "core/mask/description.h"
#include "core/model/generation_config.h"

namespace maskscope {

EvaluationBanner::EvaluationBanner(EditorContext editor, QWidget* parent) : TextBanner(parent, "evaluation") {
    const auto downloadMissingModel = [editor] {
        const QString missingHubId = editor.scheduler.getError().missingHubId;
        showDownloadDialog(&editor.window, missingHubId, [=](const QString& hubId) {
            if (hubId != missingHubId)
                editor.document.applyEdit(tr("Model"), [&](SceneInput& input) { setModelName(input, hubId); });
            editor.scheduler.retryEvaluation();
        });
    };
    QPushButton* download =
        createButton("downloadMissingModel", tr("Download the model…"), downloadMissingModel, "primary");
    QPushButton* retry = createButton("retryEvaluation", {}, [=] { editor.scheduler.retryEvaluation(); });
    QPushButton* undo = createButton("undoLastEdit", tr("Undo"), [=] { editor.document.undo(); });
    setLayout(createColumn({message_, caretSnippet_, createRow({nullptr, undo, retry, download})}, 8));
    layout()->setContentsMargins(18, 14, 14, 12);

    editor.bindToState(this, [=, this] {
        using enum EvaluationScheduler::Status;
        const bool hasFailed = editor.scheduler.getStatus() == Failed;
        if (!editor.viewState.isStale() || (!hasFailed && editor.scheduler.getStatus() != Cancelled))
            return hide();
        const ErrorInfo error = hasFailed ? editor.scheduler.getError()
                                          : ErrorInfo{tr("Cancelled. This scene has not been computed in full.")};
        const bool isNew = isHidden() || message_->text() != error.message;
        setContent(error, hasFailed);
        download->setVisible(!error.missingHubId.isEmpty());
        retry->setText(hasFailed ? tr("Try again") : tr("Compute"));
        retry->setVisible(error.caretSnippet.isEmpty());
        undo->setVisible(editor.document.wouldUndoRevertNumbers());
        edge_ = hasFailed ? Qt::AlignVCenter : Qt::AlignBottom; // a partial result stays readable
        showOverlay();
        if (isNew)
            announceMessage();
    });
}

void connectFrameNotes(EditorContext editor, QObject* owner) {
    // By identity and not by text: the sizes in a note change with every generated token.
    struct Reported {
        std::weak_ptr<const Mask> mask;
        std::weak_ptr<const Model> model;
    };
    const auto reportNotes = [editor, reported = std::make_shared<Reported>()] {
        const SharedFrame frame = editor.scheduler.getCurrentFrame();
        if (!frame || !frame->view->usesSceneMask)
            return;
        const MaskRule& rule = frame->scene.masking.rule;
        const auto mismatch =
            describeMaskSizeMismatch(rule, frame->getAttention().getQueryCount(), frame->getAttention().getKeyCount());
        if (mismatch && reported->mask.lock() != rule.imported)
            editor.notifier.reportInfo(*mismatch);
        reported->mask = mismatch ? rule.imported : nullptr;

        if (frame->navigation.viewId != generateViewId ||
            std::exchange(reported->model, frame->model).lock() == frame->model)
            return;
        if (const QString note = describeIgnoredSettings(frame->model->config); !note.isEmpty())
            editor.notifier.reportInfo(note);
    };
    QObject::connect(&editor.scheduler, &EvaluationScheduler::stateChanged, owner, reportNotes);
}

} // namespace maskscope
