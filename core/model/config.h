#pragma once

#include "core/model/architecture.h"
#include "core/tokenizer/tokenizer_model.h"

#include <QJsonObject>

#include <algorithm>

namespace maskscope {

/// The hyperparameters of one model.
struct ModelConfig {
    /// Parses the contents of config.json. Throws Error, naming any unsupported setting.
    static ModelConfig fromJson(const QJsonObject& json);

    QJsonObject json; ///< the argument of fromJson
    const Architecture* architecture = nullptr;
    Index vocabSize = 0;
    Index maxPositions = 0;
    Index numLayers = 0;
    Index hiddenSize = 0;
    Index numHeads = 0;
    Index numKvHeads = 0;
    Index headDim = 0;
    Index intermediateSize = 0;
    float normEpsilon = 0;
    bool tieWordEmbeddings = false;
    bool qkvBias = false;
    bool attentionOutBias = false;
    bool mlpBias = false;
    Vector ropeFrequencies; ///< radians per position, for each pair of a head's dimensions
    TokenIds eosTokenIds;
    /// The model's generation settings that transformers applies and Maskscope ignores, in alphabetical order.
    QStringList ignoredGenerationSettings;

    [[nodiscard]] Index getQueryDim() const { return numHeads * headDim; }
    [[nodiscard]] Index getKvDim() const { return numKvHeads * headDim; }
    [[nodiscard]] bool isEosToken(TokenId token) const { return std::ranges::contains(eosTokenIds, token); }

    /// These throw Error if an argument is out of range.
    void checkHead(Index layer, Index head) const;
    void checkTokens(std::span<const TokenId> tokens) const;
};

} // namespace maskscope
