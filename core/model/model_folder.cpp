#include "core/model/model_folder.h"

#include "core/base/parallel.h"
#include "core/formats/files.h"
#include "core/model/hub_cache.h"
#include "core/model/model_files.h"

#include <QDir>
#include <QJsonDocument>

namespace maskscope {
namespace {

bool isDownloadableName(const QString& name) {
    return isHubId(name) && !QFileInfo::exists(name);
}

QString describeMissingModel(const QString& name) {
    if (isDownloadableName(name))
        return translateText("The model %1 is neither a directory nor a complete download in the Hugging Face "
                             "cache. To download it, run: maskscope fetch %1",
                             name);
    return translateText("There is no model directory at %1. A model is a directory with config.json, "
                         "model.safetensors and tokenizer.json.",
                         name);
}

QDir findModelDirectory(const QString& name) {
    if (name == QLatin1String(builtinModelName))
        return {QStringLiteral(":/models/builtin")};
    if (!name.isEmpty() && QFileInfo(name).isDir())
        return {name};
    if (const auto snapshot = isDownloadableName(name) ? findCachedSnapshot(name) : std::nullopt)
        return {*snapshot};
    throw MissingModelError(name);
}

/// Reads `rows` of a checkpoint tensor through a buffer that fits in the CPU cache.
void readTensorRows(const ParameterBinding& parameter, const TensorEntry& entry, Range rows) {
    const Index columns = parameter.getFileShape().last();
    PackedMatrix& storage = parameter.target->getStorage();
    TensorReader reader(parameter.name, entry, rows.begin * columns);
    Matrix buffer(std::min(rows.size(), PackedMatrix::panelWidth), columns);
    for (Index row = rows.begin; row < rows.end; row += buffer.rows()) {
        const auto chunk = buffer.topRows(std::min(buffer.rows(), rows.end - row));
        reader.readValues({buffer.data(), static_cast<std::size_t>(chunk.size())});
        if (!std::isfinite(chunk.sum()))
            throwError("The tensor %1 holds NaN or an infinity.", parameter.name);
        if (parameter.isVector())
            storage.getVector().segment(parameter.columns.begin, columns) = chunk;
        else if (parameter.transposed)
            storage.setColumns(parameter.columns.begin + row, chunk);
        else
            storage.setRows(row, chunk);
    }
}

void removeModelFile(const QString& path) {
    if (QFile file(path); !file.remove())
        throwError("Cannot remove %1: %2.", path, file.errorString());
}

} // namespace

MissingModelError::MissingModelError(const QString& modelName)
    : Error(describeMissingModel(modelName)), modelName_(modelName), downloadable_(isDownloadableName(modelName)) {}

std::shared_ptr<const Model> loadModel(const QString& name, const CancelToken& cancel) {
    const ModelFiles files = ModelFiles::openDirectory(findModelDirectory(name));
    const auto model = std::make_shared<Model>();
    model->config = files.readConfig();
    const std::map<QString, TensorEntry> entries = files.readTensorEntries(model->config);
    const std::vector<ParameterBinding> tensors = bindParameters(model->config, model->weights);
    allocateTargets(tensors);

    std::vector<std::function<void()>> jobs{
        [&] { model->tokenizer = files.readTokenizer(*model->config.architecture); }};
    constexpr Index rowsPerJob = 4'096;
    for (const ParameterBinding& parameter : tensors) {
        const Index rows = parameter.isVector() ? 1 : parameter.getFileShape().first();
        for (Index row = 0; row < rows; row += rowsPerJob)
            jobs.emplace_back([&parameter, &entries, rowRange = Range{row, std::min(row + rowsPerJob, rows)}] {
                readTensorRows(parameter, entries.at(parameter.name), rowRange);
            });
    }
    parallelFor(std::ssize(jobs), 1, 1e6, [&](Range job) {
        cancel.throwIfCancelled();
        cancel.reportProgress(tr("Loading the model"), job.begin, std::ssize(jobs));
        jobs[job.begin]();
    });
    return model;
}

QStringList findReplacedFiles(const QString& directory) {
    QStringList paths;
    for (const char* fileName : {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json",
                                 "generation_config.json", "special_tokens_map.json", "added_tokens.json"})
        if (const QFileInfo file(QDir(directory).filePath(fileName)); file.exists() || file.isSymLink())
            paths.append(file.filePath());
    return paths;
}

void saveModel(Model& model, const QString& directory) {
    if (!QDir().mkpath(directory))
        throwError("Cannot create the directory %1.", directory);
    std::vector<NamedTensor> tensors;
    for (const ParameterBinding& parameter : bindParameters(model.config, model.weights)) {
        const Matrix values = parameter.target->getStorage().toMatrix();
        tensors.push_back({model.config.architecture->tensors.basePrefix + parameter.name, parameter.getFileShape(),
                           parameter.transposed ? Matrix(values.transpose()) : values});
    }
    const QString eosToken = model.tokenizer->decode(model.config.eosTokenIds);
    const QJsonObject tokenizerConfig{{"tokenizer_class", "PreTrainedTokenizerFast"}, {"eos_token", eosToken}};

    QStringList stalePaths = findReplacedFiles(directory);
    const auto writeModelFile = [&](const char* fileName, const auto& contents) {
        const QString path = QDir(directory).filePath(fileName);
        // A link's target belongs to another model, such as one in the Hugging Face cache.
        if (QFileInfo(path).isSymLink())
            removeModelFile(path);
        writeFile(path, contents);
        stalePaths.removeOne(path);
    };
    writeModelFile("model.safetensors", [&](QIODevice& file) { writeSafetensors(file, tensors); });
    writeModelFile("config.json", QJsonDocument(model.config.json).toJson());
    writeModelFile("tokenizer.json", QJsonDocument(model.tokenizer->getJson()).toJson(QJsonDocument::Compact));
    writeModelFile("tokenizer_config.json", QJsonDocument(tokenizerConfig).toJson());
    for (const QString& path : std::as_const(stalePaths))
        removeModelFile(path);
}

} // namespace maskscope
