#include "app/rendering/canvas.h"

#include <QCache>
#include <QPaintEngine>
#include <QPainterPath>
#include <QStaticText>
#include <QTextLayout>

namespace maskscope {
namespace {

constexpr double hatchPeriod = 8;

QFont createFont(const TextStyle& style) {
    return style.isMonospace ? Theme::getCodeFont(style.pixelSize) : Theme::getFont(style.pixelSize, style.weight);
}

int computeFontKey(const TextStyle& style) {
    return style.pixelSize * 1'000 + (style.isMonospace ? 0 : style.weight);
}

/// XML cannot represent most control characters.
QString replaceControlCharacters(QString text) {
    const auto isControl = [](QChar unit) { return unit.category() == QChar::Other_Control || unit.isNonCharacter(); };
    std::ranges::replace_if(text, isControl, QChar::ReplacementCharacter);
    return text;
}

struct ShapedText {
    QFont font;
    QStaticText text;
    double width;
    double capCenterY; ///< from the top of the line to the middle of a capital
};

/// Cached, because shaping costs far more than drawing, and most texts are unchanged between repaints.
const ShapedText& shapeText(const QString& text, const TextStyle& style) {
    thread_local QCache<std::pair<QString, int>, ShapedText> cache(8'192);
    const std::pair key(text, computeFontKey(style));
    if (const ShapedText* cached = cache.object(key))
        return *cached;
    auto* entry = new ShapedText{createFont(style), QStaticText(replaceControlCharacters(text)), 0, 0};
    QTextOption leftToRight;
    leftToRight.setTextDirection(Qt::LeftToRight);
    entry->text.setTextOption(leftToRight);
    entry->text.setTextFormat(Qt::PlainText);
    entry->text.prepare({}, entry->font);
    entry->width = entry->text.size().width();
    const QFontMetricsF metrics(entry->font);
    entry->capCenterY = metrics.ascent() - metrics.capHeight() / 2;
    cache.insert(key, entry);
    return *entry;
}

/// Joining scripts, combining marks and emoji sequences.
bool requiresShaping(QChar character) {
    return character.joiningType() == QChar::Joining_Dual || character.joiningType() == QChar::Joining_Right ||
           character.isMark() || character.isSurrogate();
}

/// Qt maps a PDF's glyphs back to text through the font's character map, which lacks contextual alternates such as
/// Inter's minus sign before a digit. So a PDF gets unshaped glyphs, spaced to the shaped width.
void drawExtractableText(QPainter& painter, QPointF baseline, const QString& text) {
    if (painter.paintEngine()->type() == QPaintEngine::Pdf && !text.isEmpty() &&
        std::ranges::none_of(text, requiresShaping)) {
        QFont font = painter.font();
        const double shapedWidth = QFontMetricsF(font).horizontalAdvance(text);
        font.setStyleStrategy(static_cast<QFont::StyleStrategy>(font.styleStrategy() | QFont::PreferNoShaping));
        const double excessWidth = QFontMetricsF(font).horizontalAdvance(text) - shapedWidth;
        font.setLetterSpacing(QFont::AbsoluteSpacing, -std::max(0.0, excessWidth) / toDouble(text.size()));
        painter.setFont(font);
    }
    painter.drawText(baseline, text);
}

QString elideText(const QString& text, const TextStyle& style, double maxWidth) {
    const ShapedText& unelided = shapeText(text, style);
    return unelided.width <= maxWidth + 0.5 ? text
                                            : QFontMetricsF(unelided.font).elidedText(text, Qt::ElideRight, maxWidth);
}

QStringList wrapText(const QString& text, const TextStyle& style, double width) {
    thread_local QCache<std::pair<QString, QPoint>, QStringList> cache(256);
    const std::pair key(text, QPoint(computeFontKey(style), qRound(width)));
    if (const QStringList* cached = cache.object(key))
        return *cached;
    QTextLayout layout(QString(text).replace(u'\n', QChar::LineSeparator), createFont(style));
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(option);
    QStringList lines;
    layout.beginLayout();
    for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
        line.setLineWidth(width - 1);
        lines.append(text.mid(line.textStart(), line.textLength()).trimmed());
    }
    layout.endLayout();
    cache.insert(key, new QStringList(lines));
    return lines;
}

double getLineSpacing(const TextStyle& style) {
    return style.pixelSize * 10.0 / 7;
}

QBrush createHatchBrush(const QColor& background, const QColor& color, int period, double pixelRatio) {
    QImage tile(period * 8, period * 8, QImage::Format_ARGB32_Premultiplied);
    tile.fill(background);
    QPainter painter(&tile);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(color, period / 6.5));
    for (int x = -period; x <= 2 * tile.width() + period; x += period)
        painter.drawLine(QLineF(x + 2, -2, -2, x + 2));
    painter.end();
    // After a texture with its own device pixel ratio, QPainter offsets subsequent text; so scale the brush.
    QBrush brush(tile);
    brush.setTransform(QTransform::fromScale(1 / pixelRatio, 1 / pixelRatio));
    return brush;
}

/// The parts inside `box` of the lines x + y = a multiple of `period`.
QPainterPath createHatchPath(const QRectF& box, double period) {
    QPainterPath path;
    for (Index line = floorToIndex((box.left() + box.top()) / period) + 1;
         toDouble(line) * period < box.right() + box.bottom(); ++line) {
        const double sum = toDouble(line) * period;
        const double left = std::max(box.left(), sum - box.bottom());
        const double right = std::min(box.right(), sum - box.top());
        path.moveTo(left, sum - left);
        path.lineTo(right, sum - right);
    }
    return path;
}

} // namespace

Canvas::Canvas(QPainter& painter, const Theme& theme)
    : painter(painter), theme(theme), isVector(painter.paintEngine()->type() != QPaintEngine::Raster) {
    painter.setLayoutDirection(Qt::LeftToRight);
    painter.setRenderHint(QPainter::Antialiasing);
}

double Canvas::measureText(const QString& text, const TextStyle& style) {
    return shapeText(text, style).width;
}

double Canvas::drawText(const QRectF& box, const QString& text, const TextStyle& style, Qt::Alignment alignment) {
    const QString elidedText = elideText(text, style, box.width());
    const ShapedText& line = shapeText(elidedText, style);
    const double freeWidth = box.width() - line.width;
    double x = box.x();
    if (alignment.testFlag(Qt::AlignRight))
        x += freeWidth;
    else if (alignment.testFlag(Qt::AlignHCenter))
        x += freeWidth / 2;
    painter.setPen(style.color);
    painter.setFont(line.font);
    const QPointF corner(std::round(x), std::round(box.center().y() - line.capCenterY));
    if (isVector)
        drawExtractableText(painter, corner + QPointF(0, QFontMetricsF(line.font).ascent()), line.text.text());
    else
        painter.drawStaticText(corner, line.text);
    return line.width;
}

void Canvas::drawLeadingText(QRectF& line, const QString& text, const TextStyle& style, double gap) {
    takeLeft(line, drawText(line, text, style) + gap);
}

void Canvas::drawRotatedText(QPointF anchor, double degrees, double maxWidth, const QString& text,
                             const TextStyle& style) {
    painter.save();
    painter.translate(anchor.toPoint());
    painter.rotate(-degrees);
    painter.setPen(style.color);
    painter.setFont(createFont(style));
    drawExtractableText(painter, QPointF(0, style.pixelSize * 0.36),
                        replaceControlCharacters(elideText(text, style, maxWidth)));
    painter.restore();
}

double Canvas::measureParagraph(double width, const QString& text, const TextStyle& style) {
    return toDouble(wrapText(text, style, width).size()) * getLineSpacing(style);
}

void Canvas::drawParagraph(const QRectF& box, const QString& text, const TextStyle& style) {
    const bool fitsOneLine = !text.contains(u'\n') && measureText(text, style) <= box.width();
    const QStringList lines = fitsOneLine ? QStringList{text} : wrapText(text, style, box.width());
    const Index lineCount = std::min<Index>(lines.size(), floorToIndex((box.height() + 2) / getLineSpacing(style)));
    QRectF remainingArea = box;
    for (Index index = 0; index < lineCount; ++index) {
        const QString line = index + 1 < lineCount ? lines[index] : lines.mid(index).join(u' ');
        drawText(takeTop(remainingArea, getLineSpacing(style)), line, style);
    }
}

void Canvas::drawTopParagraph(QRectF& area, const QString& text, const TextStyle& style, double gap) {
    drawParagraph(takeTop(area, measureParagraph(area.width(), text, style) + gap), text, style);
}

void Canvas::drawHeading(QRectF& area, const QString& title, const QString& subtitle, int subtitleLineCount) {
    drawText(takeTop(area, getTitleHeight()), title, getTitleStyle());
    drawParagraph(takeTop(area, subtitleLineCount * getLineHeight()), subtitle, getMutedStyle());
    takeTop(area, spacing.xs);
}

void Canvas::drawWrappedHeading(QRectF& area, const QString& title, const QString& subtitle) {
    drawHeading(area, title, subtitle, countLines(area.width(), subtitle, getMutedStyle()));
}

int Canvas::countLines(double width, const QString& text, const TextStyle& style) {
    return std::max(1, static_cast<int>(wrapText(text, style, width).size()));
}

void Canvas::fillRect(const QRectF& box, const QBrush& brush, double radius) {
    if (radius <= 0)
        return painter.fillRect(box, brush);
    painter.setPen(Qt::NoPen);
    painter.setBrush(brush);
    painter.drawRoundedRect(box, radius, radius);
}

void Canvas::drawOutline(const QRectF& box, const QColor& color, double width, double radius, Qt::PenStyle penStyle) {
    painter.setPen(QPen(color, width, penStyle, Qt::FlatCap, Qt::MiterJoin));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(box, radius, radius);
}

void Canvas::drawHatching(const QRectF& box, double radius, bool hasBackground) {
    thread_local QHash<std::pair<QRgb, std::pair<int, double>>, QBrush> brushes;
    const QColor color = hasBackground ? theme.hatch : withAlpha(theme.text, 0.22);
    const double lineWidth = px(1.2);
    if (isVector) {
        if (hasBackground)
            fillRect(box, theme.maskedFill, radius);
        const double inset = radius / 4;
        return painter.strokePath(createHatchPath(box.adjusted(inset, inset, -inset, -inset), px(hatchPeriod)),
                                  QPen(color, lineWidth, Qt::SolidLine, Qt::FlatCap));
    }
    const int period = qRound(px(hatchPeriod) * getPixelRatio());
    QBrush& brush = brushes[{color.rgba(), {period, getPixelRatio()}}];
    if (brush.style() == Qt::NoBrush)
        brush = createHatchBrush(hasBackground ? theme.maskedFill : Qt::transparent, color, period, getPixelRatio());
    fillRect(box, brush, radius);
}

void Canvas::drawImage(const QRectF& box, const QImage& image) {
    if (!box.isEmpty() && !image.isNull())
        painter.drawImage(box, image);
}

void Canvas::drawPlaceholder(const QRectF& box, double radius) {
    fillRect(box, getPlaceholderColor(), radius);
    const double side = std::min(box.width(), box.height());
    const int pixelSize = std::max(theme.minFontSize, std::min(qRound(side / 3), theme.scaleToInt(44)));
    if (side >= theme.minFontSize + 3)
        drawText(box, QStringLiteral("?"), {theme.muted, pixelSize, QFont::Medium}, Qt::AlignHCenter);
}

void Canvas::drawSelectionOutline(const QRectF& box, double radius) {
    drawOutline(box, theme.selection, strokes.thick, radius);
}

QRectF Canvas::takeLine(QRectF& area) const {
    return takeTop(area, getLineHeight());
}

QRectF takeTop(QRectF& area, double height) {
    area.setTop(area.top() + height);
    return {area.left(), area.top() - height, area.width(), height};
}

QRectF takeBottom(QRectF& area, double height) {
    area.setBottom(area.bottom() - height);
    return {area.left(), area.bottom(), area.width(), height};
}

QRectF takeLeft(QRectF& area, double width) {
    area.setLeft(area.left() + width);
    return {area.left() - width, area.top(), width, area.height()};
}

QRectF takeRight(QRectF& area, double width) {
    area.setRight(area.right() - width);
    return {area.right(), area.top(), width, area.height()};
}

QRectF takeLeftHalf(QRectF& area, double gap) {
    const QRectF left = takeLeft(area, (area.width() - gap) / 2);
    takeLeft(area, gap);
    return left;
}

} // namespace maskscope
