#include "app/views/view.h"
#include "app/rendering/captions.h"
#include "app/rendering/text.h"

namespace maskscope {

AccessibleTable createTokenTable(const PaintContext& context, std::function<QString(Cell)> describeCell) {
    const Frame& frame = context.frame;
    const auto describeUnlessCovered = [context, &frame, describeCell](Cell cell) {
        if (frame.view->supportsRowCover ? context.isRowCovered(cell.row) : context.hasCoveredRows())
            return translateText("Row %1, key %2: covered.", quoteToken(frame.queryLabels[cell.row]),
                                 quoteToken(frame.keyLabels[cell.key]));
        return describeCell ? describeCell(cell) : maskscope::describeCell(frame, cell);
    };
    return {frame.queryLabels.first(frame.getAttention().getQueryCount()),
            frame.keyLabels.first(frame.getAttention().getKeyCount()), context.getSelectedCell(),
            describeUnlessCovered};
}

} // namespace maskscope
