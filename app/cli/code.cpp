#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/scene_options.h"
#include "app/views/common/evaluator.h"
#include "core/formats/python_snippet.h"

namespace maskscope {
namespace {

void runCodeCommand(const Arguments& arguments) {
    const auto api = arguments.getChoice<CodegenTarget>("api", {"pytorch", "numpy", "sdpa", "flex"});
    const Frame frame = Evaluator().evaluateAttention(parseSceneOptions(arguments));
    printMaskSizeNotices(frame);
    constexpr Index maxEmbeddedBytes = Index{256} << 20;
    printBytes(generatePythonSnippet(api, frame.scene.masking.rule, frame.getAttention(), maxEmbeddedBytes).toUtf8());
}

} // namespace

Command createCodeCommand() {
    return {"code", "[SOURCE] [MASK] [--api NAME]", "Print the mask as runnable Python.",
            getSourceOptions() + getMaskOptions() + Options{{"api", "NAME", "pytorch (default), numpy, sdpa or flex."}},
            runCodeCommand};
}

} // namespace maskscope
