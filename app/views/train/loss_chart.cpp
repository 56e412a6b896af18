#include "app/rendering/text.h"
#include "app/views/train/train_view.h"

namespace maskscope {

QColor getModelColor(const Theme& theme, std::size_t modelIndex) {
    return modelIndex == 0 ? theme.accent : theme.selection;
}

void paintLossChart(Canvas& canvas, QRectF area, const Frame& frame, double EvalMetrics::* loss) {
    const std::vector<EvalRecord>& records = getTraining(frame).records;
    // If the entropy bound is known, the first 20 steps may exceed the y range, which enlarges the region near it.
    double maxLoss = 4;
    for (const EvalRecord& record : records)
        for (const EvalMetrics& model : record.models)
            if (!getTraining(frame).entropyLowerBound || record.step >= 20)
                maxLoss = std::max({maxLoss, model.trainLoss, model.prefixLoss});
    maxLoss = std::ceil(maxLoss);
    const double leftMargin = canvas.px(24);
    const double rightMargin = canvas.px(46);
    QRectF plot = area.adjusted(leftMargin, canvas.spacing.md, -rightMargin, -canvas.getLabelHeight());
    if (plot.height() <= 0)
        return;
    const auto mapToPoint = [&](Index step, double value) {
        return QPointF(plot.left() + plot.width() * toDouble(step) / toDouble(demoTrainingConfig.stepCount),
                       plot.bottom() - plot.height() * value / maxLoss);
    };
    const auto getLabelRect = [&](double y, double left, double width) {
        return QRectF(left, y - canvas.getLineHeight() / 2, width, canvas.getLineHeight());
    };

    const double minTickDistance = canvas.px(24);
    const Index stride = static_cast<Index>(std::ceil(minTickDistance * maxLoss / plot.height()));
    for (Index value = 0; toDouble(value) <= maxLoss; value += stride) {
        const double y = std::round(mapToPoint(0, toDouble(value)).y());
        canvas.fillRect({plot.left(), y, plot.width(), 1},
                        value == 0 ? canvas.theme.neutralBar : canvas.getTint(canvas.theme.border, 0.6));
        canvas.drawMutedText(getLabelRect(y, area.left(), canvas.spacing.xl), QString::number(value), Qt::AlignRight);
    }
    const double stepLabelWidth = canvas.px(90);
    for (Index step = 0; step <= demoTrainingConfig.stepCount; step += 100) {
        const double left = mapToPoint(step, 0).x() - stepLabelWidth / 2;
        const QString label = step == demoTrainingConfig.stepCount ? translateText("step %1", step) : toText(step);
        canvas.drawMutedText(getLabelRect(plot.bottom() + canvas.spacing.lg, left, stepLabelWidth), label,
                             Qt::AlignHCenter);
    }
    if (const auto entropyBound = getTraining(frame).entropyLowerBound) {
        const QRectF belowBound(mapToPoint(0, *entropyBound), plot.bottomRight());
        canvas.fillRect(belowBound, withAlpha(canvas.theme.danger, 0.07));
        canvas.painter.setPen(QPen(canvas.theme.muted, canvas.strokes.thin, Qt::DashLine));
        canvas.painter.drawLine(belowBound.topLeft(), belowBound.topRight());
    }

    std::array<QPointF, 2> endPoints;
    const double markerRadius = canvas.px(4.5);
    for (std::size_t modelIndex = 0; modelIndex < endPoints.size(); ++modelIndex) {
        QPolygonF curve;
        QPointF last = mapToPoint(0, records[0].models[modelIndex].*loss);
        for (const EvalRecord& record : records) {
            const QPointF next = mapToPoint(record.step, record.models[modelIndex].*loss);
            if (next.y() < plot.top())
                curve = QPolygonF({QPointF(next.x(), plot.top())});
            else if (last.y() < plot.top())
                curve = QPolygonF({last + (next - last) * (plot.top() - last.y()) / (next.y() - last.y()), next});
            else
                curve.append(next);
            last = next;
        }
        const QColor color = getModelColor(canvas.theme, modelIndex);
        canvas.painter.setPen(QPen(color, canvas.strokes.thick, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        canvas.painter.drawPolyline(curve);
        endPoints[modelIndex] = curve.last();
        // A circle and a square, so that the curves differ in more than colour.
        const QRectF marker(curve.last() - QPointF(markerRadius, markerRadius), QSizeF(2, 2) * markerRadius);
        canvas.fillRect(marker, color, modelIndex == 0 ? markerRadius : 0);
    }
    const std::size_t upperIndex = endPoints[0].y() <= endPoints[1].y() ? 0 : 1;
    const double minLabelDistance = canvas.px(16);
    const double minLowerY = std::max(endPoints[upperIndex].y() + canvas.spacing.md, plot.top() + minLabelDistance);
    const double lowerY =
        std::min(std::max(endPoints[1 - upperIndex].y(), minLowerY), plot.bottom() - canvas.spacing.xs);
    const double upperY = std::min(endPoints[upperIndex].y(), lowerY - minLabelDistance);
    const double valueLabelWidth = canvas.px(39);
    for (std::size_t modelIndex = 0; modelIndex < endPoints.size(); ++modelIndex) {
        const double y = modelIndex == upperIndex ? upperY : lowerY;
        const QRectF label = getLabelRect(y, endPoints[modelIndex].x() + canvas.spacing.sm, valueLabelWidth);
        canvas.fillRect(label.adjusted(0, canvas.spacing.xxs, 0, -canvas.spacing.xxs), canvas.theme.card,
                        canvas.radii.md);
        canvas.drawText(label, formatNumber(records.back().models[modelIndex].*loss, 2),
                        canvas.getBoldStyle(getModelColor(canvas.theme, modelIndex)), Qt::AlignHCenter);
    }
}

} // namespace maskscope
