#pragma once

#include "app/widgets/notifier.h"
#include "app/widgets/view_state.h"

namespace maskscope {

/// Passed to every part of the window. Parts communicate through these objects, never directly.
struct EditorContext {
    Document& document;
    EvaluationScheduler& scheduler;
    ViewState& viewState;
    TaskRunner& tasks;
    Notifier& notifier;
    QWidget& window; ///< the parent of dialogs

    // Controls read the document; figures read only their frame.
    [[nodiscard]] const DocumentState& getState() const { return document.getState(); }
    [[nodiscard]] const Scene& getScene() const { return getState().scene; }
    [[nodiscard]] const Navigation& getNavigation() const { return getState().navigation; }
    [[nodiscard]] const LessonState& getLesson() const { return getState().lesson; }
    template <typename Settings>
    [[nodiscard]] const Settings& getSettings() const {
        return getScene().viewSettings.get<Settings>();
    }
    template <typename Options>
    [[nodiscard]] const Options& getOptions() const {
        return viewState.getInteraction().viewOptions.get<Options>();
    }
    template <typename Options, typename Value>
    void setOption(Value Options::* member, const std::type_identity_t<Value>& value) const {
        viewState.editInteraction([&](DisplayState& display) { display.viewOptions.edit<Options>().*member = value; });
    }

    /// See ViewState::getFrame. An edit that needs a result uses `scheduler.getCurrentFrame()` instead.
    [[nodiscard]] const Frame* getFrame() const { return viewState.getFrame(); }
    [[nodiscard]] Index getKeyCount() const { return getFrame() != nullptr ? getFrame()->keyLabels.size() : 0; }
    [[nodiscard]] bool isFrameRectangular() const {
        return getFrame() != nullptr && getFrame()->queryLabels.size() != getKeyCount();
    }
    /// The scene's model, once a frame has loaded it; otherwise null.
    [[nodiscard]] const Model* getModel() const {
        return getFrame() != nullptr && getFrame()->scene.modelName == getScene().modelName ? getFrame()->model.get()
                                                                                            : nullptr;
    }

    [[nodiscard]] Snapshot getSnapshot() const { return {getState(), viewState.getDisplayState()}; }
    /// Calls `update` now, and whenever controls may be out of date, for as long as `owner` lives.
    void bindToState(QObject* owner, const std::function<void()>& update) const {
        QObject::connect(&viewState, &ViewState::controlsChanged, owner, update);
        update();
    }
};

} // namespace maskscope
