#include "app/document/scene.h"

namespace maskscope {
namespace {

bool isMaskDisabled(const MaskRule& rule) {
    return rule.expression.isNone() && rule.cellOverrides.empty();
}

} // namespace

TokenIds ModelText::toTokenIds(const Model& model) const {
    TokenIds tokens = ids.empty() && !text.isEmpty() ? model.tokenizer->encode(text) : ids;
    model.config.checkTokens(tokens);
    return tokens;
}

void Scene::selectHead(Index layer, std::optional<Index> head) {
    layerIndex = layer;
    headIndex = head.value_or(0);
    showsHeadMean = !head;
}

void Scene::validate() const {
    source.validate();
    ViewDataMap settings = viewSettings;
    for (const ViewData* data : settings.listValues())
        data->validate();
}

void setMaskExpression(Scene& scene, const QString& expression) {
    const MaskRule rule{Expression(expression), scene.masking.rule.alignment, {}, scene.masking.rule.imported};
    if (isMaskDisabled(rule) && !isMaskDisabled(scene.masking.rule))
        scene.lastEnabledMask = scene.masking.rule;
    scene.masking.rule = rule;
}

void flipTriangle(Scene& scene) {
    const auto triangle = scene.masking.rule.expression.getTriangle();
    if (triangle) // cell overrides stay, so that flipping twice changes nothing
        scene.masking.rule.expression = Expression(Triangle{!triangle->isLower, -triangle->offset}.toString());
    else
        setMaskExpression(scene, Triangle{}.toString());
}

void toggleMask(Scene& scene) {
    if (!isMaskDisabled(scene.masking.rule))
        return setMaskExpression(scene, "none");
    scene.masking.rule.expression = scene.lastEnabledMask.expression;
    scene.masking.rule.cellOverrides = scene.lastEnabledMask.cellOverrides;
}

} // namespace maskscope
