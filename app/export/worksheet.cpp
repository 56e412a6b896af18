#include "app/export/worksheet.h"

#include "app/rendering/captions.h"
#include "app/rendering/panel.h"
#include "app/rendering/row_columns.h"
#include "app/rendering/text.h"
#include "app/views/common/evaluator.h"
#include "app/views/registry.h"
#include "core/base/random.h"

namespace maskscope {
namespace {

constexpr Index maxWorksheetTokenCount = 8;

/// Unlike `formatNumber`, it keeps all `decimals` in a number of 10 or more.
QString formatFixed(double value, int decimals) {
    const bool isLarge = std::isfinite(value) && std::abs(value) >= 10;
    return formatNumber(value, decimals + (isLarge ? static_cast<int>(std::log10(std::abs(value))) : 0));
}

/// The expression, with the definitions of its terms.
QString defineMaskExpression(const Expression& expression) {
    if (const auto triangle = expression.getTriangle()) {
        const QString sign = triangle->offset < 0 ? " − " : " + ";
        const QString offset = triangle->offset == 0 ? QString() : sign + QString::number(std::abs(triangle->offset));
        return translateText("%1 (visible where k %2 q%3)", triangle->toString(), triangle->isLower ? "≤" : "≥",
                             offset);
    }
    const std::vector<std::pair<Op, QString>> terms{
        {Op::Tril, "tril(d): k ≤ q + d"},
        {Op::Triu, "triu(d): k ≥ q + d"},
        {Op::Window, "window(w): 0 ≤ q − k < w"},
        {Op::Prefix, "prefix(p): k < p or k ≤ q"},
        {Op::Blocks, "blocks(b): ⌊k/b⌋ ≤ ⌊q/b⌋"},
        {Op::Pad, "pad(l, r): l ≤ k < n − r"},
        {Op::HideKeys, tr("hide_keys: k is none of those indices, or k = q")},
        {Op::Documents, tr("documents: q and k lie in the same run of those lengths")}};
    QStringList definitions;
    for (const auto& [op, definition] : terms)
        if (expression.getRoot().containsOp(op))
            definitions.append(definition);
    const QString text = expression.getText().simplified();
    return definitions.isEmpty() ? text : translateText("%1 (visible under %2)", text, definitions.join("; "));
}

class Worksheet {
public:
    Worksheet(Canvas& canvas, const QRectF& area, const Frame& frame, Index row, bool isAnswerKey)
        : canvas_(canvas), remainingArea_(area.adjusted(24, 24, -24, -24)), context_{frame, interaction_}, row_(row),
          isAnswerKey_(isAnswerKey) {
        interaction_.highlightsSelection = false;
        if (frame.getAttention().getMask().hasBias())
            interaction_.encoding = MaskEncoding::Additive;
    }

    void paint() {
        const Masking& masking = context_.frame.scene.masking;
        const QRectF title = takeTop(remainingArea_, 34);
        canvas_.drawText(title, isAnswerKey_ ? tr("Attention masks: answer key") : tr("Attention masks: worksheet"),
                         {canvas_.theme.text, 24, QFont::Bold});
        if (!isAnswerKey_)
            canvas_.drawMutedText(title, tr("Name ______________________"), Qt::AlignRight);
        const QString overrideNote =
            masking.rule.cellOverrides.empty() ? QString() : tr(" Cells with a dot are the other way round.");
        const Index firstPosition = context_.getMask().getQueryPosition(0);
        QString indexNote = tr("Rows are queries q and columns are keys k, counted from 0.");
        if (firstPosition != 0)
            indexNote = translateText("Rows are queries q, counted from %1, and columns are keys k, counted from 0.",
                                      formatNumber(toDouble(firstPosition), 0));
        const QString introduction = translateText("%1 The mask is %2, and the method is: %3.%4", indexNote,
                                                   defineMaskExpression(masking.rule.expression),
                                                   describeMaskingMethod(masking.config), overrideNote);
        canvas_.drawTopParagraph(remainingArea_, introduction, canvas_.getBodyStyle(), 16);
        paintGrids();
        paintRow();
        paintQuestions();
    }

private:
    void paintTask(const QString& text) {
        canvas_.drawTopParagraph(remainingArea_, translateText("%1.  %2", ++taskCount_, text), canvas_.getBoldStyle(),
                                 4);
    }

    void paintGrids() {
        // An imported mask has no rule to apply, so the worksheet shows it.
        const bool isImported = context_.frame.scene.masking.rule.expression.getRoot().containsOp(Op::Imported);
        paintTask(isImported
                      ? tr("These are the scores and the mask. Cross out the scores that are hidden.")
                      : tr("These are the scores. In the second grid, write 1 where a cell is visible and 0 where it "
                           "is hidden."));
        QRectF area = takeTop(remainingArea_, 310);
        HeatmapPanel scores = createPanel(canvas_, context_, context_.createHeatmap(Stage::Scores));
        scores.heatmap.scale = ColorScale::createDivergingScale(*scores.heatmap.full.values * 3); // lighter, for print
        paintPanel(canvas_, takeLeft(area, area.width() / 2).adjusted(0, 0, 36, 0), scores, context_);
        HeatmapPanel mask = createPanel(canvas_, context_, context_.createHeatmap(Stage::Mask));
        const Matrix zeros = Matrix::Zero(mask.heatmap.full.values->rows(), mask.heatmap.full.values->cols());
        if (!isAnswerKey_ && !isImported) {
            mask.heatmap.full = Tile::fromMatrix(zeros);
            mask.heatmap.formatCell = [](Cell) { return QString(); };
        }
        const HitRegion grid = paintPanel(canvas_, area.adjusted(0, 0, 36, 0), mask, context_);
        for (Index row = 0; row < zeros.rows(); ++row)
            for (Index key = 0; key < zeros.cols(); ++key)
                canvas_.drawOutline(grid.mapToRect(Cell{row, key}), canvas_.theme.neutralBar, 1);
        takeTop(remainingArea_, 18);
    }

    void paintRow() {
        const Frame& frame = context_.frame;
        const SoftmaxRowTrace row(frame.getAttention(), row_);
        const QString task = translateText("Work out the row for %1, and round only at the end, to two decimals.",
                                           quoteToken(frame.queryLabels[row_]));
        const QString shiftHint = translateText("Subtract %1 inside exp.", formatFixed(row.shift, 4));
        paintTask(row.shift == 0 ? task : task + u' ' + shiftHint);
        const MaskingConfig& config = context_.getMaskingConfig();
        remainingArea_.adjust(22, 0, 0, 0);
        canvas_.drawTopParagraph(remainingArea_, describeRowMethod(row, config), canvas_.getMutedStyle());
        remainingArea_.adjust(-22, 0, 0, 0);
        const Index keyCount = row.scores.size();
        const double width = (remainingArea_.width() - 100) / toDouble(keyCount + 1);
        const auto paintLine = [&](const QString& name, bool isInput, const std::function<QString(Index)>& getText) {
            const TextStyle style = isInput ? canvas_.getBodyStyle() : getAnswerStyle();
            QRectF strip = takeTop(remainingArea_, 32);
            canvas_.drawMutedText(takeLeft(strip, 100), name);
            for (Index key = 0; key <= keyCount; ++key) {
                const QRectF box = takeLeft(strip, width);
                if (!name.isEmpty() && !getText(key).isEmpty())
                    canvas_.drawOutline(box, canvas_.theme.neutralBar, 1);
                if (isInput || isAnswerKey_)
                    canvas_.drawText(box, getText(key), style, Qt::AlignHCenter);
            }
        };
        const auto getHeader = [&](Index key) {
            return key < keyCount ? formatToken(frame.keyLabels[key]) : tr("sum");
        };
        paintLine(QString(), /*isInput=*/true, getHeader);
        // Scores that are rounded to two decimals would give other weights than the screen shows.
        for (const RowColumn& column : createRowColumns(row, config)) {
            const Eigen::ArrayXd hundredths = column.values * 100;
            const bool needsMoreDecimals = ((hundredths - hundredths.round()).abs() > 1e-3).any();
            const int decimals = column.isInput && needsMoreDecimals ? 4 : 2;
            const QString sum = column.sum ? formatFixed(*column.sum, decimals) : QString();
            paintLine(column.name, column.isInput,
                      [&](Index key) { return key < keyCount ? formatFixed(column.values[key], decimals) : sum; });
        }
        takeTop(remainingArea_, 26);
    }

    void paintQuestions() {
        const Index lastRow = context_.getAttention().getQueryCount() - 1;
        const std::vector<std::pair<QString, Index>> questions{
            {"non-zero-count", lastRow}, {"weight", 0}, {"weight-change", row_}, {"sees-answer", lastRow / 3}};
        const double questionHeight = remainingArea_.height() / 4;
        for (const auto& [type, row] : questions) {
            const Answer answer = computeAnswer(type, context_.frame, {.selectedCell = {row, 0}}).value_or(Answer());
            const double bottom = remainingArea_.top() + questionHeight;
            paintTask(answer.question);
            const QRectF answerRect = takeTop(remainingArea_, bottom - remainingArea_.top()).adjusted(22, 0, 0, 0);
            if (isAnswerKey_)
                canvas_.drawParagraph(answerRect, answer.explanation, getAnswerStyle());
            else
                canvas_.fillRect({answerRect.left(), std::round(answerRect.bottom() - 22), answerRect.width(), 1},
                                 canvas_.theme.neutralBar);
        }
    }

    [[nodiscard]] TextStyle getAnswerStyle() const {
        return canvas_.getBodyStyle().toBold(QFont::Medium).withColor(canvas_.theme.accent);
    }

    Canvas& canvas_;
    QRectF remainingArea_;
    InteractionState interaction_;
    PaintContext context_;
    Index row_;
    bool isAnswerKey_;
    int taskCount_ = 0;
};

SceneInput createWorksheetScene(const Matrix& scores, const QStringList& queryLabels, const QStringList& keyLabels,
                                const Masking& masking) {
    SceneInput input;
    ImportedSource& imported = input.scene.source.imported;
    imported.name = tr("Worksheet");
    imported.queryLabels = queryLabels;
    imported.keyLabels = keyLabels;
    imported.scores = std::make_shared<const Matrix>(scores);
    input.scene.source.kind = SourceKind::Imported;
    input.scene.masking = masking;
    input.navigation.layoutId = "pipeline"; // it pools the stages that a worksheet shows
    return input;
}

} // namespace

PageSequence createRandomWorksheet(std::uint32_t seed, const Masking& masking) {
    const QStringList sentences{tr("Mia found a red kite"), tr("The cat sat by me"), tr("We read from the left"),
                                tr("Rain fell all last night")};
    Random random(seed);
    const QStringList words = sentences[random.nextIndex(sentences.size())].split(u' ');
    Matrix scores(words.size(), words.size());
    for (float& score : scores.reshaped())
        score = static_cast<float>(random.nextIndex(7) - 2) / 2;
    return createWorksheet(Evaluator().evaluateAttention(createWorksheetScene(scores, words, words, masking)),
                           words.size() / 2);
}

PageSequence createWorksheet(const Frame& frame, Index row) {
    const Attention& attention = frame.getAttention();
    if (!frame.view->usesSceneMask)
        throwError("A worksheet requires a scene in the Explore or Generate view.");
    const Index tokenCount = std::max(attention.getQueryCount(), attention.getKeyCount());
    if (tokenCount > maxWorksheetTokenCount)
        throwError("A worksheet is limited to %1 tokens, but the scene has %2. Shorten the text, or use a seed.",
                   maxWorksheetTokenCount, tokenCount);
    const auto worksheetFrame = Evaluator().evaluate(
        createWorksheetScene(attention.compute(Stage::Scores), frame.queryLabels.first(attention.getQueryCount()),
                             frame.keyLabels.first(attention.getKeyCount()), frame.scene.masking));
    return {2, [worksheetFrame, row](Index page) -> PagePainter {
                return [=](Canvas& canvas, QRectF area) {
                    Worksheet(canvas, area, *worksheetFrame, row, page == 1).paint();
                };
            }};
}

} // namespace maskscope
