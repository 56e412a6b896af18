#pragma once

#include "app/options/arguments.h"
#include "app/views/question.h"
#include "app/widgets/editor_context.h"

#include <QWidget>

namespace maskscope {

class Playback;

/// What a screen reader reads in place of a view's main figure. It refers to the frame, so use it at once.
struct AccessibleTable {
    QStringList rowHeaders;
    QStringList columnHeaders;
    Cell focusedCell;
    std::function<QString(Cell)> describeCell;
    bool isTokenGrid = true; ///< its cells are those of the figure's query × key grid
};

/// Queries × keys. `describeCell` is not called for a covered cell; by default it gives the score and the weights.
AccessibleTable createTokenTable(const PaintContext& context, std::function<QString(Cell)> describeCell = {});

enum class StepDirection : std::uint8_t { Forward, Back };

struct PlaybackStep {
    Snapshot snapshot;     ///< of its display state, only the view options are applied
    QString undoText = {}; ///< empty for no undo step
    int intervalMs = 700;  ///< while playing
    bool stopsPlaying = false;
};

/// The command line of the window or of `render`.
struct ViewArguments {
    const Arguments& arguments;
    bool isShown; ///< whether --view or the file selects this view
    std::function<MaskRule(const char* optionName)> readMaskRule;
};

struct SelectionRequest {
    const Frame& frame;
    const InteractionState& interaction; ///< its `selectionResult` may hold work to resume
    /// Shows an incomplete result; may be empty.
    std::function<void(std::any)> publishPartialResult = {};
};

/// A tab of the window or, through the subclass Layout, a layout of Explore. A view has no state of its own: that is
/// in the document and the frame. docs/architecture.md shows how to add one.
class View {
public:
    explicit View(ViewInfo info) : info(std::move(info)) {}
    virtual ~View() = default;

    /// Worker thread. Fills in the labels and the heatmap of `evaluation.frame`. The return value becomes
    /// Frame::getResult. Throws Error or Cancelled.
    virtual std::any computeResult(EvaluationContext& evaluation) const = 0;
    /// The view without its controls, for presenting and export. Any thread.
    virtual void paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const = 0;
    [[nodiscard]] virtual AccessibleTable createAccessibleTable(const PaintContext& context) const = 0;
    /// The figures and controls below the toolbars.
    virtual QWidget* createPage(EditorContext editor, Playback& playback) const = 0;

    // The rest is optional.

    /// The upper and the lower toolbar, unless `info.usesSceneMask`.
    [[nodiscard]] virtual QWidget* createUpperToolbar(EditorContext /*editor*/) const { return new QWidget; }
    virtual QWidget* createLowerToolbar(EditorContext /*editor*/, Playback& /*playback*/) const { return new QWidget; }
    /// For Space, Backspace and Play; unset if there is no such step. `frame` is this tab's latest, and may be null.
    [[nodiscard]] virtual std::optional<PlaybackStep> computeStep(Snapshot /*snapshot*/, const Frame* /*frame*/,
                                                                  StepDirection) const {
        return {};
    }
    /// Slow work that depends on the selected cell, if `info.hasSelectionResult`. It runs on a thread of its own, so
    /// that the figure stays live, and becomes InteractionState::selectionResult. Throws Cancelled.
    [[nodiscard]] virtual std::any computeSelectionResult(const SelectionRequest& /*request*/,
                                                          const CancelToken& /*cancel*/) const {
        return {};
    }
    /// A click on a HitRegion::Kind::Item that this view painted.
    virtual void handleItemClick(EditorContext /*editor*/, Index /*itemIndex*/) const {}
    /// Returns whether it consumed `key`, a Qt::Key. There is a frame of this view.
    [[nodiscard]] virtual bool handleKey(EditorContext /*editor*/, int /*key*/) const { return false; }
    /// Whether the row inspector must not show weights yet.
    [[nodiscard]] virtual bool concealsWeights(const PaintContext& /*context*/) const { return false; }
    [[nodiscard]] virtual std::vector<QuestionType> listQuestionTypes() const { return {}; }
    [[nodiscard]] virtual Options listCommandLineOptions() const { return {}; }
    /// Called for every view, after the source and mask options. Throws Error.
    virtual void applyArguments(const ViewArguments& /*command*/, Snapshot& /*snapshot*/) const {}

    const ViewInfo info;
};

} // namespace maskscope
