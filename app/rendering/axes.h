#pragma once

#include "app/rendering/heatmap.h"

namespace maskscope {

/// The labels along one side of a grid. Where token labels do not fit, it shows indices.
class Axis {
public:
    Axis() = default;
    Axis(const Canvas& canvas, const QStringList& labels, Index selected, Index hovered);

    /// Whether `labels` are consecutive integers, as those of a source with no words are.
    static bool areLabelsNumeric(const QStringList& labels);
    /// The smallest cell size at which every token gets its label.
    static double getMinLabelPitch(const Theme& theme) { return theme.minFontSize + 1; }

    /// The width of the row labels.
    [[nodiscard]] double getWidth() const { return width_; }
    /// The height of the column labels when each column is `cellWidth` wide.
    [[nodiscard]] double computeHeight(const Canvas& canvas, double cellWidth) const;

    /// `kind` is the kind of hit region that each label gets.
    void paintRows(Canvas& canvas, const HitRegion& grid, HitRegion::Kind kind = HitRegion::Kind::Row,
                   Qt::Alignment alignment = Qt::AlignRight) const;
    void paintColumns(Canvas& canvas, const HitRegion& grid, double height) const;

private:
    /// A token that occurs more than once is preceded by its index.
    [[nodiscard]] QString formatLabel(Index index) const;
    [[nodiscard]] TextStyle getLabelStyle(const Canvas& canvas, Index index, bool isRow) const;
    [[nodiscard]] bool fitsHorizontally(const Canvas& canvas, Range visibleRange, double cellWidth) const;

    const QStringList* labels_ = nullptr;
    Index selectedIndex_ = noIndex;
    Index hoveredIndex_ = noIndex;
    double width_ = 0;
    bool isNumeric_ = false;
};

/// The Σ column to the right of a grid. A sum other than 1 is flagged, and so is a row with no visible key.
void paintRowSums(Canvas& canvas, const HitRegion& grid, const Heatmap& heatmap);
double getRowSumsWidth(const Canvas& canvas);

} // namespace maskscope
