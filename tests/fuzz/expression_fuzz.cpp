// Fuzzes mask expressions: parsing, evaluation, description, code generation and pattern inference.

#include "core/diagnosis/pattern_inference.h"
#include "core/mask/description.h"
#include "core/mask/expression.h"

using namespace maskscope;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const QByteArray bytes(data, static_cast<qsizetype>(size));
    try {
        const MaskRule rule{
            Expression(QString::fromUtf8(bytes)), Alignment::BottomRight, {}, std::make_shared<Mask>("triu", 3, 4)};
        const Mask mask(rule, 1 + static_cast<Index>(size % 9), 1 + static_cast<Index>(size % 70));
        describeMaskRule(rule);
        if (!rule.expression.getRoot().containsOp(Op::Imported))
            formatPythonCondition(rule.expression.getRoot(), mask.getKeyCount(), mask.getQueryPosition(0) < 0);
        if (const auto pattern = inferMaskPattern(mask); pattern && pattern->createMask(mask) != mask)
            std::abort();
    } catch (const Error&) {
        return 0; // rejecting the input is a valid outcome
    }
    return 0;
}
