#include "core/diagnosis/diagnosis_context.h"

namespace maskscope {
namespace {

/// A row that padding leaves empty is fixed by unmasking its diagonal; any other by rebuilding the mask.
QString generateEmptyRowFix(const DiagnosisContext& context) {
    const Mask& visible = *context.result.visible;
    const Index queryCount = visible.getQueryCount();
    const Index keyCount = visible.getKeyCount();
    const Index offset = visible.getQueryPosition(0);
    if (context.result.sequenceIndex >= 0)
        return QStringLiteral("tokenizer.padding_side = \"right\"  # or ignore the outputs at padded positions");
    const bool isPadded = visible.getVisibleKeyRange({0, queryCount}).begin > 0 && isSubset(visible, context.expected);
    if (context.expected.findEmptyRows().empty() && !isPadded)
        return context.generateFixCode();
    if (offset < 0 || queryCount > keyCount || context.isInterpretedAs(Interpretation::Weights))
        return QStringLiteral("weights = weights.nan_to_num() * keep.any(-1, keepdim=True)  # zeros in empty rows");
    const QString diagonal = QString::asprintf("(%s.eye(%td)[%td:%td] > 0)", context.usesNumpy() ? "np" : "torch",
                                               keyCount, offset, offset + queryCount);
    const QString comment = "  # padding reads itself";
    if (context.isInterpretedAs(Interpretation::Additive))
        return "mask = mask.masked_fill(" + diagonal + ", 0)" + comment;
    if (context.isInterpretedAs(Interpretation::Keep))
        return "mask = (mask != 0) | " + diagonal + comment;
    return "mask = (mask != 0) & ~" + diagonal + comment;
}

QString describeEmptyRowEffect(const DiagnosisContext& context, Index row) {
    const bool hasFiniteFill = context.isInterpretedAs(Interpretation::Additive) &&
                               context.matrix.sliceRow(row).toFloatMatrix().maxCoeff() > minusInfinity;
    // transformers, Keras, JAX and Flax convert a mask to a finite fill.
    if (hasFiniteFill || context.api == TargetApi::Hf || context.usesNumpy())
        return tr("its weight is spread over hidden keys, the future included");
    if (context.api == TargetApi::Sdpa || context.api == TargetApi::Flex)
        return tr("its weights and its output are all zeros");
    return tr("a plain softmax gives NaN there");
}

void reportEmptyRows(DiagnosisContext& context) {
    std::vector<Index> rows = context.result.visible->findEmptyRows();
    // A finite fill gives an empty row uniform weights, so only the expected mask shows that it is empty.
    if (rows.empty() && context.isInterpretedAs(Interpretation::Weights))
        rows = context.expected.findEmptyRows();
    if (rows.empty())
        return;
    const QString subject = rows.size() == 1 ? translateText("Row %1 has no visible key", rows[0])
                                             : translateText("%1 rows, the first of them row %2, have no visible key",
                                                             formatInteger(std::ssize(rows)), rows[0]);
    const Mask cells = context.selectRows([&](Index row) { return std::ranges::binary_search(rows, row); });
    const QString message = translateText("%1, so %2.", subject, describeEmptyRowEffect(context, rows[0]));
    context.addFinding("empty-row", cells, message, generateEmptyRowFix(context));
}

} // namespace

void findEffects(DiagnosisContext& context) {
    reportEmptyRows(context);
    if (*context.result.visible == context.expected)
        return;
    const auto reportCells = [&](const char* code, const Mask& cells, const QString& summary) {
        if (const auto cell = findFirstCell(cells)) {
            const QString location = translateText("row %1, key %2", cell->row, cell->key);
            context.addFinding(code, cells, translateText("%1, starting at %2.", summary, location));
        }
    };
    const Mask leaked = *context.result.visible - context.expected;
    const Mask overMasked = context.expected - *context.result.visible;
    reportCells("leak", leaked,
                formatCount("%n cells are visible that should be hidden", "1 cell is visible that should be hidden",
                            leaked.countVisibleCells()));
    reportCells("over-masked", overMasked,
                formatCount("%n cells are hidden that should be visible", "1 cell is hidden that should be visible",
                            overMasked.countVisibleCells()));
}

} // namespace maskscope
