#pragma once

#include <QString>

#include <exception>
#include <functional>
#include <stop_token>

namespace maskscope {

/// Thrown by a computation whose stop was requested.
struct Cancelled : std::exception {};

struct Progress {
    QString activity;
    double fraction = 0;
};

/// Lets the caller of a long computation stop it and follow its progress. A default token does neither.
struct CancelToken {
    std::stop_token stopToken = {};
    /// Called on the computing thread.
    std::function<void(const Progress&)> onProgress = {};

    [[nodiscard]] bool isCancelled() const { return stopToken.stop_requested(); }
    void throwIfCancelled() const {
        if (isCancelled())
            throw Cancelled();
    }
    void reportProgress(const QString& activity, qint64 doneCount, qint64 totalCount) const {
        if (onProgress)
            onProgress({activity, static_cast<double>(doneCount) / static_cast<double>(totalCount)});
    }
};

} // namespace maskscope
