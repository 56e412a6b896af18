#pragma once

#include "app/main_window/file_controller.h"
#include "app/views/common/evaluator.h"
#include "app/views/common/playback.h"
#include "app/views/common/selection_worker.h"

#include <QMainWindow>

namespace maskscope {

class MainWindow : public QMainWindow {
public:
    /// `colorScheme` overrides the saved theme. The window can be shown at once; its first frame follows.
    explicit MainWindow(const SceneFile& file = {}, std::optional<ColorScheme> colorScheme = {},
                        EvaluateFunction evaluate = createEvaluateFunction());
    ~MainWindow() override;

    [[nodiscard]] EditorContext getEditor() { return {document_, scheduler_, viewState_, tasks_, notifier_, *this}; }
    [[nodiscard]] FileController& getFileController() { return fileController_; }
    [[nodiscard]] const SelectionWorker& getSelectionWorker() const { return selectionWorker_; }

protected:
    void resizeEvent(QResizeEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* createContentArea();
    void updateLayout();
    void focusFigure();
    void confirmClose();

    Document document_;
    EvaluationScheduler scheduler_;
    Notifier notifier_;
    ViewState viewState_;
    TaskRunner tasks_;
    SelectionWorker selectionWorker_;
    Playback playback_;
    FileController fileController_;
    QWidget* toolbars_ = nullptr;
    QList<QWidget*> pages_; ///< one for each tab, and one for presenting
    QWidget* currentPage_ = nullptr;
    bool isPresenting_ = false;
    bool isCloseConfirmed_ = false;
    bool closesAfterTasks_ = false;
};

} // namespace maskscope
