#pragma once

#include "app/rendering/captions.h"
#include "app/rendering/legend.h"
#include "app/views/view.h"

namespace maskscope {

/// The heading under which a layout's tab appears. The last is a menu.
enum class LayoutGroup : std::uint8_t { OneHead, WholeModel, More };

struct LayoutInfo {
    std::vector<Stage> stages = {Stage::Weights}; ///< those that it paints of the frame's main heatmap, beside the mask
    LayoutGroup group = LayoutGroup::More;
    bool hasCellGrid = false; ///< a question can be answered by clicking cells
    bool isZoomable = true;
    bool hasCaption = true;
    bool describesWeights = true;    ///< the caption explains the hovered cell and edge cases
    const char* usageHint = nullptr; ///< in QT_TR_NOOP; replaces the caption's usual hint
    bool hasTokenStrip = true;
    std::optional<InspectorTab> inspectorTab = {}; ///< selected along with the layout
};

/// A view inside Explore, which supplies the source's attention, the caption, the legend, the token strip and the
/// inspector. A subclass also overrides View::createAccessibleTable.
class Layout : public View {
public:
    Layout(ViewInfo viewInfo, LayoutInfo layoutInfo);

    /// Like View::computeResult, but the frame already has its labels and its main heatmap.
    virtual std::any computeLayoutResult(EvaluationContext& evaluation) const = 0;
    /// Fills `area`, and adds its entries to `legend`. Any thread.
    virtual void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const = 0;
    /// Shown beside the legend; may be null.
    [[nodiscard]] virtual QWidget* createControls(EditorContext editor) const = 0;
    [[nodiscard]] virtual QString describeEdgeCase(const Frame& frame) const {
        return maskscope::describeEdgeCase(frame);
    }

    /// Whether a card of `size` is too small for the usual arrangement. Explore then hides the token strip and, if that
    /// is not enough, stacks the controls in a column.
    [[nodiscard]] virtual bool isCramped(const Theme& /*theme*/, QSizeF /*size*/, const Frame& /*frame*/) const {
        return false;
    }
    /// The figure with its caption and legend. `controlsSize` at the bottom right is left free.
    virtual void paintCard(Canvas& canvas, QRectF area, const PaintContext& context, QSizeF controlsSize) const;

    std::any computeResult(EvaluationContext& evaluation) const final;
    void paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const final;
    /// All layouts share this page.
    QWidget* createPage(EditorContext editor, Playback& playback) const final;
    /// Reveals or hides one token.
    [[nodiscard]] std::optional<PlaybackStep> computeStep(Snapshot snapshot, const Frame* frame,
                                                          StepDirection direction) const final;
    [[nodiscard]] std::vector<QuestionType> listQuestionTypes() const override {
        return listRowQuestionTypes(layoutInfo.hasCellGrid);
    }

    const LayoutInfo layoutInfo;

protected:
    void paintCaption(Canvas& canvas, const QRectF& rect, const PaintContext& context) const;
};

// Parts of the page, and parts that several layouts use.

const Layout& getLayout(const QString& layoutId);
/// Also switches the source to a model, if the layout needs one.
void selectLayout(EditorContext editor, const QString& layoutId);
/// The tabs of all layouts, by group.
QWidget* createLayoutTabs(EditorContext editor);
/// The selected row as a prediction problem, each token shaded by its weight. `reservedWidth` at the right of the
/// tokens is left free.
void paintProblemStrip(Canvas& canvas, QRectF area, const PaintContext& context, double reservedWidth);
QWidget* createRevealControls(EditorContext editor, Playback& playback);
/// That figure and those controls.
QWidget* createTokenStrip(EditorContext editor, Playback& playback);
/// Sets DisplayState::encoding.
QWidget* createEncodingControl(EditorContext editor);

} // namespace maskscope
