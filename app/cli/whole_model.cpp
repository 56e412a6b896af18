#include "app/cli/whole_model.h"

#include "app/cli/output.h"
#include "app/cli/scene_options.h"

namespace maskscope {

Options getWholeModelOptions(const Options& commandOptions) {
    Options options = getModelOptions() + getMaskOptions() + formatOption + commandOptions;
    for (const Option& source : getSourceOptions())
        if (std::ranges::none_of(options, [&](const Option& option) { return qstrcmp(option.name, source.name) == 0; }))
            options.push_back({source.name, source.valueName, {}});
    return options;
}

WholeModelInput::WholeModelInput(const Arguments& arguments) {
    arguments.rejectOptions(
        {"example", "embeddings", "query", "value", "scores", "weights", "random"},
        tr("is a source with no model, and this command needs one: use --text, --text-file or --ids."));
    arguments.rejectOptions({"seed", "queries", "scale"}, tr("does not apply to a model."));
    masking = parseMaskOptions(arguments);
    const ModelText text = parseModelText(arguments);
    model = loadModel(arguments.getText("model", builtinModelName));
    tokens = text.toTokenIds(*model);
    labels = arguments.hasOption("tokens") ? arguments.getText("tokens").simplified().split(u' ', Qt::SkipEmptyParts)
                                           : model->tokenizer->getLabels(tokens);
    checkLabelCount(labels, std::ssize(tokens));
    if (arguments.hasOption("layer") || arguments.hasOption("head"))
        printNotice(tr("--layer and --head have no effect: this command covers every layer and head."));
    printMaskSizeNotice(masking.rule, std::ssize(tokens), std::ssize(tokens));
}

Decoder WholeModelInput::runForwardPass() const {
    Decoder decoder(model);
    decoder.runForward(tokens, masking.rule, masking.config);
    return decoder;
}

} // namespace maskscope
