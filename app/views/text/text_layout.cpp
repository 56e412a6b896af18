#include "app/views/text/text_layout.h"
#include "app/rendering/text.h"
#include "app/views/common/selection_actions.h"
#include "app/views/registry.h"
#include "app/widgets/controls.h"

namespace maskscope {
namespace {

QString formatTextTitle(const PaintContext& context) {
    const Cell cell = context.getSelectedCell();
    const QString query = quoteToken(context.frame.queryLabels[cell.row]);
    switch (getTextShading(context)) {
    case TextShading::Row: return translateText("What %1 reads", query);
    case TextShading::Column: return translateText("Who reads %1", quoteToken(context.frame.keyLabels[cell.key]));
    default: return translateText("What matters after %1", query);
    }
}

QString formatTextSubtitle(const PaintContext& context) {
    const Frame& frame = context.frame;
    const Cell cell = context.getSelectedCell();
    const TextShading shading = getTextShading(context);
    QStringList parts{shading == TextShading::Column ? translateText("key %1", cell.key)
                                                     : translateText("row %1", cell.row)};
    // Hiding a token acts in every layer and head.
    if (frame.model)
        parts.append(shading == TextShading::Effect ? describeModel(frame.scene.modelName)
                                                    : describeShownAttention(frame));
    parts.append(describeMasking(frame.scene.masking));
    return parts.join(" · ");
}

QString formatTextCaption(const PaintContext& context) {
    if (QString anomaly = describeMaskAnomaly(context.frame); !anomaly.isEmpty() && !context.hasCoveredRows())
        return anomaly;
    if (!context.interaction.isInteractive)
        return {};
    if (getTextShading(context) == TextShading::Column)
        return tr("Click a word to choose the reader. Double-click one to see who reads it.");
    return context.frame.model ? tr("Click a word to find the heads that read it, and to try hiding it. Double-click "
                                    "one to see what it reads.")
                               : tr("Click a word to choose the key. Double-click one to see what it reads.");
}

/// One row, or one column, as the text itself. With a model, also what happens without each token.
class TextLayout final : public Layout {
public:
    TextLayout()
        : Layout({.id = textLayoutId,
                  .title = QT_TR_NOOP("Text"),
                  .options = ViewDataMap::create<TextOptions>(),
                  .requiresSelection = true,
                  .resetsZoom = true,
                  .hasSelectionResult = true},
                 {.group = LayoutGroup::OneHead,
                  .isZoomable = false,
                  .hasCaption = false,
                  .hasTokenStrip = false,
                  .inspectorTab = InspectorTab::Heads}) {}

    std::any computeLayoutResult(EvaluationContext& /*evaluation*/) const override { return {}; }
    [[nodiscard]] std::any computeSelectionResult(const SelectionRequest& request,
                                                  const CancelToken& cancel) const override {
        return analyzeSelection(request, cancel);
    }
    void paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const override;
    [[nodiscard]] AccessibleTable createAccessibleTable(const PaintContext& context) const override;
    [[nodiscard]] QWidget* createControls(EditorContext editor) const override;
    void handleItemClick(EditorContext editor, Index itemIndex) const override;
    [[nodiscard]] bool handleKey(EditorContext editor, int key) const override;
    [[nodiscard]] Options listCommandLineOptions() const override {
        return {
            {"shading", "row|column|effect", "In the text view: a row's weights (default), a key's, or the ablation."}};
    }
    void applyArguments(const ViewArguments& command, Snapshot& snapshot) const override;
};

void TextLayout::paintFigure(Canvas& canvas, QRectF area, const PaintContext& context, Legend& legend) const {
    const Frame& frame = context.frame;
    QRectF heading = takeTop(area, canvas.getTitleHeight());
    if (!frame.model)
        paintToggleKeyButton(canvas, heading, context);
    canvas.drawLeadingText(heading, formatTextTitle(context), canvas.getTitleStyle(), canvas.spacing.lg);
    canvas.drawMutedText(heading.translated(0, canvas.px(1.5)), formatTextSubtitle(context));
    if (const QString caption = formatTextCaption(context); !caption.isEmpty())
        canvas.drawMutedText(canvas.takeLine(area), caption);

    if (frame.model && !context.isRowCovered(context.getSelectedCell().row)) {
        // Short texts leave more lines for the panels.
        const double fraction = frame.keyLabels.size() <= 64 ? 0.38 : 0.3;
        const Index lineCount =
            std::clamp<Index>(floorToIndex(area.height() * fraction / canvas.getLineHeight()), 4, 9);
        takeBottom(area, canvas.spacing.xs);
        QRectF panels = takeBottom(area, canvas.getTitleHeight() + toDouble(lineCount) * canvas.getLineHeight());
        canvas.fillRect({area.left(), std::round(takeBottom(area, canvas.spacing.sm).top()), area.width(), 1},
                        canvas.theme.border);
        paintOutcomes(canvas, takeLeft(panels, panels.width() * 0.53), context);
        canvas.fillRect(
            {std::round(takeLeft(panels, canvas.spacing.xxl).center().x()), panels.top(), 1, panels.height()},
            canvas.theme.border);
        paintAblationRanking(canvas, panels, context);
    }
    paintShadedText(canvas, area, context, legend);
}

AccessibleTable TextLayout::createAccessibleTable(const PaintContext& context) const {
    return createTokenTable(context, [context](Cell cell) {
        QString text = describeCell(context.frame, cell);
        const TextAnalysis* analysis = findTextAnalysis(context);
        if (analysis == nullptr || analysis->cell.row != cell.row)
            return text;
        const auto& results = analysis->ablation.results;
        if (const auto result = std::ranges::find(results, cell.key, &AblationResult::tokenIndex);
            result != results.end())
            text += u' ' + translateText("With this key hidden, the model says %1; the KL divergence is %2.",
                                         quoteToken(context.frame.getTokenLabel(result->topToken)),
                                         formatNumber(result->klDivergence, 3));
        return text;
    });
}

QWidget* TextLayout::createControls(EditorContext editor) const {
    const auto getIndex = [=] {
        const TextShading shading = editor.getOptions<TextOptions>().shading;
        return static_cast<int>(shading != TextShading::Effect || usesModel(editor.getState()) ? shading
                                                                                               : TextShading::Row);
    };
    auto* shading =
        new SegmentedControl(editor, "textShading", {tr("what it reads"), tr("who reads it"), tr("effect of hiding")},
                             getIndex, [=](int index) {
                                 editor.viewState.editInteraction([=](InteractionState& interaction) {
                                     auto& options = interaction.viewOptions.edit<TextOptions>();
                                     options.shading = static_cast<TextShading>(index);
                                     if (options.shading == TextShading::Effect)
                                         options.runsAblation.reset();
                                 });
                             });
    editor.bindToState(shading, [=] {
        shading->getButton(static_cast<int>(TextShading::Effect))->setVisible(usesModel(editor.getState()));
    });
    return shading;
}

void TextLayout::handleItemClick(EditorContext editor, Index itemIndex) const {
    if (static_cast<TextButton>(itemIndex) == TextButton::ToggleKey)
        toggleSelectedKey(editor);
    else
        editor.setOption(&TextOptions::runsAblation, !shouldRunAblation(editor.viewState.getPaintContext()));
}

bool TextLayout::handleKey(EditorContext editor, int key) const {
    if (key == Qt::Key_R)
        handleItemClick(editor, std::to_underlying(TextButton::ToggleAblation));
    return key == Qt::Key_R;
}

void TextLayout::applyArguments(const ViewArguments& command, Snapshot& snapshot) const {
    const Arguments& arguments = command.arguments;
    if (command.isShown && arguments.hasOption("view"))
        snapshot.display.inspectorTab = InspectorTab::Heads;
    if (!arguments.hasOption("shading"))
        return;
    const auto shading = arguments.getChoice<TextShading>("shading", enumNames<TextShading>);
    if (shading == TextShading::Effect && !usesModel(snapshot))
        throwError("--shading effect needs a model: add --text, --text-file or --ids.");
    snapshot.display.viewOptions.edit<TextOptions>().shading = shading;
}

} // namespace

TextShading getTextShading(const PaintContext& context) {
    const TextShading shading = context.getOptions<TextOptions>().shading;
    return shading == TextShading::Effect && !context.frame.model ? TextShading::Row : shading;
}

std::unique_ptr<View> createTextLayout() {
    return std::make_unique<TextLayout>();
}

} // namespace maskscope
