#include "app/cli/commands.h"
#include "app/cli/file_options.h"
#include "app/cli/output.h"
#include "app/cli/scene_options.h"
#include "app/rendering/text.h"
#include "core/formats/files.h"
#include "core/model/model_folder.h"
#include "core/training/trainer.h"

#include <QDir>
#include <QElapsedTimer>

namespace maskscope {
namespace {

Corpus loadCorpus(const Arguments& arguments, const TrainingConfig& config) {
    if (!arguments.hasOption("corpus"))
        return Corpus::fromGrammar(config);
    const QString path = arguments.getText("corpus");
    return Corpus::fromText(config, decodeText(readFile(path, maxCorpusBytes), path));
}

void printTrainingReport(Trainer& trainer, bool isJson) {
    const double trainLoss = trainer.computeValidationLoss();
    const double prefixLoss = trainer.computePrefixLoss();
    const std::optional<double> lowerBound = trainer.getCorpus().entropyLowerBound;
    const QStringList samples = trainer.generateSamples(4);
    const NextTokenHead nextTokenHead = trainer.findNextTokenHead();
    if (isJson) {
        JsonPrinter printer;
        printer.printMember("train_loss", trainLoss);
        printer.printMember("prefix_loss", prefixLoss);
        printer.printMember("floor", lowerBound ? QJsonValue(*lowerBound) : QJsonValue());
        printer.printMember("samples", QJsonArray::fromStringList(samples));
        printer.printMember("next_token_weight", toJsonNumber(nextTokenHead.weight));
        printer.closeObject();
        return;
    }
    printTable({{"", tr("nats per token")},
                {tr("held-out texts, fed whole under the mask"), formatAsciiNumber(trainLoss, 3)},
                {tr("the same, from each prefix alone"), formatAsciiNumber(prefixLoss, 3)},
                {tr("floor (the corpus's entropy)"), lowerBound ? formatAsciiNumber(*lowerBound, 3) : tr("unknown")}});
    printLine(u'\n' + translateText("At most %1 of a head's weight is on the next token (layer %2, head %3).",
                                    formatPercent(nextTokenHead.weight), nextTokenHead.layer, nextTokenHead.head));
    printLine(u'\n' + samples.join(u'\n'));
}

/// Throws Error if saving to --out would replace a file that must stay.
void checkOutputDirectory(const Arguments& arguments) {
    const QString directory = arguments.getText("out");
    if (directory.isEmpty())
        throwError("--out needs the path of a directory.");
    const QStringList replacedPaths = findReplacedFiles(directory);
    checkOutputsAreNotInputs(arguments, replacedPaths);
    if (!replacedPaths.isEmpty() && !arguments.hasOption("overwrite"))
        throwError("%1 already exists, so --out would replace a model. Choose another directory, or add --overwrite.",
                   replacedPaths.first());
}

void runTrainCommand(const Arguments& arguments) {
    const bool isJson = arguments.isJsonRequested();
    if (arguments.hasOption("out"))
        checkOutputDirectory(arguments);
    else
        arguments.rejectOptions({"overwrite"}, tr("needs --out."));
    TrainingConfig config =
        arguments.getChoice<bool>("preset", {"demo", "builtin"}) ? builtinTrainingConfig : demoTrainingConfig;
    config.stepCount = arguments.getInteger("steps", config.stepCount, 0, 10'000'000);
    const Masking masking = parseMaskOptions(arguments);
    Trainer trainer(config, loadCorpus(arguments, config), masking.rule, masking.config, arguments.getSeed());
    // Checked before the training, which may take minutes.
    const QString directory = arguments.getText("out");
    if (arguments.hasOption("out") && !(QDir().mkpath(directory) && QFileInfo(directory).isWritable()))
        throwError("Cannot write to the output directory %1.", quoteText(directory));

    printMaskSizeNotice(masking.rule, trainer.getCorpus().maxSequenceLength, trainer.getCorpus().maxSequenceLength);
    QElapsedTimer noticeTimer;
    noticeTimer.start();
    while (trainer.getStepCount() < config.stepCount) {
        const double loss = trainer.runStep();
        if (noticeTimer.hasExpired(2'000)) {
            printNotice(translateText("step %1 of %2, loss %3", trainer.getStepCount(), config.stepCount,
                                      formatAsciiNumber(loss, 3)));
            noticeTimer.restart();
        }
    }
    if (arguments.hasOption("out")) {
        checkOutputDirectory(arguments); // another run may have saved a model there meanwhile
        saveModel(trainer.getModel(), directory);
    }
    printTrainingReport(trainer, isJson);
}

} // namespace

Command createTrainCommand() {
    return {"train", "[MASK] [--steps N] [--seed S] [--corpus FILE] [--preset demo|builtin] [--out DIR [--overwrite]]",
            "Train a small model under a mask.",
            getMaskOptions() + formatOption +
                Options{{"preset", "demo|builtin", "The quick classroom demo (default), or the built-in model."},
                        {"steps", "N", "Optimizer steps, in place of the preset's."},
                        {"seed", "S", "The seed for the first weights and the batches (default 0)."},
                        {"corpus", "FILE", "Train on this UTF-8 file, one text to a line."},
                        {"out", "DIR", "Save the model as a Hugging Face folder."},
                        {"overwrite", nullptr, "Replace a model that is already in the --out directory."}},
            runTrainCommand};
}

} // namespace maskscope
