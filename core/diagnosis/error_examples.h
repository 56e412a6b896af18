#pragma once

#include "core/diagnosis/diagnosis.h"

namespace maskscope {

/// A matrix that contains a common masking error.
struct MaskErrorExample {
    QString code;         ///< of the first finding that `diagnoseMask` reports for it
    StridedMatrix matrix; ///< its name describes the error
    TargetApi api = TargetApi::Unspecified;
    QString expectedExpression = QStringLiteral("tril");
};

/// One example of each error. `tokenCount` must be at least 5.
std::vector<MaskErrorExample> createErrorExamples(Index tokenCount = 6);
/// The example at six tokens. Throws Error if `code` is unknown.
const MaskErrorExample& getErrorExample(const QString& code);

} // namespace maskscope
