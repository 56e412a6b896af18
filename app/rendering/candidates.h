#pragma once

#include "app/rendering/canvas.h"
#include "core/model/sampling.h"

namespace maskscope {

/// The width that `paintFractionBar` reserves for its label, in design pixels.
inline constexpr double fractionLabelWidth = 62;

struct CandidateStyle {
    bool marksChosen = true;
    bool isClickable = false;
    Index hoveredToken = noIndex;
    /// If set, the header of the bars; a second column then shows `modelProbabilities`.
    QString samplingLabel = {};
    const Vector* modelProbabilities = nullptr; ///< by token id
};

/// The most probable next tokens as bars, as many as fit. The sampled token is always included.
void paintCandidates(Canvas& canvas, QRectF area, const Frame& frame, const Prediction& prediction,
                     const CandidateStyle& style = {});

/// A bar from the left of `area` for a `fraction` from 0 to 1, followed by `label`.
void paintFractionBar(Canvas& canvas, QRectF area, double fraction, const QColor& color, const QString& label);

} // namespace maskscope
