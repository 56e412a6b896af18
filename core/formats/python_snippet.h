#pragma once

#include "core/attention/attention.h"

namespace maskscope {

enum class CodegenTarget : std::uint8_t { PyTorch, NumPy, Sdpa, Flex };

/// A runnable Python script that applies the mask of `attention`, built from `rule`, in the convention of `target`.
/// Its inputs are random, on a line that ends in "# yours". An imported mask's cells and its bias are each written
/// into the script if they take at most `maxEmbeddedBytes`, and are otherwise loaded from a file that a comment
/// describes.
QString generatePythonSnippet(CodegenTarget target, const MaskRule& rule, const Attention& attention,
                              Index maxEmbeddedBytes = Index{1} << 18);

} // namespace maskscope
