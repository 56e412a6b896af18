#include "app/views/text/text_flow.h"

#include "app/rendering/text.h"

namespace maskscope {

TextFlow::TextFlow(const Canvas& canvas, const QStringList& labels, QSizeF size)
    : labels_(labels), width_(size.width()),
      hasWordPieces_(std::ranges::any_of(labels, [](const QString& label) { return label.startsWith(u' '); })) {
    // From small to large, so that a long text is laid out only once.
    int fittingSize = 0;
    for (const int designSize : {14, 15, 16, 17, 18, 20, 22, 26, 30, 36, 44}) {
        applyFontSize(canvas, designSize);
        if (toDouble(getLineCount()) * lineHeight > size.height())
            break;
        fittingSize = designSize;
    }
    if (fittingSize > 0)
        applyFontSize(canvas, fittingSize);
}

void TextFlow::applyFontSize(const Canvas& canvas, int designSize) {
    const double numberHeight = canvas.px(17);
    style = {canvas.theme.text, canvas.theme.scaleToInt(designSize)};
    chipHeight_ = std::round(style.pixelSize * 1.45);
    lineHeight = chipHeight_ + numberHeight + (designSize > 18 ? canvas.spacing.sm : 0);
    breakLines();
}

bool TextFlow::startsWord(Index index) const {
    return !hasWordPieces_ || labels_[index].isEmpty() || labels_[index][0].isSpace();
}

QString TextFlow::formatChipText(Index index) const {
    const QString& label = labels_[index];
    return formatToken(label.size() > 1 && label[0] == u' ' && label[1] != u' ' ? label.sliced(1) : label);
}

double TextFlow::measureChip(Index index) {
    const QString& label = labels_[index];
    const QStringView word = QStringView(label).sliced(label.startsWith(u' ') ? 1 : 0);
    const auto isPrintableAscii = [](QChar character) { return character > u' ' && character <= u'~'; };
    double textWidth = 0;
    if (labels_.size() > 1'000 && !word.isEmpty() && std::ranges::all_of(word, isPrintableAscii)) {
        // Shaping thousands of words would take many frames. The padding absorbs the kerning that this ignores.
        for (const QChar character : word) {
            double& width = asciiWidths_[character.unicode()];
            if (width == 0)
                width = Canvas::measureText(character, style);
            textWidth += width;
        }
    } else {
        textWidth = Canvas::measureText(formatChipText(index), style);
    }
    return std::min(std::ceil(textWidth + style.pixelSize * 0.5), width_);
}

void TextFlow::breakLines() {
    const double wordGap = std::round(style.pixelSize * 0.22);
    asciiWidths_ = {};
    chipLefts_.resize(labels_.size());
    chipWidths_.resize(labels_.size());
    for (Index index = 0; index < labels_.size(); ++index)
        chipWidths_[index] = measureChip(index);

    lineStarts_ = {0};
    Index wordStart = 0;
    double left = 0;
    for (Index index = 0; index < labels_.size(); ++index) {
        const bool followsLineBreak = index > 0 && labels_[index - 1].contains(u'\n');
        if (startsWord(index) || followsLineBreak)
            wordStart = index;
        if (index > lineStarts_.back()) {
            left += startsWord(index) ? wordGap : 1;
            if (followsLineBreak || left + chipWidths_[index] > width_) {
                index = wordStart > lineStarts_.back() ? wordStart : index;
                lineStarts_.push_back(index);
                left = 0;
            }
        }
        chipLefts_[index] = left;
        left += chipWidths_[index];
    }
    lineStarts_.push_back(labels_.size());
}

Index TextFlow::findLine(Index tokenIndex) const {
    const Index line = std::ranges::upper_bound(lineStarts_, tokenIndex) - lineStarts_.begin() - 1;
    return std::clamp<Index>(line, 0, getLineCount() - 1);
}

std::vector<Chip> TextFlow::placeChips(Range lines, QPointF topLeft) const {
    std::vector<Chip> chips;
    for (Index line = lines.begin; line < lines.end; ++line) {
        for (Index index = lineStarts_[line]; index < lineStarts_[line + 1]; ++index) {
            const QPointF corner = topLeft + QPointF(chipLefts_[index], toDouble(line - lines.begin) * lineHeight);
            chips.push_back(
                {index, formatChipText(index), {corner.toPoint(), QSizeF(chipWidths_[index], chipHeight_)}});
        }
    }
    return chips;
}

} // namespace maskscope
