#include "app/hub/download.h"
#include "app/widgets/banners.h"
#include "app/widgets/dialogs.h"
#include "core/base/memory.h"

#include <QDialog>
#include <QLineEdit>
#include <QListWidget>

namespace maskscope {
namespace {

QListWidget* createSuggestions() {
    const std::array<std::pair<QString, QString>, 3> suggestions{{
        {"distilbert/distilgpt2", tr("GPT-2 cut to 6 layers: the quickest to try")},
        {"openai-community/gpt2", tr("The original GPT-2, with 12 layers of 12 heads")},
        {"HuggingFaceTB/SmolLM2-135M-Instruct", tr("A small modern model of the Llama family, with 30 layers")},
    }};
    auto* list = new QListWidget;
    for (const auto& [hubId, description] : suggestions)
        (new QListWidgetItem(hubId + u'\n' + description, list))->setData(Qt::UserRole, hubId);
    list->setSizeAdjustPolicy(QAbstractScrollArea::AdjustToContents);
    return list;
}

class DownloadDialog : public QDialog {
public:
    DownloadDialog(QWidget* parent, const QString& hubId, std::function<void(const QString&)> onReady)
        : QDialog(parent), onReady_(std::move(onReady)) {
        setWindowTitle(tr("Download a model"));
        setAttribute(Qt::WA_DeleteOnClose);
        hubId_->setObjectName("hubId");
        hubId_->setAccessibleName(tr("Hugging Face id"));
        status_->setAlignment(Qt::AlignTop);
        advanceButton_->setDefault(true);

        QListWidget* suggestions = createSuggestions();
        choices_ =
            createContainer(createColumn({suggestions, createRow({createLabel(tr("Hugging Face id")), hubId_})}));
        const QString heading = tr("Choose a model, or type the id of any GPT-2, Llama, Qwen2 or Qwen3 model.");
        QPushButton* cancel = createButton("cancelDownload", tr("Cancel"), [this] { reject(); });
        QLayout* buttons = createRow({nullptr, cancel, advanceButton_});
        QVBoxLayout* column =
            createColumn({createLabel(heading, "heading"), choices_, status_, progress_, buttons}, 10);
        column->setContentsMargins(18, 16, 18, 16);
        column->setStretchFactor(status_, 1);
        setLayout(column);
        status_->setMinimumHeight(parent->fontMetrics().height() * 4);

        connect(suggestions, &QListWidget::currentItemChanged, this,
                [this](const QListWidgetItem* item) { hubId_->setText(item->data(Qt::UserRole).toString()); });
        connect(hubId_, &QLineEdit::textChanged, this, [this] {
            plan_.reset();
            resetToIdle(tr("Nothing is downloaded until you have seen its size."));
        });
        connect(&tasks_, &TaskRunner::progressChanged, this, [this] {
            if (!progress_->isHidden())
                showProgress(tasks_.getProgress(), *status_, *progress_);
        });
        connect(&tasks_, &TaskRunner::taskFailed, this,
                [this](const ErrorInfo& error) { resetToIdle(error.message, "error"); });
        suggestions->setCurrentRow(0);
        if (!hubId.isEmpty()) {
            suggestions->clearSelection();
            hubId_->setText(hubId);
        }
    }

    void reject() override {
        if (progress_->isHidden())
            return QDialog::reject();
        resetToIdle(tr("Stopped. A download resumes where it left off."));
    }

private:
    /// Cancels any task, and enables the controls.
    void resetToIdle(const QString& status, const char* role = "") {
        tasks_.cancelAll();
        progress_->hide();
        choices_->setEnabled(true);
        advanceButton_->setEnabled(true);
        const QString planAction = plan_ && plan_->missingBytes == 0 ? tr("Open") : tr("Download");
        advanceButton_->setText(plan_ ? planAction : tr("Check the size"));
        status_->setText(status);
        setStyleRole(status_, role);
    }

    void showPlan(const DownloadPlan& plan) {
        plan_ = plan;
        const QString size = formatByteSize(static_cast<double>(plan.totalBytes));
        if (plan.missingBytes == 0)
            resetToIdle(translateText("%1 (%2) is already on this computer.", plan.hubId, size), "body");
        else
            resetToIdle(translateText("%1 is %2, of which %3 must be downloaded into your Hugging Face cache.",
                                      plan.hubId, size, formatByteSize(static_cast<double>(plan.missingBytes))),
                        "body");
    }

    void startNextStage() {
        choices_->setEnabled(false);
        advanceButton_->setEnabled(false);
        setStyleRole(status_, "body");
        showProgress({}, *status_, *progress_);
        progress_->show();

        const QString hubId = hubId_->text().trimmed();
        tasks_.startTask([this, hubId, plan = plan_](const CancelToken& cancel) -> TaskRunner::CompletionCallback {
            if (!plan)
                return [this, newPlan = planDownload(hubId, cancel)] { showPlan(newPlan); };
            downloadModelFiles(*plan, cancel);
            return [this, plan] {
                onReady_(plan->hubId);
                accept();
            };
        });
    }

    std::function<void(const QString&)> onReady_;
    std::optional<DownloadPlan> plan_;
    QLineEdit* hubId_ = new QLineEdit;
    QWidget* choices_;
    QLabel* status_ = createWrappedLabel("status");
    QProgressBar* progress_ = new QProgressBar;
    QPushButton* advanceButton_ = createButton("advance", {}, [this] { startNextStage(); }, "primary");
    TaskRunner tasks_{1};
};

} // namespace

void showDownloadDialog(QWidget* window, const QString& hubId, const std::function<void(const QString&)>& onReady) {
    (new DownloadDialog(window, hubId, onReady))->open();
}

} // namespace maskscope
