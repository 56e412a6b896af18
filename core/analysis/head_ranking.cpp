#include "core/analysis/head_ranking.h"

#include "core/base/parallel.h"

namespace maskscope {

std::vector<HeadWeight> rankHeads(const Decoder& decoder, Cell cell) {
    const ModelConfig& config = decoder.model().config;
    const Range tokens{0, decoder.getCache().length};
    if (!tokens.contains(cell.row) || !tokens.contains(cell.key))
        throwError("Row %1, key %2 is out of range: the tokens are 0 to %3.", cell.row, cell.key, tokens.end - 1);
    std::vector<HeadWeight> heads(config.numLayers * config.numHeads);
    const double costNs = static_cast<double>(std::ssize(heads) * tokens.size() * config.headDim) / 4;
    parallelFor(config.numLayers, 1, costNs, [&](Range layers) {
        const Index layer = layers.begin;
        for (Index head = 0; head < config.numHeads; ++head)
            heads[layer * config.numHeads + head] = {layer, head,
                                                     decoder.computeRowWeights(layer, head, cell.row)[cell.key]};
    });
    std::ranges::stable_sort(heads, std::greater(),
                             [](const HeadWeight& head) { return std::isnan(head.weight) ? -1 : head.weight; });
    return heads;
}

} // namespace maskscope
