#include "app/rendering/candidates.h"
#include "app/rendering/text.h"
#include "app/views/explore/layout.h"

namespace maskscope {
namespace {

QString describePredictions(const std::vector<RowPrediction>& predictions) {
    Index exampleCount = 0;
    Index correctCount = 0;
    double totalLoss = 0;
    for (const RowPrediction& row : predictions) {
        if (!row.target)
            continue;
        ++exampleCount;
        correctCount += row.predicted.token == row.target->token ? 1 : 0;
        totalLoss -= std::log(static_cast<double>(row.target->probability));
    }
    if (exampleCount == 0)
        return tr("Add a second token to make the first example.");
    return translateText("Each row predicts the next token. %1 of %2 guesses are right; the loss is %3 nats per token.",
                         formatInteger(correctCount), formatInteger(exampleCount),
                         formatNumber(totalLoss / toDouble(exampleCount), 2));
}

void paintPredictionRow(Canvas& canvas, QRectF line, const Frame& frame, const RowPrediction& row, bool showsTokens) {
    const bool isCorrect = row.target && row.target->token == row.predicted.token;
    const double columnWidth = line.width() * 0.29;
    const QRectF predictedRect = takeLeft(line, columnWidth).adjusted(0, 0, -canvas.spacing.sm, 0);
    const QRectF targetRect = takeLeft(line, columnWidth).adjusted(0, 0, -canvas.spacing.sm, 0);
    const QColor color = isCorrect ? canvas.theme.accent : canvas.theme.neutralBar;
    if (!showsTokens) {
        const double maxLength = line.width() - canvas.px(fractionLabelWidth);
        if (row.target)
            canvas.fillRect(takeLeft(line, maxLength * row.target->probability), color);
        return;
    }
    canvas.drawText(predictedRect, formatToken(frame.getTokenLabel(row.predicted.token)),
                    isCorrect ? canvas.getBoldStyle(canvas.theme.accent) : canvas.getBodyStyle());
    if (!row.target)
        return canvas.drawMutedText(targetRect, tr("unknown"));
    canvas.drawText(targetRect, formatToken(frame.getTokenLabel(row.target->token)), canvas.getBodyStyle());
    paintFractionBar(canvas, line, row.target->probability, color, formatPercent(row.target->probability));
}

class PredictionsLayout final : public Layout {
public:
    PredictionsLayout()
        : Layout({.id = "predictions",
                  .title = QT_TR_NOOP("Predictions"),
                  .requiresModel = true,
                  .supportsRowCover = false},
                 {.group = LayoutGroup::WholeModel}) {}

    std::any computeLayoutResult(EvaluationContext& evaluation) const override {
        evaluation.predictRows();
        return {};
    }
    [[nodiscard]] QWidget* createControls(EditorContext /*editor*/) const override { return nullptr; }
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override {
        return createTokenTable(context, [&frame = context.frame](Cell cell) {
            return translateText("%1 %2", describeCell(frame, cell), describePredictionTask(frame, cell.row));
        });
    }
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const override;
};

void PredictionsLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    const Frame& frame = context.frame;
    const auto hasTarget = [](const RowPrediction& row) { return row.target.has_value(); };
    const Index exampleCount = std::ranges::count_if(frame.rowPredictions, hasTarget);
    const QString title =
        formatCount("One pass is %n training examples", "One pass is 1 training example", exampleCount);
    canvas.drawWrappedHeading(area, title, describePredictions(frame.rowPredictions));
    const HeatmapPanel panel = createPanel(canvas, context, context.createHeatmap(Stage::Weights));
    const HitRegion grid = paintPanel(canvas, takeLeft(area, area.width() * 0.54), panel, context);

    area.setLeft(grid.rect.right() + getRowSumsWidth(canvas) + canvas.spacing.xl);
    const bool showsTokens = grid.getCellSize().height() > canvas.theme.minFontSize;
    QRectF header(area.left(), grid.rect.top() - canvas.getLineHeight() - canvas.spacing.xs, area.width(),
                  canvas.getLineHeight());
    if (showsTokens) {
        canvas.drawText(takeLeft(header, area.width() * 0.29), tr("model says"), canvas.getHeaderStyle());
        canvas.drawText(takeLeft(header, area.width() * 0.29), tr("true next"), canvas.getHeaderStyle());
    } else {
        canvas.drawMutedText(takeLeft(header, area.width() * 0.58), tr("zoom in for the words"));
    }
    canvas.drawText(header, tr("P(true next)"), canvas.getHeaderStyle());
    const Range visibleRows = getVisibleRows(grid, {0, std::ssize(frame.rowPredictions)});
    for (Index row = visibleRows.begin; row < visibleRows.end; ++row) {
        const QRectF line = grid.mapRowToRect(row, area);
        if (!grid.containsY(line.center().y()))
            continue;
        if (row == context.getHighlightedCell().row || row == context.interaction.hoveredCell.row)
            canvas.fillRect(line.adjusted(-canvas.spacing.sm, 0, 0, 0), canvas.theme.hoverColor, canvas.radii.md);
        paintPredictionRow(canvas, line, frame, frame.rowPredictions[row], showsTokens);
        canvas.hitRegions.push_back({HitRegion::Kind::Row, line, row});
    }
    legend.addSwatch(canvas.theme.accent, tr("guessed right")).addWeightEntries(frame.heatmap);
}

} // namespace

std::unique_ptr<View> createPredictionsLayout() {
    return std::make_unique<PredictionsLayout>();
}

} // namespace maskscope
