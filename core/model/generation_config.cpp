#include "core/model/generation_config.h"

#include "core/base/translation.h"

namespace maskscope {
namespace {

/// The settings that change the tokens of transformers' generate(), grouped by the value at which they have no effect.
QJsonObject getNeutralSettings() {
    QJsonObject settings{{"do_sample", false}, {"token_healing", false}};
    for (const char* name : {"encoder_no_repeat_ngram_size", "epsilon_cutoff", "eta_cutoff", "min_length",
                             "min_new_tokens", "min_p", "no_repeat_ngram_size", "penalty_alpha", "top_k"})
        settings[name] = 0;
    for (const char* name : {"encoder_repetition_penalty", "guidance_scale", "num_beams", "repetition_penalty",
                             "temperature", "top_p", "typical_p"})
        settings[name] = 1;
    for (const char* name :
         {"bad_words_ids", "begin_suppress_tokens", "constraints", "dola_layers", "exponential_decay_length_penalty",
          "force_words_ids", "forced_bos_token_id", "forced_eos_token_id", "sequence_bias", "stop_strings",
          "suppress_tokens", "top_h", "watermarking_config"})
        settings[name] = QJsonValue::Null;
    return settings;
}

} // namespace

void applyGenerationConfig(const QJsonObject& json, ModelConfig& config) {
    const QJsonValue eosIds = json["eos_token_id"]; // absent, one id or a list
    config.eosTokenIds.clear();
    for (const QJsonValue id : eosIds.isArray() ? eosIds.toArray() : QJsonArray{eosIds})
        if (id.isDouble())
            config.eosTokenIds.push_back(id.toInt());

    config.ignoredGenerationSettings.clear();
    const QJsonObject neutralSettings = getNeutralSettings();
    for (const QString& name : neutralSettings.keys()) {
        const QJsonValue value = json[name];
        const bool isUnset = value.isUndefined() || value.isNull() || (value.isArray() && value.toArray().isEmpty());
        if (!isUnset && value != neutralSettings[name])
            config.ignoredGenerationSettings.append(name);
    }
}

QString describeIgnoredSettings(const ModelConfig& config) {
    if (config.ignoredGenerationSettings.isEmpty())
        return {};
    return translateText(
        "Maskscope shows the model's plain probabilities, so it ignores these generation settings, which "
        "transformers applies: %1.",
        config.ignoredGenerationSettings.join(", "));
}

} // namespace maskscope
