#pragma once

#include "core/base/matrix.h"

#include <QStringList>

#include <vector>

namespace maskscope {

/// The tokens of each word or punctuation mark that is not in the built-in model's corpus. `labels` are its tokens.
std::vector<Range> findUnknownWords(const QStringList& labels);

} // namespace maskscope
