#include "app/rendering/row_columns.h"

#include "app/rendering/text.h"

namespace maskscope {
namespace {

RowColumn createSummedColumn(const QString& name, const Vector& values) {
    return {name, values.cast<double>(), values.cast<double>().sum()};
}

} // namespace

std::vector<RowColumn> createRowColumns(const SoftmaxRowTrace& row, const MaskingConfig& config) {
    if (row.scores.size() == 0) // a mean over heads
        return {createSummedColumn(tr("before"), row.unmaskedWeights), createSummedColumn(tr("weight"), row.weights)};
    std::vector<RowColumn> columns{{.name = tr("score"), .values = row.scores.cast<double>(), .isInput = true}};
    if (row.bias.size() > 0)
        columns.push_back({.name = tr("+bias"), .values = row.bias.cast<double>(), .isInput = true});
    if (!config.masksAfterSoftmax())
        columns.push_back({tr("masked"), row.maskedScores.cast<double>()});
    columns.push_back({tr("exp"), row.exponentials, row.expSum});
    if (config.masksAfterSoftmax())
        columns.push_back(createSummedColumn(tr("softmax"), row.softmaxWeights));
    if (config.method == MaskingMethod::AfterRenormalize)
        columns.push_back(createSummedColumn(tr("×mask"), row.weightsTimesMask));
    columns.push_back(createSummedColumn(tr("weight"), row.weights));
    return columns;
}

QString describeRowMethod(const SoftmaxRowTrace& row, const MaskingConfig& config) {
    if (row.scores.size() == 0)
        return tr("Each weight is the mean over the heads of this layer.");
    QString steps = tr("Each weight is exp of the masked score, divided by the sum of those.");
    if (config.method == MaskingMethod::After)
        steps = tr("The softmax is exp of each score, divided by the sum of those. Each weight is that × the mask.");
    if (config.method == MaskingMethod::AfterRenormalize)
        steps = tr("The softmax is exp of each score, divided by the sum of those. Each weight is that × the mask, "
                   "divided by the new sum.");
    return row.bias.size() > 0 ? translateText("First add the bias to each score. %1", steps) : steps;
}

QList<QStringList> formatRowTable(const SoftmaxRowTrace& row, const MaskingConfig& config,
                                  const QStringList& keyLabels) {
    std::vector<RowColumn> columns = createRowColumns(row, config);
    if (row.scores.size() > 0)
        columns.push_back(createSummedColumn(tr("before"), row.unmaskedWeights));
    QList<QStringList> table{QStringList{QString()}};
    for (Index key = 0; key < row.weights.size(); ++key)
        table.append(QStringList{formatIndexedToken(key, keyLabels[key])});
    table.append(QStringList{tr("sum")});
    for (const RowColumn& column : columns) {
        table.first().append(column.name);
        for (Index key = 0; key < column.values.size(); ++key)
            table[key + 1].append(formatAsciiNumber(column.values[key], 4));
        const std::optional<double> sum = column.sum;
        table.last().append(sum ? formatAsciiNumber(*sum, 4) : QString());
    }
    return table;
}

} // namespace maskscope
