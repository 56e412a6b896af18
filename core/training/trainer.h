#pragma once

#include "core/attention/scores.h"
#include "core/training/adamw.h"
#include "core/training/backward.h"
#include "core/training/corpus.h"

namespace maskscope {

/// The head with the largest attention weight on each token's successor, which is that token's training target.
struct NextTokenHead {
    Index layer = 0;
    Index head = 0;
    float weight = 0; ///< the mean over rows, on up to 8 validation sequences
};

/// Trains a randomly initialized GPT-2 model under a mask. The result depends on the seed, not on the number of cores.
class Trainer {
public:
    Trainer(const TrainingConfig& config, Corpus corpus, const MaskRule& rule, const MaskingConfig& masking,
            std::uint32_t seed);

    /// One optimizer step. Returns the batch's loss in nats per token; throws Error if it is not finite.
    double runStep();
    [[nodiscard]] Index getStepCount() const { return stepCount_; }

    /// The loss on the validation set, with teacher forcing under the mask.
    [[nodiscard]] double computeValidationLoss();
    /// The loss on the validation set with each token predicted from its prefix alone, as in generation.
    [[nodiscard]] double computePrefixLoss() const;
    [[nodiscard]] QStringList generateSamples(Index count) const;
    [[nodiscard]] NextTokenHead findNextTokenHead() const;
    /// One head on the first validation sequence.
    [[nodiscard]] Scores computeHeadScores(Index layer, Index head) const;
    [[nodiscard]] std::shared_ptr<const Model> getSharedModel() const { return model_; }

    [[nodiscard]] const Corpus& getCorpus() const { return corpus_; }
    [[nodiscard]] Model& getModel() { return *model_; }

private:
    [[nodiscard]] float getLearningRate() const;

    TrainingConfig config_;
    Corpus corpus_;
    MaskRule rule_;
    MaskingConfig masking_;
    std::uint32_t seed_;
    Random random_;
    std::shared_ptr<Model> model_;
    AdamW optimizer_;
    std::vector<Backpropagation> shards_;
    Index stepCount_ = 0;
};

} // namespace maskscope
