#include "app/options/arguments.h"

#include "core/formats/number_text.h"

#include <QRegularExpression>

namespace maskscope {

Options operator+(Options first, const Options& second) {
    first.append_range(second);
    return first;
}

Arguments::Arguments(const QStringList& argumentTexts, const Options& options, qsizetype maxPositionalCount) {
    parser_.setSingleDashWordOptionMode(QCommandLineParser::ParseAsLongOptions);
    parser_.addOption(QCommandLineOption(QStringList{"help", "h"}));
    for (const Option& option : options)
        parser_.addOption({option.name, {}, option.valueName});
    if (!parser_.parse(QStringList{"maskscope"} + argumentTexts))
        throwError("%1 Try --help.", parser_.errorText());
    inputPaths_ = parser_.positionalArguments();
    if (inputPaths_.size() > maxPositionalCount)
        throwError("Unexpected argument %1. Put quotes around a value that has spaces.",
                   quoteText(inputPaths_[maxPositionalCount]));
    for (const Option& option : options)
        if (QString(option.valueName).endsWith(u"FILE") && QLatin1String(option.name) != u"out" &&
            hasOption(option.name))
            inputPaths_ += parser_.values(option.name);
}

bool Arguments::hasOption(const char* name) const {
    return parser_.optionNames().contains(name);
}

QString Arguments::getText(const char* name, const QString& fallback) const {
    return hasOption(name) ? parser_.value(name) : fallback;
}

qint64 Arguments::getInteger(const char* name, qint64 fallback, qint64 minValue, qint64 maxValue) const {
    return hasOption(name) ? parseIntegerField(getText(name), QStringLiteral("--") + name, minValue, maxValue)
                           : fallback;
}

float Arguments::getFloat(const char* name, float fallback, bool allowMinusInfinity) const {
    return hasOption(name) ? parseFloatField(getText(name), QStringLiteral("--") + name, allowMinusInfinity) : fallback;
}

QStringList Arguments::getList(const char* name) const {
    static const QRegularExpression separators(QStringLiteral(R"([\s,\[\]]+)"));
    return getText(name).split(separators, Qt::SkipEmptyParts);
}

void Arguments::rejectOptions(std::initializer_list<const char*> names, const QString& reason) const {
    for (const char* name : names)
        if (hasOption(name))
            throwError("--%1 %2", name, reason);
}

void Arguments::rejectIfUnused(const char* name, const QString& reason) const {
    if (!usedOptions_.contains(name))
        rejectOptions({name}, reason);
}

qsizetype Arguments::getChoiceIndex(const char* name, const QStringList& names) const {
    const qsizetype index = names.indexOf(getText(name).toLower());
    if (index < 0)
        throwError("--%1 cannot be %2. Choose from: %3.", name, quoteText(getText(name)), names.join(", "));
    return index;
}

QString formatOptionsHelp(const Options& options) {
    constexpr int helpColumn = 30;
    QString help;
    for (const Option& option : options) {
        if (option.help.isEmpty())
            continue;
        const QString usage = QStringLiteral("  --%1 %2").arg(option.name, option.valueName);
        help += (usage.size() < helpColumn - 1 ? usage.leftJustified(helpColumn)
                                               : usage + u'\n' + QString(helpColumn, u' ')) +
                option.help + u'\n';
    }
    return help;
}

} // namespace maskscope
