#include "app/document/document.h"

namespace maskscope {
namespace {

constexpr int maxUndoStepCount = 1'000;

std::expected<void, ErrorInfo> validateScene(const Scene& scene) {
    return captureError([&] { scene.validate(); });
}

} // namespace

class Document::EditCommand : public QUndoCommand {
public:
    EditCommand(Document& document, const QString& text, DocumentState after, MergeKey mergeKey)
        : QUndoCommand(text), stateBefore(document.state_), stateAfter(std::move(after)), mergeKey(mergeKey),
          mergeGeneration_(document.mergeGeneration_), state_(document.state_) {}

    void undo() override { state_ = stateBefore; }
    void redo() override { state_ = stateAfter; }

    [[nodiscard]] int id() const override { return mergeKey != nullptr ? 1 : -1; }
    bool mergeWith(const QUndoCommand* command) override {
        const auto& next = *static_cast<const EditCommand*>(command);
        // The states differ after a navigation: one control then edits something else, such as another step's note.
        if (next.mergeKey != mergeKey || next.mergeGeneration_ != mergeGeneration_ || next.stateBefore != stateAfter)
            return false;
        stateAfter = next.stateAfter;
        setObsolete(stateAfter == stateBefore);
        return true;
    }

    DocumentState stateBefore;
    DocumentState stateAfter;
    MergeKey mergeKey;

private:
    int mergeGeneration_;
    DocumentState& state_;
};

Document::Document(DocumentState state) : state_(std::move(state)) {
    undoStack_.setUndoLimit(maxUndoStepCount);
}

bool Document::applyEdit(const QString& undoText, const Edit& edit, MergeKey mergeKey) {
    DocumentState next = state_;
    std::expected<void, ErrorInfo> result = captureError([&] { edit(next); });
    // An opened file may already be out of range, and must stay editable.
    if (result && validateScene(state_.scene))
        result = validateScene(next.scene);
    if (!result) {
        Q_EMIT editRejected(result.error());
        return false;
    }
    if (next == state_) {
        Q_EMIT editAccepted();
        return true;
    }
    if (undoText.isEmpty())
        state_ = std::move(next);
    else
        undoStack_.push(new EditCommand(*this, undoText, std::move(next), mergeKey));
    emitStateChanged();
    return true;
}

void Document::loadState(const DocumentState& state) {
    state_ = state;
    undoStack_.clear();
    emitStateChanged();
}

void Document::undo() {
    endMerge();
    undoStack_.undo();
    emitStateChanged();
}

void Document::redo() {
    endMerge();
    undoStack_.redo();
    emitStateChanged();
}

void Document::emitStateChanged() {
    Q_EMIT editAccepted();
    Q_EMIT stateChanged();
}

const Document::EditCommand* Document::getLastCommand() const {
    return static_cast<const EditCommand*>(undoStack_.command(undoStack_.index() - 1));
}

bool Document::wouldUndoRevertNumbers() const {
    return undoStack_.canUndo() && getLastCommand()->stateAfter == state_ &&
           static_cast<const SceneInput&>(state_) != getLastCommand()->stateBefore;
}

bool Document::isLastEditCurrent(MergeKey mergeKey) const {
    return undoStack_.canUndo() && getLastCommand()->stateAfter == state_ && getLastCommand()->mergeKey == mergeKey;
}

void Document::setModified(bool isModified) {
    if (isModified)
        undoStack_.resetClean();
    else
        undoStack_.setClean();
}

} // namespace maskscope
