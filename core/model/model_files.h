#pragma once

#include "core/model/weights.h"
#include "core/tokenizer/tokenizer.h"

#include <QDir>

#include <functional>
#include <map>

namespace maskscope {

/// The files of a Hugging Face model, in a directory or on the hub. Loading and downloading both read a model through
/// this, so that a download rejects what loading would reject. Its functions throw Error.
struct ModelFiles {
    static ModelFiles openDirectory(const QDir& directory);

    QString location; ///< for messages
    std::function<bool(const QString& fileName)> contains;
    std::function<QJsonObject(const QString& fileName)> readJson;
    std::function<std::map<QString, TensorEntry>(const QString& fileName)> readTensorHeader;

    /// From config.json and generation_config.json.
    [[nodiscard]] ModelConfig readConfig() const;
    /// From tokenizer.json and tokenizer_config.json.
    [[nodiscard]] std::shared_ptr<const Tokenizer> readTokenizer(const Architecture& architecture) const;
    /// The safetensors files that hold the weights, which need not exist.
    [[nodiscard]] QStringList listWeightFiles() const;
    /// The tensors of all weight files, keyed by ParameterBinding::name. Checks the presence, shape and dtype of each
    /// tensor that `config` requires. Clears `config.tieWordEmbeddings` if lm_head is stored separately.
    [[nodiscard]] std::map<QString, TensorEntry> readTensorEntries(ModelConfig& config) const;
};

} // namespace maskscope
