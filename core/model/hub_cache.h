#pragma once

#include <QDir>

#include <optional>

namespace maskscope {

// The cache that Hugging Face's own tools use:
// models--OWNER--NAME/{blobs/HASH, snapshots/COMMIT/FILE, refs/main}

/// Whether `name` has the form "owner/name" or "name".
bool isHubId(const QString& name);

/// The directory of one repository under HF_HUB_CACHE, HF_HOME or the default location. It need not exist.
QDir getRepositoryDirectory(const QString& hubId);

/// A snapshot that has the configuration, the tokenizer and all weights: that of the main branch, or else another.
std::optional<QString> findCachedSnapshot(const QString& hubId);

/// The ids of cached models that have weights and a tokenizer, and whose configuration is supported.
QStringList listCachedModels();

} // namespace maskscope
