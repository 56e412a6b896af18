#pragma once

#include "app/document/error_info.h"
#include "app/document/lesson.h"

#include <QUndoStack>

namespace maskscope {

/// What an undo step restores. It includes the navigation, so that undo shows what it changed.
struct DocumentState : SceneInput {
    LessonState lesson = {};

    bool operator==(const DocumentState&) const = default;
};

/// The scene, the navigation, the lesson and the undo history. An edit is committed at once: the document never waits
/// for an evaluation, and may hold a scene that cannot be evaluated. GUI thread only.
class Document : public QObject {
    Q_OBJECT
public:
    using Edit = std::function<void(DocumentState&)>;
    /// Identifies the control that edits, so that one drag or one typed text is one undo step.
    using MergeKey = const void*;

    explicit Document(DocumentState state = {});

    [[nodiscard]] const DocumentState& getState() const { return state_; }
    [[nodiscard]] const QUndoStack& getUndoStack() const { return undoStack_; }

    /// Applies `edit` to a copy of the state, validates the copy, and pushes one undo step unless `undoText` is empty.
    /// Consecutive edits with the same non-null `mergeKey` share a step. An edit that throws or does not validate
    /// changes nothing: it emits `editRejected` and returns false.
    bool applyEdit(const QString& undoText, const Edit& edit, MergeKey mergeKey = nullptr);
    bool applyEdit(const QString& undoText, const std::function<void(Scene&)>& edit, MergeKey mergeKey = nullptr) {
        return applyEdit(undoText, [&](DocumentState& state) { edit(state.scene); }, mergeKey);
    }
    /// Pushes no undo step.
    void navigate(const std::function<void(Navigation&)>& edit) {
        applyEdit({}, [&](DocumentState& state) { edit(state.navigation); });
    }
    /// Makes the next edit an undo step of its own.
    void endMerge() { ++mergeGeneration_; }
    /// Replaces the state, and clears the undo history.
    void loadState(const DocumentState& state);
    void undo();
    void redo();

    /// Whether the last undo step changed more than the lesson, and no navigation followed it.
    [[nodiscard]] bool wouldUndoRevertNumbers() const;
    /// Whether the state is the result of the last undo step, and that step was made under `mergeKey`.
    [[nodiscard]] bool isLastEditCurrent(MergeKey mergeKey) const;

    [[nodiscard]] bool isModified() const { return !undoStack_.isClean(); }
    void setModified(bool isModified);

Q_SIGNALS:
    void stateChanged();
    /// Also emitted for an edit that changes nothing. Any earlier rejection is out of date.
    void editAccepted();
    void editRejected(const maskscope::ErrorInfo& error);

private:
    class EditCommand;

    [[nodiscard]] const EditCommand* getLastCommand() const;
    void emitStateChanged();

    DocumentState state_;
    QUndoStack undoStack_;
    int mergeGeneration_ = 0;
};

} // namespace maskscope
