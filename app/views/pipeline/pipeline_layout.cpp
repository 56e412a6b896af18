#include "app/rendering/text.h"
#include "app/views/explore/layout.h"

namespace maskscope {
namespace {

/// A 2 × 3 grid of stages: scores → mask → masked scores, then weights · values = context.
class StageGrid {
public:
    StageGrid(Canvas& canvas, const QRectF& area, const PaintContext& context)
        : canvas_(canvas), context_(context), rowAxis_(context.createRowAxis(canvas)),
          keyAxis_(context.createKeyAxis(canvas)), area_(area) {
        const QSizeF cells = getAllCells(context.frame).size();
        const double width = std::floor((area.width() - rowAxis_.getWidth() - 2 * gap_) / 3);
        labelHeight_ = keyAxis_.computeHeight(canvas, width / cells.width());
        const double height = std::floor((area.height() - 2 * titleHeight_ - labelHeight_ - rowGap_) / 2);
        const double maxRowHeight = canvas.px(56);
        stageSize_ = {width, std::min(height, maxRowHeight * cells.height())};
    }

    [[nodiscard]] QRectF getStageRect(int row, int column) const {
        const double left = area_.left() + rowAxis_.getWidth() + column * (stageSize_.width() + gap_);
        const double top =
            area_.top() + titleHeight_ + labelHeight_ + row * (stageSize_.height() + titleHeight_ + rowGap_);
        return {QPointF(std::round(left), std::round(top)), stageSize_};
    }

    void paintTitle(int row, int column, const QString& name, const QString& formula) {
        const QRectF stageRect = getStageRect(row, column);
        const double top = stageRect.top() - (row == 0 ? labelHeight_ : canvas_.getLineHeight()) - titleHeight_;
        QRectF strip(stageRect.left(), top, stageRect.width() + gap_ / 2, titleHeight_);
        const TextStyle style{canvas_.theme.text, canvas_.theme.scaleToInt(15), QFont::Bold};
        canvas_.drawLeadingText(strip, name, style, canvas_.spacing.sm);
        if (canvas_.measureMutedText(formula) <= strip.width())
            canvas_.drawMutedText(strip, formula);
    }

    /// Points to the stage at `row` and `column`.
    void paintArrow(int row, int column) {
        const QRectF next = getStageRect(row, column);
        const TextStyle style = canvas_.getTitleStyle().toBold(QFont::Normal).withColor(canvas_.theme.muted);
        canvas_.drawText({next.left() - gap_, next.top(), gap_, next.height()}, "→", style, Qt::AlignHCenter);
    }

    void paintStage(int row, int column, Stage stage, const QString& name, const QString& formula) {
        paintTitle(row, column, name, formula);
        const HeatmapPanel panel{.heatmap = context_.createHeatmap(stage),
                                 .rowAxis = column == 0 ? rowAxis_ : Axis(),
                                 .columnAxis = row == 0 ? keyAxis_ : Axis(),
                                 .hasMinimap = stage == Stage::MaskedScores};
        const auto grid = HitRegion::fromGrid(getStageRect(row, column), context_.getVisibleCells());
        paintGrid(canvas_, grid, panel, context_, labelHeight_);
    }

    /// A matrix whose rows are tokens and whose columns are dimensions.
    void paintVectors(QRectF box, const Matrix& values, const ColorScale& scale, bool rowsAreKeys) {
        const QRectF visibleCells = context_.getVisibleCells();
        const Index hoveredKey = context_.interaction.hoveredCell.key;
        const Axis axis = rowsAreKeys ? Axis(canvas_, context_.frame.keyLabels, noIndex, hoveredKey) : rowAxis_;
        takeLeft(box, axis.getWidth() + (rowsAreKeys ? getRowSumsWidth(canvas_) : 0));
        const double maxColumnWidth = canvas_.px(64);
        box.setWidth(std::min(box.width(), maxColumnWidth * toDouble(values.cols())));
        const QRectF cells(0, rowsAreKeys ? visibleCells.left() : visibleCells.top(), toDouble(values.cols()),
                           rowsAreKeys ? visibleCells.width() : visibleCells.height());
        const auto grid = HitRegion::fromGrid(box, cells);
        const auto firstCoveredRow = rowsAreKeys ? std::nullopt : context_.getFirstCoveredRow();
        paintCells(canvas_, grid,
                   {.full = Tile::fromMatrix(values), .scale = scale, .firstCoveredRow = firstCoveredRow});
        axis.paintRows(canvas_, grid, rowsAreKeys ? HitRegion::Kind::Key : HitRegion::Kind::Row);
        const Region selectedRow{toRange(context_.getHighlightedCell().row), {0, values.cols()}};
        const QRectF selected = grid.mapToRect(toCellRect(selectedRow)) & box;
        if (!rowsAreKeys && !selected.isEmpty())
            canvas_.drawSelectionOutline(selected, 1);
    }

private:
    Canvas& canvas_;
    const PaintContext& context_;
    Axis rowAxis_;
    Axis keyAxis_;
    QRectF area_;
    QSizeF stageSize_;
    double gap_ = canvas_.spacing.xxl;
    double rowGap_ = canvas_.px(30);
    double titleHeight_ = canvas_.px(24);
    double labelHeight_ = 0;
};

class PipelineLayout final : public Layout {
public:
    PipelineLayout()
        : Layout({"pipeline", QT_TR_NOOP("Pipeline")}, {.stages = {Stage::Scores, Stage::MaskedScores, Stage::Weights},
                                                        .group = LayoutGroup::OneHead,
                                                        .hasCellGrid = true,
                                                        .hasCaption = false}) {}

    /// The context vectors; empty if the source has no values.
    std::any computeLayoutResult(EvaluationContext& evaluation) const override {
        const Attention& attention = evaluation.frame.getAttention();
        return attention.hasStage(Stage::Context) ? attention.compute(Stage::Context) : Matrix();
    }
    [[nodiscard]] QWidget* createControls(EditorContext editor) const override { return createEncodingControl(editor); }
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override {
        return createTokenTable(context);
    }
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const override;
};

void PipelineLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    const Frame& frame = context.frame;
    const Scores& scores = frame.getAttention().getScores();
    const MaskingConfig& config = context.getMaskingConfig();
    StageGrid stages(canvas, area, context);

    const QString product =
        scores.getScale() == 1 ? QStringLiteral("Q·Kᵀ") : translateText("Q·Kᵀ ÷ √%1", scores.getKeys().cols());
    stages.paintStage(0, 0, Stage::Scores, tr("1  Scores"), scores.hasVectors() ? product : tr("as given"));
    stages.paintStage(0, 1, Stage::Mask, tr("2  Mask"), describeMaskEncoding(context.createHeatmap(Stage::Mask)));
    const QString unbiasedNote = config.masksAfterSoftmax() ? tr("unchanged") : QString();
    stages.paintStage(0, 2, Stage::MaskedScores, tr("3  Masked scores"),
                      context.getMask().hasBias() ? tr("with the bias") : unbiasedNote);
    stages.paintArrow(0, 1);
    stages.paintArrow(0, 2);
    stages.paintStage(1, 0, Stage::Weights, tr("4  Weights"),
                      config.masksAfterSoftmax() ? describeMaskingMethod(config) : tr("softmax by row"));

    const QRectF valuesRect = stages.getStageRect(1, 1);
    const QRectF contextRect = stages.getStageRect(1, 2);
    const double margin = canvas.spacing.xl;
    if (scores.hasValues()) {
        const ColorScale scale = ColorScale::createDivergingScale(scores.getValues());
        stages.paintTitle(1, 1, tr("×  Values"), tr("a row per key"));
        stages.paintVectors(valuesRect.adjusted(-margin, 0, 0, 0), scores.getValues(), scale, /*rowsAreKeys=*/true);
        stages.paintTitle(1, 2, tr("5  Context"), tr("weights · V"));
        stages.paintVectors(contextRect, frame.getResult<Matrix>(), scale, /*rowsAreKeys=*/false);
        stages.paintArrow(1, 2);
    } else {
        const QString note = tr("This source has no value vectors, so there is no context to compute.");
        canvas.drawParagraph((valuesRect | contextRect).adjusted(2 * margin, margin, 0, 0), note,
                             canvas.getMutedStyle());
    }
    legend.addColorbar(tr("score"), context.createHeatmap(Stage::Scores).scale).addWeightEntries(frame.heatmap);
}

} // namespace

std::unique_ptr<View> createPipelineLayout() {
    return std::make_unique<PipelineLayout>();
}

} // namespace maskscope
