#include "core/formats/number_text.h"

#include "core/base/error.h"
#include "core/base/matrix.h"

#include <QRegularExpression>

#include <array>
#include <charconv>
#include <cmath>
#include <ranges>

namespace maskscope {
namespace {

std::optional<double> parseAsciiNumber(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
    if (end != std::to_address(text.end()) || error == std::errc::invalid_argument)
        return std::nullopt;
    if (error == std::errc())
        return value;
    // Out of range. Printing rounds the lowest float64 to -1.7977e+308, which overflows.
    const bool underflows =
        text.contains("e-") || text.contains("E-") || text.starts_with("0.") || text.starts_with("-0.");
    const double magnitude = underflows ? 0 : std::numeric_limits<double>::max();
    return text.starts_with('-') ? -magnitude : magnitude;
}

} // namespace

std::optional<double> parseNumber(std::string_view text) {
    if (const auto value = parseAsciiNumber(text))
        return value;
    QByteArray ascii = QByteArrayView(text).toByteArray();
    ascii = ascii.replace("\u00A0", " ").replace("−", "-").replace("∞", "inf").trimmed();
    if (ascii.startsWith('+') && !ascii.startsWith("+-"))
        ascii.remove(0, 1);
    if (!ascii.endsWith(','))
        ascii.replace(',', '.');
    return parseAsciiNumber({ascii.cbegin(), ascii.cend()});
}

std::optional<double> parseCell(std::string_view text) {
    if (text.size() == 1 && (text[0] == '0' || text[0] == '1'))
        return text[0] - '0';
    if (text.size() == 4 && QByteArrayView(text).compare("true", Qt::CaseInsensitive) == 0)
        return 1;
    if (text.size() == 5 && QByteArrayView(text).compare("false", Qt::CaseInsensitive) == 0)
        return 0;
    return parseNumber(text);
}

bool fitsFloat(double value) {
    // Printing may round the largest float32 up a little.
    return !std::isfinite(value) || value < 1.001 * std::numeric_limits<float>::max();
}

float toFloat(double value) {
    constexpr double maxFloat = std::numeric_limits<float>::max();
    return static_cast<float>(std::isfinite(value) ? std::clamp(value, -maxFloat, maxFloat) : value);
}

bool isEllipsis(std::string_view cell) {
    return cell == ".." || cell.starts_with("...") || cell == "…";
}

void throwInvalidCell(std::string_view cell, const QString& location) {
    if (cell.empty())
        throwError("%1 is empty. If it stands for NaN, write nan, as df.to_csv(na_rep=\"nan\") does.", location);
    if (isEllipsis(cell))
        throwError("%1: this print was shortened with “...”, so values are missing. Save the full matrix: "
                   "np.save(\"mask.npy\", x), or for a tensor %2",
                   location, saveTensorCode);
    // A NUL would end the message in `Error::what`.
    const QString quotedCell = quoteText(QString::fromUtf8(QByteArrayView(cell)).replace(QChar(0), "\\0"));
    if (parseNumber(cell))
        throwError("%1: %2 is not a finite float32 number.", location, quotedCell);
    throwError("%1: %2 is not a number.", location, quotedCell);
}

bool hasAmbiguousComma(const QString& number) {
    static const QRegularExpression thousandsPattern(R"(^\D?[1-9]\d{0,2},\d{3}$)");
    return thousandsPattern.match(number.trimmed()).hasMatch();
}

float parseFloatField(const QString& text, const QString& name, bool allowMinusInfinity) {
    const std::optional<double> value = parseNumber(text.toStdString());
    if (text.trimmed().isEmpty())
        throwError("%1 is empty; it needs a number.", name);
    if (!value)
        throwError("%1 needs a number, but %2 is not one.", name, quoteText(text));
    if (hasAmbiguousComma(text))
        throwError("%1: the comma in %2 could mark thousands or decimals. Leave it out, or use a point.", name,
                   quoteText(text));
    if (std::isnan(*value))
        throwError("%1 needs a number, not NaN.", name);
    if (allowMinusInfinity && std::isinf(*value) && *value < 0)
        return minusInfinity;
    if (std::isinf(static_cast<float>(*value)))
        throwError("%1 needs a finite float32 number, but %2 is too large.", name, quoteText(text));
    return static_cast<float>(*value);
}

qint64 parseIntegerField(const QString& text, const QString& name, qint64 minValue, qint64 maxValue) {
    bool isValid = false;
    const qint64 value = QString(text).replace(u'−', u'-').toLongLong(&isValid);
    if (text.trimmed().isEmpty())
        throwError("%1 is empty; it needs an integer.", name);
    if (!isValid)
        throwError("%1 needs an integer, but %2 is not one.", name, quoteText(text));
    if (value < minValue)
        throwError("%1 is out of range at %2: it must be at least %3.", name, value, formatInteger(minValue));
    if (value > maxValue)
        throwError("%1 is out of range at %2: it must be at most %3.", name, value, formatInteger(maxValue));
    return value;
}

void appendNumber(QByteArray& text, float value) {
    std::array<char, 32> digits{};
    const float unsignedNan = std::isnan(value) ? std::abs(value) : value;
    text.append(digits.data(),
                std::to_chars(digits.data(), digits.data() + digits.size(), unsignedNan).ptr - digits.data());
}

QString formatRoundTrip(float value) {
    QByteArray text;
    appendNumber(text, value);
    return QString::fromLatin1(text).replace("e+0", "e").replace("e+", "e").replace("e-0", "e-");
}

QString joinIntegers(std::span<const std::ptrdiff_t> integers) {
    return std::ranges::to<QStringList>(integers | std::views::transform(toText<std::ptrdiff_t>)).join(", ");
}

QJsonValue toJsonNumber(float value) {
    return std::isfinite(value) ? QJsonValue(formatRoundTrip(value).toDouble()) : QJsonValue(formatRoundTrip(value));
}

} // namespace maskscope
