#include "core/base/memory.h"
#include "core/formats/files.h"
#include "core/model/model_folder.h"
#include "tests/support/checks.h"

#include <QJsonDocument>
#include <QTemporaryDir>

using namespace maskscope;

namespace {

/// The error of loadModel for a fixture model with one edited file. If `edit` sets null, the file is removed.
QString getErrorAfterEdit(const QString& modelType, const QString& fileName,
                          const std::function<void(QByteArray&)>& edit) {
    const QTemporaryDir directory;
    copyDirectory(getDataPath("reference/" + modelType), directory.path());
    QByteArray bytes = readFile(directory.filePath(fileName), 1 << 24);
    edit(bytes);
    if (bytes.isNull())
        QFile::remove(directory.filePath(fileName));
    else
        writeFile(directory.filePath(fileName), bytes);
    return captureErrorMessage([&] { loadModel(directory.path()); });
}

QString getErrorForSetting(const QString& modelType, const QString& fileName, const char* key,
                           const QJsonValue& value) {
    return getErrorAfterEdit(modelType, fileName, [&](QByteArray& bytes) {
        QJsonObject json = QJsonDocument::fromJson(bytes).object();
        json[key] = value;
        bytes = QJsonDocument(json).toJson();
    });
}

QString getWeightsError(const std::function<void(QByteArray&)>& edit) {
    return getErrorAfterEdit("gpt2", "model.safetensors", edit);
}

} // namespace

class ModelDirectoryTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void loadModelReportsCorruptWeights() {
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes.truncate(5); }), "truncated");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes.chop(1); }), "is truncated: tensor");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes[7] = '\xFF'; }), "its header declares");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes[8] = '?'; }), "not valid JSON");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes.replace("[340,12]", "[999,12]"); }),
                       "do not agree");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes.replace("[340,12]", "[12,340]"); }),
                       "wte.weight has the shape [12, 340]");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes.replace("[0,64]", "[4,68]"); }),
                       "does not start where");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes.replace("ln_f.bias", "ln_x.bias"); }),
                       "ln_f.bias is missing");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes.replace("F32", "I32"); }), "the type I32");
        CHECK_CONTAINS(
            getWeightsError([](QByteArray& bytes) { bytes.replace(bytes.size() - 4, 4, "\xFF\xFF\xFF\xFF"); }),
            "holds NaN");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes = "version of a pointer"; }), "Git LFS");
        CHECK_CONTAINS(getWeightsError([](QByteArray& bytes) { bytes = {}; }), "no model.safetensors");
    }

    void loadModelRejectsMissingOrExternalShard() {
        CHECK_CONTAINS(
            getErrorAfterEdit("llama", "model-00002-of-00003.safetensors", [](QByteArray& bytes) { bytes = {}; }),
            "00002-of-00003");
        CHECK_CONTAINS(getErrorForSetting("llama", "model.safetensors.index.json", "weight_map",
                                          QJsonObject{{"x", "../a.safetensors"}}),
                       "not a plain file name");
    }

    void loadModelRejectsUnsupportedSettingByName() {
        const std::vector<std::tuple<const char*, const char*, QJsonValue>> settings{
            {"gpt2", "model_type", "bert"},
            {"gpt2", "activation_function", "relu"},
            {"gpt2", "scale_attn_weights", false},
            {"gpt2", "scale_attn_by_inverse_layer_idx", true},
            {"gpt2", "add_cross_attention", true},
            {"gpt2", "n_layer", 1'000'000'000},
            {"gpt2", "n_head", 5},
            {"gpt2", "architectures", QJsonArray{"GPT2ForSequenceClassification"}},
            {"llama", "hidden_act", "gelu"},
            {"llama", "partial_rotary_factor", 0.5},
            {"llama", "quantization_config", QJsonObject{{"bits", 4}}},
            {"llama", "num_key_value_heads", 3},
            {"llama", "sliding_window", 4},
            {"llama", "attention_chunk_size", 4},
            {"gpt2", "sliding_window", 4},
            {"llama", "per_layer_config", QJsonObject{{"1", QJsonObject{{"rms_norm_eps", 1}}}}},
            {"qwen3", "rope_parameters", QJsonObject{{"full_attention", QJsonObject{{"rope_theta", 5}}}}},
            {"gpt2", "transformers_weights", "../model.safetensors"},
            {"gpt2", "transformers_weights", "adapter_model.bin"},
            {"qwen2", "rope_scaling", QJsonObject{{"type", "yarn"}}},
            {"qwen2", "use_sliding_window", true},
            {"qwen3", "layer_types", QJsonArray{"full_attention", "sliding_attention"}},
            {"qwen3", "rms_norm_eps", "small"}};
        for (const auto& [modelType, key, value] : settings)
            CHECK_CONTAINS(getErrorForSetting(modelType, "config.json", key, value), key);
        CHECK_CONTAINS(getErrorForSetting("gpt2", "config.json", "n_layer", 3), "h.2.ln_1.weight is missing");
        CHECK_CONTAINS(getErrorForSetting("qwen2", "config.json", "tie_word_embeddings", false),
                       "lm_head.weight is missing");
    }

    void transformersWeightsSelectsTheWeightFile() {
        CHECK_CONTAINS(getErrorForSetting("gpt2", "config.json", "transformers_weights", "other.safetensors"),
                       "other.safetensors");
        QCOMPARE(getErrorForSetting("llama", "config.json", "transformers_weights", "model.safetensors.index.json"),
                 "(no error)");
    }

    void loadModelRejectsUnsupportedTokenizerComponent() {
        const auto getErrorForComponent = [](const char* component, const char* type) {
            return getErrorForSetting("gpt2", "tokenizer.json", component, QJsonObject{{"type", type}});
        };
        CHECK_CONTAINS(getErrorForComponent("model", "Unigram"), "Unigram");
        CHECK_CONTAINS(getErrorForComponent("pre_tokenizer", "Metaspace"), "Metaspace");
        CHECK_CONTAINS(getErrorForComponent("normalizer", "Precompiled"), "Precompiled");
        CHECK_CONTAINS(getErrorForComponent("post_processor", "RobertaProcessing"), "RobertaProcessing");
        CHECK_CONTAINS(getErrorAfterEdit("gpt2", "tokenizer.json", [](QByteArray& bytes) { bytes = {}; }),
                       "tokenizer.json");
    }

    void loadModelReportsMissingModelAndInsufficientMemory() {
        CHECK_THROWS_MESSAGE("maskscope fetch nobody/nothing", loadModel("nobody/nothing"));
        CHECK_THROWS_MESSAGE("no model directory", loadModel("/no/such/directory"));
        CHECK_THROWS_MESSAGE("This model needs 4.0 PB of memory", checkMemory(4e15, "This model"));
    }
};

QTEST_GUILESS_MAIN(ModelDirectoryTest)
#include "model_folder_test.moc"
