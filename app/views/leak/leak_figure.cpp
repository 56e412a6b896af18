#include "app/rendering/candidates.h"
#include "app/rendering/text.h"
#include "app/views/leak/leak_layout.h"

namespace maskscope {
namespace {

/// The distances of `layer`, with those within the rounding threshold set to 0.
Matrix removeRoundingNoise(const InfluenceResult& result, Index layer) {
    Matrix distances = result.byLayer[layer];
    for (Index row = 0; row < distances.rows(); ++row)
        distances.row(row) =
            (distances.row(row).array() <= result.roundingByLayer[layer][row]).select(0.0F, distances.row(row));
    return distances;
}

void paintInfluenceColumn(Canvas& canvas, QRectF area, const HitRegion& grid, const PaintContext& context,
                          const Matrix& influence) {
    const Frame& frame = context.frame;
    const Index column = context.getSelectedCell().key;
    const TokenId replacement = getInfluence(frame).replacement.getReplacementFor(frame.tokens[column]);
    const QString title = translateText("Replace %1 by %2", quoteToken(frame.keyLabels[column]),
                                        quoteToken(frame.getTokenLabel(replacement)));
    const double titleTop = grid.rect.top() - canvas.getLabelHeight() - canvas.spacing.xs;
    canvas.drawText({area.left(), titleTop, area.width(), canvas.getLabelHeight()}, title,
                    canvas.getBoldStyle(canvas.theme.selection));
    if (!getInfluence(frame).isColumnMeasured[column])
        return canvas.drawParagraph({area.left(), grid.rect.top(), area.width(), grid.rect.height()},
                                    tr("This column is not measured yet."), canvas.getMutedStyle());
    const Matrix& rawDistances = getInfluence(frame).byLayer[getLeakLayerIndex(context)];
    const double rowHeight = grid.getCellSize().height();
    const float maxDistance = std::fmax(influence.col(column).maxCoeff<Eigen::PropagateNumbers>(), 1e-30F);
    const Range visibleRows =
        getVisibleRows(grid, {0, std::min(influence.rows(), context.getFirstCoveredRow().value_or(influence.rows()))});
    for (Index row = visibleRows.begin; row < visibleRows.end; ++row) {
        const QRectF line = grid.mapRowToRect(row, area);
        const float distance = influence(row, column);
        const QColor color = row < column ? canvas.theme.danger : canvas.theme.accent;
        if (!grid.containsY(line.center().y()))
            continue;
        const double fraction = distance > 0 ? distance / maxDistance : 0;
        if (rowHeight <= canvas.theme.minFontSize)
            canvas.fillRect({line.topLeft(), QSizeF(line.width() * fraction, rowHeight)}, color);
        else if (rawDistances(row, column) == 0)
            canvas.drawMutedText(line, tr("does not move"));
        else if (distance == 0)
            canvas.drawMutedText(line, translateText("only rounding: %1", formatNumber(rawDistances(row, column), 3)));
        else
            paintFractionBar(canvas, line, fraction, color, formatNumber(distance, 3));
    }
}

} // namespace

void LeakLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    const InfluenceResult& result = getInfluence(context.frame);
    const Index layer = getLeakLayerIndex(context);
    const Matrix influence = removeRoundingNoise(result, layer);
    canvas.drawWrappedHeading(area, translateText("Replace a column's token: which rows move after layer %1?", layer),
                              context.hasCoveredRows() ? QString() : describeInfluence(result, layer));

    // The influence of a later token on an earlier position is painted like weight on a masked cell.
    const Matrix causalVisibility = Matrix((influence.array() != 0).cast<float>()).triangularView<Eigen::Lower>();
    HeatmapPanel panel =
        createPanel(canvas, context, {Tile::fromMatrix(influence), ColorScale::createMagnitudeScale(influence)});
    panel.heatmap.full.visibility = &causalVisibility;
    panel.heatmap.full.hasMaskedWeight = summarizeInfluence(result, layer).leakCount > 0;
    panel.heatmap.isColumnMeasured = &result.isColumnMeasured;
    panel.heatmap.firstCoveredRow = context.getFirstCoveredRow();
    panel.highlightsColumn = true;
    const HitRegion grid = paintPanel(canvas, takeLeft(area, area.width() * 0.64), panel, context);
    area.setLeft(grid.rect.right() + canvas.spacing.xxl);
    paintInfluenceColumn(canvas, area, grid, context, influence);
    legend.addColorbar(tr("distance"), panel.heatmap.scale).addHatchedSwatch(tr("0, or only rounding"));
    if (!result.isComplete())
        legend.addSwatch(canvas.getPlaceholderColor(), tr("not measured yet"));
    if (panel.heatmap.full.hasMaskedWeight && !context.hasCoveredRows())
        legend.addSwatch(withAlpha(canvas.theme.danger, 0.6), tr("leak"));
}

} // namespace maskscope
