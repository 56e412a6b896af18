#pragma once

#include "core/training/trainer.h"

namespace maskscope {

/// The metrics of one model at one training step. Losses are in nats per token.
struct EvalMetrics {
    double trainLoss = 0;
    double prefixLoss = 0;
    NextTokenHead nextTokenHead;
    QString sample;
    std::shared_ptr<const Scores> scores = {}; ///< of the variant's nextTokenHead, on the first validation sequence
};

struct EvalRecord {
    Index step = 0;
    std::array<EvalMetrics, 2> models; ///< the baseline, then the variant
};

/// Trains two models with the same seed and batches: a baseline under tril, and a variant under another mask.
class MaskAblation {
public:
    static constexpr Index evalInterval = 5;

    /// Throws Error.
    MaskAblation(const Corpus& corpus, const MaskRule& variantMask, std::uint32_t seed);

    /// Trains up to `step` if necessary, and returns all records up to it. Throws Error or Cancelled.
    std::vector<EvalRecord> trainToStep(Index step, const CancelToken& cancel = {});
    [[nodiscard]] const Corpus& getCorpus() const { return trainers_[0].getCorpus(); }

private:
    std::array<Trainer, 2> trainers_;
    std::vector<EvalRecord> records_;
};

} // namespace maskscope
