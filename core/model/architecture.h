#pragma once

#include "core/base/matrix.h"

#include <QJsonArray>
#include <QStringList>

#include <map>

namespace maskscope {

enum class NormType : std::uint8_t { LayerNorm, RmsNorm };
enum class PositionEncoding : std::uint8_t { Learned, Rotary };
/// Gelu is out(gelu(in(x))). SwiGlu is gated: out(silu(gate(x)) × up(x)).
enum class MlpType : std::uint8_t { Gelu, SwiGlu };

/// A key of config.json, and the default that transformers' configuration class gives it.
template <typename Value>
struct ConfigSetting {
    const char* key = nullptr; ///< null if the value is always `defaultValue`
    Value defaultValue = {};
    const char* alias = nullptr; ///< takes precedence over `key`
};

/// Module names in a checkpoint, without ".weight" or ".bias". An empty name means that the module does not exist.
struct TensorNames {
    QString basePrefix; ///< optional before every name
    QString tokenEmbeddings;
    QString positionEmbeddings = {};
    QString finalNorm;
    QString layerPrefix; ///< before each of the following names; %1 is the layer index
    QString attentionNorm;
    QStringList qkv; ///< query, key and value, or one fused tensor
    QString queryNorm = {};
    QString keyNorm = {};
    QString attentionOut;
    QString mlpNorm;
    QStringList mlpIn; ///< for SwiGLU, gate and up, or one fused tensor
    QString mlpOut;
    bool inputsByOutputs = false; ///< the layout of linear weights; torch.nn.Linear has outputs × inputs
};

/// Everything that differs between the supported decoder-only transformers.
struct Architecture {
    QString modelType;
    NormType norm;
    PositionEncoding positionEncoding;
    MlpType mlp;

    ConfigSetting<Index> vocabSize;
    ConfigSetting<Index> maxPositions;
    ConfigSetting<Index> numLayers;
    ConfigSetting<Index> hiddenSize;
    ConfigSetting<Index> numHeads;
    ConfigSetting<Index> numKvHeads = {};  ///< a default of 0 means numHeads
    ConfigSetting<Index> headDim = {};     ///< a default of 0 means hiddenSize / numHeads
    ConfigSetting<Index> intermediateSize; ///< a default of 0 means 4 × hiddenSize
    ConfigSetting<double> normEpsilon;
    ConfigSetting<bool> tieWordEmbeddings;
    ConfigSetting<bool> qkvBias;
    ConfigSetting<bool> attentionOutBias;
    ConfigSetting<bool> mlpBias;
    /// Keys that change the computation, with the values that are implemented. Other values are rejected.
    std::map<std::string, QJsonArray> supportedValues;
    bool fillsLayerTypes = false; ///< the configuration class sets layer_types if config.json does not

    TensorNames tensors;
    QString tokenizerClass;            ///< the default of tokenizer_class in tokenizer_config.json
    bool forcesTokenizerClass = false; ///< transformers uses `tokenizerClass` even if the file names another
};

std::span<const Architecture> getArchitectures();

} // namespace maskscope
