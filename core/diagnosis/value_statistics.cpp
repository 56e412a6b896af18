#include "core/diagnosis/value_statistics.h"

#include "core/kernels/simd.h"

namespace maskscope {
namespace {

using Counts = ValueStatistics::Counts;

Index markAndCountInRange(std::span<const float> values, float low, float high, std::span<Word> bits) {
    simd::setBitsInRange(values, low, high, bits);
    return countBits(bits, {0, std::ssize(values)});
}

/// A typical mask has two distinct values, so the remaining passes are skipped once every value is classified.
Counts countRowValues(std::span<const float> values, std::span<Word> zeroBits, std::span<Word> maskedBits) {
    Counts counts;
    std::vector<Word> scratch(zeroBits.size());
    Index remainingCount = std::ssize(values);
    const auto countRange = [&](float low, float high, std::span<Word> bits) {
        const Index count = remainingCount > 0 ? markAndCountInRange(values, low, high, bits) : 0;
        remainingCount -= count;
        return count;
    };
    counts.zeros = countRange(0, 0, zeroBits);
    counts.ones = countRange(1, 1, scratch);
    counts.masked = countRange(minusInfinity, maskedValueThreshold, maskedBits);
    if (counts.masked > 0) {
        counts.minusInfinities = markAndCountInRange(values, minusInfinity, minusInfinity, scratch);
        // The minima of float32 and bfloat16, and that of float16 after rounding for print.
        if (counts.minusInfinities < counts.masked)
            counts.dtypeMinima = markAndCountInRange(values, std::numeric_limits<float>::lowest(), -3.38e38F, scratch) +
                                 markAndCountInRange(values, -65'505, -65'499, scratch);
    }
    if (remainingCount == 0)
        return counts;
    for (const float value : values) {
        if (std::isnan(value)) {
            ++counts.nans;
        } else if (value != 0 && value != 1 && value > maskedValueThreshold) {
            ++counts.others;
            counts.minOther = std::min(counts.minOther, value);
            counts.maxOther = std::max(counts.maxOther, value);
        }
    }
    return counts;
}

void accumulateCounts(Counts& total, const Counts& partial) {
    for (const auto count : {&Counts::zeros, &Counts::ones, &Counts::masked, &Counts::minusInfinities,
                             &Counts::dtypeMinima, &Counts::nans, &Counts::others})
        total.*count += partial.*count;
    total.minOther = std::min(total.minOther, partial.minOther);
    total.maxOther = std::max(total.maxOther, partial.maxOther);
}

} // namespace

void forEachRow(const StridedMatrix& matrix, Range rows,
                const std::function<void(Index, std::span<const float>)>& visit) {
    // Reading 32 rows of a column-major matrix at once uses full cache lines.
    Matrix chunk(std::min<Index>(rows.size(), matrix.columnStride == 1 ? 1 : 32), matrix.columnCount);
    for (Index firstRow = rows.begin; firstRow < rows.end; firstRow += chunk.rows()) {
        const Index count = std::min(chunk.rows(), rows.end - firstRow);
        matrix.readRows(firstRow, chunk.topRows(count));
        for (Index row = 0; row < count; ++row)
            visit(firstRow + row, getRowSpan(chunk, row));
    }
}

Mask mapRowsToMask(const StridedMatrix& matrix, Alignment alignment,
                   const std::function<void(Index, std::span<const float>, std::span<Word>)>& markRow) {
    const Index wordsPerRow = getWordCount(matrix.columnCount);
    return {matrix.rowCount, matrix.columnCount, alignment, [&](Range rows, std::span<Word> words) {
                forEachRow(matrix, rows, [&](Index row, std::span<const float> values) {
                    markRow(row, values, words.subspan((row - rows.begin) * wordsPerRow, wordsPerRow));
                });
            }};
}

Mask selectCellsInRange(const StridedMatrix& matrix, float low, float high, Alignment alignment) {
    return mapRowsToMask(matrix, alignment,
                         [=](Index, auto values, auto bits) { simd::setBitsInRange(values, low, high, bits); });
}

ValueStatistics::ValueStatistics(const StridedMatrix& matrix, Alignment alignment, const CancelToken& cancel)
    : cellCount(matrix.rowCount * matrix.columnCount) {
    const Index wordsPerRow = getWordCount(matrix.columnCount);
    std::vector<Word> maskedBits(matrix.rowCount * wordsPerRow);
    std::vector<Counts> countsByRow(matrix.rowCount);
    nonZero = ~mapRowsToMask(matrix, alignment, [&](Index row, auto values, auto zeroBits) {
        cancel.throwIfCancelled();
        countsByRow[row] =
            countRowValues(values, zeroBits, std::span(maskedBits).subspan(row * wordsPerRow, wordsPerRow));
    });
    for (const Counts& rowCounts : countsByRow)
        accumulateCounts(counts, rowCounts);
    unmasked = Mask(matrix.rowCount, matrix.columnCount, alignment, [&](Range rows, std::span<Word> words) {
        std::ranges::transform(std::span(maskedBits).subspan(rows.begin * wordsPerRow, rows.size() * wordsPerRow),
                               words.begin(), std::bit_not());
    });
}

} // namespace maskscope
