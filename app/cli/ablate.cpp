#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/whole_model.h"
#include "app/rendering/text.h"
#include "core/analysis/token_ablation.h"

#include <QJsonObject>

namespace maskscope {
namespace {

void printAblationJson(const WholeModelInput& input, const TokenAblation& ablation) {
    QJsonArray results;
    for (const AblationResult& result : ablation.results)
        results.append(QJsonObject{{"index", qint64{result.tokenIndex}},
                                   {"token", input.labels[result.tokenIndex]},
                                   {"probability", toJsonNumber(result.targetProbability)},
                                   {"top_id", result.topToken},
                                   {"top_token", input.model->tokenizer->getLabel(result.topToken)},
                                   {"kl_divergence", toJsonNumber(result.klDivergence)}});
    JsonPrinter printer;
    printer.printMember("tokens", QJsonArray::fromStringList(input.labels));
    printer.printMember("ids", toJsonArray(input.tokens));
    printer.printMember("row", qint64{ablation.row});
    printer.printMember("target_id", ablation.target.token);
    printer.printMember("target_token", input.model->tokenizer->getLabel(ablation.target.token));
    printer.printMember("baseline_probability", toJsonNumber(ablation.target.probability));
    printer.printMember("results", results);
    printer.closeObject();
}

void printAblationTable(const WholeModelInput& input, const TokenAblation& ablation) {
    const Tokenizer& tokenizer = *input.model->tokenizer;
    const QString target = quoteToken(tokenizer.getLabel(ablation.target.token));
    printLine(translateText("Row %1, %2, predicts %3 with probability %4.", ablation.row,
                            quoteToken(input.labels[ablation.row]), target,
                            formatAsciiNumber(ablation.target.probability, 4)));
    QList<QStringList> table{{tr("if hidden"), tr("KL (nats)"), translateText("P(%1)", target), tr("then says")}};
    for (const AblationResult& result : ablation.rankResults())
        table.append({formatIndexedToken(result.tokenIndex, input.labels[result.tokenIndex]),
                      formatAsciiNumber(result.klDivergence, 4), formatAsciiNumber(result.targetProbability, 4),
                      formatToken(tokenizer.getLabel(result.topToken))});
    printTable(table);
}

void runAblateCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    arguments.rejectOptions({"key"}, tr("does not apply: ablate hides every token in turn."));
    const WholeModelInput input(arguments);
    const Index lastRow = std::ssize(input.tokens) - 1;
    TokenAblation ablation{arguments.getInteger("row", lastRow, 0, lastRow)};
    ProgressPrinter printer;
    completeTokenAblation(ablation, input.runForwardPass(), input.masking.rule, [&](const VariantProgress& progress) {
        printer.printIfDue(translateText("Hid %1 of %2 tokens; %3% of the work is done.",
                                         formatInteger(std::ssize(ablation.results)), formatInteger(lastRow),
                                         100 * progress.computedRowCount / progress.totalRowCount));
    });
    if (isJson)
        printAblationJson(input, ablation);
    else
        printAblationTable(input, ablation);
}

} // namespace

Command createAblateCommand() {
    return {"ablate", "[--model M] --text T [MASK] [--row N]",
            "Hide each token in turn, and see how one prediction changes.",
            getWholeModelOptions({{"row", "N", "The row that predicts (default: the last)."}}), runAblateCommand};
}

} // namespace maskscope
