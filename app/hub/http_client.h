#pragma once

#include "core/base/cancel.h"

#include <QNetworkAccessManager>
#include <QUrl>

#include <functional>
#include <memory>
#include <optional>

namespace maskscope {

/// Blocking HTTP for a worker thread or a command. It retries after a rate limit, a server error, a timeout or a
/// dropped connection. `resourceName` is for messages. Its functions throw Error or Cancelled.
class HttpClient {
public:
    /// Receives the body in chunks, each with its offset in the file.
    using Sink = std::function<void(qint64 offset, const QByteArray& chunk)>;

    explicit HttpClient(CancelToken cancel);

    /// Requests the bytes from `offset` on. A server that ignores the range sends them from 0.
    void streamBody(const QUrl& url, qint64 offset, const QString& resourceName, const Sink& sink);
    /// The body, or at most its first `maxBytes`. Throws Error if that exceeds 16 MiB.
    QByteArray getBody(const QUrl& url, const QString& resourceName, std::optional<qint64> maxBytes = {});
    /// The bodies of `url` and of the pages that follow it through `Link: <…>; rel="next"`.
    QList<QByteArray> getPages(const QUrl& url, const QString& resourceName);

private:
    struct ByteRange {
        qint64 begin = 0;
        std::optional<qint64> end = {}; ///< absent: the end of the file
    };
    using Reply = std::unique_ptr<QNetworkReply>;
    struct Attempt {
        Reply reply;      ///< finished, unless the end of the range was reached first
        bool isTruncated; ///< the body is shorter than its Content-Length, which Qt does not always report as an error
    };

    Attempt sendRequest(const QUrl& url, ByteRange range, const Sink& sink);
    Reply getWithRetries(const QUrl& url, ByteRange range, const QString& resourceName, const Sink& sink);

    QNetworkAccessManager network_;
    CancelToken cancel_;
};

} // namespace maskscope
