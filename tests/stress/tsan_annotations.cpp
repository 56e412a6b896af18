// Qt synchronizes threads with locks that the thread sanitizer cannot see. In that build only, these definitions
// interpose Qt's own, and annotate each happens-before edge.

#include <QtGlobal>

#if defined(__SANITIZE_THREAD__) && QT_VERSION < QT_VERSION_CHECK(6, 6, 0)

#include <QCoreApplication>
#include <QFutureInterface>
#include <QThreadPool>

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

namespace {

/// The synchronization address of all futures: a watcher's event does not say which future it belongs to.
char futureSyncAddress = 0;

class AnnotatedRunnable : public QRunnable {
public:
    AnnotatedRunnable(std::function<void()> work, QThreadPool* pool) : work_(std::move(work)), pool_(pool) {}

    void run() override {
        __tsan_acquire(this);
        std::exchange(work_, nullptr)();
        __tsan_release(pool_);
    }

private:
    std::function<void()> work_;
    QThreadPool* pool_;
};

class EventAnnotator : public QObject {
    bool eventFilter(QObject* receiver, QEvent* event) override {
        if (event->type() == QEvent::MetaCall)
            __tsan_acquire(receiver);
        if (event->type() == QEvent::FutureCallOut)
            __tsan_acquire(&futureSyncAddress);
        return false;
    }
};

void installEventAnnotator() {
    static EventAnnotator annotator;
    QCoreApplication::instance()->installEventFilter(&annotator);
}

template <typename Function>
Function* resolveQtSymbol(const char* symbol) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, symbol));
}

} // namespace

Q_COREAPP_STARTUP_FUNCTION(installEventAnnotator)

void QThreadPool::start(std::function<void()> work, int priority) {
    auto* runnable = new AnnotatedRunnable(std::move(work), this);
    __tsan_release(runnable);
    start(runnable, priority);
}

bool QThreadPool::waitForDone(int milliseconds) {
    const bool isDone = resolveQtSymbol<bool(QThreadPool*, int)>("_ZN11QThreadPool11waitForDoneEi")(this, milliseconds);
    __tsan_acquire(this);
    return isDone;
}

void QFutureInterfaceBase::reportFinished() {
    __tsan_release(&futureSyncAddress);
    resolveQtSymbol<void(QFutureInterfaceBase*)>("_ZN20QFutureInterfaceBase14reportFinishedEv")(this);
}

bool QMetaObject::invokeMethodImpl(QObject* receiver, QtPrivate::QSlotObjectBase* call, Qt::ConnectionType type,
                                   void* result) {
    __tsan_release(receiver);
    return resolveQtSymbol<bool(QObject*, QtPrivate::QSlotObjectBase*, Qt::ConnectionType, void*)>(
        "_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv")(
        receiver, call, type, result);
}

#endif
