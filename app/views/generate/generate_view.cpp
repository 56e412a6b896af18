#include "app/views/generate/generate_view.h"
#include "app/rendering/text.h"

namespace maskscope {
namespace {

Answer computeRowCountAnswer(const PaintContext& context) {
    const Index rowCount = getStep(context.frame).forwardStats.computedRowCount;
    return createCountAnswer(
        tr("How many rows did the newest step have to compute?"), rowCount,
        translateText("%1 of %2. %3", rowCount, context.frame.keyLabels.size(), describeStep(context.frame)));
}

Answer computeRowsChangedAnswer(const PaintContext& context) {
    return createYesNoAnswer(tr("Did the newest token change any earlier row of this head?"),
                             std::ranges::contains(getStep(context.frame).changedRows, true),
                             describeStep(context.frame));
}

Answer computeNextTokenAnswer(const PaintContext& context) {
    const Frame& frame = context.frame;
    const Prediction& next = getStep(frame).nextPrediction;
    QStringList labels;
    for (const Candidate& candidate : std::span(next.top).first(std::min<std::size_t>(4, next.top.size())))
        labels.append(formatToken(frame.getTokenLabel(candidate.token)));
    const QString best = labels.at(0);
    labels.sort(); // so that the order does not reveal the answer
    return createChoiceAnswer(tr("Which token does the model find likeliest next?"), labels, labels.indexOf(best),
                              translateText("%1, with %2.", quoteToken(frame.getTokenLabel(next.top[0].token)),
                                            formatPercent(getStep(frame).modelProbabilities[next.top[0].token])));
}

} // namespace

GenerateView::GenerateView()
    : View({.id = generateViewId,
            .title = QT_TR_NOOP("Generate"),
            .settings = ViewDataMap::create<GenerateSettings>(),
            .options = ViewDataMap::create<GenerateOptions>(),
            .requiresModel = true,
            .requiresSelection = true,
            .stepsFromResult = true}) {}

std::optional<PlaybackStep> GenerateView::computeStep(Snapshot snapshot, const Frame* frame,
                                                      StepDirection direction) const {
    constexpr int phaseIntervalMs = 1'300;
    const bool isForward = direction == StepDirection::Forward;
    if (isForward && (frame == nullptr || !frame->nextInput))
        return std::nullopt;
    PlaybackStep step{std::move(snapshot)};
    // In slow mode, the tokens change only when the phase wraps around.
    if (std::optional<GenerationPhase>& phase = step.snapshot.display.viewOptions.edit<GenerateOptions>().phase) {
        step.intervalMs = phaseIntervalMs;
        if (phase != (isForward ? GenerationPhase::Append : GenerationPhase::Mask)) {
            phase = static_cast<GenerationPhase>(std::to_underlying(*phase) + (isForward ? 1 : -1));
            return step;
        }
        phase = isForward ? GenerationPhase::Mask : GenerationPhase::Append;
    }
    auto& settings = step.snapshot.scene.viewSettings.edit<GenerateSettings>();
    if (isForward)
        settings.appendToken(getStep(*frame).nextPrediction.chosen.token, step.snapshot.scene.masking);
    else if (settings.generatedTokens.empty())
        return std::nullopt;
    else
        settings.truncateTokens(std::ssize(settings.generatedTokens) - 1);
    step.undoText = isForward ? tr("Add a token") : tr("Take back a token");
    return step;
}

void GenerateView::handleItemClick(EditorContext editor, Index itemIndex) const {
    const SharedFrame frame = editor.scheduler.getCurrentFrame();
    if (!frame || !frame->nextInput)
        return;
    if (editor.getOptions<GenerateOptions>().phase)
        editor.setOption(&GenerateOptions::phase, GenerationPhase::Mask);
    editor.document.applyEdit(tr("Add a token"), [&](Scene& scene) {
        scene.viewSettings.edit<GenerateSettings>().appendToken(static_cast<TokenId>(itemIndex), scene.masking);
    });
}

/// The keys 1 to 9 choose a candidate.
bool GenerateView::handleKey(EditorContext editor, int key) const {
    const PaintContext context = editor.viewState.getPaintContext();
    if (key < Qt::Key_1 || key > Qt::Key_9 || context.hasCoveredRows())
        return false;
    if (const std::vector<Candidate>& top = getStep(context.frame).nextPrediction.top;
        key - Qt::Key_1 < std::ssize(top))
        handleItemClick(editor, top[key - Qt::Key_1].token);
    return true;
}

AccessibleTable GenerateView::createAccessibleTable(const PaintContext& context) const {
    return createTokenTable(context);
}

std::vector<QuestionType> GenerateView::listQuestionTypes() const {
    using enum QuestionType::Kind;
    std::vector<QuestionType> types = listRowQuestionTypes(/*hasCellGrid=*/true);
    types.emplace_back("rows-computed", Number, tr("Number: rows that this step computed"), computeRowCountAnswer);
    types.emplace_back("next-token", Choice, tr("Choice: the next token"), computeNextTokenAnswer);
    types.emplace_back("rows-changed", Choice, tr("Choice: did earlier rows change?"), computeRowsChangedAnswer);
    return types;
}

std::unique_ptr<View> createGenerateView() {
    return std::make_unique<GenerateView>();
}

} // namespace maskscope
