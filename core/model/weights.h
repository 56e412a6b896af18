#pragma once

#include "core/formats/safetensors.h"
#include "core/kernels/multiply.h"
#include "core/model/config.h"

namespace maskscope {

/// One parameter tensor of a model. Inference reads it only through the const functions, so it does not depend on the
/// storage format. Gradients, optimizer state and cached keys and values have their own types.
class WeightMatrix {
public:
    /// Leaves the values uninitialized.
    void allocate(Index rowCount, Index columnCount);

    [[nodiscard]] Index cols() const { return storage_.cols(); }
    [[nodiscard]] bool empty() const { return storage_.rows() == 0; }
    [[nodiscard]] auto getColumn(Index index) const { return storage_.getColumn(index); }
    /// The values of a matrix with one row.
    [[nodiscard]] auto getVector() const { return storage_.getVector(); }
    /// output = input · this + bias. `bias` may be empty.
    void multiply(const MatrixView& input, Matrix& output, const WeightMatrix& bias = {}) const;

    /// The float32 storage, for loading, saving and training.
    [[nodiscard]] auto& getStorage(this auto& self) { return self.storage_; }

private:
    PackedMatrix storage_;
};

struct Norm {
    WeightMatrix weight;
    WeightMatrix bias; ///< empty for RMSNorm
};

struct Linear {
    WeightMatrix weight; ///< inputs × outputs
    WeightMatrix bias;   ///< may be empty
};

struct LayerWeights {
    Norm attentionNorm;
    Linear qkv;
    Norm queryNorm; ///< may be empty
    Norm keyNorm;   ///< may be empty
    Linear attentionOut;
    Norm mlpNorm;
    Linear mlpIn; ///< for SwiGLU, the gate and then the up projection
    Linear mlpOut;
};

struct Weights {
    WeightMatrix tokenEmbeddings;    ///< hiddenSize × vocabSize
    WeightMatrix positionEmbeddings; ///< hiddenSize × maxPositions; empty unless positions are learned
    std::vector<LayerWeights> layers;
    Norm finalNorm;
    WeightMatrix lmHead; ///< empty if tied to tokenEmbeddings

    [[nodiscard]] const WeightMatrix& getLmHead() const { return lmHead.empty() ? tokenEmbeddings : lmHead; }
};

/// Maps one tensor of a Hugging Face checkpoint to columns of a WeightMatrix.
struct ParameterBinding {
    enum class Role : std::uint8_t { Embedding, NormWeight, Bias, Weight, ResidualWeight };

    QString name; ///< without TensorNames::basePrefix
    Role role;
    WeightMatrix* target;
    Index rowCount;          ///< of the target
    Range columns;           ///< of the target; several tensors may be concatenated in one target
    bool transposed = false; ///< the file's rows are the target's columns

    [[nodiscard]] bool isVector() const { return role == Role::NormWeight || role == Role::Bias; }
    [[nodiscard]] Shape getFileShape() const;
};

/// Every tensor that `config` requires, with its target in `weights`. Loading, saving and training use this list.
std::vector<ParameterBinding> bindParameters(const ModelConfig& config, Weights& weights);

/// Allocates every target, uninitialized. Throws Error if memory is insufficient.
void allocateTargets(std::span<const ParameterBinding> parameters);

} // namespace maskscope
