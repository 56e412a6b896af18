#pragma once

#include <QStringList>

#include <functional>
#include <vector>

class QWidget;

namespace maskscope {

// Window-modal dialogs, which return at once. A file filter is "Description (*.a *.b)".

using PathCallback = std::function<void(const QString&)>;

void showOpenDialog(QWidget* window, const QString& title, const QString& filter, const PathCallback& onChosen);
void showDirectoryDialog(QWidget* window, const QString& title, const PathCallback& onChosen);
/// A name typed with no extension gets that of the chosen filter.
void showSaveDialog(QWidget* window, const QString& title, const QString& suggestedName, const QStringList& filters,
                    const PathCallback& onChosen);

/// Downloads a model in two steps, each of which the user starts: query the size, then download. An empty `hubId`
/// selects the first suggestion.
void showDownloadDialog(QWidget* window, const QString& hubId, const std::function<void(const QString&)>& onReady);

struct DialogAction {
    QString label;
    std::function<void()> action;
};

/// The first of `choices` is the default, and a Cancel button follows the last. `text` is plain text.
void showQuestionDialog(QWidget* window, const QString& text, const std::vector<DialogAction>& choices,
                        const std::function<void()>& onCancel = {});

} // namespace maskscope
