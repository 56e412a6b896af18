#include "core/attention/pooled_attention.h"

#include "core/base/parallel.h"
#include "core/mask/row_evaluator.h"

namespace maskscope {
namespace {

bool isWeightStage(Stage stage) {
    return stage == Stage::Weights || stage == Stage::UnmaskedWeights;
}

float selectMaxAbs(float a, float b) {
    return std::abs(b) > std::abs(a) ? b : a;
}

/// Pools rows into one row of blocks. It reduces each column first, which vectorizes, and then adjacent columns once.
class RowPooler {
public:
    RowPooler(Index width, bool isSigned) : pooled_(width), isSigned_(isSigned) {}

    void addRow(std::span<const float> values) {
        const Eigen::Map<const Vector> row(values.data(), pooled_.size());
        if (std::exchange(isEmpty_, false))
            pooled_ = row;
        else if (isSigned_)
            pooled_ = pooled_.binaryExpr(row, [](float a, float b) { return selectMaxAbs(a, b); });
        else
            simd::accumulateMax(values, getRowSpan(pooled_, 0));
    }

    void writeBlocks(Index columnsPerBlock, std::span<float> blocks) {
        isEmpty_ = true;
        if (isSigned_)
            poolColumns(columnsPerBlock, blocks, selectMaxAbs);
        else
            poolColumns(columnsPerBlock, blocks, [](float a, float b) { return std::max(a, b); });
    }

private:
    /// The blocks are the inner loop, which is long and has no loop-carried dependency.
    template <typename Combine>
    void poolColumns(Index step, std::span<float> blocks, Combine combine) const {
        const float* cells = pooled_.data();
        for (Index block = 0; block < std::ssize(blocks); ++block)
            blocks[block] = cells[block * step];
        for (Index offset = 1; offset < step; ++offset)
            for (Index block = 0, count = divideRoundingUp(pooled_.size() - offset, step); block < count; ++block)
                blocks[block] = combine(blocks[block], cells[block * step + offset]);
    }

    Vector pooled_;
    bool isSigned_;
    bool isEmpty_ = true;
};

/// `anyVisible` and `allVisible` are the OR and the AND of the mask rows of one block row.
void poolBits(std::span<const Word> anyVisible, std::span<const Word> allVisible, const PoolingGrid& grid,
              std::span<float> out) {
    const Index end = grid.region.keys.end;
    for (Index block = 0, key = grid.region.keys.begin; key < end;) {
        // Most blocks lie in a word that is all visible or all hidden, and are filled together.
        const Index firstWord = key / wordBits;
        const Index uniformBlockCount = (std::min(end, (firstWord + 1) * wordBits) - key) / grid.keysPerBlock;
        if (uniformBlockCount > 0 && (anyVisible[firstWord] == 0 || allVisible[firstWord] == ~Word{0})) {
            std::fill_n(out.begin() + block, uniformBlockCount, anyVisible[firstWord] == 0 ? 0.0F : 1.0F);
            block += uniformBlockCount;
            key += uniformBlockCount * grid.keysPerBlock;
            continue;
        }
        const Range keys{key, std::min(key + grid.keysPerBlock, end)};
        Word visible = 0;
        Word hidden = 0;
        for (Index word = firstWord; word * wordBits < keys.end; ++word) {
            visible |= anyVisible[word] & getBitsInRange(keys, word);
            hidden |= ~allVisible[word] & getBitsInRange(keys, word);
        }
        const float visibleLevel = hidden == 0 ? 1 : 0.5F;
        out[block++] = visible == 0 ? 0 : visibleLevel;
        key = keys.end;
    }
}

void poolMask(const Mask& mask, Range rows, const PoolingGrid& grid, std::span<float> out) {
    std::vector<Word> anyVisible(getWordCount(mask.getKeyCount()), 0);
    std::vector<Word> allVisible(anyVisible.size(), ~Word{0});
    for (Index row = rows.begin; row < rows.end; ++row) {
        const std::span<const Word> words = mask.getRow(row);
        for (std::size_t word = 0; word < words.size(); ++word) {
            anyVisible[word] |= words[word];
            allVisible[word] &= words[word];
        }
    }
    poolBits(anyVisible, allVisible, grid, out);
}

/// Fills `blockRows` of the matrices of `pooled`, which are already sized. Returns the maximum hidden weight.
float poolBlockRows(const Attention& attention, Range blockRows, PooledAttention& pooled) {
    constexpr Index scoreChunkRowCount = 6; // one tile of the matrix product
    const PoolingGrid& grid = pooled.grid;
    const auto [regionRows, regionKeys] = grid.region;
    const auto getFirstRow = [&](Index block) {
        return std::min(regionRows.begin + block * grid.rowsPerBlock, regionRows.end);
    };
    std::map<Stage, RowPooler> poolers;
    for (const auto& [stage, blocks] : pooled.stages)
        if (stage != Stage::Mask)
            poolers.try_emplace(stage, regionKeys.size(), !isWeightStage(stage));

    const Range rows{getFirstRow(blockRows.begin), getFirstRow(blockRows.end)};
    Matrix scores;
    Vector values(attention.getKeyCount());
    float maxHiddenWeight = 0;
    for (Index block = blockRows.begin; block < blockRows.end; ++block) {
        for (Index row = getFirstRow(block); row < getFirstRow(block + 1); ++row) {
            const Index chunkRow = (row - rows.begin) % scoreChunkRowCount;
            if (chunkRow == 0 && !poolers.empty())
                scores = attention.computeScoreRows({row, std::min(row + scoreChunkRowCount, rows.end)});
            for (auto& [stage, pooler] : poolers) {
                attention.computeRow(stage, row, getRowSpan(scores, chunkRow), getRowSpan(values, 0));
                // A fill of −∞ would be the maximum absolute value of every block that has a hidden cell.
                if (stage == Stage::MaskedScores && !grid.isFullResolution())
                    zeroHiddenCells(getRowSpan(values, 0), attention.getMask().getRow(row));
                pooler.addRow(getRowSpan(values, 0).subspan(regionKeys.begin, regionKeys.size()));
                if (isWeightStage(stage))
                    pooled.rowSums.at(stage)[row - regionRows.begin] = values.sum();
                if (stage == Stage::Weights && !attention.getMaskingConfig().isExact()) {
                    Vector visibleWeights = values;
                    zeroHiddenCells(getRowSpan(visibleWeights, 0), attention.getMask().getRow(row));
                    maxHiddenWeight = std::max(maxHiddenWeight, (values - visibleWeights).maxCoeff());
                }
            }
        }
        for (auto& [stage, pooler] : poolers)
            pooler.writeBlocks(grid.keysPerBlock, getRowSpan(pooled.stages.at(stage), block));
        poolMask(attention.getMask(), {getFirstRow(block), getFirstRow(block + 1)}, grid,
                 getRowSpan(pooled.stages.at(Stage::Mask), block));
    }
    return maxHiddenWeight;
}

} // namespace

PoolingGrid PoolingGrid::fromRegion(const Region& region, Index resolution, const Region& fullRegion) {
    const Index rowsPerBlock = divideRoundingUp(region.rows.size(), resolution);
    const Index keysPerBlock = divideRoundingUp(region.keys.size(), resolution);
    const auto alignRange = [](Range range, Index step, Range bounds) {
        return Range{range.begin / step * step, std::min(divideRoundingUp(range.end, step) * step, bounds.end)};
    };
    const Range rows = alignRange(region.rows, rowsPerBlock, fullRegion.rows);
    return {{rows, alignRange(region.keys, keysPerBlock, fullRegion.keys)}, rowsPerBlock, keysPerBlock};
}

PooledAttention computePooledAttention(const Attention& attention, const PoolingGrid& grid,
                                       const std::vector<Stage>& stages, const CancelToken& cancel) {
    PooledAttention pooled{.grid = grid};
    pooled.stages[Stage::Mask].resize(grid.getRowCount(), grid.getColumnCount());
    for (const Stage stage : stages) {
        attention.checkStage(stage);
        pooled.stages[stage].resize(grid.getRowCount(), grid.getColumnCount());
        if (isWeightStage(stage))
            pooled.rowSums[stage].resize(grid.region.rows.size());
    }
    const Index chunkSize = divideRoundingUp(48, grid.rowsPerBlock);
    Vector maxHiddenWeights(divideRoundingUp(grid.getRowCount(), chunkSize));
    const auto costNs =
        static_cast<double>(grid.region.rows.size() * attention.getKeyCount() * attention.getHeadCount());
    parallelFor(grid.getRowCount(), chunkSize, costNs, [&](Range blockRows) {
        cancel.throwIfCancelled();
        maxHiddenWeights[blockRows.begin / chunkSize] = poolBlockRows(attention, blockRows, pooled);
    });
    pooled.maxHiddenWeight = maxHiddenWeights.maxCoeff();
    return pooled;
}

Matrix sampleMask(const MaskRule& rule, const PoolingGrid& grid) {
    const auto [rows, keys] = grid.region;
    const Index firstPosition = rule.getFirstPosition(rows.end, keys.end);
    const RowEvaluator evaluator(rule, {firstPosition, firstPosition + rows.end}, keys.end);
    RowEvaluator::Scratch scratch;
    std::vector<Word> row(getWordCount(keys.end));
    Matrix pooledValues(grid.getRowCount(), grid.getColumnCount());
    for (Index block = 0; block < grid.getRowCount(); ++block) {
        evaluator.evaluateRow(firstPosition + block * grid.rowsPerBlock, row, scratch);
        poolBits(row, row, grid, getRowSpan(pooledValues, block));
    }
    return pooledValues;
}

Matrix poolMaxAbs(const MatrixView& values, Index rowsPerBlock, Index columnsPerBlock) {
    Matrix result(divideRoundingUp(values.rows(), rowsPerBlock), divideRoundingUp(values.cols(), columnsPerBlock));
    RowPooler pooler(values.cols(), /*isSigned=*/true);
    for (Index row = 0; row < values.rows(); ++row) {
        pooler.addRow(getRowSpan(values, row));
        if ((row + 1) % rowsPerBlock == 0 || row + 1 == values.rows())
            pooler.writeBlocks(columnsPerBlock, getRowSpan(result, row / rowsPerBlock));
    }
    return result;
}

} // namespace maskscope
