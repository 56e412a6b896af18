#pragma once

#include "core/base/matrix.h"

#include <QStringList>

namespace maskscope {

/// The inputs of the six-token example in S. Raschka, "Build a Large Language Model (From Scratch)", chapter 3.
struct WorkedExample {
    QStringList words{"Your", "journey", "starts", "with", "one", "step"};
    Matrix embeddings{{0.43F, 0.15F, 0.89F}, {0.55F, 0.87F, 0.66F}, {0.57F, 0.85F, 0.64F},
                      {0.22F, 0.58F, 0.33F}, {0.77F, 0.25F, 0.10F}, {0.05F, 0.80F, 0.55F}};
    // Q = embeddings · queryWeightsᵀ, and likewise K and V.
    Matrix queryWeights{{0.31605909F, 0.45680857F, 0.51183485F}, {-0.16828541F, -0.33787705F, -0.09177387F}};
    Matrix keyWeights{{0.40580584F, -0.47042054F, 0.23680520F}, {0.21336075F, -0.26005067F, -0.51054299F}};
    Matrix valueWeights{{0.25256989F, -0.14147828F, -0.19618135F}, {0.51910743F, -0.08516758F, -0.20432706F}};
};

} // namespace maskscope
