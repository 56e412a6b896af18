// The expected values come from transformers and tokenizers, by tests/reference/make_compatibility_fixtures.py.

#include "core/formats/files.h"
#include "core/model/generation.h"
#include "core/model/model_folder.h"
#include "core/tokenizer/pre_tokenizer.h"
#include "tests/support/checks.h"

#include <QJsonDocument>
#include <QTemporaryDir>

using namespace maskscope;

namespace {

/// A null in `values` removes its key.
void mergeIntoJsonFile(const QString& path, const QJsonObject& values) {
    QJsonObject json = QFile::exists(path) ? readJsonObject(path) : QJsonObject();
    for (const QString& key : values.keys())
        json.insert(key, values[key].isNull() ? QJsonValue(QJsonValue::Undefined) : values[key]);
    writeFile(path, QJsonDocument(json).toJson());
}

std::shared_ptr<const Model> loadEditedModel(const QJsonObject& testCase) {
    const QTemporaryDir directory;
    copyDirectory(getDataPath("reference/" + testCase["model_type"].toString()), directory.path());
    const QJsonObject edits = testCase["edits"].toObject();
    for (const QString& fileName : edits.keys()) {
        if (edits[fileName].isNull())
            QFile::remove(directory.filePath(fileName));
        else
            mergeIntoJsonFile(directory.filePath(fileName), edits[fileName].toObject());
    }
    return loadModel(directory.path());
}

void addFixtureRows(const QString& fileName) {
    QTest::addColumn<QJsonObject>("testCase");
    const QJsonArray testCases = readJson("compatibility/" + fileName).toArray();
    QVERIFY(!testCases.isEmpty());
    for (int index = 0; index < testCases.size(); ++index)
        QTest::addRow("%d", index) << testCases[index].toObject();
}

QStringList splitText(const QString& pattern, const QString& text, const char* behavior, bool invert) {
    const QJsonObject split{
        {"type", "Split"}, {"pattern", QJsonObject{{"Regex", pattern}}}, {"behavior", behavior}, {"invert", invert}};
    return PreTokenizer(split).splitText(text);
}

} // namespace

class ModelCompatibilityTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void splitPatternMatchesOniguruma_data() { addFixtureRows("split_patterns.json"); }
    void splitPatternMatchesOniguruma() {
        QFETCH(QJsonObject, testCase);
        const QString pattern = testCase["pattern"].toString();
        const QString text = testCase["text"].toString();
        QCOMPARE(splitText(pattern, text, "Isolated", false), testCase["pieces"].toVariant().toStringList());
        QCOMPARE(splitText(pattern, text, "Removed", true), testCase["matches"].toVariant().toStringList());
    }

    void splitPatternRejectsUntranslatedSyntax() {
        const std::vector<std::pair<QString, const char*>> rejections{{"(?m:.)", "the group (?m:"},
                                                                      {"(?i:ss)", "ss inside (?i)"},
                                                                      {"(?i:ß)", "outside ASCII"},
                                                                      {R"((?i:[\p{Lu}]))", "predefined class"},
                                                                      {"[[:alpha:]]", "POSIX"},
                                                                      {R"(\pL)", R"(the escape \p)"},
                                                                      {R"((a)\1)", R"(the escape \1)"},
                                                                      {R"(\xC3\xA9)", R"(the escape \x)"},
                                                                      {"a+*", "the quantifier *"},
                                                                      {"(a*)+", "can be empty"},
                                                                      {"(?:ab){1}?", "after {1}"},
                                                                      {"a{3,1}", "PCRE rejects"},
                                                                      {R"(\p{Nonsense})", "PCRE rejects"},
                                                                      {"[a", "unmatched ["},
                                                                      {"a)", "unmatched )"},
                                                                      {"a\\", "unfinished"},
                                                                      {QString(10'000, u'('), "nesting"}};
        for (const auto& [pattern, expectedError] : rejections)
            CHECK_CONTAINS(captureErrorMessage([pattern] { compileSplitPattern(pattern); }), expectedError);
    }

    void preTokenizerReportsExceededMatchLimit() {
        CHECK_THROWS_MESSAGE("exceeds the limits", splitText("(a+)+[bc]", QString(100, u'a'), "Isolated", false));
    }

    void tokenizerConfigMatchesTransformers_data() { addFixtureRows("tokenizer_configs.json"); }
    void tokenizerConfigMatchesTransformers() {
        QFETCH(QJsonObject, testCase);
        const auto tokenizer = loadEditedModel(testCase)->tokenizer;
        const QJsonArray texts = testCase["texts"].toArray();
        QVERIFY(!texts.isEmpty());
        for (const QJsonValue text : texts)
            QCOMPARE(tokenizer->encode(text["text"].toString()), parseJsonTokenIds(text["ids"]));
    }

    void tokenizerMatchesThousandsOfAddedTokens() {
        const QJsonValue expected = readJson("compatibility/many_added_tokens.json");
        QJsonObject json = readJson("reference/gpt2/tokenizer.json").toObject();
        const qint64 firstId = Tokenizer(json).size();
        QJsonArray addedTokens = json["added_tokens"].toArray();
        for (int index = 0; index < expected["count"].toInt(); ++index)
            addedTokens.append(QJsonObject{{"id", firstId + index},
                                           {"content", "<|reserved_special_token_" + QString::number(index)}});
        json["added_tokens"] = addedTokens;
        QCOMPARE(Tokenizer(json).encode(expected["text"].toString()), parseJsonTokenIds(expected["ids"]));
    }

    void modelConfigMatchesTransformers_data() { addFixtureRows("model_configs.json"); }
    void modelConfigMatchesTransformers() {
        QFETCH(QJsonObject, testCase);
        Decoder decoder(loadEditedModel(testCase));
        const TokenIds tokens = parseJsonTokenIds(testCase["ids"]);
        decoder.runForward(tokens, {});
        const Matrix expected = parseJsonMatrix(testCase["logits"]);
        CHECK_CLOSE(decoder.computeRowLogits({std::ssize(tokens) - 1, std::ssize(tokens)}).leftCols(expected.cols()),
                    expected, 1e-4);
    }

    /// Beyond 64 tokens, the forward pass skips mask words in which every key is hidden.
    void longSequenceMatchesTransformers_data() { addFixtureRows("long_sequences.json"); }
    void longSequenceMatchesTransformers() {
        QFETCH(QJsonObject, testCase);
        const TokenIds tokens = parseJsonTokenIds(testCase["ids"]);
        QCOMPARE_GT(std::ssize(tokens), 2 * wordBits);
        const MaskRule rule{Expression(testCase["mask"].toString())};
        const Matrix expected = parseJsonMatrix(testCase["logits"]);
        const auto model = loadEditedModel(testCase);
        // The second pass continues from a cached prefix, if the mask allows it, and grows the cache.
        for (const std::size_t prefixLength : {tokens.size(), std::size_t{70}}) {
            Decoder decoder(model);
            decoder.runForward(std::span(tokens).first(prefixLength), rule);
            decoder.runForward(tokens, rule);
            CHECK_CLOSE(decoder.computeRowLogits({0, std::ssize(tokens)}).leftCols(expected.cols()), expected, 1e-4);
        }
    }

    void generationConfigMatchesTransformers_data() { addFixtureRows("generation_configs.json"); }
    void generationConfigMatchesTransformers() {
        QFETCH(QJsonObject, testCase);
        Decoder decoder(loadEditedModel(testCase));
        TokenIds tokens = parseJsonTokenIds(testCase["prompt_ids"]);
        generate(decoder, tokens, 8);
        QCOMPARE(tokens, parseJsonTokenIds(testCase["ids"]));
        QCOMPARE(decoder.model().config.ignoredGenerationSettings, testCase["ignored"].toVariant().toStringList());
    }
};

QTEST_GUILESS_MAIN(ModelCompatibilityTest)
#include "model_compatibility_test.moc"
