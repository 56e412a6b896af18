#pragma once

#include "app/rendering/interaction_state.h"
#include "app/rendering/theme.h"

#include <QPainter>

namespace maskscope {

struct TextStyle {
    QColor color = {};
    int pixelSize = 14;
    QFont::Weight weight = QFont::Normal;
    bool isMonospace = false;

    [[nodiscard]] TextStyle withColor(const QColor& other) const { return {other, pixelSize, weight, isMonospace}; }
    [[nodiscard]] TextStyle toBold(QFont::Weight other = QFont::DemiBold) const {
        return {color, pixelSize, other, isMonospace};
    }
};

/// A QPainter with a theme, which also collects hit regions. Text is never interpreted as markup.
class Canvas {
public:
    Canvas(QPainter& painter, const Theme& theme);

    [[nodiscard]] double px(double designPixels) const { return theme.px(designPixels); }
    [[nodiscard]] double getPixelRatio() const { return painter.device()->devicePixelRatioF(); }
    [[nodiscard]] double getLineHeight() const { return px(20); }
    [[nodiscard]] double getLabelHeight() const { return px(22); }
    [[nodiscard]] double getTitleHeight() const { return px(27); }
    [[nodiscard]] TextStyle getBodyStyle() const { return {theme.text, theme.scaleToInt(14)}; }
    [[nodiscard]] TextStyle getBoldStyle() const { return getBodyStyle().toBold(); }
    [[nodiscard]] TextStyle getBoldStyle(const QColor& color) const { return getBoldStyle().withColor(color); }
    [[nodiscard]] TextStyle getMutedStyle() const { return getBodyStyle().withColor(theme.muted); }
    [[nodiscard]] TextStyle getHeaderStyle() const { return getBoldStyle(theme.muted); }
    [[nodiscard]] TextStyle getCodeStyle() const { return {theme.text, theme.scaleToInt(14), QFont::Normal, true}; }
    [[nodiscard]] TextStyle getTitleStyle() const { return {theme.text, theme.scaleToInt(19), QFont::Bold}; }

    [[nodiscard]] static double measureText(const QString& text, const TextStyle& style);
    [[nodiscard]] double measureMutedText(const QString& text) const { return measureText(text, getMutedStyle()); }
    /// One line, centred vertically and elided to fit. Returns its width.
    double drawText(const QRectF& box, const QString& text, const TextStyle& style,
                    Qt::Alignment alignment = Qt::AlignLeft);
    void drawMutedText(const QRectF& box, const QString& text, Qt::Alignment alignment = Qt::AlignLeft) {
        drawText(box, text, getMutedStyle(), alignment);
    }
    /// Draws `text` at the left of `line`, and removes its width and `gap` from `line`.
    void drawLeadingText(QRectF& line, const QString& text, const TextStyle& style, double gap);
    /// One line that starts at `anchor` and rises at `degrees`.
    void drawRotatedText(QPointF anchor, double degrees, double maxWidth, const QString& text, const TextStyle& style);
    [[nodiscard]] static double measureParagraph(double width, const QString& text, const TextStyle& style);
    /// Wraps from the top of `box`, and elides the last line that fits.
    void drawParagraph(const QRectF& box, const QString& text, const TextStyle& style);
    /// Draws all of `text`, and removes its height and `gap` from the top of `area`.
    void drawTopParagraph(QRectF& area, const QString& text, const TextStyle& style, double gap = 0);
    /// Draws a title and a subtitle, and removes their height from the top of `area`.
    void drawHeading(QRectF& area, const QString& title, const QString& subtitle, int subtitleLineCount = 1);
    /// The same, with as many lines as `subtitle` needs.
    void drawWrappedHeading(QRectF& area, const QString& title, const QString& subtitle);
    /// At least 1.
    [[nodiscard]] static int countLines(double width, const QString& text, const TextStyle& style);

    void fillRect(const QRectF& box, const QBrush& brush, double radius = 0);
    void drawOutline(const QRectF& box, const QColor& color, double width, double radius = 0,
                     Qt::PenStyle penStyle = Qt::SolidLine);
    /// The hatching of masked cells, optionally over `Theme::maskedFill`.
    void drawHatching(const QRectF& box, double radius = 0, bool hasBackground = true);
    void drawImage(const QRectF& box, const QImage& image);
    /// The placeholder for a result that is covered during a lesson.
    void drawPlaceholder(const QRectF& box, double radius);
    [[nodiscard]] QColor getPlaceholderColor() const { return getTint(theme.neutralBar, 0.3); }
    /// The opaque colour of `color` at `opacity` over `Theme::card`.
    [[nodiscard]] QColor getTint(const QColor& color, double opacity) const {
        return mixColors(theme.card, color, opacity);
    }
    void drawSelectionOutline(const QRectF& box, double radius);

    /// Removes one line of text from the top of `area`, and returns it.
    QRectF takeLine(QRectF& area) const;

    QPainter& painter;
    const Theme& theme;
    const Spacing& spacing = theme.spacing;
    const CornerRadii& radii = theme.radii;
    const StrokeWidths& strokes = theme.strokes;
    /// True for SVG and PDF, which use neither clipping nor textures: shapes are cropped, and hatching is lines.
    const bool isVector;
    std::vector<HitRegion> hitRegions;
};

// Each removes a strip from one side of `area`, and returns it.
QRectF takeTop(QRectF& area, double height);
QRectF takeBottom(QRectF& area, double height);
QRectF takeLeft(QRectF& area, double width);
QRectF takeRight(QRectF& area, double width);
/// Splits `area` into two equal columns that are `gap` apart. Returns the left one, and leaves the right one.
QRectF takeLeftHalf(QRectF& area, double gap);

} // namespace maskscope
