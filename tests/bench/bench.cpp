// Maskscope's side of ./run bench. Each case prints one number: milliseconds, unless its comment says otherwise.

#include "app/export/export.h"
#include "app/main_window/main_window.h"
#include "app/views/common/evaluator.h"
#include "app/views/common/figure_widget.h"
#include "app/views/common/scene_edits.h"
#include "app/views/registry.h"
#include "core/analysis/influence.h"
#include "core/analysis/token_ablation.h"
#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/formats/matrix_file.h"
#include "core/kernels/multiply.h"
#include "core/training/mask_ablation.h"
#include "core/training/trainer.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QMouseEvent>
#include <QThread>

#include <cstdio>
#include <cstring>

using namespace maskscope;

namespace {

/// Of at least five runs, or of as many as fit in a second and a half, after one to warm up.
std::vector<double> measureSortedTimes(const std::function<void(int)>& function) {
    function(0);
    std::vector<double> times;
    QElapsedTimer total;
    for (total.start(); times.size() < 5 || (total.elapsed() < 1'500 && times.size() < 400);) {
        QElapsedTimer timer;
        timer.start();
        function(static_cast<int>(times.size()) + 1);
        times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
    }
    std::sort(times.begin(), times.end());
    return times;
}

double measureMedianMs(const std::function<void(int)>& function) {
    const std::vector<double> times = measureSortedTimes(function);
    return times[times.size() / 2];
}

/// For hardware limits, which the median would understate on a shared machine.
double measureMinMs(const std::function<void(int)>& function) {
    return measureSortedTimes(function).front();
}

TokenIds createRandomTokens(Index count, int run) {
    Random random(static_cast<std::uint32_t>(run));
    TokenIds tokens(count);
    for (TokenId& token : tokens)
        token = static_cast<TokenId>(random.nextIndex(1'000));
    return tokens;
}

/// Ends the process once the first frame is on screen. The caller times the whole process.
[[noreturn]] void benchmarkLaunch(const QString& model) {
    SceneInput input;
    if (!model.isEmpty())
        setModelName(input, model);
    MainWindow window({{input}});
    window.show();
    while (window.findChild<FigureWidget*>("figure")->getHitRegions().empty())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QGuiApplication::sync();
    std::_Exit(0);
}

void waitUntilIdle(const EvaluationScheduler& scheduler) {
    while (scheduler.isBusy())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

/// A new mask, head or selected cell, or a hover, pan or zoom, up to the repaint of a 1600 × 900 window.
double benchmarkInteraction(const QString& action, Index tokens, const QString& layout, const QString& model) {
    SceneInput input;
    input.scene.source.kind = tokens == 6 ? SourceKind::Example : SourceKind::Random;
    input.scene.source.randomTokenCount = tokens;
    if (!model.isEmpty()) {
        setModelName(input, model);
        input.scene.sentence = {{}, createRandomTokens(tokens, 0)};
    }
    if (getSceneSchema().layoutIds.contains(layout))
        input.navigation.layoutId = layout;
    const InspectorTab tab = layout == u"text" ? InspectorTab::Heads : InspectorTab::Row;
    MainWindow window({{input, {.inspectorTab = tab}}});
    const EditorContext editor = window.getEditor();
    editor.viewState.setMode(&ViewState::WindowModes::isAnimated, false);
    window.resize(1'600, 900);
    window.show();
    QCoreApplication::processEvents();
    waitUntilIdle(editor.scheduler);
    if (action == u"pan")
        editor.viewState.zoomBy(4);
    return measureMedianMs([&](int run) {
        const Index index = tokens / 2 + run % std::max<Index>(2, tokens / 4);
        if (action == u"repaint") {
            editor.document.applyEdit("Mask", flipTriangle);
            waitUntilIdle(editor.scheduler);
            window.update();
        } else if (action == u"hover") {
            editor.viewState.setHoveredCell({index, index - 1});
        } else if (action == u"select") {
            editor.viewState.selectCell({index, index - 1});
        } else if (action == u"head") {
            editor.document.applyEdit("Head", [run](Scene& scene) { scene.selectHead(run % 12, run % 11); });
            waitUntilIdle(editor.scheduler);
        } else if (action == u"pan") {
            editor.viewState.centerOn({toDouble(index), toDouble(index)});
        } else {
            editor.viewState.zoomBy(run % 40 < 20 ? 1.4 : 1 / 1.4);
        }
        QCoreApplication::processEvents();
    });
}

/// Parsing the expression, building the mask and the softmax, into a matrix that the caller owns.
double benchmarkMaskedSoftmax(Index tokens, const QString& expression) {
    const Matrix scores = Random(0).nextNormalMatrix(tokens, tokens);
    Matrix weights(tokens, tokens);
    return measureMedianMs([&](int) { maskedSoftmax(scores, Mask(expression, tokens, tokens), {}, weights); });
}

/// The minimum that any tril + softmax must do: read the visible scores, and write every cell.
double benchmarkTriangleCopy(Index tokens) {
    const Matrix scores = Random(0).nextNormalMatrix(tokens, tokens);
    Matrix weights(tokens, tokens);
    return measureMedianMs([&](int) {
        parallelFor(tokens, 32, 1e9, [&](Range rows) {
            for (Index row = rows.begin; row < rows.end; ++row)
                std::fill_n(std::copy_n(&scores(row, 0), row + 1, &weights(row, 0)), tokens - row - 1, 0.0F);
        });
    });
}

double benchmarkTraining() {
    return measureMedianMs([](int run) {
        Trainer trainer(demoTrainingConfig, Corpus::fromGrammar(demoTrainingConfig), {}, {},
                        static_cast<std::uint32_t>(run));
        while (trainer.getStepCount() < demoTrainingConfig.stepCount)
            trainer.runStep();
    });
}

/// From a new scene to the file on disk.
double benchmarkExport(Index tokens, const QString& path) {
    SceneInput input;
    input.scene.source.kind = tokens == 6 ? SourceKind::Example : SourceKind::Random;
    input.scene.source.randomTokenCount = tokens;
    return measureMedianMs([&](int) {
        const auto frame = Evaluator().evaluate(input, PageSetup().computeViewport());
        savePages(PageSequence::fromPage(
                      createPagePainter(frame, createInteractionState(*frame, {.sidePanel = SidePanel::None}))),
                  {}, path);
    });
}

/// One evaluation interval of the Train view: five steps of both models, and their metrics.
double benchmarkEvalInterval() {
    MaskAblation ablation(Corpus::fromGrammar(demoTrainingConfig), {Expression("none")}, 0);
    QElapsedTimer timer;
    timer.start();
    const std::size_t count = ablation.trainToStep(demoTrainingConfig.stepCount).size();
    return static_cast<double>(timer.elapsed()) / static_cast<double>(count);
}

double benchmarkForwardPass(const QString& name, Index tokens) {
    Decoder decoder(loadModel(name));
    return measureMedianMs([&](int run) {
        decoder.runForward(createRandomTokens(tokens, run), {}, {}, false);
        (void)decoder.computeNextLogits();
    });
}

/// One run of `ablate` or `influence` on a loaded model, with its baseline pass.
double benchmarkVariants(const QString& command, const QString& name, Index tokenCount) {
    Decoder decoder(loadModel(name));
    const Model& model = decoder.model();
    const TokenIds tokens = createRandomTokens(tokenCount, 0);
    QElapsedTimer timer;
    timer.start();
    if (command == u"ablate") {
        decoder.runForward(tokens);
        TokenAblation ablation{tokenCount - 1};
        completeTokenAblation(ablation, decoder, {});
    } else {
        Influence influence;
        const Range lastLayer{model.config.numLayers - 1, model.config.numLayers};
        completeInfluence(influence, model, tokens, {{}, {}, Replacement::fromWord(model), lastLayer});
    }
    return static_cast<double>(timer.elapsed());
}

/// Per token, over 32 tokens after a prompt of 8, with the newest row of every head.
double benchmarkGeneration(const QString& name) {
    constexpr Index steps = 32;
    Decoder decoder(loadModel(name));
    const ModelConfig& config = decoder.model().config;
    return measureMedianMs([&](int run) {
               TokenIds tokens = createRandomTokens(8, run);
               for (Index step = 0; step < steps; ++step) {
                   decoder.runForward(tokens);
                   for (Index head = 0; head < config.numLayers * config.numHeads; ++head)
                       (void)decoder.computeLastRowWeights(head / config.numHeads, head % config.numHeads);
                   tokens.push_back(sampleNextToken(decoder.computeNextLogits(), {}, step).chosen.token);
               }
           }) /
           steps;
}

/// GB/s at which all cores read 512 MiB, through the C library's memchr.
double measureMemoryBandwidth() {
    constexpr Index bytes = Index{1} << 29;
    PackedMatrix buffer(1, bytes / 4);
    const auto* memory = reinterpret_cast<const char*>(buffer.getPointer(0, 0));
    std::atomic<int> found = 0;
    return bytes / 1e6 / measureMinMs([&](int) {
               parallelFor(bytes, 1 << 22, 1e9, [&](Range part) {
                   found += std::memchr(memory + part.begin, 1, part.size()) != nullptr ? 1 : 0;
               });
           });
}

/// GFLOP/s of all cores on a product that stays in their first-level caches.
double measurePeakFlops() {
    constexpr Index depth = 192;
    constexpr Index repeats = 4'000;
    const Index threads = QThread::idealThreadCount();
    const Matrix left = Matrix::Ones(6, depth);
    const PackedMatrix right = PackedMatrix::fromMatrix(Matrix::Ones(depth, 32));
    return static_cast<double>(threads * repeats * 2 * 6 * depth * 32) / 1e6 / measureMinMs([&](int) {
               parallelFor(threads, 1, 1e9, [&](Range) {
                   Matrix out(6, 32);
                   for (Index repeat = 0; repeat < repeats; ++repeat)
                       multiplyMatrices(left, right, out);
               });
           });
}

} // namespace

int main(int argc, char** argv) {
    QApplication::setStyle(QStringLiteral("Fusion"));
    const QApplication application(argc, argv);
    const QStringList arguments = QCoreApplication::arguments();
    const QString name = arguments.value(1);
    const Index size = arguments.value(2).toInt();
    const std::map<QString, std::function<double()>> cases{
        {"softmax", [&] { return benchmarkMaskedSoftmax(size, arguments.value(3)); }},
        {"copy", [&] { return benchmarkTriangleCopy(size); }},
        {"pass", [&] { return benchmarkForwardPass(arguments.value(3), size); }},
        {"ablate", [&] { return benchmarkVariants(name, arguments.value(3), size); }},
        {"influence", [&] { return benchmarkVariants(name, arguments.value(3), size); }},
        {"generate", [&] { return benchmarkGeneration(arguments.value(2)); }},
        {"export", [&] { return benchmarkExport(size, arguments.value(3)); }},
        {"read", [&] { return measureMedianMs([&](int) { MatrixFile::fromPath(arguments.value(2)); }); }},
        {"checkpoint", benchmarkEvalInterval},
        {"train", benchmarkTraining},
        {"bandwidth", measureMemoryBandwidth},
        {"peak", measurePeakFlops}};
    if (name == u"launch")
        benchmarkLaunch(arguments.value(2));
    std::printf("%f\n", cases.contains(name)
                            ? cases.at(name)()
                            : benchmarkInteraction(name, size, arguments.value(3), arguments.value(4)));
}
