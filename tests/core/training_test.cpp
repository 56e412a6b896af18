#include "core/formats/files.h"
#include "core/model/decoder.h"
#include "core/model/model_folder.h"
#include "core/training/grammar.h"
#include "core/training/trainer.h"
#include "tests/support/checks.h"

#include <QTemporaryDir>

using namespace maskscope;

namespace {

std::shared_ptr<Model> loadTinyModel() {
    return std::const_pointer_cast<Model>(loadModel(getDataPath("reference/gpt2")));
}

Trainer trainDemoModel(const QString& mask, std::uint32_t seed, Index steps = demoTrainingConfig.stepCount) {
    Trainer trainer(demoTrainingConfig, Corpus::fromGrammar(demoTrainingConfig), {Expression(mask)}, {}, seed);
    while (trainer.getStepCount() < steps)
        trainer.runStep();
    return trainer;
}

} // namespace

class TrainingTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void gradientsAndAdamWMatchPyTorch() {
        const auto model = loadTinyModel();
        const QJsonValue expected = readJson("reference/training.json");
        const std::vector<TokenIds> sequences{parseJsonTokenIds(expected["ids"])};
        const auto targetCount = static_cast<float>(sequences[0].size() - 1);
        QFile file;
        openForReading(file, getDataPath("reference/gradients.safetensors"));
        const auto entries = readSafetensorsHeader(file, file.fileName());

        Backpropagation pass(*model, {}, {});
        const std::vector<ParameterBinding> parameters = bindParameters(model->config, model->weights);
        QCOMPARE(parameters.size(), entries.size());
        AdamW optimizer(parameters, 0.1F);
        for (int step = 0; step < 3; ++step) {
            QVERIFY(std::abs(pass.computeLoss(sequences) / targetCount - expected["losses"][step].toDouble()) < 1e-4);
            pass.computeGradients(1 / targetCount);
            for (const ParameterBinding& parameter : std::span(parameters).first(step == 0 ? entries.size() : 0)) {
                Matrix expectedGradient(parameter.isVector() ? 1 : parameter.getFileShape().first(),
                                        parameter.getFileShape().last());
                TensorReader(parameter.name, entries.at(parameter.name))
                    .readValues({expectedGradient.data(), static_cast<std::size_t>(expectedGradient.size())});
                CHECK_CLOSE(pass.getGradients()[*parameter.target].toMatrix(),
                            parameter.transposed ? Matrix(expectedGradient.transpose()) : expectedGradient, 1e-5);
            }
            optimizer.applyGradients(pass.getGradients(), 1, 0.01F);
        }
    }

    /// Compares each gradient with a central difference of the loss along a random direction.
    void gradientsMatchNumericalOnesUnderEveryMethod() {
        const auto model = loadTinyModel();
        const std::vector<TokenIds> sequences{{5, 301, 77, 260, 12}, {9, 9, 200}};
        const MaskRule biased = createRuleFromMask(
            std::make_shared<const Mask>(Mask("tril", 5, 5).withBias(Random(1).nextNormalMatrix(5, 5))));
        const std::vector<std::pair<MaskRule, MaskingConfig>> maskings{
            {{Expression("tril")}, {}},
            {{Expression("none")}, {}},
            {{Expression("tril(-1)")}, {}},
            {{Expression("triu")}, {MaskingMethod::Fill, -1}},
            {{Expression("tril")}, {MaskingMethod::Add, -1}},
            {{Expression("tril")}, {MaskingMethod::Multiply}},
            {{Expression("tril")}, {MaskingMethod::After}},
            {{Expression("tril")}, {MaskingMethod::AfterRenormalize}},
            {biased, {}},
            {biased, {MaskingMethod::After}}};
        const std::vector<ParameterBinding> parameters = bindParameters(model->config, model->weights);
        Random random(4);
        for (const auto& [rule, masking] : maskings) {
            Backpropagation pass(*model, rule, masking);
            pass.computeLoss(sequences);
            pass.computeGradients(1);
            for (const ParameterBinding& parameter : parameters) {
                constexpr float step = 1e-3F;
                PackedMatrix& values = parameter.target->getStorage();
                const Matrix original = values.toMatrix();
                const Matrix direction = random.nextNormalMatrix(values.rows(), values.cols());
                const auto computeLossAt = [&](float distance) {
                    values.assign(original + distance * direction);
                    return pass.computeLoss(sequences);
                };
                const double numerical = (computeLossAt(step) - computeLossAt(-step)) / (2 * step);
                values.assign(original);
                const double analytic = pass.getGradients()[*parameter.target].toMatrix().cwiseProduct(direction).sum();
                QVERIFY2(std::abs(numerical - analytic) < 0.003 + 0.003 * std::abs(analytic),
                         qPrintable(translateText("%1 under %2: %3, not %4", parameter.name, rule.expression.getText(),
                                                  analytic, numerical)));
            }
        }
    }

    void unmaskedTrainingLossFallsBelowEntropy() {
        Trainer baseline = trainDemoModel("tril", 17);
        Trainer variant = trainDemoModel("none", 17);
        const double entropy = baseline.getCorpus().entropyLowerBound.value_or(0);
        QVERIFY(std::abs(entropy - std::log(12.0 * 4 * 8 * 10 * 6 * 4 * 12) / 17) < 1e-9);
        QVERIFY(baseline.computeValidationLoss() > 0.98 * entropy && baseline.computeValidationLoss() < 1.3 * entropy);
        QVERIFY(std::abs(baseline.computePrefixLoss() - baseline.computeValidationLoss()) < 1e-5);
        QVERIFY(variant.computeValidationLoss() < 0.3 * entropy);
        QVERIFY(variant.computePrefixLoss() > 1.5 * baseline.computePrefixLoss());
        CHECK_CONTAINS(baseline.generateSamples(1)[0], ". Then ");
    }

    void seededTrainingIsDeterministicAndSaveRoundTrips() {
        Trainer first = trainDemoModel("tril", 1, 5);
        QCOMPARE(trainDemoModel("tril", 1, 5).computeValidationLoss(), first.computeValidationLoss());
        QVERIFY(trainDemoModel("tril", 2, 5).computeValidationLoss() != first.computeValidationLoss());

        const QTemporaryDir directory;
        saveModel(first.getModel(), directory.path());
        const auto loaded = std::const_pointer_cast<Model>(loadModel(directory.path()));
        const auto computeLoss = [&](Model& model) {
            return Backpropagation(model, MaskRule(), MaskingConfig()).computeLoss(first.getCorpus().validationSet);
        };
        QCOMPARE(computeLoss(*loaded), computeLoss(first.getModel()));
        QCOMPARE(loaded->tokenizer->encode("<s> Mia saw"), first.getCorpus().tokenizer->encode("<s> Mia saw"));
    }

    void builtinTokenizerEncodesEachGrammarWordAsOneToken() {
        const auto tokenizer = loadModel(builtinModelName)->tokenizer;
        QCOMPARE(Corpus::fromGrammar(builtinTrainingConfig).tokenizer->getJson(), tokenizer->getJson());
        const Grammar grammar(QString::fromUtf8(readFile(builtinTrainingConfig.grammarPath, 1 << 20)));
        QVERIFY(grammar.getWords().size() > 300);
        for (const QString& word : grammar.getWords())
            QVERIFY2(tokenizer->encode(word).size() == 1 &&
                         (!word[0].isLetter() || tokenizer->encode(u' ' + word).size() == 1),
                     qPrintable(word));
    }

    void grammarBindsRolesToDistinctAlternatives() {
        const Grammar grammar("story = {who:a} {who:b} {who:a.1}\nwho = Mia/she\n | Sam/he");
        Random random(0);
        QSet<QString> sentences;
        for (int trial = 0; trial < 20; ++trial) {
            QStringList words;
            for (const Index word : grammar.sampleDerivation(random).words)
                words.append(grammar.getWords()[word]);
            sentences.insert(words.join(u' '));
        }
        QCOMPARE(sentences, (QSet<QString>{"Mia Sam she", "Sam Mia he"}));
    }

    void corpusFromTextSplitsLinesIntoSequences() {
        const Corpus corpus = Corpus::fromText(demoTrainingConfig,
                                               "the cat sat\r\n\r\n  the dog sat  \n" + QString("naïve ").repeated(40));
        QCOMPARE(corpus.maxSequenceLength, demoTrainingConfig.maxPositions);
        QCOMPARE(corpus.validationSet.size(), 1U);
        QCOMPARE(corpus.tokenizer->encode("the dog sat").size(), 3U);
        QVERIFY(!corpus.entropyLowerBound);
        CHECK_THROWS_MESSAGE("too short", Corpus::fromText(demoTrainingConfig, "one line\n"));
    }
};

QTEST_GUILESS_MAIN(TrainingTest)
#include "training_test.moc"
