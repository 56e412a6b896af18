#include "core/diagnosis/diagnosis.h"

#include "core/diagnosis/diagnosis_context.h"

#include <ranges>

namespace maskscope {
namespace {

/// Whether the visible keys of `row` form one non-empty range.
bool isContiguousRow(const Mask& mask, Index row) {
    const Index visibleCount = mask.countVisibleKeys(row);
    return visibleCount > 0 && visibleCount == mask.getVisibleKeyRange({row, row + 1}).size();
}

/// Diagnoses row `sequence` of a transformers attention_mask of batch × keys, to which the model adds causality.
Diagnosis diagnoseSequence(const StridedMatrix& matrix, const ValueStatistics& statistics, const MaskRule& rule,
                           Index sequence) {
    constexpr auto paddingMaskCode = "attention_mask = (input_ids != tokenizer.pad_token_id).long()";
    const Index keyCount = matrix.columnCount;
    const Mask tokenKeys(keyCount, keyCount, rule.alignment, [&](Range, std::span<Word> words) {
        for (auto output = words.begin(); output != words.end();)
            output = std::ranges::copy(statistics.nonZero.getRow(sequence), output).out;
    });
    // Padding at either end is expected, unless `rule` specifies the padding.
    const Range tokens = statistics.nonZero.getVisibleKeyRange({sequence, sequence + 1});
    const bool specifiesPadding =
        rule.expression.getRoot().containsOp(Op::Pad) || rule.expression.getRoot().containsOp(Op::Imported);
    Mask expected(rule, keyCount, keyCount);
    if (!specifiesPadding && tokens.size() > 0)
        expected = expected &
                   createMaskLike(expected, QString::asprintf("pad(%td, %td)", tokens.begin, keyCount - tokens.end));

    const Mask causal = createMaskLike(expected, "tril");
    DiagnosisContext context{matrix, statistics, TargetApi::Hf, rule, expected};
    Diagnosis& result = context.result;
    result.expected = shareMask(expected);
    result.sequenceIndex = sequence;
    result.visible = shareMask(tokenKeys & causal);
    result.notes << tr(
        "Read as a keep mask of batch × keys: anything but 0 is a real token, and the model adds causality.");
    if (matrix.rowCount > 1)
        result.notes << translateText(
            "This is sequence %1 of %2, counted from 0. A mask of queries × keys needs four axes.", sequence,
            matrix.rowCount);
    if (tokens.size() == 0 || (specifiesPadding && causal - tokenKeys == expected))
        context.addFinding("inverted", expected - *result.visible,
                           tr("The mask is inverted: it marks the padding, but transformers takes 1 as a real token."),
                           paddingMaskCode);
    findEffects(context);
    for (Finding& finding : result.findings)
        if (finding.code != u"empty-row")
            finding.fix = paddingMaskCode;
    return result;
}

/// Diagnoses the first sequence that has a finding, or else the first that has padding.
Diagnosis diagnoseBatch(const StridedMatrix& matrix, const ValueStatistics& statistics, const MaskRule& rule,
                        const CancelToken& cancel) {
    const Mask& tokens = statistics.nonZero;
    const bool expectsTril = rule.expression.getTriangle() == Triangle{} && rule.cellOverrides.empty();
    for (Index sequence = 0; sequence < matrix.rowCount; ++sequence) {
        cancel.throwIfCancelled();
        const bool isDuplicate =
            sequence > 0 && std::ranges::equal(tokens.getRow(sequence), tokens.getRow(sequence - 1));
        if (isDuplicate || (expectsTril && tokens.isVisible(sequence, 0) && isContiguousRow(tokens, sequence)))
            continue;
        if (Diagnosis diagnosis = diagnoseSequence(matrix, statistics, rule, sequence); !diagnosis.findings.empty())
            return diagnosis;
    }
    return diagnoseSequence(matrix, statistics, rule, findFirstCell(~tokens).value_or(Cell()).row);
}

bool isLikelyPaddingBatch(const DiagnosisContext& context) {
    const Mask& tokens = context.statistics.nonZero;
    const auto isPaddedAtOneEnd = [&](Index row) {
        return isContiguousRow(tokens, row) &&
               (tokens.isVisible(row, 0) || tokens.isVisible(row, tokens.getKeyCount() - 1));
    };
    return context.matrix.sourceRank <= 2 && context.statistics.isBinary() && !context.isSquare() &&
           std::ranges::all_of(std::views::iota(Index{0}, tokens.getQueryCount()), isPaddedAtOneEnd);
}

Diagnosis diagnoseMatrix(const StridedMatrix& matrix, const ValueStatistics& statistics, TargetApi api,
                         const MaskRule& rule, const CancelToken& cancel) {
    const SharedMask expected = shareMask(Mask(rule, matrix.rowCount, matrix.columnCount, cancel));
    DiagnosisContext context{matrix, statistics, api, rule, *expected};
    Diagnosis& result = context.result;
    result.expected = expected;
    interpretValues(context);
    if (!result.isPatternKnown)
        return result;
    cancel.throwIfCancelled();
    findCauses(context);
    cancel.throwIfCancelled();
    findEffects(context);
    if (!result.findings.empty() && result.findings[0].code != u"misaligned" && isLikelyPaddingBatch(context))
        result.notes << tr("If this is a padding mask of batch × keys, check it as hf.");
    return result;
}

} // namespace

QString Diagnosis::formatDescription() const {
    if (!isPatternKnown)
        return tr("unknown, since every weight is NaN");
    if (pattern)
        return pattern->formatDescription();
    return translateText("no well-known pattern, %1 of %2 cells visible", formatInteger(visible->countVisibleCells()),
                         formatInteger(visible->getQueryCount() * visible->getKeyCount()));
}

Diagnosis diagnoseMask(const StridedMatrix& matrix, TargetApi api, const MaskRule& expected,
                       const CancelToken& cancel) {
    const ValueStatistics statistics(matrix, expected.alignment, cancel);
    const bool isBatch =
        api == TargetApi::Hf && matrix.sourceRank < 4 && statistics.counts.others + statistics.counts.nans == 0;
    Diagnosis diagnosis = isBatch ? diagnoseBatch(matrix, statistics, expected, cancel)
                                  : diagnoseMatrix(matrix, statistics, api, expected, cancel);
    if (diagnosis.isPatternKnown)
        diagnosis.pattern = inferMaskPattern(*diagnosis.visible);
    return diagnosis;
}

} // namespace maskscope
