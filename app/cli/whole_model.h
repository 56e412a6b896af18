#pragma once

#include "app/document/scene.h"
#include "app/options/arguments.h"
#include "core/model/decoder.h"

namespace maskscope {

// For commands that cover all layers and heads of one forward pass.

/// The model, mask and format options, and `commandOptions`.
Options getWholeModelOptions(const Options& commandOptions);

/// The parsed options. The constructor loads the model, and throws Error for a source that has none.
struct WholeModelInput {
    explicit WholeModelInput(const Arguments& arguments);
    [[nodiscard]] Decoder runForwardPass() const;

    Masking masking;
    std::shared_ptr<const Model> model;
    TokenIds tokens;
    QStringList labels;
};

} // namespace maskscope
