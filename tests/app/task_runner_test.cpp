#include "app/document/task_runner.h"
#include "tests/support/checks.h"

#include <QSemaphore>
#include <QSignalSpy>
#include <QThread>

using namespace maskscope;

class TaskRunnerTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void callbacksRunOnTheCallingThreadInOrder() {
        TaskRunner runner(1);
        QList<int> order;
        for (int index = 0; index < 20; ++index)
            runner.startTask([&, index](const CancelToken&) {
                return [&, index, workerThread = QThread::currentThread()] {
                    QVERIFY(workerThread != thread() && QThread::currentThread() == thread());
                    order.append(index);
                };
            });
        QTRY_VERIFY(!runner.isBusy());
        QCOMPARE(order.size(), 20);
        QVERIFY(std::ranges::is_sorted(order));
    }

    void exceptionBecomesAnError() {
        TaskRunner runner(1);
        QStringList events;
        connect(&runner, &TaskRunner::taskFailed, this, [&](const ErrorInfo& error) { events.append(error.message); });
        runner.startTask([](const CancelToken&) -> TaskRunner::CompletionCallback { throwError("Disk full."); },
                         [&] { events.append("onError"); });
        QTRY_COMPARE(events, (QStringList{"onError", "Disk full."}));
    }

    void cancelledTaskRunsNoCallback() {
        TaskRunner runner(1);
        const QSignalSpy cancelled(&runner, &TaskRunner::taskCancelled);
        int callCount = 0;
        const auto task = [&](const CancelToken& cancel) {
            while (!cancel.isCancelled())
                QThread::msleep(1);
            return [&] { ++callCount; };
        };
        runner.startTask(task, [&] { ++callCount; });
        runner.cancelAll();
        QTRY_COMPARE(cancelled.size(), 1);
        QCOMPARE(callCount, 0);
    }

    /// QPromise alone ignores a value that does not increase.
    void progressRestartsWithEachActivity() {
        const QList<std::pair<QString, int>> reports{{"Loading", 9}, {"Training", 2}, {"Training", 1}, {"Retrying", 1}};
        QSemaphore acknowledged;
        TaskRunner runner(1);
        const auto unblockTask = qScopeGuard([&] { acknowledged.release(4); });
        Progress signalled;
        connect(&runner, &TaskRunner::progressChanged, this, [&] { signalled = runner.getProgress(); });
        runner.startTask([&](const CancelToken& cancel) {
            for (const auto& [activity, doneCount] : reports) {
                cancel.reportProgress(activity, doneCount, 10);
                acknowledged.acquire();
            }
            return nullptr;
        });
        for (const auto& report : reports) {
            QTRY_VERIFY(signalled.activity == report.first && qRound(signalled.fraction * 10) == report.second);
            acknowledged.release();
        }
    }
};

QTEST_GUILESS_MAIN(TaskRunnerTest)
#include "task_runner_test.moc"
