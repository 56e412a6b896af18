#include "app/widgets/translator.h"
#include "core/formats/files.h"
#include "tests/support/checks.h"

#include <QDirIterator>
#include <QProcess>
#include <QRegularExpression>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <QXmlStreamReader>

using namespace maskscope;

class TranslationTest : public QObject {
    Q_OBJECT
    QTemporaryDir directory_;
    QString lreleasePath_;
    QString extracted_;

private Q_SLOTS:
    void initTestCase() {
        lreleasePath_ = QStandardPaths::findExecutable("lrelease", {"/usr/lib/qt6/bin"});
        if (lreleasePath_.isEmpty())
            QSKIP("lupdate and lrelease are not installed (qt6-l10n-tools).");
        const QString path = directory_.filePath("maskscope.ts");
        QCOMPARE(QProcess::execute(getDataPath("../../resources/translations/extract.sh"), {path}), 0);
        extracted_ = QString::fromUtf8(readFile(path, 1 << 24));
    }

    /// lupdate skips a call that is the second argument of another, and takes a literal there for a disambiguation.
    void lupdateExtractsEveryLiteral() {
        QSet<QString> sources;
        for (QXmlStreamReader xml(extracted_); !xml.atEnd();)
            if (xml.readNext() == QXmlStreamReader::StartElement && xml.name() == u"source")
                sources.insert(xml.readElementText());
        QVERIFY(sources.contains("Why can't GPT look ahead?"));
        QCOMPARE(extracted_.count("<comment>"), extracted_.count("numerus=\"yes\""));

        static const QRegularExpression call(
            "\\b(?:tr|translateText|throwError|formatCount|QT_TR_NOOP)\\(\\s*\"([^\"\\\\]+)\"[,)]");
        QStringList missing;
        for (const char* top : {"../../core", "../../app"}) {
            QDirIterator paths(getDataPath(top), {"*.cpp"}, QDir::Files, QDirIterator::Subdirectories);
            while (paths.hasNext()) {
                const QString path = paths.next();
                if (path.contains(u"/app/cli/") || path.endsWith(u"/main.cpp"))
                    continue;
                for (const auto& match : call.globalMatch(QString::fromUtf8(readFile(path, 1 << 24))))
                    if (!sources.contains(match.captured(1)))
                        missing.append(match.captured(1));
            }
        }
        QVERIFY2(missing.isEmpty(), qPrintable(missing.join(u'\n')));
    }

    void englishPluralsNeedNoTranslationFile() {
        QCOMPARE(formatCount("%n rows", "1 row", 1), "1 row");
        QCOMPARE(formatCount("%n rows", "1 row", 0), "0 rows");
        QCOMPARE(formatCount("%n rows", "1 row", 16'384), "16,384 rows");
    }

    void compiledTranslationHasThreePolishPluralForms() {
        QString text = QString(extracted_).replace("<TS ", "<TS language=\"pl\" ");
        text.replace(
            QRegularExpression(
                R"((<source>%n rows</source>\s*<comment>1 row</comment>\s*)<translation[\s\S]*?</translation>)"),
            "\\1<translation><numerusform>%n wiersz</numerusform><numerusform>%n wiersze</numerusform>"
            "<numerusform>%n wierszy</numerusform></translation>");
        text.replace(QRegularExpression(R"((<source>Undo</source>\s*)<translation[\s\S]*?</translation>)"),
                     "\\1<translation>Cofnij</translation>");
        writeFile(directory_.filePath("pl.ts"), text.toUtf8());
        QCOMPARE(QProcess::execute(lreleasePath_, {"-silent", directory_.filePath("pl.ts")}), 0);
        Translator translator;
        QVERIFY(translator.load(directory_.filePath("pl.qm")) && QCoreApplication::installTranslator(&translator));

        QCOMPARE(formatCount("%n rows", "1 row", 1), "1 wiersz");
        QCOMPARE(formatCount("%n rows", "1 row", 22), "22 wiersze");
        QCOMPARE(formatCount("%n rows", "1 row", 5), "5 wierszy");
        QCOMPARE(formatCount("%n tokens", "1 token", 1), "1 token");
        QCOMPARE(maskscope::tr("Undo"), "Cofnij");
        QCOMPARE(QObject::tr("Undo"), "Cofnij");
    }
};

QTEST_GUILESS_MAIN(TranslationTest)
#include "translation_test.moc"
