#pragma once

#include <QJsonArray>
#include <QTcpServer>
#include <QUrl>

#include <map>

namespace maskscope {

/// A loopback server that emulates the Hugging Face hub, for one model called "test/tiny".
class FakeHub : public QTcpServer {
public:
    /// Serves the files of `directory`, and points HF_ENDPOINT at itself.
    explicit FakeHub(const QString& directory);

    /// Serves `bytes` as `name`, and lists it with its size and hash.
    void setFile(const QString& name, const QByteArray& bytes);

    std::map<QString, QByteArray> files;
    QJsonArray listing;
    qsizetype listingPageSize = 1'000;
    /// The path of each request, with its Range header if it had one: "10000" from an offset on, or "0-7".
    QStringList requests;

    /// The next requests are answered with these statuses, one each. For 0, the connection is closed with no response.
    QList<int> queuedStatuses;
    /// Sent with every error status.
    QByteArray retryHeader = "Retry-After: 0";

    // Fault injection for requests of weight files.
    qsizetype maxWeightBytesPerResponse = -1;
    bool stallsAfterTruncation = false;
    bool ignoresRanges = false;
    int weightsStatus = 200;
    /// `weightsStatus` applies only to requests that start at this offset or later.
    qsizetype weightsStatusOffset = 0;

private:
    struct Response {
        int status = 200;
        QByteArray headers = {};
        QByteArray body = {};
    };

    [[nodiscard]] Response getListingPage(const QUrl& url) const;
    [[nodiscard]] Response getResponse(const QUrl& url, const QString& range) const;
    void respondToRequest(QTcpSocket* socket, const QString& request);
};

} // namespace maskscope
