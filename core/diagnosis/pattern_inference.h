#pragma once

#include "core/mask/mask.h"

namespace maskscope {

/// A mask as a conjunction of common terms. An unset term hides no cell.
struct MaskPattern {
    std::optional<Index> lookahead; ///< k <= q + lookahead
    std::optional<Index> lookback;  ///< k >= q − lookback
    std::optional<Index> sinkCount; ///< the number of leading keys that are exempt from `lookback`
    std::optional<Index> prefixLength;
    std::optional<Index> blockSize;
    std::optional<Index> stride;
    std::optional<Index> padLeft;
    std::optional<Index> padRight;
    std::optional<Index> firstQuery; ///< earlier rows are empty
    std::optional<Index> lastQuery;  ///< later rows are empty
    std::vector<Index> documentLengths;
    bool isInverted = false; ///< the terms describe the hidden cells

    [[nodiscard]] QString formatExpression() const;
    /// "causal, window of 128, 3 padding tokens on the left".
    [[nodiscard]] QString formatDescription() const;
    /// At the size and alignment of `reference`.
    [[nodiscard]] Mask createMask(const Mask& reference) const;
};

/// A minimal pattern that reproduces `mask` exactly, if one exists.
std::optional<MaskPattern> inferMaskPattern(const Mask& mask);

} // namespace maskscope
