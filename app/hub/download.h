#pragma once

#include "core/base/cancel.h"

#include <QUrl>

#include <vector>

namespace maskscope {

// Downloads into the Hugging Face cache. These functions block, and throw Error or Cancelled.

struct RemoteFile {
    QString name;
    QString hash; ///< SHA-256 of a large file, or git's SHA-1 of a small one
    qint64 size = 0;
    QUrl url;
    QString blobPath; ///< in the cache; the snapshot links to it
    QString snapshotPath;
};

struct DownloadPlan {
    QString hubId;
    QString commit;
    std::vector<RemoteFile> files;
    qint64 totalBytes = 0;
    qint64 missingBytes = 0; ///< not yet in the cache, as a complete or a partial file
};

/// Lists the model's files, and rejects an unsupported configuration. Writes nothing to disk.
DownloadPlan planDownload(const QString& hubId, const CancelToken& cancel = {});

/// Returns the snapshot directory. A file is renamed to its blob after its hash is verified, and refs/main is written
/// last. A partial file resumes. An unsupported tokenizer or tensor is rejected before the weights are downloaded.
QString downloadModelFiles(const DownloadPlan& plan, const CancelToken& cancel = {});

} // namespace maskscope
