#pragma once

#include "app/main_window/main_window.h"
#include "app/views/common/evaluator.h"
#include "app/views/common/figure_widget.h"
#include "tests/support/checks.h"
#include "tests/support/gated_evaluator.h"

namespace maskscope {

/// The real window, driven by key and mouse events. Each action waits until the window shows its result.
class WindowDriver {
public:
    /// Actions do not wait for an evaluation that `evaluator` blocks.
    explicit WindowDriver(const SceneInput& input = {}, const std::shared_ptr<GatedEvaluator>& evaluator = nullptr)
        : WindowDriver(SceneFile{{input}}, evaluator, ColorScheme::Light) {}
    /// Opens with the lesson of `state`.
    template <std::same_as<DocumentState> State>
    explicit WindowDriver(const State& state, const std::shared_ptr<GatedEvaluator>& evaluator = nullptr)
        : WindowDriver(SceneFile{{state}, state.lesson}, evaluator, ColorScheme::Light) {}

    [[nodiscard]] Document& getDocument() { return window.getEditor().document; }
    [[nodiscard]] EvaluationScheduler& getScheduler() { return window.getEditor().scheduler; }
    /// The frame on screen; a missing one aborts the test.
    [[nodiscard]] const Frame& getFrame();
    [[nodiscard]] const DocumentState& getState() { return getDocument().getState(); }
    [[nodiscard]] const Scene& getScene() { return getState().scene; }
    [[nodiscard]] const Navigation& getNavigation() { return getState().navigation; }
    [[nodiscard]] const LessonState& getLesson() { return getState().lesson; }
    template <typename Settings>
    [[nodiscard]] const Settings& getSettings() {
        return getScene().viewSettings.get<Settings>();
    }
    template <typename Options>
    [[nodiscard]] const Options& getOptions() {
        return getInteraction().viewOptions.get<Options>();
    }
    [[nodiscard]] const InteractionState& getInteraction() { return window.getEditor().viewState.getInteraction(); }
    [[nodiscard]] QString getMaskText() { return getScene().masking.rule.expression.getText(); }
    [[nodiscard]] Matrix getWeights() { return getFrame().getAttention().compute(Stage::Weights); }
    [[nodiscard]] QString getDecodedText() { return getFrame().model->tokenizer->decode(getFrame().tokens); }
    /// The message on screen, once it has had time to appear.
    [[nodiscard]] QString waitForMessage();

    /// The visible widget of that name; a missing one aborts the test.
    template <typename Widget = QWidget>
    Widget* findWidget(const char* name) {
        return static_cast<Widget*>(findVisible(name));
    }

    void pressKey(Qt::Key key, Qt::KeyboardModifiers modifiers = {}, int repeatCount = 1);
    void clickWidget(QWidget* widget, QPoint point = {});
    void clickWidget(const char* name) { clickWidget(findWidget(name)); }
    /// A button by its text, inside a named group.
    void clickWidget(const char* group, const QString& text);
    /// By its tab, or from the More menu.
    void selectLayout(const QString& title);
    void selectDropdownItem(const char* dropdown, const QString& text);
    /// An item of the menu bar's menus, by a part of its text.
    void triggerMenuItem(const QString& text);
    /// Types a path into the open file dialog.
    void acceptFileDialog(const QString& path);
    /// The text of the open message box; empty if there is none.
    static QString getDialogText();
    /// Presses a button of the open message box.
    void clickDialogButton(const QString& button);
    void pasteText(const QString& text);
    /// Clicks a field and replaces its text, a key at a time.
    void typeText(const char* name, const QString& text);
    void dragMouse(QWidget* widget, QPoint from, QPoint to);
    void scrollWheel(QWidget* widget, QPoint point, int notches);

    /// The `index`th hit region of a kind.
    HitRegion findHitRegion(const char* figure, HitRegion::Kind kind, int index = 0);
    /// The middle of a cell in a figure's last grid.
    QPoint getCellCenter(const char* figure, Cell cell);
    void waitUntilIdle();

    MainWindow window;

private:
    WindowDriver(const SceneFile& file, const std::shared_ptr<GatedEvaluator>& evaluator, ColorScheme colorScheme);
    QWidget* findVisible(const char* name);

    std::shared_ptr<GatedEvaluator> evaluator_;
};

} // namespace maskscope
