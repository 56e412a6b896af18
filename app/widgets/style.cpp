#include "app/widgets/controls.h"

#include <QApplication>
#include <QFile>
#include <QRegularExpression>

namespace maskscope {

void applyStyle(QWidget& window, const Theme& theme) {
    QPalette palette(theme.card, theme.card);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText})
        palette.setColor(role, theme.text);
    for (const auto role : {QPalette::Base, QPalette::AlternateBase, QPalette::ToolTipBase})
        palette.setColor(role, theme.card);
    palette.setColor(QPalette::PlaceholderText, theme.muted);
    palette.setColor(QPalette::Highlight, theme.accent);
    palette.setColor(QPalette::HighlightedText, theme.onAccent);
    QApplication::setPalette(palette);
    QApplication::setFont(Theme::getFont(theme.scaleToInt(14)));

    const QHash<QString, QString> values{{"window", theme.window.name()},
                                         {"card", theme.card.name()},
                                         {"border", theme.border.name()},
                                         {"text", theme.text.name()},
                                         {"muted", theme.muted.name()},
                                         {"faint", theme.neutralBar.name()},
                                         {"accent", theme.accent.name()},
                                         {"onAccent", theme.onAccent.name()},
                                         {"wash", theme.hoverColor.name()},
                                         {"focus", theme.selection.name()},
                                         {"danger", theme.danger.name()},
                                         {"dangerWash", mixColors(theme.card, theme.danger, 0.1).name()},
                                         {"codeFont", Theme::getCodeFont(1).family()}};
    QFile file(QStringLiteral(":/window.qss"));
    const QString source = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    static const QRegularExpression variable(QStringLiteral(R"(\$(\w+)|(\d+)dp)"));
    QString styleSheet;
    qsizetype offset = 0;
    for (const QRegularExpressionMatch& match : variable.globalMatch(source)) {
        styleSheet += source.mid(offset, match.capturedStart() - offset);
        styleSheet += match.hasCaptured(1) ? values[match.captured(1)]
                                           : QString::number(theme.scaleToInt(match.captured(2).toInt())) + "px";
        offset = match.capturedEnd();
    }
    window.setStyleSheet(styleSheet + source.mid(offset));
}

} // namespace maskscope
