#pragma once

#include "app/rendering/canvas.h"

namespace maskscope {

/// Makes `body` scroll by rows, of which it shows `visibleRows`, and paints a scrollbar at its right if there are more.
/// Call it before adding the hit regions of the rows.
void addScrollArea(Canvas& canvas, const QRectF& body, Range visibleRows, Index rowCount,
                   const InteractionState& interaction, std::optional<Index> InteractionState::* scrollPosition);

/// A virtualized table: only the visible rows are formatted.
struct TableFigure {
    struct Row {
        QStringList cells;
        Index key = noIndex; ///< the token that a click selects
        bool isMuted = false;
        bool isError = false;
    };

    QStringList header;
    std::vector<double> widthFractions; ///< of the width, by column
    Index rowCount;
    std::function<Row(Index)> getRow = {};
    QList<QStringList> footer = {};
    Index anchorRow = 0;          ///< the row to keep in view until the user scrolls
    bool showsKeyIndices = false; ///< each row starts with its `key`
    /// If set, it paints the last column of a row instead of its text.
    std::function<void(Index, const QRectF&)> paintLastColumn = {};

    /// With all rows shown.
    [[nodiscard]] double computeFullHeight(const Canvas& canvas) const;
    /// Removes the height that it uses, at most `maxHeight`, from the top of `area`.
    void paint(Canvas& canvas, QRectF& area, double maxHeight, const InteractionState& interaction,
               Index selectedKey) const;
};

} // namespace maskscope
