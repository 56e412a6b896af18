#pragma once

#include "core/base/cancel.h"

#include <QJsonValue>
#include <QRegularExpression>

#include <optional>
#include <vector>

namespace maskscope {

/// The "pre_tokenizer" of a tokenizer.json. It splits normalized text into words; no token spans two words.
class PreTokenizer {
public:
    /// Throws Error, naming any unsupported step.
    explicit PreTokenizer(const QJsonValue& json) { addStep(json); }

    [[nodiscard]] QStringList splitText(const QString& text, const CancelToken& cancel = {}) const;
    [[nodiscard]] bool isByteLevel() const { return byteLevel_; }

private:
    struct SplitRule {
        std::optional<QRegularExpression> pattern; ///< absent: the text is not split
        bool keepMatches = true;
        bool keepGaps = true;
        bool addPrefixSpace = false;

        void appendWords(QString text, QStringList& words, const CancelToken& cancel) const;
    };

    void addStep(const QJsonValue& json);

    std::vector<SplitRule> rules_;
    bool byteLevel_ = false;
};

/// Compiles a split pattern of tokenizer.json. Those are written for Oniguruma, and Qt runs PCRE, which gives some of
/// the same syntax another meaning. Throws Error, naming the construct, for anything that has no exact translation.
QRegularExpression compileSplitPattern(const QString& pattern);

} // namespace maskscope
