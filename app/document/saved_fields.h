#pragma once

#include "app/document/scene_reader.h"
#include "app/document/scene_writer.h"

namespace maskscope {

// The fields of the scene file that belong to no view. docs/files.md describes them.

void visitFields(FieldVisitor& field, MaskRule& rule);
void visitFields(FieldVisitor& field, Masking& masking);
void visitFields(FieldVisitor& field, ModelText& input);
void visitFields(FieldVisitor& field, SceneFile& file);

} // namespace maskscope
