#include "app/rendering/text.h"
#include "app/views/explore/layout.h"

namespace maskscope {
namespace {

struct ArcLink {
    double row;
    double key;
    float weight;
};

/// Antialiased curves are slow to paint, and more than this would overlap anyway.
constexpr std::size_t maxLinkCount = 48;

/// Keeps the `count` links with the largest weights, in ascending order, which is the paint order.
void keepTopLinks(std::vector<ArcLink>& links, std::size_t count) {
    const auto end = links.begin() + static_cast<Index>(std::min(count, links.size()));
    std::ranges::partial_sort(links, end, std::greater(), &ArcLink::weight);
    links.erase(end, links.end());
    std::ranges::reverse(links);
}

/// A smoothstep curve as a polygon, which paints several times faster than a stroked path.
QPolygonF createArcPolygon(QPointF from, QPointF to, double width) {
    constexpr int segmentCount = 20;
    const QPointF span = to - from;
    QPolygonF outline(2 * (segmentCount + 1));
    for (int step = 0; step <= segmentCount; ++step) {
        const double t = static_cast<double>(step) / segmentCount;
        const QPointF middle = from + QPointF(span.x() * t, span.y() * t * t * (3 - 2 * t));
        const QPointF normal(-span.y() * 6 * t * (1 - t), span.x());
        const QPointF offset = normal * (width / 2 / std::hypot(normal.x(), normal.y()));
        outline[step] = middle + offset;
        outline[outline.size() - 1 - step] = middle - offset;
    }
    return outline;
}

/// The weight that maps to the maximum line width: 1, or the selected row's maximum under a logarithmic scale.
float computeFullWidthWeight(const PaintContext& context) {
    if (!ColorScale::createWeightScale(context.frame.heatmap.colorScaleKeyCount).isLogarithmic())
        return 1;
    const SoftmaxRowTrace row(context.getAttention(), context.getSelectedCell().row);
    return std::max(row.unmaskedWeights.maxCoeff(), row.weights.allFinite() ? row.weights.maxCoeff() : 0);
}

/// Queries down the left, keys down the right, and a line for each weight.
class ArcPanel {
public:
    ArcPanel(Canvas& canvas, QRectF area, const PaintContext& context, float fullWidthWeight)
        : canvas_(canvas), context_(context), fullWidthWeight_(fullWidthWeight) {
        const QRectF visible = context.getVisibleCells();
        const QRectF titleStrip = canvas.takeLine(area);
        if (area.height() / visible.height() < canvas.getLineHeight())
            takeTop(area, canvas.getLineHeight() / 2); // the first label is taller than its row
        const Axis queryAxis = context.createRowAxis(canvas);
        const Axis keyAxis(canvas, context.frame.keyLabels, noIndex, context.interaction.hoveredCell.key);
        const double maxRowHeight = canvas.px(64);
        area.setHeight(std::min(area.height(), maxRowHeight * std::max(visible.width(), visible.height())));
        takeLeft(area, queryAxis.getWidth());
        const double valueColumnWidth = canvas.px(46);
        valueColumn_ = takeRight(area, valueColumnWidth);
        const QRectF keyLabels = takeRight(area, keyAxis.getWidth());
        queryGrid_ = HitRegion::fromGrid(area, {0, visible.top(), 1, visible.height()});
        keyGrid_ = HitRegion::fromGrid(area, {0, visible.left(), 1, visible.width()});
        canvas.drawMutedText(titleStrip, tr("query"));
        canvas.drawMutedText(titleStrip.translated(keyLabels.left() + canvas.spacing.sm - titleStrip.left(), 0),
                             tr("key"));
        queryAxis.paintRows(canvas, queryGrid_);
        HitRegion keyLabelGrid = keyGrid_;
        keyLabelGrid.rect.moveLeft(keyLabels.right() + canvas.spacing.sm);
        keyAxis.paintRows(canvas, keyLabelGrid, HitRegion::Kind::Key, Qt::AlignLeft);
    }

    void paint(Stage stage) {
        const Heatmap heatmap = context_.createHeatmap(stage);
        const Index selectedRow = context_.getSelectedCell().row;
        const Index hoveredRow = context_.interaction.hoveredCell.row;
        std::vector<ArcLink> links = findTopLinks(heatmap.zoomed.value_or(heatmap.full));
        keepTopLinks(links, maxLinkCount);
        for (const ArcLink& link : links)
            paintLink(link, canvas_.theme.neutralBar, 0.75);
        if (hoveredRow != selectedRow && Range{0, context_.getAttention().getQueryCount()}.contains(hoveredRow))
            paintRowLinks(stage, hoveredRow, canvas_.theme.text, 0.6);
        paintRowLinks(stage, selectedRow, canvas_.theme.accent, 1);
        if (keyGrid_.getCellSize().height() >= 15)
            paintRowValues(stage, selectedRow);
    }

private:
    [[nodiscard]] bool isLinkVisible(const ArcLink& link) const {
        return link.weight > 0 && link.row >= queryGrid_.cells.top() && link.row <= queryGrid_.cells.bottom() &&
               link.key >= keyGrid_.cells.top() && link.key <= keyGrid_.cells.bottom();
    }

    /// The top links of evenly spaced rows, so that all parts of a long sequence are represented.
    [[nodiscard]] std::vector<ArcLink> findTopLinks(const Tile& tile) const {
        const QPointF origin = toCellRect(tile.grid.region).topLeft();
        const QSizeF block(toDouble(tile.grid.keysPerBlock), toDouble(tile.grid.rowsPerBlock));
        const QRectF cells = queryGrid_.cells;
        const Range visible =
            getOverlappingRange((cells.top() - origin.y()) / block.height(),
                                (cells.bottom() - origin.y()) / block.height(), {0, tile.grid.getRowCount()});
        const Index stride = std::max<Index>(1, divideRoundingUp(visible.size(), maxLinkCount));
        std::vector<ArcLink> links;
        for (Index y = visible.begin; y < visible.end; y += stride) {
            std::vector<ArcLink> row;
            for (Index x = 0; x < tile.grid.getColumnCount(); ++x) {
                const ArcLink link{origin.y() + (toDouble(y) + 0.5) * block.height(),
                                   origin.x() + (toDouble(x) + 0.5) * block.width(), (*tile.values)(y, x)};
                if (isLinkVisible(link))
                    row.push_back(link);
            }
            keepTopLinks(row, std::max<Index>(1, maxLinkCount / visible.size()));
            links.append_range(row);
        }
        return links;
    }

    void paintLink(const ArcLink& link, const QColor& color, double intensity) {
        const QPointF from(queryGrid_.rect.left(), queryGrid_.mapToRect(QRectF(0, link.row, 1, 1)).top());
        const QPointF to(keyGrid_.rect.right(), keyGrid_.mapToRect(QRectF(0, link.key, 1, 1)).top());
        const double fraction = std::min(1.0F, link.weight / fullWidthWeight_);
        const double minLinkWidth = canvas_.px(6);
        const double maxLinkWidth = canvas_.px(24);
        const double width = std::clamp(queryGrid_.getCellSize().height() * 0.6, minLinkWidth, maxLinkWidth) * fraction;
        canvas_.painter.setPen(Qt::NoPen);
        // An opaque tint, because Qt fills translucent curves on its thread pool, which is several times slower.
        const double opacity = intensity * std::clamp(width, 0.3, 1.0) * (0.55 + 0.45 * std::sqrt(fraction));
        canvas_.painter.setBrush(canvas_.getTint(color, opacity));
        canvas_.painter.drawPolygon(createArcPolygon(from, to, std::max(width, 1.0)));
    }

    [[nodiscard]] bool isMasked(Stage stage, Index row, Index key) const {
        return stage == Stage::Weights && !context_.getMask().isVisible(row, key);
    }

    void paintRowLinks(Stage stage, Index row, const QColor& color, double intensity) {
        const Vector weights = context_.getAttention().compute(stage, toRange(row));
        const Vector animatedWeights = context_.computeAnimatedRow(stage, row);
        std::vector<ArcLink> links;
        for (Index key = 0; key < weights.size(); ++key)
            if (const ArcLink link{toDouble(row) + 0.5, toDouble(key) + 0.5, animatedWeights[key]}; isLinkVisible(link))
                links.push_back(link);
        keepTopLinks(links, maxLinkCount / 2);
        for (const ArcLink& link : links) {
            const Index key = floorToIndex(link.key);
            paintLink(link, isMasked(stage, row, key) && weights[key] > 0 ? canvas_.theme.danger : color, intensity);
        }
    }

    void paintRowValues(Stage stage, Index row) {
        const Vector weights = context_.getAttention().compute(stage, toRange(row));
        const Range visible = getVisibleRows(keyGrid_, {0, weights.size()});
        const double height = std::min(canvas_.getLabelHeight(), keyGrid_.getCellSize().height() - 1);
        for (Index key = visible.begin; key < visible.end; ++key) {
            const double top = keyGrid_.mapToRect(Cell{key, 0}).center().y() - height / 2;
            const QRectF box(valueColumn_.left(), top, valueColumn_.width(), height);
            const bool isHidden = isMasked(stage, row, key);
            if (isHidden)
                canvas_.drawHatching(box, canvas_.radii.sm);
            const TextStyle style = isHidden ? canvas_.getMutedStyle() : canvas_.getBoldStyle(canvas_.theme.accent);
            canvas_.drawText(box, formatNumber(weights[key], 2), style, Qt::AlignHCenter);
        }
    }

    Canvas& canvas_;
    const PaintContext& context_;
    float fullWidthWeight_;
    HitRegion queryGrid_{};
    HitRegion keyGrid_{};
    QRectF valueColumn_;
};

class ArcsLayout final : public Layout {
public:
    // A zoom from another layout may show a corner of the matrix that has no lines, so it is reset.
    ArcsLayout()
        : Layout({.id = "arcs",
                  .title = QT_TR_NOOP("Arcs"),
                  .supportsRowCover = false,
                  .requiresSelection = true,
                  .resetsZoom = true},
                 {.stages = {Stage::UnmaskedWeights, Stage::Weights},
                  .group = LayoutGroup::OneHead,
                  .usageHint = QT_TR_NOOP("Click a query to follow its lines.")}) {}

    std::any computeLayoutResult(EvaluationContext& /*evaluation*/) const override { return {}; }
    [[nodiscard]] QWidget* createControls(EditorContext /*editor*/) const override { return nullptr; }
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override {
        return createTokenTable(context);
    }
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const override;
};

void ArcsLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    const double gap = canvas.px(44);
    const float fullWidthWeight = computeFullWidthWeight(context);
    QRectF left = takeLeftHalf(area, gap);
    const QString before = tr("the mask is not applied");
    const QString after = describeMaskEffect(context.frame);
    const int lineCount = countSubtitleLines(canvas, area.width(), before, after);
    canvas.drawHeading(left, tr("Before masking"), before, lineCount);
    ArcPanel(canvas, left, context, fullWidthWeight).paint(Stage::UnmaskedWeights);
    canvas.drawHeading(area, tr("After masking"), after, lineCount);
    ArcPanel(canvas, area, context, fullWidthWeight).paint(Stage::Weights);
    const bool showsAllLinks = context.getVisibleCells().width() * context.getVisibleCells().height() <= maxLinkCount;
    legend.addSwatch(canvas.theme.accent, tr("the selected row"))
        .addSwatch(canvas.theme.neutralBar, showsAllLinks ? tr("other rows") : tr("the heaviest links of other rows"))
        .addHatchedSwatch(tr("hidden"))
        .addText(fullWidthWeight == 1 ? tr("width = weight")
                                      : translateText("full width = %1 or more", formatNumber(fullWidthWeight, 3)));
}

} // namespace

std::unique_ptr<View> createArcsLayout() {
    return std::make_unique<ArcsLayout>();
}

} // namespace maskscope
