#pragma once

#include "app/document/view_data.h"
#include "core/diagnosis/diagnosis.h"

namespace maskscope {

inline const QString checkViewId = QStringLiteral("check");

struct CheckSettings : ViewData {
    std::shared_ptr<const StridedMatrix> matrix;
    QString exampleCode = QStringLiteral("diagonal-hidden"); ///< the error example shown while there is no matrix
    TargetApi api = TargetApi::Mha;
    MaskRule expectedMask;
    bool isApiChosen = false; ///< by the user

    /// Replacing an example drops its API and expected mask, but keeps those that the user chose.
    void setMatrix(const std::shared_ptr<const StridedMatrix>& newMatrix);

    void visitFields(FieldVisitor& field) override;
    void filterImports(const ImportFilter& shouldRemove) override;
    bool operator==(const CheckSettings&) const = default;
};

} // namespace maskscope
