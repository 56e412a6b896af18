#pragma once

#include "app/rendering/canvas.h"

namespace maskscope {

/// Paints a button at the right of `line`, and removes its width from `line`. Exports and slides get no button.
/// `kind` is Item or Head.
void paintButton(Canvas& canvas, QRectF& line, const InteractionState& interaction, const QString& text, Index index,
                 HitRegion::Kind kind = HitRegion::Kind::Item);

} // namespace maskscope
