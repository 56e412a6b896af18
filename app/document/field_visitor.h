#pragma once

#include "app/document/scene_file.h"

#include <variant>

namespace maskscope {

class SceneReader;
class SceneWriter;

/// Reads or writes the fields of one JSON object, so that each field is listed once. Include saved_fields.h to use it.
/// A member may be a non-negative integer, a float, a bool, a text, an enum with `enumNames`, a struct with a
/// `visitFields` overload, or an optional, vector or shared pointer of those.
class FieldVisitor {
public:
    template <typename Value>
    void operator()(const char* key, Value&& value) {
        std::visit([&](auto* readerOrWriter) { readerOrWriter->visitField(key, value); }, archive);
    }
    [[nodiscard]] bool isReading() const { return std::holds_alternative<SceneReader*>(archive); }

    std::variant<SceneReader*, SceneWriter*> archive;
    const SceneSchema& schema;
};

/// A text that must be one of `choices`.
struct ChoiceField {
    QString& value;
    const QStringList& choices;
};

/// A model directory inside the file's directory is saved as a relative path, so that the two can be moved together.
struct ModelNameField {
    QString& name;
};

} // namespace maskscope
