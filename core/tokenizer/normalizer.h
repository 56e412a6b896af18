#pragma once

#include <QJsonValue>

#include <functional>
#include <vector>

namespace maskscope {

/// The "normalizer" of a tokenizer.json: Unicode normalization and lowercasing.
class Normalizer {
public:
    /// Throws Error, naming any unsupported step.
    explicit Normalizer(const QJsonValue& json) { addStep(json); }

    [[nodiscard]] QString normalizeText(QString text) const;

private:
    void addStep(const QJsonValue& json);

    std::vector<std::function<QString(const QString&)>> steps_;
};

} // namespace maskscope
