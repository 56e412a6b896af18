#pragma once

#include "core/analysis/variant_passes.h"

#include <algorithm>
#include <optional>

namespace maskscope {

/// The token that replaces each input token in turn, and a fallback for positions that already hold it.
struct Replacement {
    /// `word` must be one token, with or without a space before it, or this throws Error. If it is empty,
    /// the replacement is " the" and the fallback is " a".
    static Replacement fromWord(const Model& model, const QString& word = {});

    TokenId token = 0;
    TokenId fallbackToken = 0;

    [[nodiscard]] TokenId getReplacementFor(TokenId original) const {
        return original == token ? fallbackToken : token;
    }
    bool operator==(const Replacement&) const = default;
};

/// The leak test's result. Its vectors have one entry for each measured layer.
struct Influence {
    /// Cell (i, j) is the L2 distance by which position i's residual stream changes when token j is replaced.
    std::vector<Matrix> byLayer;
    /// For each position, the largest distance that counts as rounding: 1e-5 of its residual's norm or, if more, ten
    /// times the distance between the passes with `fill` and with `after-renormalize` under tril.
    std::vector<Vector> roundingByLayer;
    std::vector<bool> isColumnMeasured;

    [[nodiscard]] Index countMeasuredColumns() const { return std::ranges::count(isColumnMeasured, true); }
    [[nodiscard]] bool isComplete() const {
        return !isColumnMeasured.empty() && countMeasuredColumns() == std::ssize(isColumnMeasured);
    }
};

struct InfluenceOptions {
    MaskRule rule;
    MaskingConfig masking;
    Replacement replacement;
    Range layers;
    std::optional<Index> priorityColumn = {}; ///< measured before the others
    /// Called on the calling thread after each group of columns, while nothing writes to the result.
    std::function<void(const VariantProgress&)> onProgress = {};
};

/// Measures the columns that `influence` lacks, so a call resumes a cancelled one that had the same arguments.
/// Earlier rows are skipped only where −∞ hides every later key from them; any other 0 is a measurement.
void completeInfluence(Influence& influence, const Model& model, const TokenIds& tokens,
                       const InfluenceOptions& options, const CancelToken& cancel = {});

/// Statistics of the measured columns. A distance counts only if it exceeds the rounding error.
struct InfluenceSummary {
    Index leakCount = 0;     ///< cells in which a later token changes an earlier position
    Index roundingCount = 0; ///< cells above the diagonal that hold only rounding, and not exactly 0
    Index nanCount = 0;      ///< cells anywhere that are NaN
    Index maxLookback = 0;   ///< the largest distance from a token to a later position that it changes
};

/// `layerIndex` indexes `influence.byLayer`.
InfluenceSummary summarizeInfluence(const Influence& influence, Index layerIndex);

} // namespace maskscope
