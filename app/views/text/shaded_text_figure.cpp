#include "app/rendering/table_figure.h"
#include "app/rendering/text.h"
#include "app/views/text/text_flow.h"
#include "app/views/text/text_layout.h"

#include <ranges>

namespace maskscope {
namespace {

/// The tokens of a text, and the value that shades each. In a column they are the queries, and otherwise the keys.
class TokenValues {
public:
    /// A column is computed only for `visibleTokens`, since each of its values takes the softmax of a whole row.
    TokenValues(const PaintContext& context, Range visibleTokens)
        : context_(context), shading_(getTextShading(context)), selected_(context.getSelectedCell()) {
        const Attention& attention = context.getAttention();
        if (shading_ == TextShading::Column) {
            values.setZero(attention.getQueryCount());
            forEachRowChunk(attention, Stage::Weights,
                            {visibleTokens.begin, std::min(visibleTokens.end, values.size())},
                            [this](Index firstRow, const Matrix& chunk) {
                                values.segment(firstRow, chunk.rows()) = chunk.col(selected_.key);
                            });
        } else if (shading_ == TextShading::Row) {
            values = attention.compute(Stage::Weights, toRange(selected_.row));
        } else {
            values.setConstant(attention.getKeyCount(), -1);
            if (const TextAnalysis* analysis = findTextAnalysis(context))
                for (const AblationResult& result : analysis->ablation.results)
                    values[result.tokenIndex] = result.klDivergence;
        }
        scale = createScale();
    }

    [[nodiscard]] Cell getCell(Index index) const {
        return shading_ == TextShading::Column ? Cell{index, selected_.key} : Cell{selected_.row, index};
    }
    /// False for a token that is not revealed, a covered row, and an ablation that has not run.
    [[nodiscard]] bool hasValue(Index index) const {
        return index < values.size() && !(values[index] < 0) && !context_.isRowCovered(getCell(index).row);
    }
    [[nodiscard]] bool isHidden(Index index) const {
        const Cell cell = getCell(index);
        return !context_.getMask().isVisible(cell.row, cell.key) &&
               (shading_ != TextShading::Effect || values[index] == 0);
    }
    [[nodiscard]] bool omitsFirstKey() const {
        return context_.frame.model && context_.frame.scene.omitsFirstKeyFromScale && shading_ == TextShading::Row;
    }

    /// The indices of the largest values above 0, in descending order.
    [[nodiscard]] std::vector<Index> findLargest(Index count, Range range) const {
        std::vector<Index> indices;
        for (Index index = range.begin; index < range.end; ++index)
            if (hasValue(index) && values[index] > 0)
                indices.push_back(index);
        const auto end = indices.begin() + std::min(count, std::ssize(indices));
        std::ranges::partial_sort(indices, end, {}, [this](Index index) { return std::pair(-values[index], index); });
        return {indices.begin(), end};
    }
    [[nodiscard]] QString formatValue(Index index) const { return formatWeight(values[index]); }

    Vector values;
    ColorScale scale;

private:
    [[nodiscard]] ColorScale createScale() const {
        // A logarithmic scale tints every word, which hides the few that matter; only very long rows need one.
        constexpr Index maxPowerScaleKeyCount = 512;
        if (shading_ == TextShading::Effect)
            return ColorScale::createMagnitudeScale(values.cwiseMax(0));
        const Index keyCount = context_.getAttention().getKeyCount();
        const float maxWeight = omitsFirstKey() && keyCount > 1 ? values.tail(keyCount - 1).maxCoeff() : 1;
        return ColorScale::createWeightScale(keyCount > maxPowerScaleKeyCount ? keyCount : 0,
                                             maxWeight > 0 ? maxWeight : 1);
    }

    const PaintContext& context_;
    TextShading shading_;
    Cell selected_;
};

/// The selection and the hover as indices of the text's tokens.
struct TokenMarks {
    explicit TokenMarks(const PaintContext& context)
        : isColumn(getTextShading(context) == TextShading::Column),
          queryIndex(context.getSelectedCell().row + (isColumn ? 0 : context.frame.firstQueryIndex)),
          keyIndex(context.getSelectedCell().key - (isColumn ? context.frame.firstQueryIndex : 0)),
          hoveredIndex(isColumn ? context.interaction.hoveredCell.row : context.interaction.hoveredCell.key) {}

    bool isColumn;
    Index queryIndex;
    Index keyIndex;
    Index hoveredIndex;
};

/// The user's scroll position, or else one that shows the query and the key, or at least the one that changed last.
Index chooseFirstLine(const TextFlow& flow, Index visibleLineCount, const PaintContext& context) {
    const TokenMarks marks(context);
    const Index queryLine = flow.findLine(marks.queryIndex);
    const Index keyLine = flow.findLine(marks.keyIndex);
    const Index anchorLine = context.interaction.scrollsToKey ? keyLine : queryLine;
    const bool fitsBoth = std::abs(queryLine - keyLine) < visibleLineCount;
    const Index firstLine =
        fitsBoth ? std::max(queryLine, keyLine) + 1 - visibleLineCount : anchorLine - visibleLineCount / 2;
    return std::clamp<Index>(context.interaction.textScrollLine.value_or(firstLine), 0,
                             flow.getLineCount() - visibleLineCount);
}

void paintToken(Canvas& canvas, const Chip& chip, const TextStyle& style, const TokenValues& tokens,
                const PaintContext& context) {
    const double radius = canvas.radii.md;
    const bool isEffect = getTextShading(context) == TextShading::Effect;
    QColor textColor = canvas.theme.muted;
    if (!tokens.hasValue(chip.index))
        canvas.drawOutline(chip.rect.adjusted(0.5, 0.5, -0.5, -0.5), canvas.theme.border, 1, radius);
    else if (tokens.isHidden(chip.index))
        textColor = paintHiddenChip(canvas, chip.rect, radius, isEffect ? 0 : tokens.values[chip.index]);
    else
        textColor = paintShadedChip(canvas, chip.rect, radius, tokens.scale, tokens.values[chip.index]);
    canvas.drawText(chip.rect, chip.text, style.withColor(textColor), Qt::AlignHCenter);
    paintUnknownWordMark(canvas, chip, context.frame);
}

/// Numbers below the chosen tokens and the largest values, as far as they do not overlap.
void paintValueLabels(Canvas& canvas, const QRectF& area, const std::vector<Chip>& chips, const TokenValues& tokens,
                      const TokenMarks& marks) {
    constexpr Index maxLabelCount = 8;
    const Range visibleTokens{chips.front().index, chips.back().index + 1};
    std::vector<Index> indices = tokens.findLargest(maxLabelCount, visibleTokens);
    if (std::ssize(indices) == maxLabelCount) {
        const std::vector<Index> largest = tokens.findLargest(2, {0, tokens.values.size()});
        // Mostly relative to the second largest, since the largest is often an attention sink.
        const float threshold = std::max(0.1F * tokens.values[largest[1]], 0.005F * tokens.values[largest[0]]);
        std::erase_if(indices, [&](Index index) { return tokens.values[index] < threshold; });
    }
    indices.insert(indices.begin(), {marks.hoveredIndex, marks.isColumn ? marks.queryIndex : marks.keyIndex});
    std::vector<QRectF> labelRects;
    for (const Index index : indices) {
        if (!visibleTokens.contains(index) || !tokens.hasValue(index))
            continue;
        const QRectF& chip = chips[index - chips.front().index].rect;
        const QString text = tokens.formatValue(index);
        const double width = canvas.measureMutedText(text) + canvas.spacing.xs;
        const double left = std::max(area.left(), std::min(chip.center().x() - width / 2, area.right() - width));
        const QRectF rect(left, chip.bottom() + canvas.spacing.xxs, width, canvas.getBodyStyle().pixelSize);
        if (std::ranges::any_of(labelRects, [&](const QRectF& other) { return other.intersects(rect); }))
            continue;
        labelRects.push_back(rect);
        canvas.drawMutedText(rect, text, Qt::AlignHCenter);
    }
}

/// For a text that scrolls: its largest values, wherever they are.
void paintLargestTokens(Canvas& canvas, QRectF line, const PaintContext& context, const TokenValues& tokens) {
    canvas.drawLeadingText(line, tr("Largest:"), canvas.getMutedStyle(), canvas.spacing.md);
    for (const Index key : tokens.findLargest(8, {0, tokens.values.size()})) {
        const QString text =
            translateText("%1 (%2)", formatIndexedToken(key, context.frame.keyLabels[key]), tokens.formatValue(key));
        const double width = Canvas::measureText(text, canvas.getBodyStyle());
        if (width > line.width())
            return;
        canvas.hitRegions.push_back({HitRegion::Kind::Key, {line.topLeft(), QSizeF(width, line.height())}, key});
        canvas.drawLeadingText(line, text, canvas.getBodyStyle().withColor(canvas.theme.accent), canvas.spacing.xl);
    }
}

} // namespace

void paintShadedText(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) {
    const TokenMarks marks(context);
    area.adjust(canvas.spacing.xxs, canvas.spacing.xs, 0, 0);
    const TextFlow flow(canvas, marks.isColumn ? context.frame.queryLabels : context.frame.keyLabels, area.size());
    const bool listsLargest = toDouble(flow.getLineCount()) * flow.lineHeight > area.height() && !marks.isColumn;
    const QRectF largestLine = takeBottom(area, listsLargest ? canvas.getLineHeight() : 0);
    const Index lineCount = std::clamp<Index>(floorToIndex(area.height() / flow.lineHeight), 1, flow.getLineCount());
    const Index firstLine = chooseFirstLine(flow, lineCount, context);
    const Range lines{firstLine, firstLine + lineCount};
    const double topMargin = std::max(0.0, area.height() - toDouble(lineCount) * flow.lineHeight) * 0.4;
    const std::vector<Chip> chips = flow.placeChips(lines, area.topLeft() + QPointF(0, topMargin));
    const TokenValues tokens(context, {chips.front().index, chips.back().index + 1});

    addScrollArea(canvas, area, lines, flow.getLineCount(), context.interaction, &InteractionState::textScrollLine);
    for (const Chip& chip : chips) {
        paintToken(canvas, chip, flow.style, tokens, context);
        if (chip.index < tokens.values.size())
            canvas.hitRegions.push_back(
                {marks.isColumn ? HitRegion::Kind::Row : HitRegion::Kind::Key, chip.rect, chip.index});
    }
    for (const Chip& chip : chips) {
        const QRectF outline = chip.rect.adjusted(-1, -1, 1, 1);
        const bool isKey =
            chip.index == marks.keyIndex && context.getSelectedCell() != context.interaction.question.concealedCell;
        if (chip.index == marks.queryIndex)
            canvas.drawSelectionOutline(outline, canvas.radii.md);
        if (!isKey && chip.index != marks.hoveredIndex)
            continue;
        // A gap keeps the outline visible around a token of the same colour.
        canvas.drawOutline(chip.rect.adjusted(1, 1, -1, -1), canvas.theme.card, canvas.strokes.medium, canvas.radii.md);
        canvas.drawOutline(chip.index == marks.queryIndex ? outline.adjusted(2, 2, -2, -2) : outline, canvas.theme.text,
                           isKey ? canvas.strokes.medium : 1, canvas.radii.md);
    }
    paintValueLabels(canvas, area, chips, tokens, marks);
    if (listsLargest)
        paintLargestTokens(canvas, largestLine, context, tokens);

    if (getTextShading(context) == TextShading::Effect)
        legend.addColorbar(tr("change (KL)"), tokens.scale);
    else
        legend.addWeightColorbar(tokens.scale, tokens.omitsFirstKey() && !context.interaction.isInteractive);
    legend.addHatchedSwatch(tr("hidden"));
    if (context.frame.heatmap.full->maxHiddenWeight > 0)
        legend.addSwatch(withAlpha(canvas.theme.danger, 0.6), tr("weight on a hidden cell"));
}

} // namespace maskscope
