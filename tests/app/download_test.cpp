#include "app/hub/download.h"
#include "core/formats/files.h"
#include "core/model/hub_cache.h"
#include "tests/support/fake_hub.h"
#include "tests/support/program.h"
#include "tests/support/window_driver.h"

#include <QLabel>
#include <QLineEdit>
#include <QTemporaryDir>
#include <QTimer>

using namespace maskscope;

class DownloadTest : public QObject {
    Q_OBJECT
    std::unique_ptr<QTemporaryDir> home_;
    std::unique_ptr<FakeHub> hub_;

    static QString captureFetchError() {
        const ProgramResult result = runProgram({"fetch", "test/tiny"});
        return result.exitCode == 2 && listCachedModels().isEmpty()
                   ? result.errors
                   : "(fetch did not fail, or left a model in the cache)";
    }

    [[nodiscard]] bool isCacheComplete() const {
        const QDir directory(findCachedSnapshot("test/tiny").value_or("/nowhere"));
        return std::ranges::all_of(hub_->files, [&](const auto& file) {
            return directory.exists(file.first) && readFile(directory.filePath(file.first), 1 << 24) == file.second;
        });
    }

private Q_SLOTS:
    void init() {
        home_ = std::make_unique<QTemporaryDir>();
        qputenv("HF_HOME", home_->path().toUtf8());
        for (const char* name :
             {"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "http_proxy",
              "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"})
            qunsetenv(name);
        hub_ = std::make_unique<FakeHub>(getDataPath("reference/gpt2"));
    }

    void fetchPrintsSizeAndPopulatesCache() {
        hub_ = std::make_unique<FakeHub>(getDataPath("reference/llama"));
        CHECK_CONTAINS(runProgram({"compute", "--model", "test/tiny", "--text", "a"}).errors,
                       "maskscope fetch test/tiny");
        QVERIFY(hub_->requests.isEmpty());

        const ProgramResult result = runProgram({"fetch", "test/tiny"});
        CHECK_CONTAINS(result.errors, "kB to download");
        QVERIFY(result.output.startsWith(home_->filePath("hub/models--test--tiny/snapshots/").toUtf8()));
        QVERIFY(isCacheComplete());
        QCOMPARE(listCachedModels(), QStringList{"test/tiny"});
        QCOMPARE(runProgram({"generate", "--model", "test/tiny", "--text", "a"}).exitCode, 0);

        hub_->requests.clear();
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
        QVERIFY(hub_->requests.filter("storage").isEmpty());
    }

    void fetchResumesAnInterruptedDownload() {
        for (const bool ignoresRanges : {false, true}) {
            init();
            hub_->maxWeightBytesPerResponse = hub_->weightsStatusOffset = 10'000;
            hub_->weightsStatus = 503;
            CHECK_CONTAINS(captureFetchError(), "HTTP 503");
            QVERIFY(getRepositoryDirectory("test/tiny")
                        .exists("snapshots")); // huggingface_hub's scan_cache_dir requires it
            hub_->maxWeightBytesPerResponse = -1;
            hub_->weightsStatus = 200;
            hub_->ignoresRanges = ignoresRanges;
            QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
            QCOMPARE(hub_->requests.last(), "/storage/model.safetensors 10000");
            QVERIFY(isCacheComplete());
        }
    }

    void fetchRetriesDroppedConnections() {
        hub_->maxWeightBytesPerResponse = 5'000; // more drops than the retry limit, each after some progress
        hub_->queuedStatuses = {0, 0};
        const ProgramResult result = runProgram({"fetch", "test/tiny"});
        QVERIFY2(result.exitCode == 0, qPrintable(result.errors));
        QCOMPARE(hub_->requests.last(), "/storage/model.safetensors 35000");
        QVERIFY(isCacheComplete());
    }

    void fetchRetriesTransientStatusesFiveTimes() {
        hub_->queuedStatuses = QList<int>(7, 429);
        CHECK_CONTAINS(captureFetchError(), "HTTP 429");
        QCOMPARE(hub_->requests.size(), 6);
        hub_->queuedStatuses = {408, 429, 500, 502, 504};
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
        QVERIFY(isCacheComplete());
    }

    void fetchFailsImmediatelyOnExcessiveRetryDelay() {
        for (const char* header : {"Retry-After: 86400", "RateLimit: \"api\";r=0;t=86400"}) {
            init();
            hub_->queuedStatuses = {429};
            hub_->retryHeader = header;
            CHECK_CONTAINS(captureFetchError(), "HTTP 429");
            QCOMPARE(hub_->requests.size(), 1);
        }
    }

    void retryDelayIsCancellable() {
        hub_->queuedStatuses = {429};
        hub_->retryHeader = "Retry-After: 300";
        std::stop_source stopSource;
        const CancelToken cancel{stopSource.get_token(), [&](const Progress& progress) {
                                     if (progress.activity.contains("Retrying"))
                                         QTimer::singleShot(10, this, [&] { stopSource.request_stop(); });
                                 }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, planDownload("test/tiny", cancel));
        QCOMPARE(hub_->requests.size(), 1);
    }

    void fetchFollowsListingPages() {
        hub_->setFile("tokenizer_config.json", "{}");
        hub_->listingPageSize = 2;
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
        QCOMPARE(hub_->requests.filter("/tree/").size(), 3);
        QVERIFY(isCacheComplete());
        hub_->listingPageSize = 0; // each page links to itself
        CHECK_CONTAINS(runProgram({"fetch", "test/tiny"}).errors, "more than 100 pages");
    }

    void fetchRejectsUnsupportedModelsBeforeTheWeights() {
        const std::vector<std::array<const char*, 4>> edits{
            {"tokenizer.json", "\"ByteLevel\"", "\"Metaspace\"", "Metaspace"},
            {"model.safetensors", "F32", "I32", "the type I32"},
            {"model.safetensors", "ln_f.bias", "ln_x.bias", "ln_f.bias is missing"},
            {"config.json", "\"n_positions\": 48", "\"n_positions\": 64", "wpe.weight has the shape"}};
        for (const auto& [fileName, original, replacement, expectedError] : edits) {
            init();
            hub_->setFile(fileName, QByteArray(hub_->files[fileName]).replace(original, replacement));
            CHECK_CONTAINS(captureFetchError(), expectedError);
            QVERIFY(!hub_->requests.contains("/storage/model.safetensors")); // only ranges of the header
        }
    }

    void fetchFollowsTransformersWeights() {
        hub_->setFile("other.safetensors", hub_->files["model.safetensors"]);
        hub_->setFile(
            "config.json",
            QByteArray(hub_->files["config.json"]).insert(1, R"("transformers_weights": "other.safetensors",)"));
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
        QVERIFY(hub_->requests.filter("model.safetensors").isEmpty());
        QCOMPARE(runProgram({"generate", "--model", "test/tiny", "--text", "a"}).exitCode, 0);
    }

    void fetchHonoursTransformersOffline() {
        qputenv("TRANSFORMERS_OFFLINE", "yes");
        CHECK_CONTAINS(captureFetchError(), "TRANSFORMERS_OFFLINE");
        QVERIFY(hub_->requests.isEmpty());
        qputenv("HF_HUB_OFFLINE", "0");
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
    }

    void fetchDiscardsCorruptDownload() {
        QByteArray& weights = hub_->files["model.safetensors"];
        weights[9'000] = static_cast<char>(~weights[9'000]);
        CHECK_CONTAINS(captureFetchError(), "checksum of model.safetensors does not match");
        weights[9'000] = static_cast<char>(~weights[9'000]);
        weights += "more";
        CHECK_CONTAINS(captureFetchError(), "exceeds its listed size");
        weights.chop(4);
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
        QVERIFY(isCacheComplete());
    }

    void fetchErrorsReportCause() {
        CHECK_CONTAINS(runProgram({"fetch", "test/other"}).errors, "HTTP 404");
        hub_->weightsStatus = 503;
        CHECK_CONTAINS(captureFetchError(), "HTTP 503");
        hub_->weightsStatus = 401;
        CHECK_CONTAINS(captureFetchError(), "gated");
        hub_->files["config.json"].replace("\"gpt2\"", "\"bert\"");
        CHECK_CONTAINS(captureFetchError(), "“bert” is not supported");
        hub_->listing[0] = QJsonObject{{"path", "config.json"}, {"oid", "../../escape"}};
        CHECK_CONTAINS(captureFetchError(), "malformed hash");
        hub_->close();
        CHECK_CONTAINS(captureFetchError(), "Check the network");
        qputenv("HF_HUB_OFFLINE", "1");
        CHECK_CONTAINS(captureFetchError(), "HF_HUB_OFFLINE");
    }

    void fetchHonoursProxyVariables() {
        FakeHub proxy(getDataPath("reference/gpt2"));
        qputenv("http_proxy", qgetenv("HF_ENDPOINT"));
        qputenv("HF_ENDPOINT", "http://127.0.0.1:" + QByteArray::number(hub_->serverPort()));
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
        QVERIFY(hub_->requests.isEmpty() && !proxy.requests.isEmpty());
        qputenv("no_proxy", "example.org, 127.0.0.1");
        QCOMPARE(runProgram({"fetch", "test/tiny"}).exitCode, 0);
        QVERIFY(!hub_->requests.isEmpty());
    }

    void downloadDialogConfirmsCancelsAndResumes() {
        WindowDriver driver;
        driver.selectDropdownItem("source", "Download");
        auto* status = driver.findWidget<QLabel>("status");
        driver.findWidget<QLineEdit>("hubId")->setText("test/tiny");
        QVERIFY(hub_->requests.isEmpty());
        driver.clickWidget("advance");
        QTRY_VERIFY(status->text().contains("must be downloaded"));
        QVERIFY(hub_->requests.filter("safetensors").isEmpty());

        hub_->maxWeightBytesPerResponse = 10'000;
        hub_->stallsAfterTruncation = true;
        driver.clickWidget("advance");
        QTRY_VERIFY(status->text().contains(QRegularExpression("Downloading: [12]\\d kB")) &&
                    !hub_->requests.filter("storage").isEmpty());
        driver.clickWidget("cancelDownload");
        CHECK_CONTAINS(status->text(), "Stopped");
        QVERIFY(listCachedModels().isEmpty());

        hub_->maxWeightBytesPerResponse = -1;
        driver.clickWidget("advance");
        QTRY_COMPARE(driver.getScene().modelName, "test/tiny");
        QVERIFY(isCacheComplete());
    }

    void closingWindowCancelsStalledDownload() {
        {
            WindowDriver driver;
            driver.selectDropdownItem("source", "Download");
            driver.findWidget<QLineEdit>("hubId")->setText("test/tiny");
            driver.clickWidget("advance");
            QTRY_VERIFY(driver.findWidget<QLabel>("status")->text().contains("must be downloaded"));
            hub_->maxWeightBytesPerResponse = 10'000;
            hub_->stallsAfterTruncation = true;
            driver.clickWidget("advance");
            QTRY_VERIFY(hub_->requests.contains("/storage/model.safetensors"));
        }
        QVERIFY(listCachedModels().isEmpty());
    }
};

QTEST_MAIN(DownloadTest)
#include "download_test.moc"
