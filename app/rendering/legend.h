#pragma once

#include "app/rendering/heatmap.h"

namespace maskscope {

/// Paints entries from left to right on as many lines as `area` has, and skips those that do not fit.
class Legend {
public:
    Legend(Canvas& canvas, const QRectF& area);
    static double getHeight(const Canvas& canvas) { return canvas.px(32); }

    Legend& addColorbar(const QString& name, const ColorScale& scale);
    Legend& addHatchedSwatch(const QString& label);
    Legend& addOutlinedSwatch(const QString& label);
    Legend& addSwatch(const QColor& color, const QString& label);
    Legend& addText(const QString& text);
    /// The colorbar of `scale`, and a note if the first key is not on it.
    Legend& addWeightColorbar(const ColorScale& scale, bool omitsFirstKey);
    /// The entries for attention weights: colorbar, masked cells, weight on masked cells if any, and the visible
    /// fraction. With `pinned`, they describe both heatmaps of a comparison.
    Legend& addWeightEntries(const HeatmapData& heatmap, const HeatmapData* pinned = nullptr);

private:
    /// Starts the next line if that is needed and possible. Returns whether `width` fits.
    bool reserveWidth(double width);
    std::optional<QRectF> takeSwatch(const QString& label);

    Canvas& canvas_;
    QRectF laterLines_;
    QRectF remainingArea_; ///< of the current line
};

} // namespace maskscope
