#pragma once

#include "core/model/weights.h"
#include "core/tokenizer/tokenizer.h"

namespace maskscope {

struct Model {
    ModelConfig config;
    Weights weights;
    std::shared_ptr<const Tokenizer> tokenizer;
};

} // namespace maskscope
