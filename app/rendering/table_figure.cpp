#include "app/rendering/table_figure.h"

namespace maskscope {
namespace {

double getTableRowHeight(const Canvas& canvas) {
    return canvas.theme.scaleToInt(22);
}

/// Returns the box of the last column.
QRectF paintTableRow(Canvas& canvas, QRectF line, const std::vector<double>& widthFractions, const QStringList& cells,
                     const TextStyle& first, const TextStyle& middle, const TextStyle& last, double indent = 0) {
    const double width = line.width();
    QRectF box = takeLeft(line, width * widthFractions[0]);
    // A label may extend into an empty second cell.
    const double extraWidth = cells.value(1).isEmpty() ? width * widthFractions[1] : 0;
    canvas.drawText(box.adjusted(indent, 0, extraWidth, 0), cells.value(0), first);
    for (qsizetype column = 1; column < std::ssize(widthFractions); ++column) {
        box = takeLeft(line, width * widthFractions[column]);
        const TextStyle& style = column + 1 == std::ssize(widthFractions) ? last : middle;
        canvas.drawText(box, cells.value(column), style, Qt::AlignRight);
    }
    return box;
}

} // namespace

void addScrollArea(Canvas& canvas, const QRectF& body, Range visibleRows, Index rowCount,
                   const InteractionState& interaction, std::optional<Index> InteractionState::* scrollPosition) {
    canvas.hitRegions.push_back(
        {HitRegion::Kind::Table, body, rowCount, toCellRect({visibleRows, {0, 1}}), scrollPosition});
    if (visibleRows.size() == rowCount || !interaction.isInteractive)
        return;
    const double trackWidth = canvas.px(5);
    const double minThumbLength = canvas.px(18);
    const QRectF track(body.right() + canvas.spacing.sm, body.top(), trackWidth, body.height());
    const double maxFirst = toDouble(rowCount - visibleRows.size());
    QRectF thumb = track;
    thumb.setHeight(std::max(minThumbLength, track.height() * toDouble(visibleRows.size()) / toDouble(rowCount)));
    thumb.translate(0, (track.height() - thumb.height()) * toDouble(visibleRows.begin) / maxFirst);
    canvas.fillRect(track, canvas.theme.hoverColor, trackWidth / 2);
    canvas.fillRect(thumb, canvas.theme.neutralBar, trackWidth / 2);
    const QRectF hitRect = track.adjusted(-canvas.spacing.xs, 0, canvas.spacing.xs, 0);
    canvas.hitRegions.push_back({HitRegion::Kind::Scrollbar, hitRect, 0, {0, 0, 1, maxFirst + 1}, scrollPosition});
}

double TableFigure::computeFullHeight(const Canvas& canvas) const {
    return toDouble(1 + rowCount + footer.size()) * getTableRowHeight(canvas) + canvas.spacing.xs;
}

void TableFigure::paint(Canvas& canvas, QRectF& area, double maxHeight, const InteractionState& interaction,
                        Index selectedKey) const {
    const double height = getTableRowHeight(canvas);
    const Index visibleRowCount =
        std::clamp<Index>(floorToIndex((maxHeight - canvas.spacing.xs) / height) - 1 - footer.size(), 1, rowCount);
    const Index first = std::clamp<Index>(interaction.tableScrollRow.value_or(anchorRow - visibleRowCount + 2), 0,
                                          rowCount - visibleRowCount);
    const TextStyle heading = canvas.getHeaderStyle();
    QStringList titles = header;
    if (titles[0].isEmpty() && visibleRowCount < rowCount)
        titles[0] = translateText("%1 of %2", visibleRowCount, formatInteger(rowCount));
    paintTableRow(canvas, takeTop(area, height), widthFractions, titles, heading, heading, heading);

    const QRectF body(area.topLeft(), QSizeF(area.width(), toDouble(visibleRowCount) * height));
    addScrollArea(canvas, body, {first, first + visibleRowCount}, rowCount, interaction,
                  &InteractionState::tableScrollRow);
    const QString widestIndex(QString::number(rowCount - 1).size(), u'4');
    const double indexWidth = showsKeyIndices ? canvas.measureMutedText(widestIndex) + canvas.spacing.xs : 0;
    for (Index index = first; index < first + visibleRowCount; ++index) {
        const Row row = getRow(index);
        const QRectF line = takeTop(area, height);
        const QColor highlight =
            row.key == selectedKey ? canvas.getTint(canvas.theme.selection, 0.13) : canvas.theme.hoverColor;
        if (row.key != noIndex && (row.key == selectedKey || row.key == interaction.hoveredCell.key))
            canvas.fillRect(line.adjusted(-canvas.spacing.xs, 0, canvas.spacing.xs, 0), highlight, canvas.radii.md);
        const TextStyle style = row.isMuted ? canvas.getMutedStyle() : canvas.getBodyStyle();
        if (showsKeyIndices)
            canvas.drawMutedText({line.topLeft(), QSizeF(indexWidth - canvas.spacing.xs, height)},
                                 QString::number(row.key), Qt::AlignRight);
        const QRectF last =
            paintTableRow(canvas, line, widthFractions, row.cells, style.toBold(QFont::Medium), style,
                          row.isError ? style.toBold().withColor(canvas.theme.danger) : style.toBold(), indexWidth);
        if (paintLastColumn)
            paintLastColumn(index, last);
        if (row.key != noIndex)
            canvas.hitRegions.push_back({HitRegion::Kind::Key, line, row.key});
    }

    const QRectF separator = takeTop(area, canvas.spacing.xs);
    canvas.fillRect({separator.left(), std::round(separator.center().y()), separator.width(), 1}, canvas.theme.border);
    for (qsizetype index = 0; index < footer.size(); ++index) {
        QStringList cells = footer[index];
        if (index == 0 && visibleRowCount < rowCount)
            cells[0] = translateText("sum of all %1", formatInteger(rowCount));
        const QRectF last = paintTableRow(canvas, takeTop(area, height), widthFractions, cells, canvas.getMutedStyle(),
                                          canvas.getBodyStyle(), canvas.getBoldStyle());
        if (paintLastColumn)
            paintLastColumn(rowCount + index, last);
    }
}

} // namespace maskscope
