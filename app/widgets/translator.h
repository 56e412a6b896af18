#pragma once

#include <QTranslator>

namespace maskscope {

/// Looks up every text in the empty context, in which `./run strings` lists them. QObject::tr passes a class name.
class Translator : public QTranslator {
public:
    using QTranslator::QTranslator;

    QString translate(const char* /*context*/, const char* text, const char* disambiguation, int count) const override {
        return QTranslator::translate("", text, disambiguation, count);
    }
};

} // namespace maskscope
