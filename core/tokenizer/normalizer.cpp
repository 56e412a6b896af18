#include "core/tokenizer/normalizer.h"

#include "core/base/error.h"

#include <QJsonArray>

namespace maskscope {

void Normalizer::addStep(const QJsonValue& json) {
    static const QStringList forms{"NFD", "NFC", "NFKD", "NFKC"}; // in the order of QString::NormalizationForm
    const QString type = json["type"].toString();
    if (type == u"Sequence") {
        for (const QJsonValue step : json["normalizers"].toArray())
            addStep(step);
    } else if (forms.contains(type)) {
        const auto form = static_cast<QString::NormalizationForm>(forms.indexOf(type));
        steps_.emplace_back([form](const QString& text) { return text.normalized(form); });
    } else if (type == u"Lowercase") {
        steps_.emplace_back([](const QString& text) { return text.toLower(); });
    } else if (json.isObject()) {
        throwError("tokenizer.json uses the normalizer %1, which Maskscope does not implement.", quoteText(type));
    }
}

QString Normalizer::normalizeText(QString text) const {
    for (const auto& step : steps_)
        text = step(text);
    return text;
}

} // namespace maskscope
