#include "app/main_window/export_actions.h"

#include "app/document/resampling.h"
#include "app/export/export.h"
#include "app/export/worksheet.h"
#include "app/widgets/dialogs.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QInputDialog>
#include <QMimeData>

namespace maskscope {
namespace {

PageSetup getExportPageSetup(EditorContext editor) {
    return {{1'600, 900}, 2, editor.viewState.getTheme().colorScheme};
}

/// The figure on screen, to be resampled at the page's resolution.
std::function<PagePainter(const CancelToken&)> captureCurrentFigure(EditorContext editor, const SharedFrame& frame) {
    const InteractionState interaction = editor.viewState.getInteraction();
    const Viewport viewport = getExportPageSetup(editor).computeViewport(interaction.zoomRect);
    return [=](const CancelToken& cancel) {
        return createPagePainter(resampleForViewport(*frame, viewport, cancel), interaction);
    };
}

TaskRunner::CompletionCallback createSavedNotification(EditorContext editor, const QStringList& paths) {
    const QString firstName = QFileInfo(paths[0]).fileName();
    const QString message = paths.size() == 1
                                ? translateText("Saved %1.", firstName)
                                : translateText("Saved %1 to %2.", firstName, QFileInfo(paths.last()).fileName());
    return [=] { editor.notifier.reportInfo(message); };
}

void exportPages(EditorContext editor, const QString& title, const QString& name, bool isPdfFirst,
                 const PageSetup& pageSetup, const std::function<PageSequence(const CancelToken&)>& createPages) {
    QStringList filters{tr("PNG images (*.png)"), tr("SVG drawings (*.svg)")};
    filters.insert(isPdfFirst ? 0 : filters.size(), tr("PDF documents (*.pdf)"));
    showSaveDialog(&editor.window, title, name, filters, [=](const QString& path) {
        editor.tasks.startTask([=](const CancelToken& cancel) {
            const PageSequence pages = createPages(cancel);
            const QStringList paths = listPagePaths(path, pages.pageCount);
            // The dialog asked about one name only.
            for (const QString& file : paths)
                if (file != path && QFileInfo::exists(file))
                    throwError("%1 exists already. Choose another base name for the numbered files.", file);
            savePages(pages, pageSetup, path, cancel);
            return createSavedNotification(editor, paths);
        });
    });
}

} // namespace

std::function<void()> bindToCurrentFrame(EditorContext editor,
                                         const std::function<void(EditorContext, const SharedFrame&)>& action) {
    return [=] {
        if (const SharedFrame frame = editor.scheduler.getCurrentFrame())
            action(editor, frame);
        else
            editor.notifier.reportError({tr("This scene has not been computed, so it cannot be exported yet.")});
    };
}

void exportFigure(EditorContext editor, const SharedFrame& frame) {
    exportPages(editor, tr("Export the figure"), tr("figure"), /*isPdfFirst=*/false, getExportPageSetup(editor),
                [createPainter = captureCurrentFigure(editor, frame)](const CancelToken& cancel) {
                    return PageSequence::fromPage(createPainter(cancel));
                });
}

void copyFigure(EditorContext editor, const SharedFrame& frame) {
    editor.tasks.startTask([pageSetup = getExportPageSetup(editor),
                            createPainter = captureCurrentFigure(editor, frame)](const CancelToken& cancel) {
        const PagePainter pagePainter = createPainter(cancel);
        return [image = renderImage(pagePainter, pageSetup), svg = renderSvg(pagePainter, pageSetup)] {
            auto* data = new QMimeData;
            data->setImageData(image);
            data->setData(QStringLiteral("image/svg+xml"), svg);
            QGuiApplication::clipboard()->setMimeData(data);
        };
    });
}

void exportGeneration(EditorContext editor, const SharedFrame& frame) {
    const PageSetup pageSetup = getExportPageSetup(editor);
    exportPages(editor, tr("Export every step"), tr("steps"), /*isPdfFirst=*/true, pageSetup,
                [=, display = editor.viewState.getDisplayState()](const CancelToken& cancel) {
                    return createGenerationPages(frame, display, pageSetup, cancel);
                });
}

void exportMatrix(EditorContext editor, const SharedFrame& frame, Stage stage) {
    const QStringList filters{tr("CSV tables (*.csv)"), tr("NumPy arrays (*.npy)"), tr("LaTeX tables (*.tex)")};
    showSaveDialog(&editor.window, tr("Export a matrix"), tr("matrix"), filters, [=](const QString& path) {
        editor.tasks.startTask([=](const CancelToken& cancel) {
            saveMatrix(*frame, stage, {0, frame->getAttention().getQueryCount()}, path, cancel);
            return createSavedNotification(editor, {path});
        });
    });
}

void exportWorksheet(EditorContext editor, const SharedFrame& frame) {
    try {
        PageSequence pages = createWorksheet(*frame, editor.viewState.getPaintContext().getSelectedCell().row);
        exportPages(editor, tr("Export a worksheet"), tr("worksheet"), /*isPdfFirst=*/true, worksheetPageSetup,
                    [=](const CancelToken&) { return pages; });
    } catch (...) {
        editor.notifier.reportError(translateCurrentException());
    }
}

void exportRandomWorksheet(EditorContext editor) {
    auto* dialog = new QInputDialog(&editor.window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Export a worksheet"));
    dialog->setLabelText(tr("Each seed gives other scores, under the current mask."));
    dialog->setIntRange(0, 999'999);
    dialog->setIntValue(1);
    QObject::connect(dialog, &QInputDialog::intValueSelected, &editor.window, [=](int seed) {
        const Masking masking = editor.getScene().masking;
        exportPages(editor, tr("Export a worksheet"), tr("worksheet"), /*isPdfFirst=*/true, worksheetPageSetup,
                    [=](const CancelToken&) { return createRandomWorksheet(seed, masking); });
    });
    dialog->open();
}

} // namespace maskscope
