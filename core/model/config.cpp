#include "core/model/config.h"

#include "core/base/limits.h"
#include "core/model/generation_config.h"

#include <QJsonDocument>

#include <numbers>

namespace maskscope {
namespace {

QString formatJsonValue(const QJsonValue& value) {
    const QByteArray array = QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact);
    return QString::fromUtf8(array.mid(1).chopped(1)).left(80);
}

/// Typed access to config.json. Its functions throw Error for an invalid value.
class ConfigReader {
public:
    explicit ConfigReader(QJsonObject json) : json_(std::move(json)) {}

    [[nodiscard]] QJsonValue operator[](const char* key) const { return json_[QLatin1String(key)]; }
    [[nodiscard]] bool contains(const char* key) const {
        return key != nullptr && !(*this)[key].isUndefined() && !(*this)[key].isNull();
    }

    /// `derivedDefault` replaces a default value of 0.
    [[nodiscard]] Index readSize(const ConfigSetting<Index>& setting, Index maxValue, Index derivedDefault = 0) const {
        const char* key = contains(setting.alias) ? setting.alias : setting.key;
        const Index defaultValue = setting.defaultValue != 0 ? setting.defaultValue : derivedDefault;
        const Index value = contains(key) ? (*this)[key].toInteger() : defaultValue;
        if (key != nullptr && (value < 1 || value > maxValue))
            throwError("config.json: %1 must be an integer from 1 to %2, but it is %3.", key, formatInteger(maxValue),
                       formatJsonValue((*this)[key]));
        return value;
    }

    [[nodiscard]] float readPositive(const ConfigSetting<double>& setting) const {
        const char* key = contains(setting.alias) ? setting.alias : setting.key;
        const double value = contains(key) ? (*this)[key].toDouble() : setting.defaultValue;
        if (value <= 0)
            throwError("config.json: %1 must be a positive number, but it is %2.", key, formatJsonValue((*this)[key]));
        return static_cast<float>(value);
    }

    [[nodiscard]] bool readFlag(const ConfigSetting<bool>& setting) const {
        const char* key = contains(setting.alias) ? setting.alias : setting.key;
        requireOneOf(key, {true, false});
        return contains(key) ? (*this)[key].toBool() : setting.defaultValue;
    }

    /// Accepts only an absent `key` or a value in `allowed`.
    void requireOneOf(const char* key, const QJsonArray& allowed) const {
        if (contains(key) && !allowed.contains((*this)[key]))
            throwError("config.json sets %1 to %2, which Maskscope does not implement.", key,
                       formatJsonValue((*this)[key]));
    }

private:
    QJsonObject json_;
};

const Architecture& findArchitecture(const QString& modelType) {
    QStringList modelTypes;
    for (const Architecture& architecture : getArchitectures()) {
        if (architecture.modelType == modelType)
            return architecture;
        modelTypes.append(architecture.modelType);
    }
    throwError("The architecture (model_type) %1 is not supported; expected one of: %2.", quoteText(modelType),
               modelTypes.join(", "));
}

/// Llama 3 RoPE scaling: divides low frequencies by `factor`, leaves high frequencies unchanged, and interpolates
/// between them.
void applyLlama3Scaling(const ConfigReader& settings, const ConfigReader& rope, Vector& frequencies) {
    const float factor = rope.readPositive({"factor"});
    const float low = rope.readPositive({"low_freq_factor"});
    const float high = rope.readPositive({"high_freq_factor"});
    // In transformers the top-level value takes precedence, and max_position_embeddings is the default.
    const ConfigSetting<double> setting{"original_max_position_embeddings",
                                        settings["max_position_embeddings"].toDouble()};
    const float originalMaxPositions = (settings.contains(setting.key) ? settings : rope).readPositive(setting);
    for (float& frequency : frequencies) {
        const float cycles = originalMaxPositions * frequency / (2 * std::numbers::pi_v<float>);
        if (cycles >= high)
            continue;
        const float unscaledFraction = cycles <= low ? 0 : (cycles - low) / (high - low);
        frequency = (1 - unscaledFraction) * frequency / factor + unscaledFraction * frequency;
    }
}

Vector readRopeFrequencies(const ConfigReader& settings, Index headDim) {
    // Published files have rope_theta and rope_scaling; transformers 5 saves both inside rope_parameters.
    const char* ropeKey = settings["rope_scaling"].toObject().isEmpty() ? "rope_parameters" : "rope_scaling";
    const ConfigReader rope(settings[ropeKey].toObject());
    if (rope.contains("full_attention"))
        throwError("config.json sets %1 for each layer type, which Maskscope does not implement.", ropeKey);
    const QString type = rope[rope.contains("rope_type") ? "rope_type" : "type"].toString("default");
    if (type != u"default" && type != u"linear" && type != u"llama3")
        throwError("config.json: %1 has the type %2; expected default, linear or llama3.", ropeKey, quoteText(type));
    for (const ConfigReader* level : {&settings, &rope})
        level->requireOneOf("partial_rotary_factor", {1});
    settings.requireOneOf("rope_interleaved", {false});
    if (headDim % 2 != 0)
        throwError("config.json: rotary positions need an even head_dim, but it is %1.", headDim);

    const float theta = rope.readPositive({"rope_theta", double{settings.readPositive({"rope_theta", 10'000})}});
    Vector frequencies(headDim / 2);
    for (Index pair = 0; pair < frequencies.size(); ++pair)
        frequencies[pair] = 1 / std::pow(theta, static_cast<float>(2 * pair) / static_cast<float>(headDim));
    if (type == u"linear")
        frequencies /= rope.readPositive({"factor"});
    if (type == u"llama3")
        applyLlama3Scaling(settings, rope, frequencies);
    return frequencies;
}

void rejectUnsupportedSettings(const ConfigReader& settings, const Architecture& architecture) {
    settings.requireOneOf("quantization_config", {});
    settings.requireOneOf("auto_map", {});
    settings.requireOneOf("is_causal", {true});
    settings.requireOneOf("per_layer_config", {QJsonObject()});
    for (const QJsonValue name : settings["architectures"].toArray())
        if (name.toString().contains(u"Classification") || name.toString().contains(u"QuestionAnswering"))
            ConfigReader({{"architectures", name}}).requireOneOf("architectures", {});
    for (const auto& [key, values] : architecture.supportedValues)
        settings.requireOneOf(key.c_str(), values);
}

void requireFullAttention(const ConfigReader& settings, const ModelConfig& config) {
    for (const QJsonValue type : settings["layer_types"].toArray())
        ConfigReader({{"layer_types", type}}).requireOneOf("layer_types", {"full_attention"});
    // Without layer_types, transformers truncates its key/value cache to the window size.
    if (settings.contains("layer_types") || config.architecture->fillsLayerTypes)
        return;
    for (const char* key : {"sliding_window", "attention_chunk_size"})
        if (settings[key].toDouble() < static_cast<double>(config.maxPositions))
            settings.requireOneOf(key, {});
}

} // namespace

ModelConfig ModelConfig::fromJson(const QJsonObject& json) {
    const ConfigReader settings(json);
    const QString modelType = settings["model_type"].toString();
    const Architecture& architecture = findArchitecture(modelType);
    rejectUnsupportedSettings(settings, architecture);

    ModelConfig config;
    config.json = json;
    config.architecture = &architecture;
    config.vocabSize = settings.readSize(architecture.vocabSize, maxTokenId);
    config.maxPositions = settings.readSize(architecture.maxPositions, 1 << 24);
    config.numLayers = settings.readSize(architecture.numLayers, 1'024);
    config.hiddenSize = settings.readSize(architecture.hiddenSize, 1 << 20);
    config.numHeads = settings.readSize(architecture.numHeads, 4'096);
    config.numKvHeads = settings.readSize(architecture.numKvHeads, 4'096, config.numHeads);
    if (config.numHeads % config.numKvHeads != 0)
        throwError("config.json: %1 (%2) must be a multiple of %3 (%4).", architecture.numHeads.key, config.numHeads,
                   architecture.numKvHeads.key, config.numKvHeads);
    if (architecture.headDim.key == nullptr && config.hiddenSize % config.numHeads != 0)
        throwError("config.json: %1 (%2) must be a multiple of %3 (%4).", architecture.hiddenSize.key,
                   config.hiddenSize, architecture.numHeads.key, config.numHeads);
    config.headDim = settings.readSize(architecture.headDim, 4'096, config.hiddenSize / config.numHeads);
    config.intermediateSize = settings.readSize(architecture.intermediateSize, 1 << 24, 4 * config.hiddenSize);
    config.normEpsilon = settings.readPositive(architecture.normEpsilon);
    config.tieWordEmbeddings = settings.readFlag(architecture.tieWordEmbeddings);
    config.qkvBias = settings.readFlag(architecture.qkvBias);
    config.attentionOutBias = settings.readFlag(architecture.attentionOutBias);
    config.mlpBias = settings.readFlag(architecture.mlpBias);
    if (architecture.positionEncoding == PositionEncoding::Rotary) {
        config.maxPositions = std::min(maxTokens, config.maxPositions);
        config.ropeFrequencies = readRopeFrequencies(settings, config.headDim);
    }
    requireFullAttention(settings, config);
    applyGenerationConfig(json, config);
    return config;
}

void ModelConfig::checkHead(Index layer, Index head) const {
    if (layer < 0 || layer >= numLayers)
        throwError("Layer %1 is out of range: this model has layers 0 to %2.", layer, numLayers - 1);
    if (head < 0 || head >= numHeads)
        throwError("Head %1 is out of range: this model has heads 0 to %2.", head, numHeads - 1);
}

void ModelConfig::checkTokens(std::span<const TokenId> tokens) const {
    if (tokens.empty())
        throwError("The text is empty. Type at least one word.");
    if (std::ssize(tokens) > maxPositions)
        throwError("The text has %1 tokens, but this model's context holds %2.", formatInteger(std::ssize(tokens)),
                   formatInteger(maxPositions));
    for (const TokenId token : tokens)
        if (token < 0 || token >= vocabSize)
            throwError("Token id %1 is out of range: this model has ids 0 to %2.", token, vocabSize - 1);
}

} // namespace maskscope
