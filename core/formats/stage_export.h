#pragma once

#include "core/attention/attention.h"

#include <QIODevice>

namespace maskscope {

/// NumPy's format: float32, or bool for the mask.
void writeNpy(QIODevice& file, const Attention& attention, Stage stage, Range rows, const CancelToken& cancel = {});
/// Unlabelled values at full float32 precision, as `numpy.loadtxt` reads them.
void writeCsv(QIODevice& file, const Attention& attention, Stage stage, Range rows, const CancelToken& cancel = {});

} // namespace maskscope
