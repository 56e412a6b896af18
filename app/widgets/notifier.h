#pragma once

#include "app/document/error_info.h"

#include <QObject>

namespace maskscope {

/// Carries messages for the user from any part of the window to the banner that shows them.
class Notifier : public QObject {
    Q_OBJECT
public:
    void reportError(const ErrorInfo& error) { Q_EMIT errorReported(error); }
    /// A message that is not an error, such as how a file was read.
    void reportInfo(const QString& message) { Q_EMIT infoReported(message); }

Q_SIGNALS:
    void errorReported(const maskscope::ErrorInfo& error);
    void infoReported(const QString& message);
};

} // namespace maskscope
