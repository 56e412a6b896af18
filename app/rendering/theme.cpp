#include "app/rendering/theme.h"

#include <QFontDatabase>
#include <QtMath>

#include <algorithm>

namespace maskscope {
namespace {

/// `size` relative to the reference size of 1280 × 720.
double computeRelativeSize(QSizeF size) {
    return std::min(size.width() / 1280, size.height() / 720);
}

/// Converts from Björn Ottosson's perceptually uniform Oklab space, in polar form.
QRgb fromOklch(double lightness, double chroma, double hueDegrees) {
    const double a = chroma * std::cos(qDegreesToRadians(hueDegrees));
    const double b = chroma * std::sin(qDegreesToRadians(hueDegrees));
    const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    const auto toSrgb = [](double linear) {
        linear = std::clamp(linear, 0.0, 1.0);
        return qRound(255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055));
    };
    return qRgb(toSrgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                toSrgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                toSrgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s));
}

} // namespace

Theme::Theme(ColorScheme colorScheme, double scale) : colorScheme(colorScheme), scale(scale) {
    const bool isDark = colorScheme == ColorScheme::Dark;
    const auto selectColor = [isDark](QRgb light, QRgb dark) { return QColor(isDark ? dark : light); };
    window = selectColor(0xF3F4F8, 0x0F1118);
    card = selectColor(0xFFFFFF, 0x191C27);
    border = selectColor(0xDCDFE8, 0x323748);
    text = selectColor(0x191D2E, 0xECEEF6);
    muted = selectColor(0x565E78, 0xA2A9C0);
    accent = selectColor(0x3B45C4, 0x909CFF);
    onAccent = selectColor(0xFFFFFF, 0x10132A);
    hoverColor = selectColor(0xEEF0FC, 0x272C42);
    selection = selectColor(0xD25A00, 0xFFA24A);
    danger = selectColor(0xC4173F, 0xFF7590);
    maskedFill = selectColor(0xF3F2EE, 0x202126);
    hatch = selectColor(0xD2D0C8, 0x41434B);
    neutralBar = selectColor(0xB7BCCB, 0x596079);

    if (colorScheme == ColorScheme::Contrast) {
        window = maskedFill = Qt::white;
        text = muted = Qt::black;
        border = 0x6B6B6B;
        hatch = 0xA0A0A0;
        accent = 0x14189C;
        hoverColor = 0xDADEFF;
        selection = 0xA33C00;
        danger = 0x9E0022;
        neutralBar = 0x757575;
    }

    const double maxLightness = colorScheme == ColorScheme::Contrast ? 0.94 : 0.975;
    for (std::size_t index = 0; index < weightColormap.size(); ++index) {
        const double fraction = static_cast<double>(index) / 255;
        const double lightness = isDark ? std::lerp(0.27, 0.94, fraction) : std::lerp(maxLightness, 0.29, fraction);
        // The maximum chroma that sRGB allows near white, decreasing towards black.
        const double chroma =
            std::min({0.48 * (1 - lightness), 0.185, isDark ? 0.03 + 0.42 * fraction : 0.46 * lightness});
        weightColormap[index] = fromOklch(lightness, chroma, 274);
        const double magnitude = std::abs(2 * fraction - 1);
        divergingColormap[index] =
            fromOklch(isDark ? std::lerp(0.28, 0.76, magnitude) : std::lerp(0.975, 0.64, magnitude), 0.135 * magnitude,
                      fraction < 0.5 ? 52 : 232);
    }
}

double Theme::computeScale(QSizeF size) {
    // Grows more slowly than `size`, so that a large screen shows more. Quantized to integer font sizes.
    return std::clamp(std::floor((1 + 0.62 * (computeRelativeSize(size) - 1)) * 14 + 0.01) / 14, 1.0, 3.0);
}

Theme Theme::createForWindow(ColorScheme colorScheme, QSizeF size, double textSize) {
    // Below 1 only on a screen that is smaller than the window's minimum, such as 1920 × 1080 at 200%.
    const double maxScale =
        std::max(0.5, std::min(size.width() / minWindowSize.width(), size.height() / minWindowSize.height()));
    const int pixelSize = static_cast<int>(14 * std::min(computeScale(size) * textSize, maxScale) + 0.01);
    Theme theme(colorScheme, pixelSize / 14.0);
    theme.minFontSize = std::min(pixelSize, qRound(14 * textSize));
    return theme;
}

Theme Theme::createForPresenting(ColorScheme colorScheme, QSizeF size, double textSize, double pixelRatio) {
    // A scaled screen below the reference size, such as 1920 × 1080 at 200%, has enough device pixels for smaller text.
    const int minSize = qRound(24 * std::min(1.0, std::max(1 / pixelRatio, computeRelativeSize(size))));
    const double maxScale = std::min(size.width() / 740, size.height() / 416);
    const int pixelSize = std::max(minSize, static_cast<int>(14 * std::min(maxScale * 0.67 * textSize, maxScale)));
    Theme theme(colorScheme, pixelSize / 14.0);
    theme.minFontSize = minSize;
    return theme;
}

QFont Theme::getFont(int pixelSize, QFont::Weight weight) {
    static const QFont base = [] {
        QFont inter(QStringLiteral("Inter"));
        QFont font = inter.exactMatch() ? inter : QFontDatabase::systemFont(QFontDatabase::GeneralFont);
        font.setHintingPreference(QFont::PreferVerticalHinting);
        font.setStyleStrategy(QFont::NoSubpixelAntialias); // avoids colour fringing on projectors
        return font;
    }();
    QFont sizedFont = base;
    sizedFont.setPixelSize(pixelSize);
    sizedFont.setWeight(weight);
    return sizedFont;
}

QFont Theme::getCodeFont(int pixelSize) {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    font.setPixelSize(pixelSize);
    return font;
}

QColor Theme::getContrastingColor(const QColor& background) {
    const double brightness = 0.2126 * std::pow(background.redF(), 2.2) + 0.7152 * std::pow(background.greenF(), 2.2) +
                              0.0722 * std::pow(background.blueF(), 2.2);
    return brightness > 0.21 ? QColor(0x0F1224) : QColor(Qt::white);
}

QColor mixColors(const QColor& from, const QColor& to, double fraction) {
    const auto mixChannel = [fraction](int a, int b) { return qRound(a + (b - a) * fraction); };
    return {mixChannel(from.red(), to.red()), mixChannel(from.green(), to.green()), mixChannel(from.blue(), to.blue()),
            mixChannel(from.alpha(), to.alpha())};
}

QColor withAlpha(QColor color, double alpha) {
    color.setAlphaF(static_cast<float>(std::clamp(alpha, 0.0, 1.0)));
    return color;
}

} // namespace maskscope
