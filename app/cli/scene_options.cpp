#include "app/cli/scene_options.h"

#include "app/cli/file_options.h"
#include "app/cli/output.h"
#include "app/document/enum_names.h"
#include "app/views/check/check_settings.h"
#include "app/views/common/scene_edits.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "core/base/limits.h"
#include "core/formats/files.h"
#include "core/mask/description.h"

namespace maskscope {
namespace {

TokenIds parseIds(const QStringList& fields) {
    TokenIds ids;
    for (const QString& field : fields) {
        bool isValid = false;
        ids.push_back(field.toInt(&isValid));
        if (!isValid)
            throwError("--ids requires integers such as 12,45, but %1 is not one.", quoteText(field));
    }
    if (ids.empty())
        throwError("--ids is empty. At least one token id is required.");
    return ids;
}

int countModelTextOptions(const Arguments& arguments) {
    return static_cast<int>(std::ranges::count_if(std::array{"text", "text-file", "ids"},
                                                  std::bind_front(&Arguments::hasOption, &arguments)));
}

void readSource(const Arguments& arguments, SceneInput& input) {
    Scene& scene = input.scene;
    QStringList sourceOptions;
    for (const char* name :
         {"text", "text-file", "ids", "embeddings", "query", "scores", "weights", "random", "example"})
        if (arguments.hasOption(name))
            sourceOptions.append(name);
    if (sourceOptions.size() > 1)
        throwError("Only one source is allowed, but both --%1 and --%2 are given.", sourceOptions[0], sourceOptions[1]);
    if (!arguments.hasOption("query"))
        arguments.rejectOptions({"key", "value"}, tr("needs --query."));
    if (!arguments.hasOption("random") && arguments.getText("view") != u"train")
        arguments.rejectOptions({"seed"}, tr("needs --random."));

    Source& source = scene.source;
    if (sourceOptions.isEmpty() && !arguments.hasOption("model") && (usesModel(input) || arguments.hasPositional())) {
        scene.layerIndex = arguments.getInteger("layer", scene.layerIndex);
        if (arguments.hasOption("head"))
            scene.selectHead(scene.layerIndex, parseHeadOption(arguments));
        return;
    }
    setSourceKind(input, SourceKind::Example);
    auto& generation = scene.viewSettings.edit<GenerateSettings>();
    generation.truncateTokens(0);
    if (countModelTextOptions(arguments) > 0 || (sourceOptions.isEmpty() && arguments.hasOption("model"))) {
        arguments.rejectOptions({"scale", "queries"}, tr("does not apply to a model."));
        source.kind = SourceKind::Model;
        scene.modelName = arguments.getText("model", builtinModelName);
        scene.selectHead(arguments.getInteger("layer", 0), parseHeadOption(arguments));
        if (!sourceOptions.isEmpty())
            generation.prompt = scene.sentence = parseModelText(arguments);
        return;
    }
    arguments.rejectOptions({"model", "layer", "head"}, tr("needs --text, --text-file or --ids."));
    source.kind = SourceKind::Imported;
    if (arguments.hasOption("embeddings")) {
        source.imported =
            ImportedSource::fromEmbeddings(readMatrixOption(arguments, "embeddings", ImportRole::Embeddings));
    } else if (arguments.hasOption("scores")) {
        source.imported = ImportedSource::fromScores(readMatrixOption(arguments, "scores", ImportRole::Scores));
    } else if (arguments.hasOption("weights")) {
        source.imported = ImportedSource::fromWeights(readMatrixOption(arguments, "weights", ImportRole::Weights));
        if (!arguments.hasOption("mask"))
            setMaskExpression(scene, "none"); // weights already show the effect of their own mask
    } else if (arguments.hasOption("query")) {
        if (!arguments.hasOption("key"))
            throwError("--query needs --key.");
        const StridedMatrix queries = readMatrixOption(arguments, "query", ImportRole::Queries);
        const StridedMatrix keys = readMatrixOption(arguments, "key", ImportRole::Keys);
        std::optional<StridedMatrix> values;
        if (arguments.hasOption("value"))
            values = readMatrixOption(arguments, "value", ImportRole::Values);
        source.imported = ImportedSource::fromQueriesAndKeys(queries, keys, values);
    } else if (arguments.hasOption("random")) {
        source.kind = SourceKind::Random;
        source.randomTokenCount = arguments.getInteger("random", 0, 1, maxTokens);
        source.seed = arguments.getSeed();
    } else {
        source.kind = arguments.getChoice<SourceKind>("example", {"plain", "weights"});
    }
}

Masking readMasking(const Arguments& arguments, const Masking& base) {
    const Alignment alignment = arguments.getChoice("align", enumNames<Alignment>, base.rule.alignment);
    Masking masking{arguments.hasOption("mask") ? readMaskRule(arguments, "mask", alignment) : base.rule,
                    {arguments.getChoice("method", enumNames<MaskingMethod>, base.config.method),
                     arguments.getFloat("fill", base.config.fillValue, /*allowMinusInfinity=*/true)}};
    masking.rule.alignment = alignment;
    if (arguments.hasOption("fill") && !masking.config.usesFill() && masking.config.fillValue != minusInfinity)
        printNotice(translateText("--fill has no effect under the method %1.", getEnumName(masking.config.method)));
    return masking;
}

void applySourceAndMask(const Arguments& arguments, SceneInput& input) {
    Scene& scene = input.scene;
    scene.masking = readMasking(arguments, scene.masking);
    readSource(arguments, input);
    scene.source.queryCount = arguments.getInteger("queries", scene.source.queryCount, 1, maxTokens);
    if (arguments.hasOption("scale"))
        scene.source.scaling = arguments.getChoice<Scaling>("scale", enumNames<Scaling>);
    if (arguments.hasOption("tokens"))
        scene.source.labels = arguments.getText("tokens").simplified().split(u' ', Qt::SkipEmptyParts);
}

void applyViewOptions(const Arguments& arguments, Snapshot& snapshot) {
    Navigation& navigation = snapshot.navigation;
    if (arguments.hasOption("view")) {
        const QStringList ids = getSceneSchema().layoutIds + getSceneSchema().viewIds;
        navigation.viewId = ids[arguments.getChoice<qsizetype>("view", ids)];
        if (getSceneSchema().layoutIds.contains(navigation.viewId))
            navigation.layoutId = std::exchange(navigation.viewId, exploreViewId);
    }
    const View& shownView = getShownView(snapshot);
    if (shownView.info.requiresModel && !usesModel(snapshot))
        throwError("--view %1 needs a model: add --text, --text-file or --ids.", shownView.info.id);
    const auto readRule = [&](const char* name) {
        return readMaskRule(arguments, name, snapshot.scene.masking.rule.alignment);
    };
    for (const auto& view : listViews())
        view->applyArguments({arguments, view.get() == &shownView, readRule}, snapshot);
}

} // namespace

Options getModelOptions() {
    return {{"text", "TEXT", "Run this text through a model."},
            {"text-file", "FILE", "The same, from a file; - is standard input."},
            {"ids", "12,45", "Token ids in place of a text."},
            {"model", "MODEL", "builtin (default), a folder, or a downloaded hub id."}};
}

Options getHeadOptions() {
    return {{"layer", "L", "The layer, from 0 (default)."},
            {"head", "H", "The head, from 0 (default), or mean for the mean over the layer's heads."}};
}

Options getSourceOptions() {
    return getModelOptions() + getHeadOptions() +
           Options{{"example", "plain|weights", "The worked example (default), or its variant with weights."},
                   {"embeddings", "FILE", "Q = K = V = the rows of a matrix, unscaled."},
                   {"query", "FILE", "Queries; needs --key. Scaled by 1/√d."},
                   {"key", "FILE", "Keys."},
                   {"value", "FILE", "Values."},
                   {"scores", "FILE", "Scores, as given."},
                   {"weights", "FILE", "Attention weights; their logarithms are the scores."},
                   {"random", "N", "N tokens with random vectors."},
                   {"seed", "S", "The seed for --random (default 0)."},
                   {"queries", "N", "Only the last N tokens ask, which makes a rectangle."},
                   {"scale", "none|sqrt", "Override the scale."},
                   {"tokens", "\"a b c\"", "Label the tokens."}};
}

Options getMaskOptions() {
    return Options{
               {"mask", "EXPR|FILE", "Which cells are visible (default tril; none for --weights)."},
               {"reading", "NAME", "How to read a mask's file: keep, block, additive, or scores (its pattern only)."},
               {"align", "bottom-right|top-left", "The diagonal's corner in a rectangle."},
               {"fill", "NUMBER", "The value for hidden cells (default -inf)."},
               {"method", "NAME", "fill (default), add, multiply, after or after-renormalize."}} +
           getSelectionOptions();
}

Options getViewOptions() {
    QStringList ids = getSceneSchema().layoutIds + getSceneSchema().viewIds;
    ids.removeOne(exploreViewId);
    ids[ids.indexOf(defaultLayoutId)] += " (default)";
    const QString lastId = ids.takeLast();
    Options options{{"view", "NAME", ids.join(", ") + " or " + lastId + u'.'}};
    for (const auto& view : listViews())
        options.append_range(view->listCommandLineOptions());
    return options + Options{{"theme", "light|dark|contrast", "The colours."}};
}

Masking parseMaskOptions(const Arguments& arguments) {
    Masking masking = readMasking(arguments, Masking());
    checkFileOptionsUsed(arguments);
    return masking;
}

void printMaskSizeNotice(const MaskRule& rule, Index queryCount, Index keyCount) {
    if (const auto mismatch = describeMaskSizeMismatch(rule, queryCount, keyCount))
        printNotice(*mismatch);
    if (const auto unusedKey = describeHiddenKeyOutOfRange(rule, keyCount))
        printNotice(*unusedKey);
}

void printMaskSizeNotices(const Frame& frame) {
    for (const MaskRule& rule : frame.appliedRules)
        printMaskSizeNotice(rule, frame.getAttention().getQueryCount(), frame.getAttention().getKeyCount());
}

std::optional<Index> parseHeadOption(const Arguments& arguments) {
    if (arguments.getText("head").toLower() == u"mean")
        return std::nullopt;
    return arguments.getInteger("head", 0);
}

ModelText parseModelText(const Arguments& arguments) {
    if (countModelTextOptions(arguments) != 1)
        throwError("The model requires exactly one of --text, --text-file and --ids.");
    if (arguments.hasOption("text-file"))
        return {readTextFile(arguments.getText("text-file"))};
    if (arguments.hasOption("ids"))
        return {.text = {}, .ids = parseIds(arguments.getList("ids"))};
    return {arguments.getText("text")};
}

SceneInput parseSceneOptions(const Arguments& arguments) {
    SceneInput input;
    applySourceAndMask(arguments, input);
    checkFileOptionsUsed(arguments);
    return input;
}

SceneFile parseSceneFileOptions(const Arguments& arguments) {
    const QString path = arguments.getPositional();
    SceneFile file = isSceneFile(path) ? loadScene(getSceneSchema(), path) : SceneFile();
    if (!path.isEmpty() && !isSceneFile(path)) {
        const MatrixSelection selection = selectMatrix(arguments, path, ImportRole::MaskToCheck);
        const NdArray& array = selection.file.arrays[selection.arrayIndex];
        const bool isForCheck =
            arguments.getText("view") == checkViewId || arguments.hasOption("api") || arguments.hasOption("expect");
        prepareImport(selection.file, array, selection.indices,
                      isForCheck ? ImportRole::MaskToCheck : inferImportRole(selection.file, array))
            .apply(file.snapshot);
    }
    applySourceAndMask(arguments, file.snapshot);
    applyViewOptions(arguments, file.snapshot);
    checkFileOptionsUsed(arguments);
    return file;
}

} // namespace maskscope
