#pragma once

#include "core/base/matrix.h"
#include "core/base/random.h"

#include <QStringList>

namespace maskscope {

/// `count` labels: about half from the vocabularies of the committed tokenizers, and half from tokens that resemble
/// numbers or the syntax of a table.
QStringList sampleTokenLabels(Random& random, Index count);

/// A causal mask, an additive mask, or scores with three decimals.
Matrix sampleMatrix(Random& random, Index rowCount, Index columnCount);

/// A table with an empty corner, quoted as pandas' `to_csv` quotes it.
QByteArray formatTable(const Matrix& values, const QStringList& rowLabels, const QStringList& columnLabels,
                       char separator);

} // namespace maskscope
