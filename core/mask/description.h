#pragma once

#include "core/mask/mask.h"

namespace maskscope {

/// A short description of the keys that each query reads under `rule`, such as "itself and the past only".
QString describeMaskRule(const MaskRule& rule);

/// A sentence for the user if `rule` uses an imported mask that does not have the shape of the scores.
std::optional<QString> describeMaskSizeMismatch(const MaskRule& rule, Index queryCount, Index keyCount);
/// Names an argument of `hide_keys` that is not among the `keyCount` keys, if there is one. That is no error, because
/// generation may add the token.
std::optional<QString> describeHiddenKeyOutOfRange(const MaskRule& rule, Index keyCount);

} // namespace maskscope
