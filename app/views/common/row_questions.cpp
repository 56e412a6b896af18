#include "app/rendering/captions.h"
#include "app/rendering/text.h"
#include "app/views/question.h"

namespace maskscope {
namespace {

struct SelectedRow : SoftmaxRowTrace {
    const Frame& frame;
    Index key;
    QString queryText;
    QString keyText;
};

/// A row with a NaN weight has no known answer.
std::function<Answer(const PaintContext&)> bindToSelectedRow(Answer (*computeAnswer)(const SelectedRow&)) {
    return [=](const PaintContext& context) {
        const Frame& frame = context.frame;
        const auto [rowIndex, key] = context.getSelectedCell();
        const SelectedRow row{SoftmaxRowTrace(frame.getAttention(), rowIndex), frame, key,
                              quoteToken(frame.queryLabels[rowIndex]), quoteToken(frame.keyLabels[key])};
        const Answer answer = computeAnswer(row);
        return row.weights.hasNaN() ? markAnswerUnknown(answer, describeRow(frame, row)) : answer;
    };
}

Answer createNumericAnswer(const QString& question, double value, const QString& explanation) {
    return {.question = question, .explanation = explanation, .number = value, .tolerance = value == 0 ? 0 : 0.025};
}

Answer computeNonZeroCountAnswer(const SelectedRow& row) {
    const Index count = (row.weights.array() != 0).count();
    return createCountAnswer(
        translateText("How many non-zero weights does the row for %1 have?", row.queryText), count,
        translateText("%1 of %2: %3.", count, row.weights.size(), formatVector(row.weights, 2, 8)));
}

Answer computeWeightAnswer(const SelectedRow& row) {
    return createNumericAnswer(
        translateText("What weight does %1 give %2 after masking?", row.queryText, row.keyText), row.weights[row.key],
        translateText("It is %1 before masking and %2 after.", formatNumber(row.unmaskedWeights[row.key], 4),
                      formatNumber(row.weights[row.key], 4)));
}

Answer computeRowSumAnswer(const SelectedRow& row) {
    return createNumericAnswer(translateText("What does the row for %1 sum to?", row.queryText), row.weightSum,
                               translateText("%1. %2", formatNumber(row.weightSum, 2), describeRow(row.frame, row)));
}

Answer computeHiddenWeightAnswer(const SelectedRow& row) {
    return createNumericAnswer(
        translateText("How much weight, from 0 to 1, does %1 still give to hidden tokens?", row.queryText),
        row.hiddenWeight, translateText("%1. %2", formatNumber(row.hiddenWeight, 2), describeRow(row.frame, row)));
}

Answer computeWeightChangeAnswer(const SelectedRow& row) {
    const float before = row.unmaskedWeights[row.key];
    const float after = row.weights[row.key];
    const QStringList choices{tr("It shrinks"), tr("It stays"), tr("It grows")};
    const bool isUnchanged = std::abs(after - before) <= 1e-6F * before;
    const Index changedIndex = after < before ? 0 : 2;
    const Index index = isUnchanged ? 1 : changedIndex;
    const QString question =
        translateText("What does the mask do to the weight that %1 gives %2?", row.queryText, row.keyText);
    const QString explanation = translateText("%1: %2 before masking, %3 after.", choices[index],
                                              formatNumber(before, 4), formatNumber(after, 4));
    return createChoiceAnswer(question, choices, index, explanation);
}

/// The cells of `row` whose weight is non-zero and at least `minWeight`. `format` takes their names.
Answer createCellsAnswer(const SelectedRow& row, float minWeight, const QString& question, const QString& format) {
    constexpr qsizetype maxNameCount = 8;
    Answer answer{question, tr("None: the row is all zeros.")};
    QStringList names;
    for (Index key = 0; key < row.weights.size(); ++key) {
        if (row.weights[key] == 0 || row.weights[key] < minWeight)
            continue;
        answer.cells.insert({row.row, key});
        if (names.size() < maxNameCount)
            names.append(
                translateText("%1 (%2)", quoteToken(row.frame.keyLabels[key]), formatNumber(row.weights[key], 2)));
        else if (names.size() == maxNameCount)
            names.append(QStringLiteral("…"));
    }
    if (!names.isEmpty())
        answer.explanation = format.arg(names.join(", "));
    return answer;
}

Answer computeNonZeroCellsAnswer(const SelectedRow& row) {
    return createCellsAnswer(row, 0,
                             translateText("Click every cell that has weight in the row for %1.", row.queryText),
                             tr("The weight is on %1."));
}

Answer computeMaxWeightCellAnswer(const SelectedRow& row) {
    return createCellsAnswer(row, row.weights.maxCoeff(),
                             translateText("Click the heaviest cell in the row for %1.", row.queryText),
                             tr("The heaviest is %1."));
}

Answer computeTargetVisibleAnswer(const PaintContext& context) {
    const Frame& frame = context.frame;
    const Index row = context.getSelectedCell().row;
    return createYesNoAnswer(
        translateText("Can %1 read the token that it must predict?", quoteToken(frame.queryLabels[row])),
        isTargetVisible(frame, row), describePredictionTask(frame, row));
}

Answer computeEmptyRowsAnswer(const PaintContext& context) {
    const HeatmapData& heatmap = context.frame.heatmap;
    return createCountAnswer(tr("How many rows have no visible key?"), heatmap.emptyRowCount,
                             describeEmptyRows(heatmap));
}

Answer computeNonLeakingRowsAnswer(const PaintContext& context) {
    const Frame& frame = context.frame;
    const Mask& mask = frame.getAttention().getMask();
    Index targetCount = 0;
    Index hiddenCount = 0;
    for (Index row = 0; row < mask.getQueryCount(); ++row) {
        const bool hasTarget = Range{1, mask.getKeyCount()}.contains(frame.firstQueryIndex + row + 1);
        targetCount += hasTarget ? 1 : 0;
        hiddenCount += hasTarget && !isTargetVisible(frame, row) ? 1 : 0;
    }
    return createCountAnswer(tr("How many rows have a next token to predict, and cannot read it?"), hiddenCount,
                             translateText("%1. Of the %2 rows that have a next token, %3 can read it.", hiddenCount,
                                           targetCount, targetCount - hiddenCount));
}

} // namespace

Answer createCountAnswer(const QString& question, Index count, const QString& explanation) {
    return {question, explanation, toDouble(count)};
}

Answer createChoiceAnswer(const QString& question, const QStringList& choices, Index correctIndex,
                          const QString& explanation) {
    return {.question = question, .explanation = explanation, .choices = choices, .correctChoiceIndex = correctIndex};
}

Answer createYesNoAnswer(const QString& question, bool isYes, const QString& explanation) {
    const QStringList choices{tr("Yes"), tr("No")};
    return createChoiceAnswer(question, choices, isYes ? 0 : 1,
                              translateText("%1. %2", choices[isYes ? 0 : 1], explanation));
}

Answer markAnswerUnknown(Answer answer, const QString& reason) {
    answer.isKnown = false;
    answer.explanation = reason;
    return answer;
}

std::vector<QuestionType> listRowQuestionTypes(bool hasCellGrid) {
    using enum QuestionType::Kind;
    std::vector<QuestionType> types{
        {"non-zero-count", Number, tr("Number: non-zero weights in the row"),
         bindToSelectedRow(computeNonZeroCountAnswer)},
        {"weight", Number, tr("Number: the cell's weight"), bindToSelectedRow(computeWeightAnswer)},
        {"row-sum", Number, tr("Number: the row's sum"), bindToSelectedRow(computeRowSumAnswer)},
        {"hidden-weight", Number, tr("Number: weight on hidden cells"), bindToSelectedRow(computeHiddenWeightAnswer)},
        {"honest-rows", Number, tr("Number: rows that cannot cheat"), computeNonLeakingRowsAnswer},
        {"empty-rows", Number, tr("Number: empty rows"), computeEmptyRowsAnswer},
        {"weight-change", Choice, tr("Choice: does the weight grow?"), bindToSelectedRow(computeWeightChangeAnswer)},
        {"sees-answer", Choice, tr("Choice: is the answer visible?"), computeTargetVisibleAnswer}};
    if (hasCellGrid) {
        types.emplace_back("non-zero-cells", Cells, tr("Cells: those with weight"),
                           bindToSelectedRow(computeNonZeroCellsAnswer));
        types.emplace_back("heaviest-cell", Cells, tr("Cells: the heaviest"),
                           bindToSelectedRow(computeMaxWeightCellAnswer));
    }
    return types;
}

} // namespace maskscope
