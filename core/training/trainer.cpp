#include "core/training/trainer.h"

#include "core/attention/attention.h"
#include "core/base/parallel.h"
#include "core/model/generation.h"

#include <ranges>

namespace maskscope {
namespace {

constexpr Index sequencesPerShard = 8;

ModelConfig createGpt2Config(const TrainingConfig& config, const Corpus& corpus) {
    return ModelConfig::fromJson({{"model_type", "gpt2"},
                                  {"architectures", QJsonArray{"GPT2LMHeadModel"}},
                                  {"activation_function", "gelu_new"},
                                  {"vocab_size", qint64{corpus.tokenizer->size()}},
                                  {"n_positions", qint64{corpus.maxSequenceLength}},
                                  {"n_layer", qint64{config.numLayers}},
                                  {"n_head", qint64{config.numHeads}},
                                  {"n_embd", qint64{config.hiddenSize}},
                                  {"n_inner", qint64{config.intermediateSize}},
                                  {"layer_norm_epsilon", 1e-5},
                                  {"tie_word_embeddings", true},
                                  {"attn_pdrop", 0.0},
                                  {"embd_pdrop", 0.0},
                                  {"resid_pdrop", 0.0},
                                  {"bos_token_id", corpus.getSpecialToken()},
                                  {"eos_token_id", corpus.getSpecialToken()}});
}

std::shared_ptr<Model> createInitialModel(const TrainingConfig& config, const Corpus& corpus, Random& random) {
    auto model = std::make_shared<Model>(createGpt2Config(config, corpus), Weights(), corpus.tokenizer);
    for (const ParameterBinding& parameter : bindParameters(model->config, model->weights)) {
        using enum ParameterBinding::Role;
        Matrix values = random.nextNormalMatrix(parameter.rowCount, parameter.columns.size());
        switch (parameter.role) {
        case Embedding: values *= config.embeddingInitStd; break;
        case NormWeight: values.setOnes(); break;
        case Bias: values.setZero(); break;
        case Weight: values *= config.weightInitStd; break;
        case ResidualWeight:
            values *= config.weightInitStd / std::sqrt(static_cast<float>(2 * config.numLayers));
            break;
        }
        parameter.target->getStorage().assign(values);
    }
    return model;
}

double countTargetTokens(const std::vector<TokenIds>& sequences) {
    return static_cast<double>(std::ranges::distance(sequences | std::views::join) - std::ssize(sequences));
}

} // namespace

Trainer::Trainer(const TrainingConfig& config, Corpus corpus, const MaskRule& rule, const MaskingConfig& masking,
                 std::uint32_t seed)
    : config_(config), corpus_(std::move(corpus)), rule_(rule), masking_(masking), seed_(seed), random_(seed),
      model_(createInitialModel(config, corpus_, random_)),
      optimizer_(bindParameters(model_->config, model_->weights), config.weightDecay) {
    for (Index shard = 0; shard < divideRoundingUp(config.batchSize, sequencesPerShard); ++shard)
        shards_.emplace_back(*model_, rule, masking);
}

/// Linear warmup over the first 3% of the steps, and linear decay to 0 over the last 40%.
float Trainer::getLearningRate() const {
    const float progress = (static_cast<float>(stepCount_) + 0.5F) / static_cast<float>(config_.stepCount);
    return config_.learningRate * std::clamp(std::min(progress / 0.03F, (1 - progress) / 0.4F), 0.0F, 1.0F);
}

double Trainer::runStep() {
    std::vector<TokenIds> sequences(config_.batchSize);
    for (TokenIds& tokens : sequences)
        tokens = corpus_.sampleSequence(random_);
    const double targetCount = countTargetTokens(sequences);
    std::vector<double> losses(shards_.size());
    parallelFor(config_.batchSize, sequencesPerShard, 1e6, [&](Range range) {
        const Index shard = range.begin / sequencesPerShard;
        losses[shard] = shards_[shard].computeLoss(std::span(sequences).subspan(range.begin, range.size()));
        shards_[shard].computeGradients(static_cast<float>(1 / targetCount));
    });

    Gradients& gradients = shards_[0].getGradients();
    for (Backpropagation& shard : std::span(shards_).subspan(1))
        gradients += shard.getGradients();
    const float gradientNorm = gradients.computeNorm();
    if (!std::isfinite(gradientNorm))
        throwError("Training produced NaN at step %1 under this mask and method.", stepCount_ + 1);
    optimizer_.applyGradients(gradients, 1 / std::max(1.0F, gradientNorm), getLearningRate()); // clips the norm to 1
    ++stepCount_;
    return std::ranges::fold_left(losses, 0.0, std::plus()) / targetCount;
}

double Trainer::computeValidationLoss() {
    double sum = 0;
    for (const auto sequences : corpus_.validationSet | std::views::chunk(sequencesPerShard))
        sum += shards_[0].computeLoss(sequences);
    return sum / countTargetTokens(corpus_.validationSet);
}

double Trainer::computePrefixLoss() const {
    std::vector<double> losses(corpus_.validationSet.size());
    parallelFor(std::ssize(losses), 8, 1e6, [&](Range range) {
        Decoder decoder(model_);
        for (Index index = range.begin; index < range.end; ++index) {
            const TokenIds& tokens = corpus_.validationSet[index];
            for (std::size_t length = 1; length < tokens.size(); ++length) {
                decoder.runForward(std::span(tokens).first(length), rule_, masking_);
                Vector logits = decoder.computeNextLogits();
                losses[index] += static_cast<double>(computeCrossEntropy(getRowSpan(logits, 0), tokens[length]));
            }
        }
    });
    return std::ranges::fold_left(losses, 0.0, std::plus()) / countTargetTokens(corpus_.validationSet);
}

NextTokenHead Trainer::findNextTokenHead() const {
    const ModelConfig& config = model_->config;
    Matrix weights = Matrix::Zero(config.numLayers, config.numHeads);
    float rowCount = 0;
    Decoder decoder(model_);
    for (const TokenIds& tokens : corpus_.validationSet | std::views::take(8)) {
        decoder.runForward(tokens, rule_, masking_);
        rowCount += static_cast<float>(tokens.size() - 1);
        for (Index layer = 0; layer < config.numLayers; ++layer) {
            for (Index head = 0; head < config.numHeads; ++head) {
                const Attention attention(decoder.getHeadScores(layer, head), rule_, masking_);
                weights(layer, head) += attention.compute(Stage::Weights).diagonal(1).sum();
            }
        }
    }
    NextTokenHead bestHead;
    bestHead.weight = weights.maxCoeff(&bestHead.layer, &bestHead.head) / rowCount;
    return bestHead;
}

Scores Trainer::computeHeadScores(Index layer, Index head) const {
    Decoder decoder(model_);
    decoder.runForward(corpus_.validationSet[0], rule_, masking_);
    return decoder.getHeadScores(layer, head);
}

QStringList Trainer::generateSamples(Index count) const {
    QStringList samples;
    Decoder decoder(model_);
    for (Index index = 0; index < count; ++index) {
        TokenIds tokens{corpus_.validationSet[index % std::ssize(corpus_.validationSet)].front()};
        const SamplingConfig sampling{.greedy = false, .seed = seed_ * 1'000 + static_cast<std::uint32_t>(index)};
        generate(decoder, tokens, corpus_.maxSequenceLength, {rule_, masking_, sampling});
        std::erase(tokens, corpus_.getSpecialToken());
        samples.append(corpus_.tokenizer->decode(tokens).trimmed());
    }
    return samples;
}

} // namespace maskscope
