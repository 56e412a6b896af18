#pragma once

#include "app/document/snapshot.h"
#include "core/diagnosis/diagnosis.h"

namespace maskscope {

/// The name of each enumerator in saved files and on the command line, in the enum's order. Add names; change none.
/// It is not defined here, so that saving an enum without names fails to link.
template <typename Enum>
extern const QStringList enumNames;

template <>
inline const QStringList enumNames<SourceKind>{"example", "example-with-weights", "model", "random", "imported"};
template <>
inline const QStringList enumNames<Scaling>{"none", "sqrt"};
template <>
inline const QStringList enumNames<Alignment>{"bottom-right", "top-left"};
template <>
inline const QStringList enumNames<MaskingMethod>{"fill", "add", "multiply", "after", "after-renormalize"};
template <>
inline const QStringList enumNames<MaskEncoding>{"keep", "block", "additive"};
template <>
inline const QStringList enumNames<TargetApi> = targetApiNames;
template <>
inline const QStringList enumNames<DType>{"unstated", "bool", "integer", "float16", "bfloat16", "float"};
template <>
inline const QStringList enumNames<SidePanel>{"inspector", "gallery", "vectors", "nothing"};
template <>
inline const QStringList enumNames<InspectorTab>{"row", "dot-product", "context", "heads", "code"};

template <typename Enum>
const QString& getEnumName(Enum value) {
    return enumNames<Enum>[static_cast<int>(value)];
}

} // namespace maskscope
