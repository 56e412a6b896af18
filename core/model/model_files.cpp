#include "core/model/model_files.h"

#include "core/base/error.h"
#include "core/formats/files.h"
#include "core/model/generation_config.h"

#include <QRegularExpression>

namespace maskscope {
namespace {

/// Rejects paths, which could point outside the model's directory.
bool isSafetensorsFileName(const QString& name) {
    static const QRegularExpression syntax(QRegularExpression::anchoredPattern(R"(\w[\w.-]*\.safetensors)"));
    return syntax.match(name).hasMatch();
}

/// The name of the safetensors file, or of the index of its shards.
QString findWeightsFileName(const ModelFiles& files) {
    if (const QJsonValue value = files.readJson("config.json").value("transformers_weights"); value.isString()) {
        QString name = value.toString();
        if (!isSafetensorsFileName(name.endsWith(u".index.json") ? name.section(u'.', 0, -3) : name))
            throwError("config.json: transformers_weights must be a safetensors file name, but it is %1.",
                       quoteText(name));
        return name;
    }
    for (const char* name : {"model.safetensors", "model.safetensors.index.json"})
        if (files.contains(name))
            return name;
    throwError("%1 has no model.safetensors. Pickled weights such as pytorch_model.bin are never opened.",
               files.location);
}

QString removeBasePrefix(const QString& tensorName) {
    for (const Architecture& architecture : getArchitectures())
        if (tensorName.startsWith(architecture.tensors.basePrefix))
            return tensorName.mid(architecture.tensors.basePrefix.size());
    return tensorName;
}

void checkTensorEntries(const ModelConfig& config, const std::map<QString, TensorEntry>& entries) {
    Weights unallocatedWeights;
    for (const ParameterBinding& parameter : bindParameters(config, unallocatedWeights)) {
        const auto found = entries.find(parameter.name);
        if (found == entries.end())
            throwError("The tensor %1 is missing from the model's weights.", parameter.name);
        const TensorEntry& entry = found->second;
        if (entry.shape != parameter.getFileShape())
            throwError("The tensor %1 has the shape %2, but config.json requires %3.", parameter.name,
                       formatShape(entry.shape), formatShape(parameter.getFileShape()));
        if (!QStringList{"F32", "F16", "BF16"}.contains(entry.dtype))
            throwError("The tensor %1 has the type %2, but weights must be F32, F16 or BF16.", parameter.name,
                       entry.dtype);
    }
}

} // namespace

ModelFiles ModelFiles::openDirectory(const QDir& directory) {
    // QDir caches lazily, so threads must not share one.
    const auto getPath = [path = directory.path()](const QString& fileName) { return QDir(path).filePath(fileName); };
    const auto readHeader = [getPath](const QString& fileName) {
        QFile file;
        openForReading(file, getPath(fileName));
        return readSafetensorsHeader(file, file.fileName());
    };
    return {.location = directory.path(),
            .contains = [getPath](const QString& fileName) { return QFile::exists(getPath(fileName)); },
            .readJson = [getPath](const QString& fileName) { return readJsonObject(getPath(fileName)); },
            .readTensorHeader = readHeader};
}

ModelConfig ModelFiles::readConfig() const {
    ModelConfig config = ModelConfig::fromJson(readJson("config.json"));
    if (contains("generation_config.json"))
        applyGenerationConfig(readJson("generation_config.json"), config);
    return config;
}

std::shared_ptr<const Tokenizer> ModelFiles::readTokenizer(const Architecture& architecture) const {
    const QJsonObject json = readJson("tokenizer.json");
    if (!contains("tokenizer_config.json"))
        return std::make_shared<Tokenizer>(json);
    const QJsonObject tokenizerConfig = readJson("tokenizer_config.json");
    QString className = tokenizerConfig["tokenizer_class"].toString();
    if (className.isEmpty() || architecture.forcesTokenizerClass)
        className = architecture.tokenizerClass;
    return std::make_shared<Tokenizer>(applyTokenizerConfig(json, tokenizerConfig, className),
                                       tokenizerConfig["split_special_tokens"].toBool());
}

QStringList ModelFiles::listWeightFiles() const {
    const QString fileName = findWeightsFileName(*this);
    if (!fileName.endsWith(u".json"))
        return {fileName};
    QStringList shards;
    for (const QJsonValue shard : readJson(fileName).value("weight_map").toObject()) {
        if (!isSafetensorsFileName(shard.toString()))
            throwError("%1 names the shard %2, which is not a plain file name.", fileName, quoteText(shard.toString()));
        shards.append(shard.toString());
    }
    shards.removeDuplicates();
    return shards;
}

std::map<QString, TensorEntry> ModelFiles::readTensorEntries(ModelConfig& config) const {
    std::map<QString, TensorEntry> entries;
    for (const QString& fileName : listWeightFiles())
        for (auto& [name, entry] : readTensorHeader(fileName))
            entries[removeBasePrefix(name)] = std::move(entry);
    // Some tools save tied embeddings under the name lm_head only.
    const QString embeddings = config.architecture->tensors.tokenEmbeddings + ".weight";
    if (config.tieWordEmbeddings && !entries.contains(embeddings) && entries.contains("lm_head.weight"))
        entries[embeddings] = entries.extract("lm_head.weight").mapped();
    // transformers does not tie an output matrix that the checkpoint stores separately.
    config.tieWordEmbeddings = config.tieWordEmbeddings && !entries.contains("lm_head.weight");
    checkTensorEntries(config, entries);
    return entries;
}

} // namespace maskscope
