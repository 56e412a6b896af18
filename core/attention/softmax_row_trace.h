#pragma once

#include "core/attention/attention.h"

namespace maskscope {

/// The intermediate values of one row's masked softmax, for display. For a mean over heads, it has only the two
/// rows of weights and their sums.
struct SoftmaxRowTrace {
    SoftmaxRowTrace(const Attention& attention, Index row);

    Index row;
    Index visibleCount = 0;
    Vector scores;
    Vector bias;         ///< the mask's; empty if it adds none to this row
    Vector maskedScores; ///< the input of the softmax
    Vector unmaskedWeights;
    Vector weights;
    Vector context; ///< empty without value vectors

    /// Subtracted inside exp: 0, or the row's maximum once masked scores exceed ±20.
    float shift = 0;
    Eigen::RowVectorXd exponentials;
    double expSum = 0;

    // Only under the methods that mask after the softmax.
    Vector softmaxWeights;   ///< exponentials ÷ expSum
    Vector weightsTimesMask; ///< softmaxWeights × mask

    double weightSum = 0;
    double unmaskedHiddenWeight = 0; ///< the weight that hidden keys had without the mask
    double unmaskedVisibleWeight = 0;
    double hiddenWeight = 0; ///< the weight that hidden keys still have

private:
    void traceSoftmax(const Attention& attention);
};

} // namespace maskscope
