#include "core/analysis/row_predictions.h"

namespace maskscope {

std::vector<RowPrediction> predictEveryRow(const Decoder& decoder, const TokenIds& tokens, const CancelToken& cancel) {
    constexpr Index rowChunkSize = 48; // all rows of a large vocabulary would take hundreds of MiB
    const Index rowCount = decoder.getCache().length;
    std::vector<RowPrediction> predictions(rowCount);
    for (Index firstRow = 0; firstRow < rowCount; firstRow += rowChunkSize) {
        cancel.throwIfCancelled();
        cancel.reportProgress(tr("Predicting from every row"), firstRow, rowCount);
        Matrix logits = decoder.computeRowLogits({firstRow, std::min(firstRow + rowChunkSize, rowCount)});
        for (Index index = 0, row = firstRow; index < logits.rows(); ++index, ++row) {
            const std::span<float> values = getRowSpan(logits, index);
            const auto topToken = static_cast<TokenId>(std::ranges::max_element(values) - values.begin());
            computeSoftmax(values, values);
            predictions[row].predicted = {topToken, values[topToken]};
            if (row + 1 < std::ssize(tokens))
                predictions[row].target = {tokens[row + 1], values[tokens[row + 1]]};
        }
    }
    return predictions;
}

} // namespace maskscope
