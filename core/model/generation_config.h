#pragma once

#include "core/model/config.h"

namespace maskscope {

/// Sets `eosTokenIds` and `ignoredGenerationSettings` from the contents of generation_config.json or config.json.
void applyGenerationConfig(const QJsonObject& json, ModelConfig& config);

/// A sentence that names `config.ignoredGenerationSettings`; empty if there are none.
QString describeIgnoredSettings(const ModelConfig& config);

} // namespace maskscope
