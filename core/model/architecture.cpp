#include "core/model/architecture.h"

namespace maskscope {
namespace {

Architecture describeGpt2() {
    return {.modelType = "gpt2",
            .norm = NormType::LayerNorm,
            .positionEncoding = PositionEncoding::Learned,
            .mlp = MlpType::Gelu,
            .vocabSize = {"vocab_size", 50'257},
            .maxPositions = {"n_positions", 1'024, "max_position_embeddings"},
            .numLayers = {"n_layer", 12, "num_hidden_layers"},
            .hiddenSize = {"n_embd", 768, "hidden_size"},
            .numHeads = {"n_head", 12, "num_attention_heads"},
            .intermediateSize = {"n_inner"},
            .normEpsilon = {"layer_norm_epsilon", 1e-5},
            .tieWordEmbeddings = {"tie_word_embeddings", true},
            .qkvBias = {.defaultValue = true},
            .attentionOutBias = {.defaultValue = true},
            .mlpBias = {.defaultValue = true},
            .supportedValues = {{"activation_function", {"gelu_new", "gelu_pytorch_tanh", "gelu_fast"}},
                                {"scale_attn_weights", {true}},
                                {"scale_attn_by_inverse_layer_idx", {false}},
                                {"add_cross_attention", {false}},
                                {"pruned_heads", {QJsonObject()}}},
            .tensors = {.basePrefix = "transformer.",
                        .tokenEmbeddings = "wte",
                        .positionEmbeddings = "wpe",
                        .finalNorm = "ln_f",
                        .layerPrefix = "h.%1.",
                        .attentionNorm = "ln_1",
                        .qkv = {"attn.c_attn"},
                        .attentionOut = "attn.c_proj",
                        .mlpNorm = "ln_2",
                        .mlpIn = {"mlp.c_fc"},
                        .mlpOut = "mlp.c_proj",
                        .inputsByOutputs = true},
            .tokenizerClass = "GPT2Tokenizer"};
}

Architecture describeLlama() {
    return {.modelType = "llama",
            .norm = NormType::RmsNorm,
            .positionEncoding = PositionEncoding::Rotary,
            .mlp = MlpType::SwiGlu,
            .vocabSize = {"vocab_size", 32'000},
            .maxPositions = {"max_position_embeddings", 2'048},
            .numLayers = {"num_hidden_layers", 32},
            .hiddenSize = {"hidden_size", 4'096},
            .numHeads = {"num_attention_heads", 32},
            .numKvHeads = {"num_key_value_heads"},
            .headDim = {"head_dim"},
            .intermediateSize = {"intermediate_size", 11'008},
            .normEpsilon = {"rms_norm_eps", 1e-6},
            .tieWordEmbeddings = {"tie_word_embeddings", false},
            .qkvBias = {"attention_bias", false},
            .attentionOutBias = {"attention_bias", false},
            .mlpBias = {"mlp_bias", false},
            .supportedValues = {{"hidden_act", {"silu", "swish"}}, {"use_sliding_window", {false}}},
            .tensors = {.basePrefix = "model.",
                        .tokenEmbeddings = "embed_tokens",
                        .finalNorm = "norm",
                        .layerPrefix = "layers.%1.",
                        .attentionNorm = "input_layernorm",
                        .qkv = {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"},
                        .attentionOut = "self_attn.o_proj",
                        .mlpNorm = "post_attention_layernorm",
                        .mlpIn = {"mlp.gate_proj", "mlp.up_proj"},
                        .mlpOut = "mlp.down_proj"},
            .tokenizerClass = "LlamaTokenizer"};
}

Architecture describeQwen2() {
    Architecture qwen2 = describeLlama();
    qwen2.modelType = "qwen2";
    qwen2.vocabSize.defaultValue = 151'936;
    qwen2.maxPositions.defaultValue = 32'768;
    qwen2.intermediateSize.defaultValue = 22'016;
    qwen2.qkvBias = {.defaultValue = true};
    qwen2.attentionOutBias = qwen2.mlpBias = {.defaultValue = false};
    qwen2.fillsLayerTypes = true;
    qwen2.tokenizerClass = "Qwen2Tokenizer";
    qwen2.forcesTokenizerClass = true;
    return qwen2;
}

Architecture describeQwen3() {
    Architecture qwen3 = describeQwen2();
    qwen3.modelType = "qwen3";
    qwen3.headDim.defaultValue = 128;
    qwen3.qkvBias = qwen3.attentionOutBias = {"attention_bias", false};
    qwen3.tensors.queryNorm = "self_attn.q_norm";
    qwen3.tensors.keyNorm = "self_attn.k_norm";
    qwen3.forcesTokenizerClass = false;
    return qwen3;
}

} // namespace

std::span<const Architecture> getArchitectures() {
    static const std::array architectures{describeGpt2(), describeLlama(), describeQwen2(), describeQwen3()};
    return architectures;
}

} // namespace maskscope
