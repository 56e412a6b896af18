#pragma once

#include "core/mask/mask.h"

namespace maskscope {

// Edits of the `hide_keys` term. They act on terms that are `&` factors of the whole expression and whose arguments
// are literals, and leave the rest of the text as it was typed.

/// The arguments of those terms, in ascending order.
std::vector<Index> listHiddenKeys(const Expression& expression);

/// `rule & hide_keys(key)`. Cell overrides that would show the key to another row are removed. Throws Error if the
/// expression becomes too long.
MaskRule addHiddenKey(MaskRule rule, Index key);
/// Removes `key` from `listHiddenKeys` if it is there, and otherwise adds it. Throws Error.
MaskRule toggleHiddenKey(MaskRule rule, Index key);

} // namespace maskscope
