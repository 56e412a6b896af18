#include "app/views/check/check_view.h"

#include "app/rendering/legend.h"
#include "app/rendering/text.h"

namespace maskscope {
namespace {

QString formatCheckedCell(const StridedMatrix& matrix, Cell cell) {
    const float value = matrix.getValue(cell.row, cell.key);
    if (matrix.dtype == DType::Bool)
        return value != 0 ? QStringLiteral("T") : QStringLiteral("F");
    if (value <= -3.38e38F && std::isfinite(value))
        return QStringLiteral("min");
    return formatNumber(value, value == std::round(value) ? 0 : 2).replace("10000", "1e4");
}

/// 1 where a block is under-masked, else −1 where it is over-masked.
Matrix computeMaskDifference(const PooledAttention& underMasked, const PooledAttention& overMasked) {
    return (underMasked.stages.at(Stage::Mask).array() > 0)
        .select(1.0F, -(overMasked.stages.at(Stage::Mask).array() > 0).cast<float>());
}

void paintCheckPanels(Canvas& canvas, QRectF area, const PaintContext& context) {
    const Frame& frame = context.frame;
    const CheckResult& result = frame.getResult<CheckResult>();
    const HeatmapData& underMasked = frame.extraHeatmaps[result.underMasked];
    const HeatmapData& overMasked = frame.extraHeatmaps[result.overMasked];
    HeatmapPanel actual = createPanel(canvas, context, Heatmap::fromStage(frame.heatmap, Stage::Mask), tr("Got"));
    if (result.diagnosis->sequenceIndex < 0)
        actual.heatmap.formatCell = [&](Cell cell) { return formatCheckedCell(result.matrix, cell); };
    if (result.finding != nullptr && !context.hasCoveredRows())
        actual.heatmap.markedCells = &frame.extraHeatmaps[result.findingCells];
    const HeatmapData& expectedMask = frame.extraHeatmaps[result.expected];
    HeatmapPanel expected = createPanel(canvas, context, Heatmap::fromStage(expectedMask, Stage::Mask), tr("Expected"));
    actual.hasMinimap = expected.hasMinimap = false;
    expected.heatmap.formatCell = [](Cell) { return QString(); };

    const Matrix fullDifference = computeMaskDifference(*underMasked.full, *overMasked.full);
    const Matrix zoomedDifference =
        underMasked.zoomed ? computeMaskDifference(*underMasked.zoomed, *overMasked.zoomed) : Matrix();
    const ColorScale scale = ColorScale::createDivergingScale(Matrix::Constant(1, 1, 1.4F)).toReversed();
    HeatmapPanel difference =
        createPanel(canvas, context, {{underMasked.full->grid, &fullDifference}, scale}, tr("Difference"));
    if (underMasked.zoomed)
        difference.heatmap.zoomed = Tile{underMasked.zoomed->grid, &zoomedDifference};
    difference.heatmap.formatCell = [&](Cell cell) -> QString {
        if (underMasked.attention->getMask().isVisible(cell.row, cell.key))
            return "+";
        return overMasked.attention->getMask().isVisible(cell.row, cell.key) ? "−" : "";
    };
    difference.heatmap.firstCoveredRow = context.getFirstCoveredRow();

    const double minHeightForLegend = canvas.px(220);
    const double legendHeight = canvas.px(28);
    if (area.height() >= minHeightForLegend)
        Legend(canvas, takeBottom(area, legendHeight))
            .addSwatch(sampleColormap(canvas.theme.weightColormap, 0.36F), tr("visible"))
            .addHatchedSwatch(tr("hidden"))
            .addOutlinedSwatch(tr("the chosen finding's cells"))
            .addSwatch(scale.getColor(canvas.theme, 1), tr("+ should be hidden"))
            .addSwatch(scale.getColor(canvas.theme, -1), tr("− should be visible"));
    const double width = area.width() / 3;
    area.adjust(0, canvas.spacing.xs, 0, -canvas.spacing.xs);
    for (const HeatmapPanel* panel : {&actual, &expected, &difference})
        paintPanel(canvas, takeLeft(area, width).adjusted(0, 0, -canvas.spacing.md, 0), *panel, context);
}

/// Takes the bottom of `area` for the selected finding in full and, unless `isCompact`, one line for each other one.
void paintFindings(Canvas& canvas, QRectF& area, const PaintContext& context, bool isCompact) {
    const Theme& theme = canvas.theme;
    const std::vector<Finding>& findings = context.frame.getResult<CheckResult>().diagnosis->findings;
    if (findings.empty()) {
        const double emptyListHeight = canvas.px(40);
        const QRectF box = takeBottom(area, emptyListHeight);
        if (context.hasCoveredRows())
            return canvas.drawPlaceholder(box, canvas.radii.lg);
        canvas.fillRect(box, theme.hoverColor, canvas.radii.lg);
        canvas.drawText(box.adjusted(canvas.spacing.lg, 0, 0, 0), tr("✓  No findings: the mask is as expected."),
                        canvas.getBoldStyle(theme.accent));
        return;
    }
    const Index selectedIndex = std::min(context.frame.navigation.findingIndex, std::ssize(findings) - 1);
    const Finding& selected = findings[selectedIndex];
    const Range shownIndices = isCompact ? toRange(selectedIndex) : Range{0, std::ssize(findings)};
    const double codeWidth = canvas.px(150);
    const double textWidth = area.width() - codeWidth - canvas.spacing.md - canvas.spacing.sm;
    const double fixHeight =
        std::min(2 * canvas.getLineHeight(), Canvas::measureParagraph(textWidth, selected.fix, canvas.getCodeStyle()));
    const double messageHeight = Canvas::measureParagraph(textWidth, selected.message, canvas.getBodyStyle());
    const double selectedHeight = canvas.spacing.sm + (messageHeight + fixHeight);
    const double rowHeight = canvas.spacing.sm + canvas.getLineHeight();
    QRectF list = takeBottom(area, selectedHeight + toDouble(shownIndices.size() - 1) * rowHeight);
    if (context.hasCoveredRows())
        return canvas.drawPlaceholder(list, canvas.radii.lg);

    for (Index index = shownIndices.begin; index < shownIndices.end; ++index) {
        QRectF row = takeTop(list, index == selectedIndex ? selectedHeight : rowHeight);
        canvas.hitRegions.push_back({HitRegion::Kind::Item, row, index});
        if (index == selectedIndex)
            canvas.fillRect(row, canvas.getTint(theme.danger, 0.08), canvas.radii.lg);
        row.adjust(canvas.spacing.md, canvas.spacing.xxs, -canvas.spacing.sm, -canvas.spacing.xs);
        QRectF codeColumn = takeLeft(row, codeWidth);
        canvas.drawText(canvas.takeLine(codeColumn), findings[index].code, canvas.getBoldStyle(theme.danger));
        if (index == selectedIndex) {
            const QRectF fix = takeBottom(row, fixHeight);
            canvas.drawMutedText({codeColumn.left(), fix.top(), codeColumn.width(), canvas.getLineHeight()}, tr("fix"));
            canvas.drawParagraph(fix, selected.fix, canvas.getCodeStyle());
        }
        canvas.drawParagraph(row, findings[index].message, canvas.getBodyStyle());
    }
}

} // namespace

void CheckView::paintPage(Canvas& canvas, QRectF area, const PaintContext& context) const {
    const CheckResult& result = context.frame.getResult<CheckResult>();
    const Diagnosis& diagnosis = *result.diagnosis;
    QRectF title = takeTop(area, canvas.getTitleHeight() + canvas.spacing.xxs);
    const QString description = diagnosis.formatDescription();
    if (!context.hasCoveredRows()) {
        const QString capitalized = description.left(1).toUpper() + description.mid(1);
        canvas.drawLeadingText(title, capitalized, canvas.getTitleStyle(), canvas.spacing.lg);
        if (diagnosis.pattern)
            canvas.drawText(title, diagnosis.pattern->formatExpression(),
                            canvas.getCodeStyle().withColor(canvas.theme.accent));
    }
    const QString notes = translateText("%1 × %2. %3", formatInteger(result.matrix.rowCount),
                                        formatInteger(result.matrix.columnCount), diagnosis.notes.join(u' '));
    const double minFullHeight = canvas.px(380);
    // In compact mode, only the first note and the selected finding are shown.
    const bool isCompact = area.height() < minFullHeight;
    canvas.drawTopParagraph(area, isCompact ? diagnosis.notes[0] : notes, canvas.getMutedStyle());
    takeTop(area, canvas.spacing.xs);
    paintFindings(canvas, area, context, isCompact);
    takeBottom(area, canvas.spacing.xs);
    paintCheckPanels(canvas, area, context);
}

} // namespace maskscope
