#include "app/rendering/chips.h"
#include "app/rendering/text.h"
#include "app/views/common/figure_widget.h"
#include "app/views/common/playback.h"
#include "app/views/explore/layout.h"
#include "app/widgets/controls.h"

namespace maskscope {

void paintProblemStrip(Canvas& canvas, QRectF area, const PaintContext& context, double reservedWidth) {
    const Frame& frame = context.frame;
    const Index row = context.getSelectedCell().row;
    const Index queryIndex = frame.firstQueryIndex + row;
    const QString caption = context.isRowCovered(row) ? QString() : describePredictionTask(frame, row);
    // A second caption line replaces the labels under the tokens.
    const bool isWrapped = Canvas::countLines(area.width(), caption, canvas.getMutedStyle()) > 1;
    canvas.drawParagraph(takeTop(area, (isWrapped ? 2 : 1) * canvas.getLineHeight() + canvas.spacing.xxs), caption,
                         canvas.getMutedStyle());
    takeTop(area, canvas.spacing.xs);
    const QRectF roleStrip = takeBottom(area, isWrapped ? 0 : canvas.getLineHeight());
    takeRight(area, reservedWidth);
    const ChipLayout layout(canvas, area, frame.keyLabels, std::clamp<Index>(queryIndex, 0, frame.keyLabels.size() - 1),
                            1);
    paintChips(canvas, layout, frame.keyLabels.size(), context, canvas.theme.neutralBar, /*isShaded=*/true);

    // The two labels extend in opposite directions where their chips are narrow.
    double minLeft = roleStrip.left();
    for (const Chip& chip : layout.chips) {
        if (isWrapped || (chip.index != queryIndex && chip.index != queryIndex + 1))
            continue;
        const bool isQuery = chip.index == queryIndex;
        // Rows with labels of their own are not among the keys.
        const QString queryRole = frame.keyLabels[chip.index] == frame.queryLabels[row] ? tr("query") : tr("diagonal");
        const QString role = isQuery ? queryRole : tr("answer");
        const TextStyle style = canvas.getBoldStyle(isQuery ? canvas.theme.selection : canvas.theme.muted);
        const double width = std::max(chip.rect.width(), Canvas::measureText(role, style));
        const double left = std::max(minLeft, isQuery ? chip.rect.right() - width : chip.rect.left());
        minLeft = left + width + canvas.spacing.xs;
        canvas.drawText({left, roleStrip.top(), width, roleStrip.height()}, role, style, Qt::AlignHCenter);
    }
}

QWidget* createRevealControls(EditorContext editor, Playback& playback) {
    QPushButton* backButton =
        createButton("revealBack", QStringLiteral("←"), [&playback] { playback.stepBack(); }, "square");
    QPushButton* forwardButton =
        createButton("revealNext", QStringLiteral("→"), [&playback] { playback.stepForward(); }, "square");
    backButton->setToolTip(tr("Hide the last token (Backspace)"));
    forwardButton->setToolTip(tr("Reveal the sentence one token at a time (Space)"));
    QLabel* countLabel = createLabel({}, "body");
    QWidget* controls =
        createGroup({backButton, countLabel, forwardButton, createPlayButton(editor, playback, "revealPlay")}, 6);
    editor.bindToState(controls, [=, &playback] {
        const Frame* frame = editor.getFrame();
        countLabel->setText(frame != nullptr
                                ? translateText("%1 of %2", formatInteger(frame->getAttention().getKeyCount()),
                                                formatInteger(frame->keyLabels.size()))
                                : QString());
        backButton->setEnabled(playback.canGoBack());
        forwardButton->setEnabled(playback.canGoForward());
    });
    return controls;
}

QWidget* createTokenStrip(EditorContext editor, Playback& playback) {
    QWidget* controls = createRevealControls(editor, playback);
    auto* strip =
        new FigureWidget(editor, "strip", [controls](Canvas& canvas, QRectF area, const PaintContext& context) {
            paintProblemStrip(canvas, area, context, controls->sizeHint().width());
        });
    QFrame* card = createCard({createOverlayLayout(strip, controls, Qt::AlignRight | Qt::AlignVCenter)});
    controls->raise();
    editor.bindToState(card, [=] { card->setFixedHeight(editor.viewState.getTheme().scaleToInt(86) + 16); });
    return card;
}

} // namespace maskscope
