#include "app/rendering/candidates.h"

#include "app/rendering/text.h"

namespace maskscope {

void paintFractionBar(Canvas& canvas, QRectF area, double fraction, const QColor& color, const QString& label) {
    const double inset = std::max(2.0, (area.height() - canvas.getLabelHeight()) / 2);
    const double length = fraction > 0 ? std::max(1.5, (area.width() - canvas.px(fractionLabelWidth)) * fraction) : 0;
    const QRectF bar = takeLeft(area, length).adjusted(0, inset, 0, -inset);
    if (length > 0)
        canvas.fillRect(bar, color, std::min(canvas.radii.sm, length / 2));
    canvas.drawText(area.adjusted(canvas.spacing.sm, 0, 0, 0), label, canvas.getBodyStyle());
}

void paintCandidates(Canvas& canvas, QRectF area, const Frame& frame, const Prediction& prediction,
                     const CandidateStyle& style) {
    const bool hasModelColumn = !style.samplingLabel.isEmpty();
    const double modelColumnWidth = canvas.px(50);
    const double nameWidth = canvas.px(hasModelColumn ? 92 : 112);
    if (hasModelColumn) {
        QRectF header = canvas.takeLine(area);
        const TextStyle headerStyle = canvas.getHeaderStyle();
        canvas.drawText(takeRight(header, modelColumnWidth), tr("model"), headerStyle, Qt::AlignRight);
        const double labelWidth = Canvas::measureText(style.samplingLabel, headerStyle);
        takeLeft(header, std::clamp(header.width() - 2 * canvas.spacing.md - labelWidth, 0.0, nameWidth));
        canvas.drawText(header, style.samplingLabel, headerStyle);
    }
    const double minRowHeight = style.isClickable ? canvas.getLabelHeight() : canvas.getLineHeight();
    const Index remainderRowCount = style.isClickable ? 1 : 0;
    const Index rowCount = std::clamp<Index>(floorToIndex(area.height() / minRowHeight) - remainderRowCount, 1,
                                             std::ssize(prediction.top));
    std::vector<Candidate> candidates(prediction.top.begin(), prediction.top.begin() + rowCount);
    const auto isSampled = [&](const Candidate& candidate) {
        return style.marksChosen && candidate.token == prediction.chosen.token;
    };
    if (style.marksChosen && std::ranges::none_of(candidates, isSampled))
        candidates.back() = prediction.chosen;

    const double maxRowHeight = canvas.px(32);
    const double height = std::min(maxRowHeight, area.height() / toDouble(rowCount + remainderRowCount));
    const auto paintRow = [&](QRectF row, const QString& name, const TextStyle& textStyle, double fraction,
                              double modelProbability, const QColor& color) {
        canvas.drawText(takeLeft(row, nameWidth).adjusted(0, 0, -canvas.spacing.md, 0), name, textStyle,
                        Qt::AlignRight);
        if (hasModelColumn)
            canvas.drawMutedText(takeRight(row, modelColumnWidth), formatPercent(modelProbability), Qt::AlignRight);
        paintFractionBar(canvas, row, fraction, color, formatPercent(fraction));
    };
    double remainder = 1;
    double modelRemainder = 1;
    for (const Candidate& candidate : candidates) {
        const QRectF row = takeTop(area, height);
        if (style.isClickable)
            canvas.hitRegions.push_back({HitRegion::Kind::Item, row, candidate.token});
        if (candidate.token == style.hoveredToken)
            canvas.fillRect(row, canvas.theme.hoverColor, canvas.radii.md);
        const float modelProbability = hasModelColumn ? (*style.modelProbabilities)[candidate.token] : 0;
        paintRow(row, formatToken(frame.getTokenLabel(candidate.token)),
                 isSampled(candidate) ? canvas.getBoldStyle() : canvas.getBodyStyle(), candidate.probability,
                 modelProbability, isSampled(candidate) ? canvas.theme.accent : canvas.theme.neutralBar);
        remainder -= candidate.probability;
        modelRemainder -= modelProbability;
    }
    if (style.isClickable)
        paintRow(takeTop(area, height), tr("all others"), canvas.getMutedStyle(), remainder < 1e-6 ? 0 : remainder,
                 std::max(0.0, modelRemainder), canvas.theme.border);
}

} // namespace maskscope
