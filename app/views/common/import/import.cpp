#include "app/views/common/import/import.h"

#include "app/views/check/check_settings.h"
#include "app/views/common/scene_edits.h"
#include "app/views/registry.h"
#include "core/diagnosis/mask_import.h"
#include "core/diagnosis/value_statistics.h"

namespace maskscope {
namespace {

QStringList getConventionalArrayNames(ImportRole role) {
    switch (role) {
    case ImportRole::MaskToCheck:
    case ImportRole::Mask: return {"mask", "attn_mask", "attention_mask"};
    case ImportRole::Scores: return {"scores"};
    case ImportRole::Weights: return {"weights", "attn_weights", "attention", "attentions"};
    case ImportRole::Embeddings: return {"embeddings"};
    case ImportRole::Keys: return {"k", "key", "keys"};
    case ImportRole::Values: return {"v", "value", "values"};
    default: return {"q", "query", "queries"};
    }
}

void applyImportedSource(SceneInput& input, const ImportedSource& imported) {
    input.navigation.viewId = exploreViewId;
    input.scene.source.imported = imported;
    setSourceKind(input, SourceKind::Imported);
}

/// Q, K and V may be imported one file at a time. A missing or mismatched Q or K becomes a copy of the other.
void applyImportedVectors(SceneInput& input, const ImportedSource& imported, ImportRole role) {
    ImportedSource source = input.scene.source.imported;
    const SharedMatrix& vectors = imported.queries;
    source.name = tr("Imported Q, K, V");
    if (role == ImportRole::Values) {
        if (!source.keys)
            throwError("Import the queries and keys before the values.");
        source.values = vectors;
    } else if (!source.keys || source.keys->cols() != vectors->cols()) {
        source = {};
        source.name = translateText("Q = K = %1", imported.name);
        source.queryLabels = source.keyLabels = imported.queryLabels;
        source.queries = vectors;
        source.keys = std::make_shared<const Matrix>(*vectors);
    } else if (role == ImportRole::Queries) {
        source.queries = vectors;
        source.queryLabels = imported.queryLabels;
    } else {
        source.keys = vectors;
        source.keyLabels = imported.queryLabels;
        if (source.values && source.values->rows() != vectors->rows())
            source.values = nullptr;
    }
    applyImportedSource(input, source);
}

ImportedSource importQueriesKeysValues(const MatrixFile& file, const Shape& indices) {
    const auto readRole = [&](ImportRole role) {
        const NdArray* array = file.findArray(getConventionalArrayNames(role));
        return array != nullptr ? std::optional(array->sliceMatrix(indices, ShapeHint::Any)) : std::nullopt;
    };
    const auto queries = readRole(ImportRole::Queries);
    const auto keys = readRole(ImportRole::Keys);
    if (!queries || !keys)
        throwError("%1 requires arrays named q and k.", file.name);
    return ImportedSource::fromQueriesAndKeys(*queries, *keys, readRole(ImportRole::Values));
}

} // namespace

ShapeHint getShapeHint(ImportRole role) {
    using enum ImportRole;
    const bool isQueryByKey = role == MaskToCheck || role == Mask || role == Scores || role == Weights;
    return isQueryByKey ? ShapeHint::PreferSquare : ShapeHint::Any;
}

const NdArray* findArrayForRole(const MatrixFile& file, ImportRole role) {
    return file.arrays.size() == 1 ? file.arrays.data() : file.findArray(getConventionalArrayNames(role));
}

ImportRole inferImportRole(const MatrixFile& file, const NdArray& array) {
    if (file.findArray(getConventionalArrayNames(ImportRole::Queries)) != nullptr &&
        file.findArray(getConventionalArrayNames(ImportRole::Keys)) != nullptr)
        return ImportRole::QueriesKeysValues;
    for (const ImportRole role : {ImportRole::MaskToCheck, ImportRole::Scores, ImportRole::Weights,
                                  ImportRole::Embeddings, ImportRole::Queries, ImportRole::Keys, ImportRole::Values})
        if (getConventionalArrayNames(role).contains(array.name, Qt::CaseInsensitive))
            return role;
    const StridedMatrix matrix =
        array.sliceMatrix(Shape(array.getBatchShape(ShapeHint::PreferSquare).size(), 0), ShapeHint::PreferSquare);
    const ValueStatistics::Counts counts = ValueStatistics(matrix, Alignment::BottomRight).counts;
    if (counts.others == 0 || counts.nans > 0 || counts.minOther == counts.maxOther)
        return ImportRole::MaskToCheck;
    if (matrix.rowCount != matrix.columnCount && counts.masked == 0 && counts.zeros == 0)
        return ImportRole::Embeddings;
    return counts.masked == 0 && counts.minOther > 0 && counts.maxOther < 1 ? ImportRole::Weights : ImportRole::Scores;
}

void applyImportedMask(SceneInput& input, const SharedMask& mask) {
    input.scene.masking.rule = createRuleFromMask(mask);
    if (usesModel(input))
        return;
    input.navigation.viewId = exploreViewId;
    Source& source = input.scene.source;
    const bool isSquare = mask->getQueryCount() == mask->getKeyCount();
    if (source.kind == SourceKind::Model || source.kind == SourceKind::Imported ||
        (source.isExample() && isSquare && source.example.words.size() == mask->getKeyCount()))
        return;
    setSourceKind(input, SourceKind::Random);
    source.randomTokenCount = mask->getKeyCount();
    source.queryCount = isSquare || mask->getQueryCount() == 1 ? 0 : mask->getQueryCount();
}

PreparedImport prepareImport(const MatrixFile& file, const NdArray& array, const Shape& indices, ImportRole role) {
    const auto createSourceImport = [](const ImportedSource& imported) {
        return PreparedImport{[imported](SceneInput& input) { applyImportedSource(input, imported); }};
    };
    if (role == ImportRole::QueriesKeysValues)
        return createSourceImport(importQueriesKeysValues(file, indices));
    const StridedMatrix matrix = array.sliceMatrix(indices, getShapeHint(role));
    switch (role) {
    case ImportRole::MaskToCheck:
        return {[checked = std::make_shared<const StridedMatrix>(matrix)](SceneInput& input) {
            input.scene.viewSettings.edit<CheckSettings>().setMatrix(checked);
            input.navigation.findingIndex = 0;
            input.navigation.viewId = checkViewId;
        }};
    case ImportRole::Mask: {
        const ImportedMask imported = importMask(matrix);
        const QString hint = imported.mask->hasBias() ? tr("Its visible values are added to the scores.")
                                                      : tr("For the opposite, type ~imported as the mask.");
        return {[mask = imported.mask](SceneInput& input) { applyImportedMask(input, mask); },
                imported.note + u' ' + hint};
    }
    case ImportRole::Scores: return createSourceImport(ImportedSource::fromScores(matrix));
    case ImportRole::Weights:
        return {[weights = ImportedSource::fromWeights(matrix)](SceneInput& input) {
            applyImportedSource(input, weights);
            setMaskExpression(input.scene, "none"); // weights already show the effect of their own mask
        }};
    case ImportRole::Embeddings: return createSourceImport(ImportedSource::fromEmbeddings(matrix));
    default:
        return {[role, imported = ImportedSource::fromEmbeddings(matrix)](SceneInput& input) {
            applyImportedVectors(input, imported, role);
        }};
    }
}

} // namespace maskscope
