#include "tests/support/fake_hub.h"

#include "core/formats/files.h"

#include <QCryptographicHash>
#include <QDir>
#include <QJsonDocument>
#include <QRegularExpression>
#include <QTcpSocket>
#include <QUrl>

namespace maskscope {

FakeHub::FakeHub(const QString& directory) {
    for (const QFileInfo& info : QDir(directory).entryInfoList(QDir::Files))
        setFile(info.fileName(), readFile(info.filePath(), 1 << 24));
    if (!listen(QHostAddress::LocalHost))
        qFatal("Cannot listen on the loopback address.");
    qputenv("HF_ENDPOINT", "http://127.0.0.1:" + QByteArray::number(serverPort()));
    connect(this, &QTcpServer::newConnection, this, [this] {
        QTcpSocket* socket = nextPendingConnection();
        connect(socket, &QTcpSocket::readyRead, socket, [this, socket] {
            if (socket->peek(1 << 16).contains("\r\n\r\n"))
                respondToRequest(socket, QString::fromLatin1(socket->readAll()));
        });
    });
}

void FakeHub::setFile(const QString& name, const QByteArray& bytes) {
    files[name] = bytes;
    const auto computeHexDigest = [](const QByteArray& data, auto algorithm) {
        return QString(QCryptographicHash::hash(data, algorithm).toHex());
    };
    QJsonObject entry{
        {"path", name},
        {"size", bytes.size()},
        {"oid", computeHexDigest("blob " + QByteArray::number(bytes.size()) + '\0' + bytes, QCryptographicHash::Sha1)}};
    if (name.endsWith(u".safetensors"))
        entry["lfs"] = QJsonObject{{"oid", computeHexDigest(bytes, QCryptographicHash::Sha256)}};
    for (qsizetype index = listing.size() - 1; index >= 0; --index)
        if (listing.at(index)["path"] == name)
            listing.removeAt(index);
    listing.append(entry);
}

FakeHub::Response FakeHub::getListingPage(const QUrl& url) const {
    const qsizetype begin = url.query().section(u'=', 1).toLongLong();
    const QJsonArray page = QJsonArray::fromVariantList(listing.toVariantList().mid(begin, listingPageSize));
    Response response{.body = QJsonDocument(page).toJson()};
    if (const qsizetype end = begin + page.size(); end < listing.size())
        response.headers = QString("Link: <http://127.0.0.1:%1%2?cursor=%3>; rel=\"next\"\r\n")
                               .arg(QString::number(serverPort()), url.path(), QString::number(end))
                               .toLatin1();
    return response;
}

FakeHub::Response FakeHub::getResponse(const QUrl& url, const QString& range) const {
    const QString commit(40, u'c');
    const QString path = url.path();
    const QString name = url.fileName();
    const bool isWeightRequest = path.startsWith(u"/storage/");
    if (path == u"/api/models/test/tiny/revision/main")
        return {.body = QJsonDocument(QJsonObject{{"sha", commit}}).toJson()};
    if (path == "/api/models/test/tiny/tree/" + commit)
        return getListingPage(url);
    if (!files.contains(name) || (!isWeightRequest && !path.startsWith("/test/tiny/resolve/" + commit)))
        return {404};
    if (name.endsWith(u".safetensors") && !isWeightRequest) // the hub redirects requests for LFS files
        return {302, "Location: /storage/" + name.toLatin1() + "\r\n"};

    const qsizetype begin = range.section(u'-', 0, 0).toLongLong();
    if (isWeightRequest && weightsStatus != 200 && begin >= weightsStatusOffset)
        return {.status = weightsStatus, .body = "error"};
    if (range.isEmpty() || ignoresRanges)
        return {.body = files.at(name)};
    const qsizetype length = range.contains(u'-') ? range.section(u'-', 1).toLongLong() + 1 - begin : -1;
    return {.status = 206, .body = files.at(name).mid(begin, length)};
}

void FakeHub::respondToRequest(QTcpSocket* socket, const QString& request) {
    const QUrl url(request.section(u' ', 1, 1));
    const QString range = QRegularExpression(R"(range: bytes=(\d+(-\d+)?))", QRegularExpression::CaseInsensitiveOption)
                              .match(request)
                              .captured(1);
    requests.append((url.path() + u' ' + range).trimmed());

    Response response = queuedStatuses.isEmpty() ? getResponse(url, range) : Response{queuedStatuses.takeFirst()};
    if (response.status >= 400)
        response.headers += retryHeader + "\r\n";
    const bool isTruncated = url.path().startsWith(u"/storage/") && maxWeightBytesPerResponse >= 0 &&
                             response.body.size() > maxWeightBytesPerResponse;
    if (response.status != 0)
        socket->write("HTTP/1.1 " + QByteArray::number(response.status) +
                      " Status\r\nConnection: close\r\nContent-Length: " + QByteArray::number(response.body.size()) +
                      "\r\n" + response.headers + "\r\n" +
                      (isTruncated ? response.body.left(maxWeightBytesPerResponse) : response.body));
    if (!isTruncated || !stallsAfterTruncation)
        socket->disconnectFromHost();
}

} // namespace maskscope
