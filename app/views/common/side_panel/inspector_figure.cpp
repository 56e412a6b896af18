#include "app/views/common/side_panel/inspector_figure.h"

#include "app/rendering/captions.h"
#include "app/rendering/row_columns.h"
#include "app/rendering/table_figure.h"
#include "app/rendering/text.h"

#include "app/views/registry.h"

#include <numeric>
#include <ranges>

namespace maskscope {
namespace {

constexpr double inspectorTitleHeight = 30;
constexpr Index maxUnsortedKeyCount = 64;

/// The order in which a row's keys are listed.
class KeyOrder {
public:
    KeyOrder(const PaintContext& context, const SoftmaxRowTrace& row)
        : isSortedByWeight_(context.interaction.sortByWeight.value_or(row.weights.size() > maxUnsortedKeyCount) &&
                            row.weights.allFinite()),
          weights_(row.weights), keys_(row.weights.size()) {
        std::ranges::iota(keys_, 0);
    }

    /// Sorts lazily, since a table shows only a few rows out of thousands.
    Index getKeyAt(Index index) {
        if (isSortedByWeight_ && index >= sortedCount_) {
            const Index end = std::min(index + 32, std::ssize(keys_));
            const auto getSortKey = [this](Index key) { return std::pair(-weights_[key], key); };
            std::ranges::partial_sort(keys_ | std::views::drop(sortedCount_), keys_.begin() + end, {}, getSortKey);
            sortedCount_ = end;
        }
        return keys_[index];
    }
    [[nodiscard]] bool isSortedByWeight() const { return isSortedByWeight_; }
    /// Sets the corner title and the anchor row.
    void applyToTable(TableFigure& table, Index selectedKey) const {
        table.header[0] = isSortedByWeight_ ? tr("heaviest") : QString();
        table.anchorRow = isSortedByWeight_ ? 0 : selectedKey;
    }

private:
    bool isSortedByWeight_;
    const Vector& weights_;
    std::vector<Index> keys_;
    Index sortedCount_ = 0;
};

/// Paints a title and a formula at the bottom of `area`, unless that leaves less than `minRemainingHeight`.
void paintFormulaNote(Canvas& canvas, QRectF& area, double minRemainingHeight, const QString& title,
                      const QString& formula) {
    const double height = canvas.getLineHeight() + canvas.spacing.md +
                          Canvas::measureParagraph(area.width(), formula, canvas.getBodyStyle());
    if (area.height() - height < minRemainingHeight)
        return;
    QRectF note = takeBottom(area, height);
    takeTop(note, canvas.spacing.xs);
    canvas.fillRect({note.left(), std::round(takeTop(note, canvas.spacing.xs).top()), area.width(), 1},
                    canvas.theme.border);
    canvas.drawText(canvas.takeLine(note), title, canvas.getHeaderStyle());
    canvas.drawParagraph(note, formula, canvas.getBodyStyle());
}

TableFigure::Row createKeyRow(const PaintContext& context, const SoftmaxRowTrace& row, Index key,
                              const QStringList& numbers) {
    const bool isHidden = !context.getMask().isVisible(row.row, key);
    return {QStringList{formatToken(context.frame.keyLabels[key])} + numbers, key, isHidden,
            isHidden && row.weights[key] > 0};
}

/// A compact number has one digit less: ".2046", "1.608".
QString formatTableNumber(double value, bool isCompact) {
    if (!isCompact)
        return formatNumber(value, 4);
    return std::abs(value) < 0.99995 ? formatNumber(value, 4).replace("0.", ".") : formatNumber(value, 3);
}

/// The softmax steps of `row` as a table that is `width` wide. If `isCovered`, it shows only the inputs, by key.
TableFigure createRowTable(const Canvas& canvas, double width, const PaintContext& context, const SoftmaxRowTrace& row,
                           KeyOrder& order, bool isCovered) {
    constexpr std::size_t maxColumnCount = 5;
    std::vector<RowColumn> columns = createRowColumns(row, context.getMaskingConfig());
    if (columns.size() > maxColumnCount) // the softmax column follows from the scores without it
        std::erase_if(columns, [](const RowColumn& column) { return column.name == tr("exp"); });
    // In a long row, the tokens need the room for their indices.
    const bool isCompact = columns.size() == maxColumnCount || row.weights.size() > maxUnsortedKeyCount;
    const auto formatCell = [=](const RowColumn& column, double value) {
        return isCovered && !column.isInput ? QStringLiteral("?") : formatTableNumber(value, isCompact);
    };

    TableFigure table{
        .header = {QString()}, .widthFractions = {1}, .rowCount = row.weights.size(), .footer = {{tr("sum")}}};
    table.showsKeyIndices = !Axis::areLabelsNumeric(context.frame.keyLabels);
    for (const RowColumn& column : columns) {
        const auto values = column.values.array();
        const bool isNarrow = isCompact && (values >= 5e-5 || values == 0).all(); // no sign and no exponent
        const double contentWidth = Canvas::measureText(formatTableNumber(isNarrow ? 0.8888 : -0.8888, isCompact),
                                                        isNarrow ? canvas.getBoldStyle() : canvas.getBodyStyle());
        const double headerWidth = Canvas::measureText(column.name, canvas.getHeaderStyle());
        const double padding = isCompact ? canvas.spacing.sm : canvas.spacing.md;
        table.widthFractions.push_back((std::max(contentWidth, headerWidth) + padding) / width);
        table.widthFractions[0] -= table.widthFractions.back();
        table.header.append(column.name);
        table.footer[0].append(column.sum ? formatCell(column, *column.sum) : QString());
    }
    table.getRow = [=, &context, &row, &order](Index index) {
        const Index key = isCovered ? index : order.getKeyAt(index);
        QStringList numbers;
        for (const RowColumn& column : columns)
            numbers.append(formatCell(column, column.values[key]));
        const TableFigure::Row keyRow = createKeyRow(context, row, key, numbers);
        return isCovered ? TableFigure::Row{keyRow.cells, key} : keyRow;
    };
    return table;
}

} // namespace

void paintCoveredRow(Canvas& canvas, QRectF area, const PaintContext& context, const SoftmaxRowTrace& row) {
    const QString title = formatRowTitle(context.frame, row);
    canvas.drawText(takeTop(area, canvas.px(inspectorTitleHeight)), title, canvas.getTitleStyle());
    KeyOrder order(context, row);
    const TableFigure table = createRowTable(canvas, area.width(), context, row, order, /*isCovered=*/true);
    const QString hint = describeRowMethod(row, context.getMaskingConfig());
    const double hintHeight = Canvas::measureParagraph(area.width(), hint, canvas.getMutedStyle()) + canvas.spacing.xs;
    const double minBarsHeight = canvas.px(106);
    table.paint(canvas, area, area.height() - hintHeight - minBarsHeight, context.interaction, noIndex);
    takeTop(area, canvas.spacing.xs);
    const double barsHeight = std::min(area.height() - hintHeight, canvas.px(maxInspectorChartHeight));
    paintRowBars(canvas, takeTop(area, barsHeight), context, /*isCovered=*/true);
    takeTop(area, canvas.spacing.xs);
    canvas.drawParagraph(area, hint, canvas.getMutedStyle());
}

void paintRowInspector(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    const Cell cell = context.getSelectedCell();
    const SoftmaxRowTrace row(frame.getAttention(), cell.row);
    if (context.isRowCovered(cell.row) || getShownView(frame).concealsWeights(context))
        return paintCoveredRow(canvas, area, context, row);
    QRectF heading = takeTop(area, canvas.px(inspectorTitleHeight));
    const QString subtitle = formatRowSubtitle(frame, row);
    const double baselineOffset = canvas.px(1.5);
    const double subtitleWidth =
        canvas.drawText(heading.translated(0, baselineOffset), subtitle, canvas.getMutedStyle(), Qt::AlignRight);
    canvas.drawText(heading.adjusted(0, 0, -subtitleWidth - canvas.spacing.md, 0), formatRowTitle(frame, row),
                    canvas.getTitleStyle());

    KeyOrder order(context, row);
    TableFigure table = createRowTable(canvas, area.width(), context, row, order, /*isCovered=*/false);
    order.applyToTable(table, cell.key);

    // The table has priority; the notes below it are painted only if they fit.
    const QString caption = describeRow(frame, row);
    const double captionHeight =
        std::max(3 * canvas.getLineHeight(), Canvas::measureParagraph(area.width(), caption, canvas.getBodyStyle()));
    const double minBarsHeight = canvas.px(92);
    const double reservedHeight = captionHeight + minBarsHeight;

    const double scoreNoteHeight = canvas.px(49);
    if (frame.getAttention().hasStage(Stage::Context))
        paintFormulaNote(canvas, area, reservedHeight + table.computeFullHeight(canvas) + scoreNoteHeight,
                         tr("Context: the weighted sum of values"), describeContext(frame, row));

    const double minTableHeight = canvas.px(220);
    if (!frame.getAttention().isMean() && frame.getAttention().getScores().hasVectors())
        paintFormulaNote(canvas, area, reservedHeight + std::min(table.computeFullHeight(canvas), minTableHeight),
                         translateText("Score of %1", formatCellName(context)), formatDotProduct(context, row));

    const QRectF header(area.topLeft(), QSizeF(area.width(), canvas.getLabelHeight()));
    canvas.hitRegions.push_back({HitRegion::Kind::SortOrder, header, order.isSortedByWeight() ? 1 : 0});
    table.paint(canvas, area, area.height() - reservedHeight, context.interaction, cell.key);
    takeTop(area, canvas.spacing.xs);
    const double freeHeight = area.height() - captionHeight - canvas.spacing.xs;
    paintRowBars(canvas, takeTop(area, std::min(freeHeight, canvas.px(maxInspectorChartHeight))), context);
    takeTop(area, canvas.spacing.xs);
    canvas.drawParagraph(area, caption, canvas.getBodyStyle());
}

void paintContextInspector(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Cell cell = context.getSelectedCell();
    const QString title = translateText("Context of %1", quoteToken(context.frame.queryLabels[cell.row]));
    if (context.isRowCovered(cell.row))
        return paintCoveredRow(canvas, area, context, {context.getAttention(), cell.row});
    if (context.getAttention().isMean())
        return canvas.drawHeading(area, title, tr("Each head has a context of its own. Choose one to see it."), 2);
    const Scores& scores = context.getAttention().getScores();
    if (!scores.hasValues())
        return canvas.drawHeading(area, title,
                                  tr("This source has no value vectors, so there is no context to compute."), 2);
    canvas.drawHeading(area, title, tr("each value vector times its weight, added up"));

    const SoftmaxRowTrace row(context.getAttention(), cell.row);
    const Matrix& values = scores.getValues();
    const ColorScale scale = ColorScale::createDivergingScale(values);
    KeyOrder order(context, row);
    TableFigure table{{QString(), tr("weight"), tr("× value")}, {0.29, 0.18, 0.53}, values.rows()};
    table.showsKeyIndices = !Axis::areLabelsNumeric(context.frame.keyLabels);
    order.applyToTable(table, cell.key);
    table.getRow = [&](Index index) {
        const Index key = order.getKeyAt(index);
        return createKeyRow(context, row, key, {formatNumber(row.weights[key], 4)});
    };
    table.footer = {{tr("sum = context")}};
    table.paintLastColumn = [&](Index index, const QRectF& box) {
        const bool isFooter = index >= values.rows();
        const Matrix vector = isFooter ? row.context : Vector(values.row(order.getKeyAt(index)));
        const QRectF cells(0, 0, toDouble(vector.cols()), 1);
        canvas.painter.setOpacity(!isFooter && row.weights[order.getKeyAt(index)] == 0 ? 0.35 : 1);
        paintCells(canvas, HitRegion::fromGrid(box.adjusted(canvas.spacing.lg, 0, 0, 0), cells),
                   {Tile::fromMatrix(vector), scale});
        canvas.painter.setOpacity(1);
    };
    const Vector unmasked = scores.computeContext(row.unmaskedWeights);
    const double minTableHeight = canvas.px(200);
    paintFormulaNote(canvas, area, minTableHeight, tr("From the same scores, unmasked"), formatVector(unmasked, 4, 8));
    paintFormulaNote(canvas, area, 0, tr("With the mask"), formatVector(row.context, 4, 16));
    table.paint(canvas, area, area.height(), context.interaction, cell.key);
    const double minBarsHeight = canvas.px(110);
    if (area.height() > minBarsHeight)
        paintRowBars(canvas, area.adjusted(0, canvas.spacing.md, 0, 0), context);
}

void paintPageInspector(Canvas& canvas, QRectF& area, const PaintContext& context, double minPageWidth) {
    if (context.interaction.sidePanel != SidePanel::Inspector || area.width() < minPageWidth)
        return;
    const double inspectorWidth = canvas.px(330);
    const QRectF inspector = takeRight(area, inspectorWidth);
    takeRight(area, canvas.spacing.xxl);
    switch (context.interaction.inspectorTab) {
    case InspectorTab::DotProduct: return paintCellInspector(canvas, inspector, context);
    case InspectorTab::Context: return paintContextInspector(canvas, inspector, context);
    case InspectorTab::Heads: return paintHeadInspector(canvas, inspector, context);
    default: return paintRowInspector(canvas, inspector, context);
    }
}

} // namespace maskscope
