#pragma once

#include "app/export/export.h"

#include <QXmlStreamReader>

namespace maskscope {

/// Each drawn line of text, followed by "|".
inline QString getDrawnText(const PagePainter& pagePainter, const PageSetup& pageSetup = {{1'280, 720}}) {
    QString text;
    for (QXmlStreamReader reader(renderSvg(pagePainter, pageSetup)); !reader.atEnd();)
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
            text += reader.readElementText() + u'|';
    return text;
}

} // namespace maskscope
