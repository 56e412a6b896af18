// Any bytes as a scene file. What opens must save again, and a small scene must compute.

#include "app/document/scene_file.h"
#include "app/views/common/evaluator.h"
#include "app/views/registry.h"

using namespace maskscope;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const QByteArray bytes(data, static_cast<qsizetype>(size));
    try {
        const SceneFile file = parseScene(getSceneSchema(), bytes, "file");
        const QByteArray saved = serializeScene(getSceneSchema(), file);
        try {
            parseScene(getSceneSchema(), saved, "saved");
        } catch (const Error&) {
            std::abort();
        }
        const SceneInput& input = file.snapshot;
        if (!usesModel(input) && input.navigation.viewId != "train" &&
            std::max(input.scene.source.randomTokenCount, input.scene.source.queryCount) <= 64)
            Evaluator().evaluate(input);
    } catch (const Error&) {
        return 0; // rejecting the input is a valid result
    }
    return 0;
}
