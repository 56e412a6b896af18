#include "app/views/check/check_settings.h"
#include "app/document/saved_fields.h"
#include "core/diagnosis/error_examples.h"

namespace maskscope {

void visitFields(FieldVisitor& field, CheckSettings& settings) {
    field("matrix", settings.matrix);
    field("example", settings.exampleCode);
    field("api", settings.api);
    field("expect", settings.expectedMask);
    field("api_chosen", settings.isApiChosen);
}

void CheckSettings::visitFields(FieldVisitor& field) {
    field("check", *this); // a nested object, with the fields above
}

void CheckSettings::filterImports(const ImportFilter& shouldRemove) {
    filterRuleImport(expectedMask, shouldRemove);
    if (matrix && shouldRemove({matrix.get(), matrix->name}))
        *this = {};
}

void CheckSettings::setMatrix(const std::shared_ptr<const StridedMatrix>& newMatrix) {
    if (std::exchange(matrix, newMatrix))
        return;
    const MaskErrorExample& example = getErrorExample(exampleCode);
    if (!isApiChosen && api == example.api)
        api = TargetApi::Unspecified;
    if (expectedMask.expression == Expression(example.expectedExpression))
        expectedMask.expression = {};
}

} // namespace maskscope
