#pragma once

#include "core/kernels/packed_matrix.h"

#include <cstdint>
#include <memory>

namespace maskscope {

enum class Scaling : std::uint8_t { None, SquareRoot };

/// The factor on Q·Kᵀ for query and key vectors of length `headDim`.
float computeScoreScale(Scaling scaling, Index headDim);

/// scores = scale × Q·Kᵀ, for the keys from `firstKey` (a multiple of the panel width) that fit in `scores`.
void computeScores(const MatrixView& queries, const PackedMatrix& keysTransposed, float scale,
                   const MutableMatrixView& scores, Index firstKey = 0);

/// One head's raw scores and its value vectors. Rows are computed on demand, so memory is linear in the sequence
/// length, unless the scores come from a matrix. The factories throw Error.
class Scores {
public:
    /// Q = K = V = `embeddings`.
    static Scores fromEmbeddings(const Matrix& embeddings, Scaling scaling = Scaling::None);
    /// `values` may be empty.
    static Scores fromQueriesAndKeys(Matrix queries, Matrix keys, Matrix values = {},
                                     Scaling scaling = Scaling::SquareRoot);
    static Scores fromMatrix(std::shared_ptr<const Matrix> scores);

    /// The same scores for the first `queryCount` rows and `keyCount` columns only.
    [[nodiscard]] Scores slicePrefix(Index queryCount, Index keyCount) const;

    [[nodiscard]] Index getQueryCount() const { return queryCount_; }
    [[nodiscard]] Index getKeyCount() const { return keyCount_; }
    [[nodiscard]] bool hasVectors() const { return !matrix_; }
    [[nodiscard]] bool hasValues() const { return values_.size() > 0; }
    [[nodiscard]] const Matrix& getQueries() const { return queries_; }
    [[nodiscard]] const Matrix& getKeys() const { return keys_; }
    [[nodiscard]] const Matrix& getValues() const { return values_; }
    [[nodiscard]] float getScale() const { return scale_; }

    /// Requires `!hasVectors()`.
    [[nodiscard]] std::span<const float> getMatrixRow(Index row) const {
        return getRowSpan(*matrix_, row).first(keyCount_);
    }
    /// Fills `out` with the rows from `firstRow`.
    void computeRows(Index firstRow, MutableMatrixView out) const;
    /// context = weights · V.
    [[nodiscard]] Matrix computeContext(const MatrixView& weights) const;

private:
    Index queryCount_ = 0;
    Index keyCount_ = 0;
    float scale_ = 1;
    Matrix queries_;
    Matrix keys_;
    Matrix values_;
    PackedMatrix keysTransposed_;
    PackedMatrix packedValues_;
    std::shared_ptr<const Matrix> matrix_;
};

} // namespace maskscope
