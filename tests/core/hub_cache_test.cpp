#include "core/formats/files.h"
#include "core/model/hub_cache.h"
#include "core/model/model_folder.h"
#include "tests/support/checks.h"

#include <QTemporaryDir>

using namespace maskscope;

namespace {

constexpr auto hubId = "test/tiny";

/// Copies the sharded fixture model into the cache, and returns the snapshot's path.
QString addSnapshot(const QString& commit) {
    QString path = getRepositoryDirectory(hubId).filePath("snapshots/" + commit);
    QDir().mkpath(path);
    copyDirectory(getDataPath("reference/llama"), path);
    return path;
}

void setRef(const QString& name, const QByteArray& commit) {
    getRepositoryDirectory(hubId).mkpath("refs");
    writeFile(getRepositoryDirectory(hubId).filePath("refs/" + name), commit);
}

std::optional<MissingModelError> catchMissingModel(const QString& name) {
    try {
        loadModel(name);
        return std::nullopt;
    } catch (const MissingModelError& error) {
        return error;
    }
}

} // namespace

class HubCacheTest : public QObject {
    Q_OBJECT
    std::unique_ptr<QTemporaryDir> home_;

private Q_SLOTS:
    void init() {
        home_ = std::make_unique<QTemporaryDir>();
        qputenv("HF_HOME", home_->path().toUtf8());
        qunsetenv("HF_HUB_CACHE");
        qunsetenv("HUGGINGFACE_HUB_CACHE");
    }

    void cacheFindsAPinnedSnapshot() {
        const QString pinned = addSnapshot("aaaa");
        QCOMPARE(findCachedSnapshot(hubId), pinned);
        QCOMPARE(listCachedModels(), QStringList{hubId});
        QCOMPARE(loadModel(hubId)->config.architecture->modelType, "llama");
    }

    void cachePrefersMainAndThenSnapshotsWithoutARef() {
        const QString main = addSnapshot("bbbb");
        const QString pinned = addSnapshot("cccc");
        addSnapshot("aaaa");
        setRef("experiment", "aaaa");
        setRef("main", "bbbb");
        QCOMPARE(findCachedSnapshot(hubId), main);
        QVERIFY(QDir(main).removeRecursively());
        QCOMPARE(findCachedSnapshot(hubId), pinned);
    }

    void cacheSkipsAnIncompleteSnapshot() {
        const QString complete = addSnapshot("aaaa");
        setRef("main", "bbbb");
        for (const char* fileName :
             {"config.json", "tokenizer.json", "model.safetensors.index.json", "model-00002-of-00003.safetensors"}) {
            QVERIFY(QDir(addSnapshot("bbbb")).remove(fileName));
            QCOMPARE(findCachedSnapshot(hubId), complete);
        }
        QVERIFY(QDir(complete).removeRecursively());
        QVERIFY(listCachedModels().isEmpty());
        CHECK_THROWS_MESSAGE("maskscope fetch test/tiny", loadModel(hubId));
    }

    void cachePathExpandsVariables() {
        qputenv("MASKSCOPE_TEST_ROOT", home_->path().toUtf8());
        qunsetenv("MASKSCOPE_TEST_UNSET");
        qputenv("HF_HOME", "$MASKSCOPE_TEST_ROOT/$MASKSCOPE_TEST_UNSET");
        QCOMPARE(getRepositoryDirectory("a").path(), home_->filePath("$MASKSCOPE_TEST_UNSET/hub/models--a"));
        qputenv("HF_HUB_CACHE", "${MASKSCOPE_TEST_ROOT}2");
        QCOMPARE(getRepositoryDirectory("a").path(), home_->path() + "2/models--a");
        qputenv("HF_HUB_CACHE", "~");
        QCOMPARE(getRepositoryDirectory("a").path(), QDir::home().filePath("models--a"));
    }

    void missingModelErrorIsDownloadableOnlyForAHubId() {
        const std::vector<std::pair<QString, bool>> names{{hubId, true},
                                                          {"./tiny", false},
                                                          {home_->filePath("tiny"), false},
                                                          {getDataPath("reference/gpt2.json"), false}};
        for (const auto& [name, isDownloadable] : names) {
            const std::optional<MissingModelError> error = catchMissingModel(name);
            QCOMPARE(error.transform(&MissingModelError::getModelName), name);
            QCOMPARE(error.transform(&MissingModelError::isDownloadable), isDownloadable);
        }
    }
};

QTEST_GUILESS_MAIN(HubCacheTest)
#include "hub_cache_test.moc"
