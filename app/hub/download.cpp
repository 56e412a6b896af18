#include "app/hub/download.h"

#include "app/hub/http_client.h"
#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/formats/files.h"
#include "core/model/hub_cache.h"
#include "core/model/model_files.h"

#include <QBuffer>
#include <QCryptographicHash>
#include <QJsonArray>
#include <QJsonDocument>
#include <QLockFile>
#include <QRegularExpression>
#include <QStorageInfo>
#include <QtEndian>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <tuple>

namespace maskscope {
namespace {

constexpr qsizetype sha1Digits = 40;
constexpr auto partialSuffix = ".maskscope.incomplete";

QUrl getHubUrl(const QString& path) {
    QString endpoint = qEnvironmentVariable("HF_ENDPOINT");
    while (endpoint.endsWith(u'/'))
        endpoint.chop(1);
    return {(endpoint.isEmpty() ? QStringLiteral("https://huggingface.co") : endpoint) + u'/' + path};
}

QDir getSnapshotDirectory(const DownloadPlan& plan) {
    return getRepositoryDirectory(plan.hubId).filePath("snapshots/" + plan.commit);
}

/// A hash is used as a file name, so it must consist of hexadecimal digits only.
QString parseHash(const QJsonValue& value, const QString& hubId) {
    static const QRegularExpression hashPattern(QRegularExpression::anchoredPattern("[0-9a-f]{40}|[0-9a-f]{64}"));
    if (!hashPattern.match(value.toString()).hasMatch())
        throwError("The hub's listing of %1 has a missing or malformed hash.", hubId);
    return value.toString();
}

/// The blob of `file`, or else its entry in the snapshot, if either is complete.
std::optional<QString> findCachedPath(const RemoteFile& file) {
    for (const QString& path : {file.blobPath, file.snapshotPath})
        if (const QFileInfo cached(path); cached.exists() && cached.size() == file.size)
            return path;
    return std::nullopt;
}

bool isWeightFile(const RemoteFile& file) {
    return file.name.endsWith(u".safetensors");
}

bool matchesHash(QFile& content, const RemoteFile& file, const CancelToken& cancel) {
    const bool isGitBlob = file.hash.size() == sha1Digits;
    QCryptographicHash hash(isGitBlob ? QCryptographicHash::Sha1 : QCryptographicHash::Sha256);
    if (isGitBlob)
        hash.addData("blob " + QByteArray::number(file.size) + '\0');
    content.seek(0);
    for (QByteArray chunk; !(chunk = content.read(1 << 20)).isEmpty(); hash.addData(chunk)) {
        cancel.throwIfCancelled();
        cancel.reportProgress(translateText("Checking %1", file.name), content.pos(), file.size);
    }
    return hash.result().toHex() == file.hash.toLatin1();
}

/// `onProgress` receives the number of bytes of `file` that are on disk.
void fetchFile(HttpClient& client, const RemoteFile& file, const CancelToken& cancel,
               const std::function<void(qint64)>& onProgress) {
    QFile partial(file.blobPath + partialSuffix);
    const auto checkWrite = [&](bool succeeded) {
        if (!succeeded)
            throwError("Cannot write %1: %2.", partial.fileName(), partial.errorString());
    };
    checkWrite(partial.open(QIODevice::ReadWrite | QIODevice::Unbuffered));
    const auto writeChunk = [&](qint64 offset, const QByteArray& chunk) {
        if (offset + chunk.size() > file.size)
            throwError("The response for %1 exceeds its listed size of %2 bytes.", file.name, formatInteger(file.size));
        checkWrite(partial.seek(offset) && partial.write(chunk) == chunk.size());
        onProgress(partial.pos());
    };
    if (partial.size() < file.size)
        client.streamBody(file.url, partial.size(), file.name, writeChunk);
    if (partial.size() < file.size)
        throwError("The download of %1 is incomplete. Try again to resume it.", file.name);
    if (!matchesHash(partial, file, cancel)) {
        partial.remove();
        throwError("The checksum of %1 does not match the listing. It was deleted; try again.", file.name);
    }
    QFile::remove(file.blobPath);
    checkWrite(partial.rename(file.blobPath));
}

/// Links a blob into the snapshot, or moves it there if symbolic links are unsupported, as huggingface_hub does.
void linkIntoSnapshot(const RemoteFile& file) {
    if (!QFile::exists(file.blobPath))
        return;
    QFile::remove(file.snapshotPath);
    std::error_code error;
    std::filesystem::create_symlink("../../blobs/" + file.hash.toStdString(), file.snapshotPath.toStdU16String(),
                                    error);
    if (error && !QFile::rename(file.blobPath, file.snapshotPath))
        throwError("Cannot write %1.", file.snapshotPath);
}

/// A safetensors file starts with the length of its header.
std::map<QString, TensorEntry> fetchTensorHeader(HttpClient& client, const RemoteFile& file) {
    constexpr qint64 lengthBytes = sizeof(quint64);
    QByteArray prefix = client.getBody(file.url, file.name, lengthBytes);
    if (prefix.size() == lengthBytes)
        if (const auto length = qFromLittleEndian<qint64>(prefix.constData()); length > 0 && length < file.size)
            prefix = client.getBody(file.url, file.name, lengthBytes + length);
    QBuffer buffer(&prefix);
    buffer.open(QIODevice::ReadOnly);
    return readSafetensorsHeader(buffer, file.name, file.size);
}

/// Runs the checks of loadModel that need no weights. All other files of `plan` must be in the cache.
void checkModelIsSupported(HttpClient& client, const DownloadPlan& plan) {
    const auto getFile = [&](const QString& name) {
        const auto file = std::ranges::find(plan.files, name, &RemoteFile::name);
        if (file == plan.files.end())
            throwError("%1 has no %2, so Maskscope cannot run it.", plan.hubId, name);
        return *file;
    };
    const auto readCachedJson = [&](const QString& name) {
        constexpr qint64 maxJsonBytes = qint64{128} << 20;
        const RemoteFile file = getFile(name);
        return parseJsonObject(readFile(findCachedPath(file).value_or(file.blobPath), maxJsonBytes), name);
    };
    const ModelFiles files{
        .location = plan.hubId,
        .contains = [&](const QString& name) { return std::ranges::contains(plan.files, name, &RemoteFile::name); },
        .readJson = readCachedJson,
        .readTensorHeader = [&](const QString& name) { return fetchTensorHeader(client, getFile(name)); }};
    ModelConfig config = files.readConfig();
    std::ignore = files.readTokenizer(*config.architecture);
    std::ignore = files.readTensorEntries(config);
}

/// As in huggingface_hub, TRANSFORMERS_OFFLINE counts only while HF_HUB_OFFLINE is empty.
void checkOfflineMode() {
    const char* name = qEnvironmentVariableIsEmpty("HF_HUB_OFFLINE") ? "TRANSFORMERS_OFFLINE" : "HF_HUB_OFFLINE";
    if (QStringList{"1", "ON", "YES", "TRUE"}.contains(qEnvironmentVariable(name).toUpper()))
        throwError("%1 is set, so nothing is downloaded.", name);
}

/// The entries of the repository's top directory, by file name.
std::map<QString, QJsonValue> fetchListing(HttpClient& client, const QString& hubId, const QString& commit) {
    std::map<QString, QJsonValue> listing;
    for (const QByteArray& page : client.getPages(getHubUrl("api/models/" + hubId + "/tree/" + commit), hubId)) {
        const QJsonDocument entries = QJsonDocument::fromJson(page);
        if (!entries.isArray())
            throwError("The hub's listing of %1 is not a JSON array.", hubId);
        for (const QJsonValue entry : entries.array())
            listing[entry["path"].toString()] = entry;
    }
    return listing;
}

} // namespace

DownloadPlan planDownload(const QString& hubId, const CancelToken& cancel) {
    if (!isHubId(hubId))
        throwError("%1 is not a hub id. Expected OWNER/NAME, such as distilbert/distilgpt2.", quoteText(hubId));
    checkOfflineMode();
    HttpClient client(cancel);
    DownloadPlan plan;
    plan.hubId = hubId;
    const QByteArray revision = client.getBody(getHubUrl("api/models/" + hubId + "/revision/main"), hubId);
    plan.commit = parseHash(parseJsonObject(revision, tr("The hub's response")).value("sha"), hubId);

    const std::map<QString, QJsonValue> listing = fetchListing(client, hubId, plan.commit);
    const auto addFile = [&](const QString& name) {
        if (!listing.contains(name))
            throwError("%1 has no %2, so Maskscope cannot run it.", hubId, name);
        const QJsonValue& entry = listing.at(name);
        const QString hash = parseHash((entry["lfs"].isObject() ? entry["lfs"] : entry)["oid"], hubId);
        const RemoteFile file{.name = name,
                              .hash = hash,
                              .size = std::clamp<qint64>(entry["size"].toInteger(), 0, qint64{1} << 42),
                              .url = getHubUrl(hubId + "/resolve/" + plan.commit + u'/' + name),
                              .blobPath = getRepositoryDirectory(hubId).filePath("blobs/" + hash),
                              .snapshotPath = getSnapshotDirectory(plan).filePath(name)};
        plan.files.push_back(file);
        plan.totalBytes += file.size;
        if (!findCachedPath(file))
            plan.missingBytes += std::max<qint64>(0, file.size - QFileInfo(file.blobPath + partialSuffix).size());
    };
    std::map<QString, QJsonObject> jsonByName;
    const auto addAndReadJson = [&](const QString& name) {
        if (!jsonByName.contains(name)) {
            addFile(name);
            jsonByName[name] = parseJsonObject(client.getBody(plan.files.back().url, name), name);
        }
        return jsonByName.at(name);
    };
    const ModelFiles files{.location = hubId,
                           .contains = [&](const QString& name) { return listing.contains(name); },
                           .readJson = addAndReadJson,
                           .readTensorHeader = {}};

    std::ignore = files.readConfig();
    addFile("tokenizer.json");
    if (listing.contains("tokenizer_config.json"))
        addFile("tokenizer_config.json");
    for (const QString& name : files.listWeightFiles())
        addFile(name);
    return plan;
}

QString downloadModelFiles(const DownloadPlan& plan, const CancelToken& cancel) {
    const QDir repository = getRepositoryDirectory(plan.hubId);
    // Hugging Face's tools report a repository without snapshots/ as corrupted, even while it is incomplete.
    if (!QDir().mkpath(repository.filePath("blobs")) || !repository.mkpath("refs") || !repository.mkpath("snapshots"))
        throwError("Cannot create the directory %1.", repository.path());
    QLockFile lock(repository.filePath(".maskscope.lock"));
    lock.setStaleLockTime(0);
    const bool isLocked = lock.tryLock(2'000); // a cancelled download releases the lock within this timeout
    if (!isLocked && lock.error() == QLockFile::LockFailedError)
        throwError("Another Maskscope process is downloading into %1.", repository.path());
    if (!isLocked)
        throwError("Cannot write in %1.", repository.path());
    if (const qint64 freeBytes = QStorageInfo(repository).bytesAvailable();
        freeBytes >= 0 && freeBytes < plan.missingBytes)
        throwError("The download needs %1, but the disk of %2 has only %3 free.", formatByteSize(plan.missingBytes),
                   repository.path(), formatByteSize(freeBytes));

    HttpClient client(cancel);
    qint64 doneBytes = 0;
    const auto reportProgress = [&](qint64 fileBytes) {
        const qint64 bytes = doneBytes + fileBytes;
        const QString activity =
            translateText("Downloading: %1 of %2", formatByteSize(bytes), formatByteSize(plan.totalBytes));
        cancel.reportProgress(activity, bytes, plan.totalBytes);
    };
    const auto fetchFiles = [&](auto&& files) {
        for (const RemoteFile& file : files) {
            if (!findCachedPath(file))
                fetchFile(client, file, cancel, reportProgress);
            doneBytes += file.size;
        }
    };
    fetchFiles(plan.files | std::views::filter(std::not_fn(isWeightFile)));
    if (!std::ranges::all_of(plan.files, [](const RemoteFile& file) { return findCachedPath(file).has_value(); }))
        checkModelIsSupported(client, plan);
    fetchFiles(plan.files | std::views::filter(isWeightFile));

    const QDir snapshot = getSnapshotDirectory(plan);
    QDir().mkpath(snapshot.path());
    std::ranges::for_each(plan.files, linkIntoSnapshot);
    writeFile(repository.filePath("refs/main"), plan.commit.toLatin1());
    return snapshot.path();
}

} // namespace maskscope
