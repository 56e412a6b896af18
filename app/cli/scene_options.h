#pragma once

#include "app/document/scene_file.h"
#include "app/options/arguments.h"

namespace maskscope {

struct Frame;

// The SOURCE and MASK options, which mean the same to every command.

Options getModelOptions();
Options getHeadOptions();
Options getSourceOptions();
Options getMaskOptions();
Options getViewOptions();

/// For commands whose only matrix file is the mask.
Masking parseMaskOptions(const Arguments& arguments);
/// Prints a warning if `rule` uses a mask's file that is not `queryCount` × `keyCount`.
void printMaskSizeNotice(const MaskRule& rule, Index queryCount, Index keyCount);
/// The same for every mask that the view of `frame` applies.
void printMaskSizeNotices(const Frame& frame);
/// Unset for --head mean.
std::optional<Index> parseHeadOption(const Arguments& arguments);
/// Throws Error unless exactly one of --text, --text-file and --ids is given.
ModelText parseModelText(const Arguments& arguments);
SceneInput parseSceneOptions(const Arguments& arguments);
/// For commands that draw: the FILE if there is one, changed by the source, mask and view options.
SceneFile parseSceneFileOptions(const Arguments& arguments);

} // namespace maskscope
