#include "core/model/hub_cache.h"

#include "core/base/error.h"
#include "core/formats/files.h"
#include "core/model/model_files.h"

#include <QDirIterator>
#include <QRegularExpression>

#include <algorithm>

namespace maskscope {
namespace {

/// As Python's os.path.expanduser and then os.path.expandvars. A variable that is not set stays as written.
QString expandPath(QString path) {
#ifdef Q_OS_WIN
    static const QRegularExpression variable(R"((?|\$(\w+)|\$\{([^}]*)\}|%([^%]+)%))");
#else
    static const QRegularExpression variable(R"((?|\$(\w+)|\$\{([^}]*)\}))");
#endif
    if (path == u"~" || QDir::fromNativeSeparators(path).startsWith(u"~/"))
        path = QDir::homePath() + path.mid(1);
    QString expanded;
    qsizetype copiedLength = 0;
    for (const QRegularExpressionMatch& match : variable.globalMatch(path)) {
        expanded += path.mid(copiedLength, match.capturedStart() - copiedLength);
        expanded += qEnvironmentVariable(match.captured(1).toLocal8Bit().constData(), match.captured());
        copiedLength = match.capturedEnd();
    }
    return expanded + path.mid(copiedLength);
}

QDir getHubCacheDirectory() {
    const auto readPathVariable = [](const char* name, const QString& fallback) {
        const QString value = qEnvironmentVariable(name);
        return value.isEmpty() ? fallback : expandPath(value);
    };
    const QString home =
        readPathVariable("HF_HOME", readPathVariable("XDG_CACHE_HOME", QDir::homePath() + "/.cache") + "/huggingface");
    return {readPathVariable("HF_HUB_CACHE", readPathVariable("HUGGINGFACE_HUB_CACHE", home + "/hub"))};
}

/// Hugging Face's tools download single files, so a snapshot may hold any subset of its commit.
bool isCompleteSnapshot(const QDir& snapshot) {
    const ModelFiles files = ModelFiles::openDirectory(snapshot);
    try {
        return files.contains("tokenizer.json") && std::ranges::all_of(files.listWeightFiles(), files.contains);
    } catch (const Error&) {
        return false;
    }
}

bool hasSupportedConfig(const QDir& directory) {
    try {
        ModelConfig::fromJson(readJsonObject(directory.filePath("config.json")));
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// The commits that have a snapshot, in order of preference: that of refs/main; those without a ref, which were pinned
/// or were main earlier; those of other branches and tags. Within each group the newest comes first.
QStringList rankSnapshots(const QDir& repository) {
    QString mainCommit;
    QStringList referencedCommits;
    for (QDirIterator refs(repository.filePath("refs"), QDir::Files, QDirIterator::Subdirectories); refs.hasNext();) {
        const QString path = refs.next();
        referencedCommits.append(QString::fromLatin1(readFile(path, 1 << 20)).trimmed());
        if (path == repository.filePath("refs/main"))
            mainCommit = referencedCommits.last();
    }
    QStringList commits =
        QDir(repository.filePath("snapshots")).entryList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time);
    std::ranges::stable_sort(commits, {}, [&](const QString& commit) {
        return std::pair(commit != mainCommit, referencedCommits.contains(commit));
    });
    return commits;
}

} // namespace

bool isHubId(const QString& name) {
    static const QRegularExpression syntax(QRegularExpression::anchoredPattern(R"((\w[\w.-]{0,95}/)?\w[\w.-]{0,95})"));
    return syntax.match(name).hasMatch() && !name.contains(u"--") && !name.contains(u"..");
}

QDir getRepositoryDirectory(const QString& hubId) {
    return {getHubCacheDirectory().filePath("models--" + QString(hubId).replace(u'/', "--"))};
}

std::optional<QString> findCachedSnapshot(const QString& hubId) {
    const QDir repository = getRepositoryDirectory(hubId);
    for (const QString& commit : rankSnapshots(repository))
        if (const QDir snapshot(repository.filePath("snapshots/" + commit)); isCompleteSnapshot(snapshot))
            return snapshot.path();
    return std::nullopt;
}

QStringList listCachedModels() {
    QStringList ids;
    for (const QString& entry : getHubCacheDirectory().entryList({"models--*"}, QDir::Dirs)) {
        const QString id = entry.section("--", 1).replace("--", "/");
        if (const auto directory = findCachedSnapshot(id); directory && hasSupportedConfig(*directory))
            ids.append(id);
    }
    return ids;
}

} // namespace maskscope
