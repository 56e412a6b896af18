#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/whole_model.h"
#include "app/rendering/text.h"
#include "core/analysis/head_ranking.h"

#include <QJsonObject>

namespace maskscope {
namespace {

void runRankHeadsCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    const WholeModelInput input(arguments);
    if (!arguments.hasOption("key"))
        throwError("rank-heads needs --key, the index of the token that is read.");
    const Index lastIndex = std::ssize(input.tokens) - 1;
    const Cell cell{arguments.getInteger("row", lastIndex, 0, lastIndex), arguments.getInteger("key", 0, 0, lastIndex)};
    const Decoder decoder = input.runForwardPass();

    QJsonArray heads;
    QList<QStringList> table{{tr("layer"), tr("head"), tr("weight")}};
    for (const auto& [layer, head, weight] : rankHeads(decoder, cell)) {
        heads.append(QJsonObject{{"layer", qint64{layer}}, {"head", qint64{head}}, {"weight", toJsonNumber(weight)}});
        table.append({QString::number(layer), QString::number(head), formatAsciiNumber(weight, 4)});
    }
    if (!isJson) {
        const QString format = decoder.getMask().isVisible(cell.row, cell.key)
                                   ? tr("The weight that row %1, %2, gives key %3, %4:")
                                   : tr("The weight that row %1, %2, gives key %3, %4, which the mask hides from it:");
        printLine(format.arg(QString::number(cell.row), quoteToken(input.labels[cell.row]), QString::number(cell.key),
                             quoteToken(input.labels[cell.key])));
        return printTable(table);
    }
    JsonPrinter printer;
    printer.printMember("tokens", QJsonArray::fromStringList(input.labels));
    printer.printMember("ids", toJsonArray(input.tokens));
    printer.printMember("row", qint64{cell.row});
    printer.printMember("key", qint64{cell.key});
    printer.printMember("heads", heads);
    printer.closeObject();
}

} // namespace

Command createRankHeadsCommand() {
    return {"rank-heads", "[--model M] --text T [MASK] [--row N] --key K",
            "Rank all heads by the weight that one token gives another.",
            getWholeModelOptions(
                {{"row", "N", "The token that reads (default: the last)."}, {"key", "K", "The token that is read."}}),
            runRankHeadsCommand};
}

} // namespace maskscope
