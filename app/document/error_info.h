#pragma once

#include <QString>

#include <expected>
#include <type_traits>

namespace maskscope {

struct ErrorInfo {
    QString message;
    QString caretSnippet = {}; ///< for a mask expression: the source text, and carets under the error
    QString missingHubId = {}; ///< a model whose download would resolve the failure
};

/// In a catch block: the exception as the user should read it. It never throws, so no exception on a worker ends
/// the program.
ErrorInfo translateCurrentException();

/// The result of `function`, or the exception that it throws.
template <typename Function>
std::expected<std::invoke_result_t<Function>, ErrorInfo> captureError(const Function& function) {
    try {
        if constexpr (std::is_void_v<std::invoke_result_t<Function>>) {
            function();
            return {};
        } else {
            return function();
        }
    } catch (...) {
        return std::unexpected(translateCurrentException());
    }
}

} // namespace maskscope
