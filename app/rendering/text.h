#pragma once

#include "core/base/matrix.h"
#include "core/base/translation.h"

#include <QStringList>

namespace maskscope {

// Formatting of numbers and tokens, shared by the window and the command line.

/// ASCII, with an exponent where fixed decimals would hide the value or run long: "0.2046", "-1e9", "-inf", "0".
QString formatAsciiNumber(double value, int decimals);
/// The same with the Unicode minus and infinity signs.
QString formatNumber(double value, int decimals);
/// Two decimals, or as many more as a small value needs: "0.71", "0.005", "0.0008", "3e−6".
QString formatWeight(float weight);
/// A fill value: "−∞", "−3", "−0.50".
QString formatFill(float fill);
/// "30%", "0.4%", "<0.1%", ">99.9%".
QString formatPercent(double fraction);
/// "[0.44, 0.65, 0.57]", elided after `maxCount` values.
QString formatVector(const Vector& values, int decimals, Index maxCount = 64);

/// A token with its whitespace and control characters made visible: "·kite", "↵".
QString formatToken(const QString& token);
/// "20 ·Mary", or only "20" if that is the token.
QString formatIndexedToken(Index index, const QString& token);
/// A token for use in a sentence: trimmed and quoted. Right-to-left text is followed by U+200E, or it would reorder the
/// numbers and tokens after it.
QString quoteToken(const QString& token);

} // namespace maskscope
