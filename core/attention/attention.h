#pragma once

#include "core/attention/scores.h"
#include "core/attention/softmax.h"

#include <functional>

namespace maskscope {

enum class Stage : std::uint8_t { Scores, Mask, MaskedScores, UnmaskedWeights, Weights, Difference, Context };

/// Why a row gives no weight to any visible key.
enum class EmptyRowCause : std::uint8_t {
    NoVisibleKey,
    MinusInfinityScores, ///< it has visible keys, but each one's score is −∞
};

/// One head under one mask: scores → masked scores → weights → context. Or the mean of several heads' weights, which
/// has no scores and no context. Immutable, and safe to share between threads.
class Attention {
public:
    /// Throws Error.
    explicit Attention(std::shared_ptr<const Scores> scores, const MaskRule& rule = {},
                       const MaskingConfig& config = {}, const CancelToken& cancel = {});
    explicit Attention(Scores scores, const MaskRule& rule = {}, const MaskingConfig& config = {})
        : Attention(std::make_shared<const Scores>(std::move(scores)), rule, config) {}

    /// The mean over `heads`, which have one shape and are computed from vectors.
    static Attention fromMeanOfHeads(std::vector<Scores> heads, const MaskRule& rule, const MaskingConfig& config);

    [[nodiscard]] bool isMean() const { return isMean_; }
    [[nodiscard]] Index getHeadCount() const { return std::ssize(heads_); }
    [[nodiscard]] bool hasStage(Stage stage) const;
    /// Throws Error unless `hasStage(stage)`.
    void checkStage(Stage stage) const;
    /// Throws Error for a mean.
    [[nodiscard]] const Scores& getScores() const;
    [[nodiscard]] const Mask& getMask() const { return mask_; }
    [[nodiscard]] const MaskingConfig& getMaskingConfig() const { return maskingConfig_; }
    [[nodiscard]] Index getQueryCount() const { return mask_.getQueryCount(); }
    [[nodiscard]] Index getKeyCount() const { return mask_.getKeyCount(); }

    /// The mask is 1 where visible, and the difference is weights − unmasked weights.
    [[nodiscard]] Matrix compute(Stage stage, Range rows) const;
    [[nodiscard]] Matrix compute(Stage stage) const { return compute(stage, {0, getQueryCount()}); }

    /// The scores of `rows`, with those of all heads side by side.
    [[nodiscard]] Matrix computeScoreRows(Range rows) const;
    /// One row of a stage, from that row of `computeScoreRows`; for the context, its weights. Only for the context may
    /// `out` be `scores`.
    void computeRow(Stage stage, Index row, std::span<const float> scores, std::span<float> out) const;

    /// nullopt for a row that is not empty. The result does not depend on the masking method.
    [[nodiscard]] std::optional<EmptyRowCause> findEmptyRowCause(Index row) const;
    /// The indices of the empty rows, of either cause.
    [[nodiscard]] std::vector<Index> findEmptyRows() const;

private:
    void computeHeadRow(Stage stage, Index row, std::span<const float> scores, std::span<float> out) const;

    std::vector<std::shared_ptr<const Scores>> heads_;
    bool isMean_ = false;
    Mask mask_;
    MaskingConfig maskingConfig_;
};

/// Calls `visit(firstRow, chunk)` on consecutive chunks of `rows`, so that the full stage is never in memory.
void forEachRowChunk(const Attention& attention, Stage stage, Range rows,
                     const std::function<void(Index, const Matrix&)>& visit);

} // namespace maskscope
