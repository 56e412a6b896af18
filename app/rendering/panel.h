#pragma once

#include "app/rendering/axes.h"

namespace maskscope {

/// The input of every paint function.
struct PaintContext {
    const Frame& frame;
    const InteractionState& interaction;

    [[nodiscard]] const Attention& getAttention() const { return frame.getAttention(); }
    [[nodiscard]] const Mask& getMask() const { return getAttention().getMask(); }
    [[nodiscard]] const MaskingConfig& getMaskingConfig() const { return getAttention().getMaskingConfig(); }
    [[nodiscard]] Cell getSelectedCell() const { return interaction.clampSelectedCell(getAttention()); }
    /// An unanswered question covers all rows.
    [[nodiscard]] std::optional<Index> getFirstCoveredRow() const {
        return interaction.question.isUnanswered ? 0 : interaction.firstCoveredRow;
    }
    [[nodiscard]] bool isRowCovered(Index row) const { return row >= getFirstCoveredRow().value_or(row + 1); }
    [[nodiscard]] bool hasCoveredRows() const { return isRowCovered(getAttention().getQueryCount() - 1); }
    /// One stage of the frame's heatmap, with the current animation and mask encoding.
    [[nodiscard]] Heatmap createHeatmap(Stage stage) const;
    /// A row interpolated between the previous frame and this one. For lines and bars only, never for text.
    [[nodiscard]] Vector computeAnimatedRow(Stage stage, Index row) const;
    /// The selected cell, or `noIndex` if no selection is highlighted, as in some exports.
    [[nodiscard]] Cell getHighlightedCell() const {
        return interaction.highlightsSelection && frame.view->usesSceneMask ? getSelectedCell() : noCell;
    }
    [[nodiscard]] Axis createRowAxis(const Canvas& canvas) const {
        return {canvas, frame.queryLabels, getHighlightedCell().row, interaction.hoveredCell.row};
    }
    [[nodiscard]] Axis createKeyAxis(const Canvas& canvas) const {
        return {canvas, frame.keyLabels, getHighlightedCell().key, interaction.hoveredCell.key};
    }
    template <typename Options>
    [[nodiscard]] const Options& getOptions() const {
        return interaction.viewOptions.get<Options>();
    }
    /// The zoomed part of the matrix, or all of it.
    [[nodiscard]] QRectF getVisibleCells() const { return interaction.zoomRect.value_or(getAllCells(frame)); }
};

/// A heatmap with its heading and labels.
struct HeatmapPanel {
    QString title = {};
    QString subtitle = {};
    Heatmap heatmap;
    Axis rowAxis = {};
    Axis columnAxis = {};
    QString columnTitle = {};
    int subtitleLineCount = 0;
    bool highlightsColumn = false; ///< the selection is a key, not a row
    bool hasMinimap = true;        ///< while zoomed in, a corner shows the full matrix
};

/// A panel labelled with the frame's queries and keys.
HeatmapPanel createPanel(const Canvas& canvas, const PaintContext& context, Heatmap heatmap, const QString& title = {},
                         const QString& subtitle = {});

/// The number of lines, 1 or 2, that the subtitles of two adjacent panels need, each in `width`.
int countSubtitleLines(const Canvas& canvas, double width, const QString& left, const QString& right);
/// "1 = visible, 0 = hidden".
QString describeMaskEncoding(const Heatmap& mask);

/// Centres a panel in `area`, and returns its grid. By default it shows `PaintContext::getVisibleCells`.
HitRegion paintPanel(Canvas& canvas, QRectF area, const HeatmapPanel& panel, const PaintContext& context,
                     const std::optional<QRectF>& shownCells = {});

/// One stage of the frame's heatmap in `rect`, with the selection but with no labels.
void paintThumbnail(Canvas& canvas, const QRectF& rect, const PaintContext& context, Stage stage);

/// Paints a panel's cells, labels, row sums and selection at `grid`.
void paintGrid(Canvas& canvas, const HitRegion& grid, const HeatmapPanel& panel, const PaintContext& context,
               double columnLabelHeight);

} // namespace maskscope
