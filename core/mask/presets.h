#pragma once

#include "core/base/matrix.h"

#include <QString>

#include <vector>

namespace maskscope {

/// A well-known mask, as a pattern in the mask language.
struct Preset {
    struct Parameter {
        QString name;
        Index minValue;
        Index maxValue;
        Index value;
    };

    QString name;
    QString usage;
    QString pattern; ///< with %1, %2 for the parameters
    std::vector<Parameter> parameters = {};

    [[nodiscard]] QString formatExpression() const;
    /// If `text` matches `pattern`, stores its numbers in `parameters` and returns true.
    bool tryParseParameters(const QString& text);
};

/// With parameter ranges and starting values that suit `tokenCount` tokens.
std::vector<Preset> createMaskPresets(Index tokenCount);

} // namespace maskscope
