#include "app/views/common/side_panel/inspector_figure.h"

#include "app/rendering/table_figure.h"
#include "app/rendering/text.h"

#include <numeric>

namespace maskscope {
namespace {

/// A dot product with more terms than this lists the largest first.
constexpr Index maxUnsortedTermCount = 8;

Vector computeCellProducts(const PaintContext& context) {
    const Scores& scores = context.getAttention().getScores();
    const Cell cell = context.getSelectedCell();
    return scores.getQueries().row(cell.row).cwiseProduct(scores.getKeys().row(cell.key));
}

std::vector<Index> orderTerms(const Vector& products) {
    std::vector<Index> terms(products.size());
    std::ranges::iota(terms, 0);
    if (products.size() > maxUnsortedTermCount)
        std::ranges::stable_sort(terms, std::greater(), [&](Index term) { return std::abs(products[term]); });
    return terms;
}

/// Each term's fraction of the sum of all magnitudes. A fraction of the signed sum could be far above 1.
Vector computeTermShares(const Vector& products) {
    return products.cwiseAbs() / std::max(products.cwiseAbs().sum(), std::numeric_limits<float>::min());
}

QString describeLargestTerms(const std::vector<Index>& terms, const Vector& shares) {
    constexpr Index termCount = 5;
    double share = 0;
    for (const Index term : std::span(terms).first(termCount))
        share += shares[term];
    return translateText("The %1 largest of %2 terms make up %3 of the total, ignoring signs.", termCount,
                         shares.size(), formatPercent(share));
}

QString formatFactor(float value) {
    return value < 0 ? u'(' + formatNumber(value, 2) + u')' : formatNumber(value, 2);
}

/// Each term of a dot product as a bar above or below a line.
void paintProductTerms(Canvas& canvas, QRectF area, const Vector& products) {
    canvas.drawText(takeTop(area, canvas.getLabelHeight()), tr("What each term adds to the score"),
                    canvas.getHeaderStyle());
    const QRectF labelStrip = takeBottom(area, canvas.getLineHeight());
    const Matrix terms = poolMaxAbs(products, 1, divideRoundingUp(products.size(), 128));
    const double maxTerm = std::max(terms.maxCoeff(), 0.0F);
    const double valueRange = std::max(maxTerm - std::min(terms.minCoeff(), 0.0F), 1e-30);
    const double baselineY = std::round(area.top() + area.height() * maxTerm / valueRange);
    const double slotWidth = area.width() / toDouble(terms.size());
    const double minLabelledBarWidth = canvas.px(19);
    for (Index term = 0; term < terms.size(); ++term) {
        const double left = area.left() + toDouble(term) * slotWidth;
        const QRectF column(left, baselineY, slotWidth, -area.height() * terms(0, term) / valueRange);
        canvas.fillRect(column.normalized().adjusted(slotWidth * 0.16, 0, -slotWidth * 0.16, 0),
                        QColor(sampleColormap(canvas.theme.divergingColormap, terms(0, term) < 0 ? 0.08F : 0.92F)));
        if (slotWidth >= minLabelledBarWidth)
            canvas.drawMutedText({left, labelStrip.top(), slotWidth, labelStrip.height()}, QString::number(term),
                                 Qt::AlignHCenter);
    }
    canvas.fillRect({area.left(), baselineY, area.width(), 1}, canvas.theme.neutralBar);
}

} // namespace

QString formatCellName(const PaintContext& context) {
    const Cell cell = context.getSelectedCell();
    return translateText("%1 · %2", quoteToken(context.frame.queryLabels[cell.row]),
                         quoteToken(context.frame.keyLabels[cell.key]));
}

QString formatDotProduct(const PaintContext& context, const SoftmaxRowTrace& row) {
    const Scores& scores = context.getAttention().getScores();
    const Cell cell = context.getSelectedCell();
    const Index dimensionCount = scores.getKeys().cols();
    const Index termCount = dimensionCount <= 3 ? dimensionCount : 2;
    QStringList terms;
    const std::vector<Index> order = orderTerms(computeCellProducts(context));
    for (const Index index : std::span(order).first(termCount))
        terms.append(formatFactor(scores.getQueries()(cell.row, index)) + u'×' +
                     formatFactor(scores.getKeys()(cell.key, index)));
    if (termCount < dimensionCount)
        terms.append(QStringLiteral("…"));
    const QString sum =
        scores.getScale() == 1 ? terms.join(" + ") : translateText("(%1) ÷ √%2", terms.join(" + "), dimensionCount);
    return sum + " = " + formatNumber(row.scores[cell.key], 4);
}

void paintCellInspector(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Cell cell = context.getSelectedCell();
    const SoftmaxRowTrace row(context.getAttention(), cell.row);
    if (context.isRowCovered(cell.row))
        return paintCoveredRow(canvas, area, context, row);
    const QString title = formatCellName(context);
    if (context.getAttention().isMean())
        return canvas.drawHeading(area, title, tr("Each head has a dot product of its own. Choose one to see it."), 2);
    const Scores& scores = context.getAttention().getScores();
    const QString score = formatNumber(row.scores[cell.key], 4);
    if (!scores.hasVectors())
        return canvas.drawHeading(
            area, title, translateText("The score, %1, was given as it is. There are no vectors behind it.", score), 2);
    const Vector products = computeCellProducts(context);
    const std::vector<Index> terms = orderTerms(products);
    const Vector shares = computeTermShares(products);
    const bool isSorted = products.size() > maxUnsortedTermCount;
    const QString subtitle =
        isSorted ? tr("query %1 times key %2, largest terms first") : tr("query %1 times key %2, term by term");
    canvas.drawHeading(area, title, subtitle.arg(cell.row).arg(cell.key));
    if (isSorted)
        canvas.drawTopParagraph(area, describeLargestTerms(terms, shares), canvas.getBodyStyle(), canvas.spacing.xs);

    const Vector query = scores.getQueries().row(cell.row);
    const Vector key = scores.getKeys().row(cell.key);
    TableFigure table{
        {tr("term"), tr("query"), tr("× key"), tr("= product")}, {0.19, 0.25, 0.26, 0.3}, products.size()};
    table.getRow = [&](Index index) -> TableFigure::Row {
        const Index term = terms[index];
        return {{QString::number(term), formatNumber(query[term], 4), formatNumber(key[term], 4),
                 formatNumber(products[term], 4), formatPercent(shares[term])}};
    };
    table.footer = {{tr("sum = score"), {}, {}, score}};
    if (scores.getScale() != 1)
        table.footer = {{tr("sum"), {}, {}, formatNumber(products.cast<double>().sum(), 4)},
                        {translateText("÷ √%1 = score", products.size()), {}, {}, score}};
    if (isSorted) {
        table.header.append(tr("share"));
        table.widthFractions = {0.12, 0.22, 0.22, 0.27, 0.17};
    }
    const double minHeightBelowTable = canvas.px(170);
    table.paint(canvas, area, area.height() - minHeightBelowTable, context.interaction, noIndex);
    takeTop(area, canvas.spacing.md);
    const QString format = context.getMask().isVisible(cell.row, cell.key)
                               ? tr("This cell is visible. Its weight is %1 before masking and %2 after.")
                               : tr("This cell is hidden. Its weight is %1 before masking and %2 after.");
    const QString caption =
        format.arg(formatNumber(row.unmaskedWeights[cell.key], 4), formatNumber(row.weights[cell.key], 4));
    const double captionHeight = canvas.px(48);
    canvas.drawParagraph(takeTop(area, captionHeight), caption, canvas.getBodyStyle());
    paintProductTerms(canvas, takeTop(area, std::min(area.height(), canvas.px(maxInspectorChartHeight))), products);
}

} // namespace maskscope
