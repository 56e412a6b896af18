#include "core/model/weights.h"

#include "core/base/memory.h"
#include "core/base/translation.h"

#include <ranges>

namespace maskscope {
namespace {

using Role = ParameterBinding::Role;

struct ParameterBinder {
    const Architecture& architecture;
    QString prefix = {};
    std::vector<ParameterBinding> bindings = {};

    void bindEmbeddings(const QString& name, Index size, Index count, WeightMatrix& target) {
        if (!name.isEmpty())
            bindings.push_back({name + ".weight", Role::Embedding, &target, size, {0, count}, /*transposed=*/true});
    }

    void bindNorm(const QString& name, Index size, Norm& target) {
        if (name.isEmpty())
            return;
        bindings.push_back({prefix + name + ".weight", Role::NormWeight, &target.weight, 1, {0, size}});
        if (architecture.norm == NormType::LayerNorm)
            bindings.push_back({prefix + name + ".bias", Role::Bias, &target.bias, 1, {0, size}});
    }

    /// `names` has one entry for each of `outputSizes`, or a single entry for a fused tensor.
    void bindLinear(const QStringList& names, Role role, Index inputSize, std::vector<Index> outputSizes, bool hasBias,
                    Linear& target) {
        if (names.size() == 1)
            outputSizes = {std::ranges::fold_left(outputSizes, Index{0}, std::plus())};
        const bool transposed = !architecture.tensors.inputsByOutputs;
        Range columns;
        for (const auto& [name, outputSize] : std::views::zip(names, outputSizes)) {
            columns = {columns.end, columns.end + outputSize};
            bindings.push_back({prefix + name + ".weight", role, &target.weight, inputSize, columns, transposed});
            if (hasBias)
                bindings.push_back({prefix + name + ".bias", Role::Bias, &target.bias, 1, columns});
        }
    }
};

} // namespace

void WeightMatrix::allocate(Index rowCount, Index columnCount) {
    storage_.resize(rowCount, columnCount);
    preferHugePages(std::as_writable_bytes(std::span(storage_.getPointer(0, 0), storage_.getFlatArray().size())));
}

void WeightMatrix::multiply(const MatrixView& input, Matrix& output, const WeightMatrix& bias) const {
    output.resize(input.rows(), cols());
    multiplyMatrices(input, storage_, output, {.bias = bias.empty() ? nullptr : &bias.storage_});
}

Shape ParameterBinding::getFileShape() const {
    if (isVector())
        return {columns.size()};
    return transposed ? Shape{columns.size(), rowCount} : Shape{rowCount, columns.size()};
}

std::vector<ParameterBinding> bindParameters(const ModelConfig& config, Weights& weights) {
    const TensorNames& names = config.architecture->tensors;
    const Index hiddenSize = config.hiddenSize;
    const std::vector qkvSizes{config.getQueryDim(), config.getKvDim(), config.getKvDim()};
    const std::vector mlpSizes(config.architecture->mlp == MlpType::SwiGlu ? 2U : 1U, config.intermediateSize);

    // Training initializes the parameters in this order, so a change to it changes every seeded model.
    ParameterBinder binder{*config.architecture};
    binder.bindEmbeddings(names.tokenEmbeddings, hiddenSize, config.vocabSize, weights.tokenEmbeddings);
    binder.bindEmbeddings(names.positionEmbeddings, hiddenSize, config.maxPositions, weights.positionEmbeddings);
    weights.layers.resize(config.numLayers);
    for (auto&& [index, layer] : std::views::enumerate(weights.layers)) {
        binder.prefix = names.layerPrefix.arg(index);
        binder.bindNorm(names.attentionNorm, hiddenSize, layer.attentionNorm);
        binder.bindLinear(names.qkv, Role::Weight, hiddenSize, qkvSizes, config.qkvBias, layer.qkv);
        binder.bindNorm(names.queryNorm, config.headDim, layer.queryNorm);
        binder.bindNorm(names.keyNorm, config.headDim, layer.keyNorm);
        binder.bindLinear({names.attentionOut}, Role::ResidualWeight, config.getQueryDim(), {hiddenSize},
                          config.attentionOutBias, layer.attentionOut);
        binder.bindNorm(names.mlpNorm, hiddenSize, layer.mlpNorm);
        binder.bindLinear(names.mlpIn, Role::Weight, hiddenSize, mlpSizes, config.mlpBias, layer.mlpIn);
        binder.bindLinear({names.mlpOut}, Role::ResidualWeight, config.intermediateSize, {hiddenSize}, config.mlpBias,
                          layer.mlpOut);
    }
    binder.prefix.clear();
    binder.bindNorm(names.finalNorm, hiddenSize, weights.finalNorm);
    if (!config.tieWordEmbeddings)
        binder.bindEmbeddings("lm_head", hiddenSize, config.vocabSize, weights.lmHead);
    return binder.bindings;
}

void allocateTargets(std::span<const ParameterBinding> parameters) {
    double valueCount = 0;
    for (const ParameterBinding& parameter : parameters)
        valueCount += static_cast<double>(parameter.rowCount * parameter.columns.size());
    checkMemory(valueCount * sizeof(float), tr("This model"));
    // Of the tensors that share a target, the last one ends at the target's last column.
    for (const ParameterBinding& parameter : parameters | std::views::reverse)
        if (parameter.target->empty())
            parameter.target->allocate(parameter.rowCount, parameter.columns.end);
}

} // namespace maskscope
