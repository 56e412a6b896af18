#include "core/attention/scores.h"

#include "core/base/limits.h"
#include "core/kernels/multiply.h"

#include <cmath>

namespace maskscope {
namespace {

void checkRowsAreFinite(const Matrix& matrix, const QString& name) {
    for (Index row = 0; row < matrix.rows(); ++row)
        if (!matrix.row(row).allFinite())
            throwError("Row %1 of the %2 contains NaN or an infinity.", row, name);
}

} // namespace

float computeScoreScale(Scaling scaling, Index headDim) {
    return scaling == Scaling::None ? 1 : static_cast<float>(1 / std::sqrt(static_cast<double>(headDim)));
}

void computeScores(const MatrixView& queries, const PackedMatrix& keysTransposed, float scale,
                   const MutableMatrixView& scores, Index firstKey) {
    multiplyMatrices(queries, keysTransposed, scores, {.scale = scale, .firstColumn = firstKey});
}

Scores Scores::fromEmbeddings(const Matrix& embeddings, Scaling scaling) {
    checkRowsAreFinite(embeddings, tr("embeddings"));
    return fromQueriesAndKeys(embeddings, embeddings, embeddings, scaling);
}

Scores Scores::fromQueriesAndKeys(Matrix queries, Matrix keys, Matrix values, Scaling scaling) {
    checkTokenCount(queries.rows());
    checkTokenCount(keys.rows());
    if (queries.cols() != keys.cols() || keys.cols() == 0)
        throwError("Query dimension (%1) must equal key dimension (%2) and be positive.", queries.cols(), keys.cols());
    if (values.size() > 0 && values.rows() != keys.rows())
        throwError("Key count (%1) must equal value count (%2).", keys.rows(), values.rows());
    checkRowsAreFinite(queries, tr("queries"));
    checkRowsAreFinite(keys, tr("keys"));
    checkRowsAreFinite(values, tr("values"));
    const auto computeMaxNorm = [](const Matrix& vectors) {
        return vectors.cast<double>().rowwise().norm().maxCoeff();
    };
    if (computeMaxNorm(queries) * computeMaxNorm(keys) > static_cast<double>(std::numeric_limits<float>::max()))
        throwError("The query and key norms are so large that dot products can overflow float32.");

    Scores scores;
    scores.queryCount_ = queries.rows();
    scores.keyCount_ = keys.rows();
    scores.scale_ = computeScoreScale(scaling, keys.cols());
    scores.keysTransposed_.assignTransposed(keys);
    scores.packedValues_.assign(values);
    scores.queries_ = std::move(queries);
    scores.keys_ = std::move(keys);
    scores.values_ = std::move(values);
    return scores;
}

Scores Scores::fromMatrix(std::shared_ptr<const Matrix> scores) {
    checkTokenCount(scores->rows());
    checkTokenCount(scores->cols());
    // −∞ is allowed: scores are often saved with a mask already in them.
    for (Index row = 0; row < scores->rows(); ++row)
        if (!(scores->row(row).array() < -minusInfinity).all())
            throwError("Row %1 of the scores contains NaN or +∞.", row);
    Scores result;
    result.queryCount_ = scores->rows();
    result.keyCount_ = scores->cols();
    result.matrix_ = std::move(scores);
    return result;
}

Scores Scores::slicePrefix(Index queryCount, Index keyCount) const {
    const Index valueCount = hasValues() ? keyCount : 0;
    Scores prefix;
    if (hasVectors())
        prefix = fromQueriesAndKeys(queries_.topRows(queryCount), keys_.topRows(keyCount), values_.topRows(valueCount));
    prefix.queryCount_ = queryCount;
    prefix.keyCount_ = keyCount;
    prefix.scale_ = scale_;
    prefix.matrix_ = matrix_;
    return prefix;
}

void Scores::computeRows(Index firstRow, MutableMatrixView out) const {
    if (matrix_)
        out = matrix_->block(firstRow, 0, out.rows(), keyCount_);
    else
        computeScores(queries_.middleRows(firstRow, out.rows()), keysTransposed_, scale_, out);
}

Matrix Scores::computeContext(const MatrixView& weights) const {
    Matrix context(weights.rows(), values_.cols());
    if (hasValues())
        multiplyMatrices(weights, packedValues_, context);
    return context;
}

} // namespace maskscope
