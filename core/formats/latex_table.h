#pragma once

#include "core/formats/nd_array.h"

#include <string_view>

namespace maskscope {

/// One array for each `tabular`, `array` or matrix environment; none if `text` has no such environment. Throws Error.
std::vector<NdArray> parseLatexTables(std::string_view text, const QString& name, ShapeHint shapeHint);

/// A label in braces, with LaTeX's special characters escaped. parseLatexTables reverses it.
QString escapeLatexLabel(const QString& label);

} // namespace maskscope
