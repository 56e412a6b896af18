#pragma once

#include "core/base/translation.h"

#include <stdexcept>

namespace maskscope {

/// Bad input. The message is a sentence for the user and names the cause.
class Error : public std::runtime_error {
public:
    explicit Error(const QString& message) : std::runtime_error(message.toStdString()) {}
    [[nodiscard]] QString getMessage() const { return QString::fromUtf8(what()); }
};

template <typename... Values>
[[noreturn]] void throwError(const char* text, const Values&... values) {
    throw Error(translateText(text, values...));
}

} // namespace maskscope
