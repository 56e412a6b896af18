#include "app/export/export.h"

#include "app/views/common/evaluator.h"
#include "app/views/generate/generate_settings.h"
#include "app/views/registry.h"
#include "core/base/limits.h"
#include "core/formats/files.h"

#include <QBuffer>
#include <QDir>
#include <QFileInfo>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>

#include <cmath>

namespace maskscope {
namespace {

constexpr int pixelsPerInch = 96;

QString getFigureExtension(const QString& path) {
    return path == u"-" ? QStringLiteral("png") : QFileInfo(path).suffix().toLower();
}

void paintFigurePage(QPainter& painter, const PagePainter& pagePainter, const PageSetup& pageSetup) {
    const Theme theme(pageSetup.colorScheme, Theme::computeScale(pageSetup.size * 1.15));
    const QRectF pageRect(QPointF(), pageSetup.size);
    painter.fillRect(pageRect, theme.card);
    Canvas canvas(painter, theme);
    const Spacing& spacing = theme.spacing;
    pagePainter(canvas, pageRect.adjusted(spacing.xxl, spacing.xl, -spacing.xxl, -2 * spacing.md));
}

/// QPageSize takes integer points. Halves round down, so that a worksheet's 794 pixels are A4's 595 points.
int convertToPoints(int pixelCount) {
    constexpr double pointsPerInch = 72;
    return static_cast<int>(std::ceil(pixelCount * pointsPerInch / pixelsPerInch - 0.5));
}

QByteArray renderPdf(const PageSequence& pages, const PageSetup& pageSetup) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&buffer);
    pdf.setCreator(QStringLiteral("Maskscope"));
    pdf.setResolution(pixelsPerInch);
    // Without ExactMatch, Qt takes a standard paper size that is close.
    const QSize points(convertToPoints(pageSetup.size.width()), convertToPoints(pageSetup.size.height()));
    pdf.setPageLayout({QPageSize(points, QString(), QPageSize::ExactMatch), QPageLayout::Portrait, QMarginsF()});
    QPainter painter(&pdf);
    painter.setRenderHint(QPainter::LosslessImageRendering);
    for (Index page = 0; page < pages.pageCount; ++page) {
        if (page > 0)
            pdf.newPage();
        paintFigurePage(painter, pages.getPage(page), pageSetup);
    }
    painter.end();
    return buffer.buffer();
}

QByteArray encodePng(const QImage& image) {
    QBuffer buffer;
    if (!image.save(&buffer, "PNG"))
        throwError("Cannot encode an image of %1 × %2 pixels as PNG.", image.width(), image.height());
    return buffer.buffer();
}

/// Throws Error if numbered pages of `path` exist that `pagePaths` would not replace. They are not deleted, because
/// they may be the only copy.
void checkNoStalePages(const QString& path, const QStringList& pagePaths) {
    const QFileInfo file(path);
    const QDir directory = file.dir();
    const QString prefix = file.completeBaseName() + u'-';
    const QString suffix = u'.' + file.suffix();
    const QRegularExpression pageName(QRegularExpression::anchoredPattern(
        QRegularExpression::escape(prefix) + "([0-9]{2,})" + QRegularExpression::escape(suffix)));
    QStringList newNames;
    for (const QString& pagePath : pagePaths)
        newNames.append(QFileInfo(pagePath).fileName());

    QStringList staleNames;
    for (const QString& name : directory.entryList(QDir::Files | QDir::Hidden, QDir::Name)) {
        const QRegularExpressionMatch match = pageName.match(name);
        if (!match.hasMatch() || newNames.contains(name))
            continue;
        // figure-2024.png is a page only if there is a figure-0001.png.
        const QString firstName = prefix + QStringLiteral("1").rightJustified(match.capturedLength(1), u'0') + suffix;
        if (firstName == newNames[0] || directory.exists(firstName))
            staleNames.append(name);
    }
    if (!staleNames.isEmpty())
        throwError(
            "%1 would remain from an earlier export, mixed with the %2 new pages. Delete the earlier pages, or choose "
            "another name.",
            staleNames.size() == 1 ? staleNames[0] : translateText("%1 to %2", staleNames.first(), staleNames.last()),
            pagePaths.size());
}

} // namespace

Viewport PageSetup::computeViewport(const std::optional<QRectF>& zoom) const {
    Viewport viewport{static_cast<Index>(size.width() * pixelRatio / 3)};
    if (zoom)
        viewport.zoomRegion = {getOverlappingRange(zoom->top(), zoom->bottom(), {0, maxTokens}),
                               getOverlappingRange(zoom->left(), zoom->right(), {0, maxTokens})};
    return viewport;
}

PagePainter createPagePainter(const SharedFrame& frame, InteractionState interaction) {
    interaction.isInteractive = false;
    interaction.hoveredCell = noCell;
    interaction.hoveredItemIndex = noIndex;
    interaction.hoveredHeadIndex = noIndex;
    interaction.previousFrame = nullptr;
    return [frame, interaction](Canvas& canvas, QRectF area) {
        getShownView(*frame).paintPage(canvas, area, {*frame, interaction});
    };
}

PageSequence createGenerationPages(const SharedFrame& lastFrame, const DisplayState& display,
                                   const PageSetup& pageSetup, const CancelToken& cancel) {
    DisplayState pageDisplay{.sidePanel = display.sidePanel, .viewOptions = display.viewOptions};
    pageDisplay.viewOptions.edit<GenerateOptions>().phase.reset();
    const auto createPage = [=, evaluator = std::make_shared<Evaluator>(lastFrame)](Index tokenCount) {
        SceneInput input = *lastFrame;
        input.scene.viewSettings.edit<GenerateSettings>().truncateTokens(tokenCount);
        const SharedFrame frame = evaluator->evaluateRequest({input, pageSetup.computeViewport()}, cancel);
        return createPagePainter(frame, createInteractionState(*frame, pageDisplay));
    };
    return {std::ssize(getGeneratedTokens(lastFrame->scene)) + 1, createPage};
}

QImage renderImage(const PagePainter& pagePainter, const PageSetup& pageSetup) {
    QImage image(pageSetup.size * pageSetup.pixelRatio, QImage::Format_RGB32);
    image.setDevicePixelRatio(pageSetup.pixelRatio);
    QPainter painter(&image);
    paintFigurePage(painter, pagePainter, pageSetup);
    painter.end();
    return image;
}

QByteArray renderSvg(const PagePainter& pagePainter, const PageSetup& pageSetup) {
    QBuffer buffer;
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setResolution(pixelsPerInch);
    svg.setSize(pageSetup.size);
    svg.setViewBox(QRect(QPoint(), pageSetup.size));
    svg.setTitle(QStringLiteral("Maskscope"));
    svg.setDescription(tr("An attention mask and its effect"));
    QPainter painter(&svg);
    paintFigurePage(painter, pagePainter, pageSetup);
    painter.end();
    // QSvgGenerator has no options for a fallback font or for nearest-neighbour scaling of images.
    const QByteArray family = "font-family=\"" + Theme::getFont(1).family().toUtf8();
    return buffer.buffer()
        .replace(family + '"', family + ", Helvetica, Arial, sans-serif\"")
        .replace("<image ", R"(<image style="image-rendering:pixelated" )");
}

void checkFigurePath(const QString& path) {
    if (!QStringList{"png", "svg", "pdf"}.contains(getFigureExtension(path)))
        throwError("Unsupported extension in output path %1; expected .png, .svg or .pdf.", quoteText(path));
}

QStringList listPagePaths(const QString& path, Index pageCount) {
    checkFigurePath(path);
    if (pageCount == 1 || getFigureExtension(path) == u"pdf")
        return {path};
    if (path == u"-")
        throwError("Cannot write %1 pages to standard output; expected a file path.", pageCount);
    const qsizetype digitCount = std::max<qsizetype>(2, QString::number(pageCount).size());
    QStringList pagePaths;
    for (Index page = 1; page <= pageCount; ++page)
        pagePaths.append(path.chopped(4) + u'-' + QString::number(page).rightJustified(digitCount, u'0') +
                         path.last(4));
    return pagePaths;
}

void savePages(const PageSequence& pages, const PageSetup& pageSetup, const QString& path, const CancelToken& cancel) {
    const QStringList pagePaths = listPagePaths(path, pages.pageCount);
    const auto getPage = [&](Index page) {
        cancel.throwIfCancelled();
        cancel.reportProgress(tr("Exporting"), page, pages.pageCount);
        return pages.getPage(page);
    };
    if (getFigureExtension(path) == u"pdf")
        return writeFile(path, renderPdf({pages.pageCount, getPage}, pageSetup));
    if (pagePaths.size() > 1)
        checkNoStalePages(path, pagePaths);
    writeFiles(pagePaths, [&](Index page) {
        return getFigureExtension(path) == u"svg" ? renderSvg(getPage(page), pageSetup)
                                                  : encodePng(renderImage(getPage(page), pageSetup));
    });
}

} // namespace maskscope
