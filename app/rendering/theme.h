#pragma once

#include <QColor>
#include <QFont>

#include <QSize>
#include <array>

namespace maskscope {

enum class ColorScheme : std::uint8_t { Light, Dark, Contrast };
inline const QStringList colorSchemeNames{"light", "dark", "contrast"};

/// The minimum size at which all controls fit, in design pixels.
inline constexpr QSize minWindowSize(1'180, 620);

using Colormap = std::array<QRgb, 256>;

/// The scale of gaps and paddings in figures. Like the two below, a Theme holds it multiplied by `Theme::scale`.
struct Spacing {
    double xxs, xs, sm, md, lg, xl, xxl;
};
struct CornerRadii {
    double sm, md, lg;
};
struct StrokeWidths {
    double thin, medium, thick;
};

struct Theme {
    explicit Theme(ColorScheme colorScheme = ColorScheme::Light, double scale = 1);
    /// `textSize` enlarges everything, as far as the controls still fit.
    static Theme createForWindow(ColorScheme colorScheme, QSizeF size, double textSize);
    static Theme createForPresenting(ColorScheme colorScheme, QSizeF size, double textSize, double pixelRatio);

    /// The scale at which a figure or window of this size looks like the 1280 × 720 design.
    static double computeScale(QSizeF size);
    static QFont getFont(int pixelSize, QFont::Weight weight = QFont::Normal);
    static QFont getCodeFont(int pixelSize);

    [[nodiscard]] bool hasSameAppearance(const Theme& other) const {
        return colorScheme == other.colorScheme && scale == other.scale && minFontSize == other.minFontSize;
    }
    /// Scales a length from the 1280 × 720 design.
    [[nodiscard]] double px(double designPixels) const { return designPixels * scale; }
    [[nodiscard]] int scaleToInt(double designPixels) const { return qRound(px(designPixels)); }
    /// Dark or light, whichever has more contrast with `background`.
    [[nodiscard]] static QColor getContrastingColor(const QColor& background);

    ColorScheme colorScheme;
    double scale;
    Spacing spacing{px(2), px(4), px(6), px(8), px(12), px(20), px(28)};
    CornerRadii radii{px(3), px(4), px(7)};
    StrokeWidths strokes{px(1.5), px(2), px(2.5)};
    int minFontSize = 14;
    QColor window;
    QColor card;
    QColor border;
    QColor text;
    QColor muted;
    QColor accent;
    QColor onAccent;
    QColor hoverColor; ///< the background of hovered items
    QColor selection;  ///< outlines and labels of the selected row
    QColor danger;
    QColor maskedFill;
    QColor hatch;
    QColor neutralBar;
    Colormap weightColormap{};    ///< linear in lightness
    Colormap divergingColormap{}; ///< orange below 0, blue above
};

QColor mixColors(const QColor& from, const QColor& to, double fraction);
QColor withAlpha(QColor color, double alpha);

} // namespace maskscope
