#pragma once

#include "app/rendering/panel.h"
#include "core/attention/softmax_row_trace.h"

namespace maskscope {

inline constexpr double maxInspectorChartHeight = 320;

/// The selected row: its softmax steps, its weights before and after masking, and a caption.
void paintRowInspector(Canvas& canvas, QRectF area, const PaintContext& context);
/// The selected cell's dot product, term by term.
void paintCellInspector(Canvas& canvas, QRectF area, const PaintContext& context);
/// The selected row's context vector as a weighted sum of values.
void paintContextInspector(Canvas& canvas, QRectF area, const PaintContext& context);
/// The selected cell's weight in every head, and the shown head's matrix. Without Frame::forwardPass, the row.
void paintHeadInspector(Canvas& canvas, QRectF area, const PaintContext& context);

// Parts that the tabs share.

/// Shows only the inputs, for students to compute the weights.
void paintCoveredRow(Canvas& canvas, QRectF area, const PaintContext& context, const SoftmaxRowTrace& row);
/// "“one” · “journey”".
QString formatCellName(const PaintContext& context);
/// "0.22×0.55 + … = 0.8434". Requires vectors.
QString formatDotProduct(const PaintContext& context, const SoftmaxRowTrace& row);
/// The selected row's weights before and after masking, max-pooled to the width of `area`. If `isCovered`, the weights
/// after masking are omitted.
void paintRowBars(Canvas& canvas, QRectF area, const PaintContext& context, bool isCovered = false);
/// For View::paintPage: if the inspector is open and `area` is wide enough, takes its right side for the current tab.
void paintPageInspector(Canvas& canvas, QRectF& area, const PaintContext& context, double minPageWidth);

} // namespace maskscope
