#pragma once

#include "app/rendering/canvas.h"

#include <QImage>

namespace maskscope {

struct PageSetup {
    QSize size{1'600, 900};
    double pixelRatio = 1; ///< for PNG
    ColorScheme colorScheme = ColorScheme::Light;

    /// The viewport whose resolution suits this page size.
    [[nodiscard]] Viewport computeViewport(const std::optional<QRectF>& zoom = {}) const;
};

/// One page's content, at any size and in any format.
using PagePainter = std::function<void(Canvas&, QRectF)>;

/// Pages that are computed one at a time, as they are written.
struct PageSequence {
    Index pageCount = 1;
    std::function<PagePainter(Index)> getPage;

    static PageSequence fromPage(const PagePainter& pagePainter) {
        return {1, [pagePainter](Index) { return pagePainter; }};
    }
};

/// Paints `frame` with the same functions as the window.
PagePainter createPagePainter(const SharedFrame& frame, InteractionState interaction);
/// A page for the prompt, and one for each token generated so far.
PageSequence createGenerationPages(const SharedFrame& lastFrame, const DisplayState& display,
                                   const PageSetup& pageSetup, const CancelToken& cancel = {});

QImage renderImage(const PagePainter& pagePainter, const PageSetup& pageSetup);
QByteArray renderSvg(const PagePainter& pagePainter, const PageSetup& pageSetup);

/// Throws Error unless the extension of `path` is .png, .svg or .pdf.
void checkFigurePath(const QString& path);
/// A PDF holds all pages. Several PNG or SVG pages become name-01.png, name-02.png and so on.
QStringList listPagePaths(const QString& path, Index pageCount);
/// Writes atomically, and never mixes new pages with those of an earlier export. Throws Error or Cancelled.
void savePages(const PageSequence& pages, const PageSetup& pageSetup, const QString& path,
               const CancelToken& cancel = {});

/// Atomically saves `rows` of `stage` as .npy, .csv or .tex, by the extension of `path`; "-" writes CSV to standard
/// output. Throws Error or Cancelled.
void saveMatrix(const Frame& frame, Stage stage, Range rows, const QString& path, const CancelToken& cancel = {});

} // namespace maskscope
