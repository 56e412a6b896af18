#pragma once

#include "app/export/export.h"

namespace maskscope {

/// A4, which also fits on Letter when scaled.
inline constexpr PageSetup worksheetPageSetup{{794, 1'123}, 2, ColorScheme::Light};

/// Two pages: exercises on the scores and mask of `frame`, with all steps for `row`, and the answer key. Throws Error
/// if the matrix is too large.
PageSequence createWorksheet(const Frame& frame, Index row);
/// The same for five words, with random scores that are multiples of 0.5.
PageSequence createRandomWorksheet(std::uint32_t seed, const Masking& masking);

} // namespace maskscope
