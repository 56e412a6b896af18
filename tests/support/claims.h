#pragma once

#include "core/base/matrix.h"

#include <QHash>
#include <QRegularExpression>
#include <QSet>
#include <QStringList>

#include <functional>
#include <vector>

namespace maskscope {

/// Whether `text` is `expected`, rounded to the digits that `text` has.
bool matchesNumber(QString text, double expected);
/// The same for "30%", "<0.1%" and ">99.9%".
bool matchesPercent(const QString& text, double share);
bool matchesCount(const QString& text, Index expected);

/// A regular expression for part of a sentence, and the condition on its captures under which that part is true.
struct Claim {
    QString pattern; ///< `#` captures a number, `%` a percentage and `@` a quoted token
    std::function<bool(const QStringList&)> isTrue;
};

/// Checks sentences, and records which claims have occurred in one.
class ClaimChecker {
public:
    /// Fails the current test if a claim in `text` is false, or if part of `text` matches no claim.
    void checkText(const QString& text, const std::vector<Claim>& claims, const QString& context);
    /// The claims that no sentence has made, which the test therefore fails to cover.
    [[nodiscard]] QString getUnusedPatterns() const { return unusedPatterns_.values().join(" | "); }

private:
    const QRegularExpression& getExpression(const QString& pattern);

    QHash<QString, QRegularExpression> expressions_;
    QSet<QString> unusedPatterns_;
};

} // namespace maskscope
