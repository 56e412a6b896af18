#pragma once

#include "core/attention/softmax_row_trace.h"

#include <QStringList>

#include <optional>
#include <vector>

namespace maskscope {

/// One step of a row's softmax. The inspector, the worksheet and `compute --row` show the same steps.
struct RowColumn {
    QString name;
    Eigen::RowVectorXd values; ///< by key
    std::optional<double> sum = {};
    bool isInput = false; ///< an input, not a result
};

/// From the scores to the weights. Each column follows from the earlier ones as `describeRowMethod` says.
std::vector<RowColumn> createRowColumns(const SoftmaxRowTrace& row, const MaskingConfig& config);
/// How to get each column from the earlier ones.
QString describeRowMethod(const SoftmaxRowTrace& row, const MaskingConfig& config);

/// The lines of `compute --row`: a header, one line for each key, and the sums. The last column is "before".
QList<QStringList> formatRowTable(const SoftmaxRowTrace& row, const MaskingConfig& config,
                                  const QStringList& keyLabels);

} // namespace maskscope
