#include "app/document/source.h"

#include "core/attention/worked_example.h"
#include "core/base/limits.h"
#include "core/base/random.h"
#include "core/formats/number_text.h"

namespace maskscope {
namespace {

SharedMatrix toSharedMatrix(Matrix matrix) {
    return std::make_shared<const Matrix>(std::move(matrix));
}

/// For a word that the user adds: two decimals from 0 to 1, like the example's own.
Vector createDefaultEmbedding(Index position) {
    const WorkedExample original;
    if (position < original.embeddings.rows())
        return original.embeddings.row(position);
    Random random(static_cast<std::uint32_t>(position));
    Vector vector(original.embeddings.cols());
    for (float& value : vector)
        value = static_cast<float>(random.nextIndex(100)) / 100;
    return vector;
}

/// Throws Error at the first cell for which `isValid` fails.
Matrix toValidatedMatrix(const StridedMatrix& matrix, bool (*isValid)(float), const QString& requirement) {
    Matrix values = matrix.toFloatMatrix();
    const float* const end = values.data() + values.size();
    if (const float* invalid = std::find_if_not(std::as_const(values).data(), end, isValid); invalid != end)
        throwError("%1, row %2, column %3 is %4; %5.", matrix.name, (invalid - values.data()) / matrix.columnCount + 1,
                   (invalid - values.data()) % matrix.columnCount + 1,
                   std::isnan(*invalid) ? QStringLiteral("NaN") : formatRoundTrip(*invalid), requirement);
    return values;
}

SharedMatrix toFiniteMatrix(const StridedMatrix& matrix) {
    return toSharedMatrix(
        toValidatedMatrix(matrix, [](float value) { return std::isfinite(value); }, tr("every value must be finite")));
}

ImportedSource createScoresSource(const StridedMatrix& matrix, Matrix scores) {
    const bool sharesLabels = matrix.columnLabels.isEmpty() && matrix.rowCount == matrix.columnCount;
    return {.name = matrix.name,
            .queryLabels = matrix.rowLabels,
            .keyLabels = sharesLabels ? matrix.rowLabels : matrix.columnLabels,
            .scores = toSharedMatrix(std::move(scores))};
}

Matrix sliceLastRows(const Matrix& matrix, Index count) {
    if (count > matrix.rows())
        throwError("The query count (%1) exceeds the row count of the source (%2).", count, matrix.rows());
    return matrix.bottomRows(count == 0 ? matrix.rows() : count);
}

Scores computeExampleScores(const Source& source) {
    const ExampleSource& example = source.example;
    const Matrix& tokens = *example.embeddings;
    if (source.kind == SourceKind::Example)
        return Scores::fromQueriesAndKeys(sliceLastRows(tokens, source.queryCount), tokens, tokens,
                                          source.scaling.value_or(Scaling::None));
    return Scores::fromQueriesAndKeys(sliceLastRows(tokens, source.queryCount) * example.queryWeights->transpose(),
                                      tokens * example.keyWeights->transpose(),
                                      tokens * example.valueWeights->transpose(),
                                      source.scaling.value_or(Scaling::SquareRoot));
}

Scores computeRandomScores(const Source& source) {
    constexpr Index headDim = 8;
    const Index keyCount = source.randomTokenCount;
    const Index queryCount = source.queryCount == 0 ? keyCount : source.queryCount;
    checkTokenCount(keyCount);
    checkTokenCount(queryCount);
    const auto createVectors = [&](std::uint32_t stream, Index count) {
        return Random(source.seed, stream).nextNormalMatrix(count, headDim);
    };
    return Scores::fromQueriesAndKeys(sliceLastRows(createVectors(0, std::max(queryCount, keyCount)), queryCount),
                                      createVectors(1, keyCount), createVectors(2, keyCount),
                                      source.scaling.value_or(Scaling::SquareRoot));
}

Scores computeImportedScores(const Source& source) {
    const ImportedSource& imported = source.imported;
    if (imported.scores && source.scaling == Scaling::SquareRoot)
        throwError("Scale “sqrt” requires query and key vectors; imported scores have no head dimension.");
    if (imported.scores)
        return Scores::fromMatrix(source.queryCount == 0
                                      ? imported.scores
                                      : toSharedMatrix(sliceLastRows(*imported.scores, source.queryCount)));
    return Scores::fromQueriesAndKeys(
        sliceLastRows(*imported.queries, source.queryCount), *imported.keys,
        imported.values ? *imported.values : Matrix(),
        source.scaling.value_or(imported.isEmbeddings() ? Scaling::None : Scaling::SquareRoot));
}

} // namespace

ExampleSource::ExampleSource() {
    // Shared by all instances, so that unedited examples compare equal.
    static const WorkedExample original;
    static const std::array matrices{toSharedMatrix(original.embeddings), toSharedMatrix(original.queryWeights),
                                     toSharedMatrix(original.keyWeights), toSharedMatrix(original.valueWeights)};
    words = original.words;
    embeddings = matrices[0];
    queryWeights = matrices[1];
    keyWeights = matrices[2];
    valueWeights = matrices[3];
}

void ExampleSource::setSentence(const QString& sentence) {
    const QStringList newWords = sentence.simplified().split(u' ', Qt::SkipEmptyParts);
    if (newWords.isEmpty())
        throwError("The text is empty. Type at least one word.");
    checkTokenCount(newWords.size());
    if (newWords == words)
        return;
    const Index suffixLength =
        std::mismatch(newWords.rbegin(), newWords.rend(), words.crbegin(), words.crend()).first - newWords.rbegin();
    Matrix vectors(newWords.size(), embeddings->cols());
    vectors.bottomRows(suffixLength) = embeddings->bottomRows(suffixLength);
    for (Index index = 0; index < newWords.size() - suffixLength; ++index) {
        const Index position = suffixLength == 0 ? index : newWords.size() + words.size();
        vectors.row(index) =
            index < words.size() - suffixLength ? Vector(embeddings->row(index)) : createDefaultEmbedding(position);
    }
    words = newWords;
    embeddings = toSharedMatrix(vectors);
}

ImportedSource ImportedSource::fromEmbeddings(const StridedMatrix& matrix) {
    ImportedSource source{matrix.name, matrix.rowLabels, matrix.rowLabels};
    source.queries = source.keys = source.values = toFiniteMatrix(matrix);
    return source;
}

ImportedSource ImportedSource::fromScores(const StridedMatrix& matrix) {
    if (matrix.dtype == DType::Bool)
        throwError("%1 has dtype bool, so it is a mask and not scores.", matrix.name);
    const auto isScore = [](float value) { return value < -minusInfinity; };
    return createScoresSource(matrix, toValidatedMatrix(matrix, isScore, tr("a score must be a finite number or −∞")));
}

ImportedSource ImportedSource::fromWeights(const StridedMatrix& matrix) {
    const Matrix weights = toValidatedMatrix(
        matrix, [](float value) { return value >= 0 && value <= 1.01F; }, tr("a weight must be between 0 and 1"));
    const double tolerance = 0.011 + 5e-5 * static_cast<double>(matrix.columnCount);
    for (Index row = 0; row < matrix.rowCount; ++row)
        if (const double sum = weights.row(row).cast<double>().sum(); sum != 0 && std::abs(sum - 1) > tolerance)
            throwError("%1, row %2 sums to %3, but a row of softmax weights must sum to 1.", matrix.name, row + 1, sum);
    ImportedSource source =
        createScoresSource(matrix, weights.unaryExpr([](float weight) { return std::log(weight); }));
    source.name = translateText("log of %1", matrix.name);
    return source;
}

ImportedSource ImportedSource::fromQueriesAndKeys(const StridedMatrix& queries, const StridedMatrix& keys,
                                                  const std::optional<StridedMatrix>& values) {
    ImportedSource source{queries.name, queries.rowLabels, keys.rowLabels};
    source.queries = toFiniteMatrix(queries);
    source.keys = toFiniteMatrix(keys);
    source.values = values ? toFiniteMatrix(*values) : nullptr;
    return source;
}

void Source::validate() const {
    if (!example.embeddings || !example.queryWeights || !example.keyWeights || !example.valueWeights)
        throwError("source.example: embeddings, query_weights, key_weights and value_weights must not be null.");
    const Matrix& embeddings = *example.embeddings;
    if (embeddings.rows() != example.words.size())
        throwError("source.example: embeddings has %1 rows, but words has %2 entries.", embeddings.rows(),
                   example.words.size());
    for (const SharedMatrix& weights : {example.queryWeights, example.keyWeights, example.valueWeights})
        if (weights->cols() != embeddings.cols())
            throwError("source.example: a weight matrix has %1 columns, but embeddings has %2.", weights->cols(),
                       embeddings.cols());
    if (!imported.scores && !(imported.queries && imported.keys)) {
        if (kind == SourceKind::Imported || !imported.name.isEmpty())
            throwError("source.imported requires either scores, or queries and keys.");
        return;
    }
    if (!imported.queryLabels.isEmpty())
        checkLabelCount(imported.queryLabels, (imported.scores ? imported.scores : imported.queries)->rows());
    if (!imported.keyLabels.isEmpty())
        checkLabelCount(imported.keyLabels, imported.scores ? imported.scores->cols() : imported.keys->rows());
}

QStringList createIndexLabels(Index count) {
    QStringList labels;
    for (Index index = 0; index < count; ++index)
        labels.append(QString::number(index));
    return labels;
}

void checkLabelCount(const QStringList& labels, Index tokenCount) {
    if (labels.size() != tokenCount)
        throwError("The number of labels (%1) must equal the number of tokens (%2).", labels.size(), tokenCount);
}

LabelledScores computeSourceScores(const Source& source) {
    LabelledScores result;
    if (source.isExample())
        result = {.scores = std::make_shared<Scores>(computeExampleScores(source)), .keyLabels = source.example.words};
    else if (source.kind == SourceKind::Random)
        result = {std::make_shared<Scores>(computeRandomScores(source))};
    else
        result = {std::make_shared<Scores>(computeImportedScores(source)), source.imported.queryLabels,
                  source.imported.keyLabels};

    const Index queryCount = result.scores->getQueryCount();
    const Index keyCount = result.scores->getKeyCount();
    if (source.labels.size() == queryCount && queryCount != keyCount) {
        result.queryLabels = source.labels;
    } else if (!source.labels.isEmpty()) {
        checkLabelCount(source.labels, keyCount);
        result.keyLabels = source.labels;
        if (queryCount <= keyCount)
            result.queryLabels = source.labels;
    }
    if (result.keyLabels.isEmpty())
        result.keyLabels = createIndexLabels(keyCount);
    if (result.queryLabels.isEmpty())
        result.queryLabels = queryCount <= keyCount ? result.keyLabels : createIndexLabels(queryCount);
    result.queryLabels = result.queryLabels.last(queryCount);
    return result;
}

} // namespace maskscope
