#include "core/training/mask_ablation.h"

namespace maskscope {

MaskAblation::MaskAblation(const Corpus& corpus, const MaskRule& variantMask, std::uint32_t seed)
    : trainers_{Trainer(demoTrainingConfig, corpus, MaskRule(), MaskingConfig(), seed),
                Trainer(demoTrainingConfig, corpus, variantMask, MaskingConfig(), seed)} {}

std::vector<EvalRecord> MaskAblation::trainToStep(Index step, const CancelToken& cancel) {
    const Index recordCount = std::clamp<Index>(step, 0, demoTrainingConfig.stepCount) / evalInterval + 1;
    while (std::ssize(records_) < recordCount) {
        cancel.throwIfCancelled();
        cancel.reportProgress(tr("Training"), std::ssize(records_), recordCount);
        EvalRecord record{.step = std::ssize(records_) * evalInterval, .models = {}};
        for (std::size_t modelIndex = 0; modelIndex < trainers_.size(); ++modelIndex) {
            Trainer& trainer = trainers_[modelIndex];
            while (trainer.getStepCount() < record.step)
                trainer.runStep();
            record.models[modelIndex] = {trainer.computeValidationLoss(), trainer.computePrefixLoss(),
                                         trainer.findNextTokenHead(), trainer.generateSamples(1).at(0)};
        }
        const NextTokenHead displayedHead = record.models[1].nextTokenHead;
        for (std::size_t modelIndex = 0; modelIndex < trainers_.size(); ++modelIndex)
            record.models[modelIndex].scores = std::make_shared<Scores>(
                trainers_[modelIndex].computeHeadScores(displayedHead.layer, displayedHead.head));
        records_.push_back(record);
    }
    return {records_.begin(), records_.begin() + recordCount};
}

} // namespace maskscope
