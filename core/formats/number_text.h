#pragma once

#include <QJsonValue>
#include <QString>

#include <optional>
#include <span>
#include <string_view>

namespace maskscope {

/// Parses a number in any common notation: "1e-3", "+2", "−0.5", "0,5", "-inf", "−∞", "NaN".
std::optional<double> parseNumber(std::string_view text);

/// A matrix's cell: a number, or True or False in any letter case.
std::optional<double> parseCell(std::string_view text);
/// False for a finite number too large for float32. A negative one is accepted, as a float64 mask's fill value.
bool fitsFloat(double value);
/// The nearest float32; a finite number stays finite.
float toFloat(double value);
/// Whether `cell` is the placeholder for elements that a print omits.
bool isEllipsis(std::string_view cell);
/// Python that saves the tensor `x`. NumPy has no bfloat16; other dtypes are kept, because a mask's dtype matters.
inline constexpr auto saveTensorCode =
    R"(np.save("mask.npy", (x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True)))";
/// Throws the Error for a cell that cannot be read at `location`.
[[noreturn]] void throwInvalidCell(std::string_view cell, const QString& location);

/// Whether the comma in a number could mark thousands as well as decimals, as in "1,234".
bool hasAmbiguousComma(const QString& number);

/// A number typed into the field or option called `name`. NaN, +∞ and float32 overflow throw Error,
/// and so does −∞ unless it is allowed.
float parseFloatField(const QString& text, const QString& name, bool allowMinusInfinity = false);

/// The same for an integer in [minValue, maxValue].
qint64 parseIntegerField(const QString& text, const QString& name, qint64 minValue, qint64 maxValue);

/// Appends the shortest text that reads back as the same float32: "0.1", "-inf", "nan".
void appendNumber(QByteArray& text, float value);
QString formatRoundTrip(float value);
/// "3, 2, 4".
QString joinIntegers(std::span<const std::ptrdiff_t> integers);
/// Non-finite values become the JSON strings "-inf", "inf" and "nan".
QJsonValue toJsonNumber(float value);

} // namespace maskscope
