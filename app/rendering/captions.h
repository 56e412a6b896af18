#pragma once

#include "app/document/frame.h"
#include "core/attention/softmax_row_trace.h"

namespace maskscope {

// Captions. Each is computed from the frame's values, so it holds under every mask.

QString formatRowTitle(const Frame& frame, const SoftmaxRowTrace& row);
/// "sees 4 of 6 tokens".
QString formatRowSubtitle(const Frame& frame, const SoftmaxRowTrace& row);
/// How masking redistributes the row's weight.
QString describeRow(const Frame& frame, const SoftmaxRowTrace& row);
/// The context as a sum of its largest terms: "0.62×“cat” + 0.38×“The” = [0.44, 0.65]". Requires value vectors.
QString describeContext(const Frame& frame, const SoftmaxRowTrace& row);

/// Whether the token that `row` must predict is visible to it, or has weight although it is hidden.
bool isTargetVisible(const Frame& frame, Index row);
/// The row as a prediction problem.
QString describePredictionTask(const Frame& frame, Index row);
/// The score and the weights of `cell`.
QString describeCell(const Frame& frame, Cell cell);
QString describeEmptyRows(const HeatmapData& heatmap);
/// Names what is likely a mistake in the mask, such as an empty row; empty if there is none.
QString describeMaskAnomaly(const Frame& frame);
/// That, or else explains a correct result that may look like a bug.
QString describeEdgeCase(const Frame& frame);

/// Explains the first token's share if Frame::sink says that it is an attention sink; otherwise empty.
QString describeAttentionSink(const Frame& frame);

/// "gpt2", "Built-in story model".
QString describeModel(const QString& modelName);
/// "layer 10, head 7", "layer 10, mean over heads".
QString describeShownHead(const Scene& scene);
/// "gpt2, layer 10, head 7"; empty if the frame has no model.
QString describeShownAttention(const Frame& frame);

/// "hidden scores become −∞".
QString describeMaskingMethod(const MaskingConfig& config);
/// The expression, and the method unless it is exact: "tril (hidden scores become 0)".
QString describeMasking(const Masking& masking);
/// The visible keys of each row: "itself and the past only".
QString describeMaskEffect(const Frame& frame);

} // namespace maskscope
