#include "core/analysis/influence.h"

#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/scene_options.h"
#include "app/views/leak/leak_layout.h"

namespace maskscope {
namespace {

Influence measureWithProgress(const Model& model, const TokenIds& tokens, InfluenceOptions options) {
    Influence influence;
    ProgressPrinter printer;
    options.onProgress = [&](const VariantProgress& progress) {
        printer.printIfDue(translateText(
            "Replaced %1 of %2 tokens; %3% of the work is done.", formatInteger(influence.countMeasuredColumns()),
            formatInteger(std::ssize(tokens)), 100 * progress.computedRowCount / progress.totalRowCount));
    };
    completeInfluence(influence, model, tokens, options);
    return influence;
}

void runInfluenceCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    const Masking masking = parseMaskOptions(arguments);
    const ModelText input = parseModelText(arguments);
    const auto model = loadModel(arguments.getText("model", builtinModelName));
    const TokenIds tokens = input.toTokenIds(*model);
    const Index layer = arguments.getInteger("layer", model->config.numLayers - 1);
    const Replacement replacement = Replacement::fromWord(*model, arguments.getText("replacement"));
    printMaskSizeNotice(masking.rule, std::ssize(tokens), std::ssize(tokens));
    const Influence influence =
        measureWithProgress(*model, tokens, {masking.rule, masking.config, replacement, {layer, layer + 1}});
    const Matrix& distances = influence.byLayer[0];
    const QStringList labels = model->tokenizer->getLabels(tokens);
    if (!isJson) {
        const QString title = translateText(
            "How far each row's output moves, after layer %1, when a column's token becomes %2. %3", layer,
            quoteText(model->tokenizer->getLabel(replacement.token)), describeInfluence(influence, 0));
        return printMatrix(title, labels, labels, distances, /*showsSums=*/false);
    }
    TokenIds replacementIds;
    for (const TokenId token : tokens)
        replacementIds.push_back(replacement.getReplacementFor(token));
    JsonPrinter printer;
    printer.printMember("tokens", QJsonArray::fromStringList(labels));
    printer.printMember("ids", toJsonArray(tokens));
    printer.printMember("replacement_ids", toJsonArray(replacementIds));
    printer.printMatrixMember("influence", /*asBooleans=*/false,
                              [&](const JsonPrinter::RowChunkVisitor& visit) { visit(0, distances); });
    const InfluenceSummary summary = summarizeInfluence(influence, 0);
    printer.printMember("rounding", toJsonArray(influence.roundingByLayer[0]));
    printer.printMember("leak_count", static_cast<qint64>(summary.leakCount));
    printer.printMember("nan_count", static_cast<qint64>(summary.nanCount));
    printer.printMember("reach", static_cast<qint64>(summary.maxLookback));
    printer.closeObject();
}

} // namespace

Command createInfluenceCommand() {
    return {"influence", "[--model M] --text T [MASK] [--layer L]",
            "The leak test: replace each token and see which outputs move.",
            getModelOptions() + getMaskOptions() + formatOption +
                Options{{"layer", "L", "Measure after this layer (default: the last)."},
                        {"replacement", "WORD", "The token that stands in for each one (default \"the\")."}},
            runInfluenceCommand};
}

} // namespace maskscope
