#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/scene_options.h"
#include "app/rendering/text.h"
#include "app/views/generate/generate_view.h"
#include "core/model/generation_config.h"

namespace maskscope {
namespace {

SamplingConfig parseSamplingOptions(const Arguments& arguments) {
    const bool isGreedy = !arguments.hasOption("temperature") && !arguments.hasOption("top-k") &&
                          !arguments.hasOption("top-p") && !arguments.hasOption("seed");
    return {isGreedy, arguments.getFloat("temperature", 1), arguments.getInteger("top-k", 0),
            arguments.getFloat("top-p", 1), arguments.getSeed()};
}

QJsonObject convertCandidateToJson(const Candidate& candidate, const Tokenizer& tokenizer) {
    return {{"id", candidate.token},
            {"token", tokenizer.decode({&candidate.token, 1})},
            {"probability", toJsonNumber(candidate.probability)}};
}

void runGenerateCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    const Masking masking = parseMaskOptions(arguments);
    const GenerationSettings settings{masking.rule, masking.config, parseSamplingOptions(arguments),
                                      !arguments.hasOption("no-cache")};
    const Index maxStepCount = arguments.getInteger("steps", 20);
    const Index layer = arguments.getInteger("layer", 0);
    const std::optional<Index> head = parseHeadOption(arguments);
    const ModelText input = parseModelText(arguments);

    Decoder decoder(loadModel(arguments.getText("model", builtinModelName)));
    const Tokenizer& tokenizer = *decoder.model().tokenizer;
    const ModelConfig& config = decoder.model().config;
    config.checkHead(layer, head.value_or(0));
    const TokenIds prompt = input.toTokenIds(decoder.model());
    TokenIds tokens = prompt;
    if (const QString notice = describeIgnoredSettings(config); !notice.isEmpty() && maxStepCount > 0)
        printNotice(notice);

    QJsonArray steps;
    QList<QStringList> table{{tr("token"), tr("id"), tr("probability"), tr("rows computed"), tr("reads most")}};
    const auto formatLabel = [&](TokenId token) { return formatToken(tokenizer.getLabel(token)); };
    const auto recordStep = [&](const Prediction& prediction, const ForwardStats& stats) {
        const Vector weights = decoder.computeLastRowWeights(layer, head);
        QJsonArray candidates;
        for (const Candidate& candidate : prediction.top)
            candidates.append(convertCandidateToJson(candidate, tokenizer));
        QJsonObject step = convertCandidateToJson(prediction.chosen, tokenizer);
        step["top"] = candidates;
        step["rows_computed"] = qint64{stats.computedRowCount};
        if (isJson)
            step["attention"] = toJsonArray(weights);
        steps.append(step);

        Index maxWeightKey = 0;
        const float weight = weights.maxCoeff(&maxWeightKey);
        const Candidate& chosen = prediction.chosen;
        table.append(
            {formatLabel(chosen.token), QString::number(chosen.token), formatAsciiNumber(chosen.probability, 4),
             QString::number(stats.computedRowCount),
             weight > 0 ? formatLabel(tokens[maxWeightKey]) + u' ' + formatAsciiNumber(weight, 2) : tr("nothing")});
    };
    const StopReason stopReason = generate(decoder, tokens, maxStepCount, settings, recordStep);

    const Index lastPassLength = std::max(std::ssize(prompt), std::ssize(tokens) - 1);
    printMaskSizeNotice(masking.rule, lastPassLength, lastPassLength);
    if (stopReason != StopReason::None && maxStepCount > 0)
        printNotice(describeStopReason(stopReason, config));
    if (isJson) {
        JsonPrinter printer;
        printer.printMember("prompt_ids", toJsonArray(prompt));
        printer.printMember("ids", toJsonArray(tokens));
        printer.printMember("text", tokenizer.decode(tokens));
        printer.printMember("steps", steps);
        printer.printMember("ignored_generation_settings",
                            QJsonArray::fromStringList(config.ignoredGenerationSettings));
        printer.closeObject();
        return;
    }
    if (maxStepCount == 0) {
        table = {{tr("token"), tr("id")}};
        for (const TokenId token : prompt)
            table.append({formatLabel(token), QString::number(token)});
    }
    printTable(table);
    printLine(u'\n' + tokenizer.decode(tokens));
}

} // namespace

Command createGenerateCommand() {
    return {
        "generate", "[--model M] (--text T | --ids 12,45) [MASK] [--steps N]", "Continue a text one token at a time.",
        getModelOptions() + getHeadOptions() + getMaskOptions() + formatOption +
            Options{{"steps", "N", "The most tokens to add (default 20); 0 only tokenizes."},
                    {"temperature", "T", "Sample at this temperature. Without a sampling option the choice is greedy."},
                    {"top-k", "K", "Sample from the K likeliest tokens."},
                    {"top-p", "P", "Sample from the likeliest tokens that together reach P."},
                    {"seed", "S", "Sample with this seed (default 0)."},
                    {"no-cache", nullptr, "Feed the whole sequence again at every step."}},
        runGenerateCommand};
}

} // namespace maskscope
