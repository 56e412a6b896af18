#pragma once

#include "app/document/frame.h"

namespace maskscope {

/// A copy of `frame` with its heatmaps pooled for `viewport`. Those already at that resolution are kept.
SharedFrame resampleForViewport(Frame frame, const Viewport& viewport, const CancelToken& cancel = {});

} // namespace maskscope
