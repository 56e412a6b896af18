#pragma once

#include "core/attention/scores.h"
#include "core/formats/strided_matrix.h"

#include <QStringList>

#include <optional>

namespace maskscope {

using SharedMatrix = std::shared_ptr<const Matrix>;

enum class SourceKind : std::uint8_t { Example, ExampleWithWeights, Model, Random, Imported };

/// The worked example, as the user may have edited it.
struct ExampleSource {
    ExampleSource();
    /// Words that stay keep their vectors, and so does a word that is retyped in place. Throws Error.
    void setSentence(const QString& sentence);

    QStringList words;
    SharedMatrix embeddings;
    SharedMatrix queryWeights;
    SharedMatrix keyWeights;
    SharedMatrix valueWeights;

    bool operator==(const ExampleSource&) const = default;
};

/// Matrices from files. Either `scores` is set, or `queries` and `keys`. The factories throw Error.
struct ImportedSource {
    static ImportedSource fromEmbeddings(const StridedMatrix& matrix);
    static ImportedSource fromScores(const StridedMatrix& matrix);
    /// The scores are their logarithms, so that the softmax reproduces the weights.
    static ImportedSource fromWeights(const StridedMatrix& matrix);
    static ImportedSource fromQueriesAndKeys(const StridedMatrix& queries, const StridedMatrix& keys,
                                             const std::optional<StridedMatrix>& values);

    [[nodiscard]] bool isEmbeddings() const { return queries && queries == keys; }

    QString name;
    QStringList queryLabels;
    QStringList keyLabels;
    SharedMatrix scores = nullptr;
    SharedMatrix queries = nullptr;
    SharedMatrix keys = nullptr;
    SharedMatrix values = nullptr;

    bool operator==(const ImportedSource&) const = default;
};

/// Where the scores come from. Every kind keeps its settings, so switching back loses nothing.
struct Source {
    SourceKind kind = SourceKind::Example;
    ExampleSource example;
    ImportedSource imported;
    Index randomTokenCount = 8;
    std::uint32_t seed = 0;

    std::optional<Scaling> scaling; ///< overrides the default of `kind`
    QStringList labels;             ///< overrides the default of `kind`
    Index queryCount = 0;           ///< if not 0, only this many last tokens are queries, as with a KV cache

    [[nodiscard]] bool isExample() const {
        return kind == SourceKind::Example || kind == SourceKind::ExampleWithWeights;
    }
    /// Throws Error if its matrices and labels are inconsistent, as in a corrupt file.
    void validate() const;
    bool operator==(const Source&) const = default;
};

struct LabelledScores {
    std::shared_ptr<const Scores> scores;
    QStringList queryLabels = {};
    QStringList keyLabels = {};
};

/// For every kind but a model. Throws Error.
LabelledScores computeSourceScores(const Source& source);

/// "0", "1", …, the labels of tokens that have none.
QStringList createIndexLabels(Index count);
/// Throws Error unless there is one label for each token.
void checkLabelCount(const QStringList& labels, Index tokenCount);

} // namespace maskscope
