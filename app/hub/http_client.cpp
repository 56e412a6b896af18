#include "app/hub/http_client.h"

#include "core/base/error.h"

#include <QDeadlineTimer>
#include <QEventLoop>
#include <QNetworkProxyFactory>
#include <QNetworkReply>
#include <QRegularExpression>
#include <QTimer>

#include <algorithm>
#include <chrono>

namespace maskscope {
namespace {

constexpr int transferTimeoutMs = 30'000;
constexpr int cancelPollIntervalMs = 50;
constexpr int maxRetryCount = 5;
constexpr std::chrono::seconds maxRetryDelay(300); // the length of the hub's rate limit window

/// The system's proxies, http_proxy and no_proxy among them, for every host. Qt's default exempts some.
class SystemProxyFactory : public QNetworkProxyFactory {
    QList<QNetworkProxy> queryProxy(const QNetworkProxyQuery& query) override { return systemProxyForQuery(query); }
};

int getHttpStatus(const QNetworkReply& reply) {
    return reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
}

bool hasContent(const QNetworkReply& reply) {
    return getHttpStatus(reply) == 200 || getHttpStatus(reply) == 206;
}

/// The statuses are those that huggingface_hub retries. A host that cannot be reached at all is not retried.
bool isTransientFailure(const QNetworkReply& reply) {
    if (const int status = getHttpStatus(reply); status >= 400)
        return QList{408, 429, 500, 502, 503, 504}.contains(status);
    return QList{QNetworkReply::RemoteHostClosedError, QNetworkReply::ProxyConnectionClosedError,
                 QNetworkReply::TimeoutError, QNetworkReply::OperationCanceledError,
                 QNetworkReply::TemporaryNetworkFailureError}
        .contains(reply.error());
}

/// The delay that the server requests, or else 1, 2, 4, 8 and 8 seconds.
std::chrono::seconds getRetryDelay(const QNetworkReply& reply, int retryCount) {
    static const QRegularExpression exhaustedLimit(R"(;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+))");
    const QRegularExpressionMatch limit = exhaustedLimit.match(QString::fromLatin1(reply.rawHeader("RateLimit")));
    bool isNumber = false;
    const uint requestedSeconds = getHttpStatus(reply) == 429 && limit.hasMatch()
                                      ? limit.captured(1).toUInt(&isNumber)
                                      : reply.rawHeader("Retry-After").toUInt(&isNumber);
    return std::chrono::seconds(isNumber ? requestedSeconds : std::min(1U << retryCount, 8U));
}

void waitBeforeRetry(std::chrono::seconds delay, const QString& resourceName, const CancelToken& cancel) {
    const qint64 delayMs = std::chrono::milliseconds(delay).count();
    for (const QDeadlineTimer deadline(delayMs); !deadline.hasExpired();) {
        cancel.throwIfCancelled();
        const qint64 remainingMs = deadline.remainingTime();
        cancel.reportProgress(
            translateText("The request for %1 failed. Retrying in %2 s", resourceName, (remainingMs + 999) / 1'000),
            delayMs - remainingMs, delayMs);
        QEventLoop loop;
        QTimer::singleShot(cancelPollIntervalMs, &loop, &QEventLoop::quit);
        loop.exec();
    }
}

/// Empty on the last page.
QUrl getNextPageUrl(const QNetworkReply& reply) {
    static const QRegularExpression nextLink(R"(<([^>]*)>[^<]*;\s*rel="?next\b)");
    const QRegularExpressionMatch link = nextLink.match(QString::fromLatin1(reply.rawHeader("Link")));
    if (!link.hasMatch())
        return {};
    QUrl url = reply.url().resolved(link.captured(1));
    if (url.scheme() != u"https" && url.scheme() != reply.url().scheme())
        throwError("%1 returned a next-page URL with the unsupported scheme %2.", reply.url().host(),
                   quoteText(url.scheme()));
    return url;
}

/// A sink that collects a response in `body`.
HttpClient::Sink createBufferSink(QByteArray& body, const QUrl& url, const QString& resourceName) {
    return [&body, url, resourceName](qint64 offset, const QByteArray& chunk) {
        constexpr qint64 maxResponseBytes = qint64{16} << 20;
        body.truncate(offset); // a retry may start again from the first byte
        body += chunk;
        if (body.size() > maxResponseBytes)
            throwError("The HTTP response from %1 for %2 exceeds the limit of 16 MiB.", url.host(), resourceName);
    };
}

void checkReply(const QNetworkReply& reply, const QString& resourceName) {
    const int status = getHttpStatus(reply);
    const QString host = reply.request().url().host();
    if (status == 401 || status == 403)
        throwError("%1 denied access to %2 (HTTP %3). It does not exist, or it is private or gated; a gated model can "
                   "be downloaded with Hugging Face's own tools.",
                   host, resourceName, status);
    if (status == 404)
        throwError("%1 does not have %2 (HTTP 404). Check the spelling.", host, resourceName);
    if (status >= 400)
        throwError("%1 returned HTTP %2 for %3. Try again later.", host, status, resourceName);
    if (reply.error() == QNetworkReply::OperationCanceledError)
        throwError("%1 timed out after %2 seconds. Check the network; a download resumes where it stopped.", host,
                   transferTimeoutMs / 1'000);
    if (reply.error() != QNetworkReply::NoError)
        throwError("Cannot get %1 from %2: %3. Check the network; a download resumes where it stopped.", resourceName,
                   host, reply.errorString());
}

} // namespace

HttpClient::HttpClient(CancelToken cancel) : cancel_(std::move(cancel)) {
    network_.setProxyFactory(new SystemProxyFactory);
}

HttpClient::Attempt HttpClient::sendRequest(const QUrl& url, ByteRange range, const Sink& sink) {
    QNetworkRequest request(url);
    request.setTransferTimeout(transferTimeoutMs);
    request.setRawHeader("Accept-Encoding", "identity"); // offsets refer to the uncompressed file
    if (range.begin > 0 || range.end)
        request.setRawHeader("Range", "bytes=" + QByteArray::number(range.begin) + '-' +
                                          (range.end ? QByteArray::number(*range.end - 1) : QByteArray()));
    Reply reply(network_.get(request));

    // `sink` is called between runs of the event loop, so that its exceptions never propagate through Qt.
    QEventLoop loop;
    QTimer cancelPoll;
    QObject::connect(reply.get(), &QNetworkReply::readyRead, &loop, &QEventLoop::quit);
    QObject::connect(reply.get(), &QNetworkReply::finished, &loop, &QEventLoop::quit);
    QObject::connect(&cancelPoll, &QTimer::timeout, &loop, &QEventLoop::quit);
    cancelPoll.start(cancelPollIntervalMs);
    qint64 receivedBytes = 0;
    while (!reply->isFinished()) {
        loop.exec();
        cancel_.throwIfCancelled();
        const int status = getHttpStatus(*reply);
        QByteArray chunk = reply->isOpen() ? reply->readAll() : QByteArray();
        if (chunk.isEmpty() || !hasContent(*reply))
            continue;
        const qint64 offset = (status == 206 ? range.begin : 0) + receivedBytes;
        if (range.end)
            chunk.truncate(*range.end - offset);
        sink(offset, chunk);
        receivedBytes += chunk.size();
        if (range.end && status == 200 && offset + chunk.size() >= *range.end)
            break; // the server ignored the range
    }
    const bool isTruncated =
        hasContent(*reply) && receivedBytes < reply->header(QNetworkRequest::ContentLengthHeader).toLongLong();
    return {std::move(reply), isTruncated};
}

HttpClient::Reply HttpClient::getWithRetries(const QUrl& url, ByteRange range, const QString& resourceName,
                                             const Sink& sink) {
    for (int retryCount = 0;;) {
        const qint64 previousBegin = range.begin;
        Attempt attempt = sendRequest(url, range, [&](qint64 offset, const QByteArray& chunk) {
            sink(offset, chunk);
            range.begin = std::max(range.begin, offset + chunk.size());
        });
        if (range.end && range.begin >= *range.end)
            return std::move(attempt.reply);
        const bool isTransient = attempt.isTruncated || isTransientFailure(*attempt.reply);
        if (isTransient && range.begin > previousBegin) {
            retryCount = 0; // an attempt that made progress resumes without delay
            continue;
        }
        const std::chrono::seconds delay = getRetryDelay(*attempt.reply, retryCount);
        if (!isTransient || retryCount == maxRetryCount || delay > maxRetryDelay) {
            checkReply(*attempt.reply, resourceName);
            if (attempt.isTruncated)
                throwError("%1 sent a truncated body for %2. Check the network; a download resumes where it stopped.",
                           url.host(), resourceName);
            return std::move(attempt.reply);
        }
        ++retryCount;
        waitBeforeRetry(delay, resourceName, cancel_);
    }
}

void HttpClient::streamBody(const QUrl& url, qint64 offset, const QString& resourceName, const Sink& sink) {
    getWithRetries(url, {.begin = offset}, resourceName, sink);
}

QByteArray HttpClient::getBody(const QUrl& url, const QString& resourceName, std::optional<qint64> maxBytes) {
    QByteArray body;
    getWithRetries(url, {.end = maxBytes}, resourceName, createBufferSink(body, url, resourceName));
    return body;
}

QList<QByteArray> HttpClient::getPages(const QUrl& url, const QString& resourceName) {
    constexpr qsizetype maxPageCount = 100;
    QList<QByteArray> pages;
    for (QUrl pageUrl = url; !pageUrl.isEmpty();) {
        if (pages.size() == maxPageCount)
            throwError("The HTTP response from %1 for %2 has more than %3 pages.", url.host(), resourceName,
                       maxPageCount);
        const Sink append = createBufferSink(pages.emplace_back(), pageUrl, resourceName);
        pageUrl = getNextPageUrl(*getWithRetries(pageUrl, ByteRange(), resourceName, append));
    }
    return pages;
}

} // namespace maskscope
