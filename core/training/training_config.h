#pragma once

#include "core/base/matrix.h"

namespace maskscope {

/// The settings that determine the result of a training run, apart from the mask and the seed.
struct TrainingConfig {
    const char* grammarPath = ":/grammars/demo.txt";
    const char* specialToken = "<s>";
    bool prependSpecialToken = true; ///< otherwise it is appended
    bool unambiguousGrammar = true;  ///< each sequence has one derivation, so its probability is known
    Index textVocabSize = 512;       ///< for a corpus from a file
    Index maxPositions = 32;
    Index numLayers = 2;
    Index numHeads = 2;
    Index hiddenSize = 32;
    Index intermediateSize = 64;
    float embeddingInitStd = 0.1F;
    float weightInitStd = 0.1F;
    Index stepCount = 300;
    Index batchSize = 16;
    float learningRate = 1e-2F;
    float weightDecay = 0.01F;
};

/// The defaults train in a fraction of a second, and show label leakage in a model without a mask.
inline constexpr TrainingConfig demoTrainingConfig;

/// The model in resources/models/builtin.
inline constexpr TrainingConfig builtinTrainingConfig{
    .grammarPath = ":/grammars/stories.txt",
    .specialToken = "<|endoftext|>",
    .prependSpecialToken = false,
    .unambiguousGrammar = false,
    .textVocabSize = 2'048,
    .maxPositions = 128,
    .numLayers = 4,
    .numHeads = 4,
    .hiddenSize = 64,
    .intermediateSize = 256,
    .embeddingInitStd = 0.05F,
    .weightInitStd = 0.05F,
    .stepCount = 6'000,
    .batchSize = 32,
    .learningRate = 4e-3F,
    .weightDecay = 0.1F,
};

} // namespace maskscope
