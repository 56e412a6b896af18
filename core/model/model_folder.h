#pragma once

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/model/model.h"

namespace maskscope {

/// The name of the model that is compiled into the library.
inline constexpr auto builtinModelName = "builtin";

/// A model name that is neither a directory nor a model in the Hugging Face cache.
class MissingModelError : public Error {
public:
    explicit MissingModelError(const QString& modelName);

    [[nodiscard]] QString getModelName() const { return modelName_; }
    /// Whether the name is a valid hub id and not a path.
    [[nodiscard]] bool isDownloadable() const { return downloadable_; }

private:
    QString modelName_;
    bool downloadable_;
};

/// Loads `builtin`, a Hugging Face model directory, or a hub id that is already in the user's cache. Never uses the
/// network. Throws MissingModelError if `name` is none of these, or Error.
std::shared_ptr<const Model> loadModel(const QString& name, const CancelToken& cancel = {});

/// The paths of the existing files in `directory` that saveModel would overwrite or remove.
QStringList findReplacedFiles(const QString& directory);

/// Writes a Trainer's model as a directory that transformers can load. Removes the settings files of an earlier model
/// there, which would otherwise apply to this one. Throws Error.
void saveModel(Model& model, const QString& directory);

} // namespace maskscope
