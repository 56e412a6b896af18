#include "tests/support/checks.h"

#include <QDirIterator>
#include <QRegularExpression>

using namespace maskscope;

namespace {

/// A file may include its own directory, and any directory in an earlier row.
const QList<QStringList> layers{{"core/base"},
                                {"core/kernels"},
                                {"core/mask"},
                                {"core/attention"},
                                {"core/formats"},
                                {"core/tokenizer", "core/diagnosis"},
                                {"core/model"},
                                {"core/analysis", "core/training"},
                                {"app/document", "app/hub", "app/options"},
                                {"app/rendering"},
                                {"app/widgets"},
                                {"app/views"},
                                {"app/export", "app/lessons"},
                                {"app/main_window"},
                                {"app/cli"},
                                {"app/main.cpp"}};

/// −1 for a directory that is not listed.
qsizetype getLayerIndex(const QString& directory) {
    for (qsizetype index = 0; index < layers.size(); ++index)
        if (layers[index].contains(directory))
            return index;
    return -1;
}

/// The directory under app/views/ of one view; empty for shared files.
QString getViewName(const QString& path) {
    const QStringList parts = path.split(u'/');
    const bool isInView = path.startsWith(u"app/views/") && parts.size() > 3;
    return isInView && parts[2] != u"common" && parts[2] != u"explore" ? parts[2] : QString();
}

bool isIncludeAllowed(const QString& source, const QString& header) {
    const QString sourceDirectory = source.section(u'/', 0, 1);
    const QString headerDirectory = header.section(u'/', 0, 1);
    if (header.contains(u"..") || getLayerIndex(headerDirectory) < 0)
        return false;
    if (sourceDirectory != headerDirectory && getLayerIndex(sourceDirectory) <= getLayerIndex(headerDirectory))
        return false;
    // Only its settings are a view's public part, though a command may print the same captions as the view.
    return getViewName(header).isEmpty() || getViewName(header) == getViewName(source) ||
           header.endsWith(u"_settings.h") || sourceDirectory == u"app/cli";
}

} // namespace

class DependencyTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void ruleJudgesIncludes_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QString>("header");
        QTest::addColumn<bool>("isAllowed");
        QTest::newRow("downward") << "app/rendering/panel.h" << "core/mask/mask.h" << true;
        QTest::newRow("upward") << "app/document/frame.h" << "app/views/view.h" << false;
        QTest::newRow("cycle") << "core/attention/scores.h" << "core/formats/files.h" << false;
        QTest::newRow("same row") << "app/export/export.cpp" << "app/lessons/grading.h" << false;
        QTest::newRow("relative") << "core/base/error.h" << "core/base/../model/model.h" << false;
        QTest::newRow("unlisted directory") << "app/other/other.cpp" << "core/base/error.h" << false;
        QTest::newRow("another view") << "app/views/arcs/arcs_layout.cpp" << "app/views/leak/leak_layout.h" << false;
        QTest::newRow("its settings") << "app/lessons/presenter.cpp" << "app/views/check/check_settings.h" << true;
    }
    void ruleJudgesIncludes() {
        QFETCH(QString, source);
        QFETCH(QString, header);
        QFETCH(bool, isAllowed);
        QCOMPARE(isIncludeAllowed(source, header), isAllowed);
    }

    void sourcesAndHeadersIncludeOnlyLowerLayers() {
        static const QRegularExpression include("^\\s*#\\s*include\\s*(?|\"([^\"]+)\"|<((?:core|app|tests)/[^>]+)>)",
                                                QRegularExpression::MultilineOption);
        const QDir root(QDir::cleanPath(getDataPath("../..")));
        QStringList violations;
        int includeCount = 0;
        for (const char* top : {"core", "app"}) {
            QDirIterator paths(root.filePath(top), {"*.cpp", "*.h"}, QDir::Files, QDirIterator::Subdirectories);
            while (paths.hasNext()) {
                QFile file(paths.next());
                QVERIFY(file.open(QIODevice::ReadOnly));
                const QString source = root.relativeFilePath(file.fileName());
                for (const QRegularExpressionMatch& match : include.globalMatch(QString::fromUtf8(file.readAll()))) {
                    ++includeCount;
                    if (!isIncludeAllowed(source, match.captured(1)))
                        violations.append(source + " includes " + match.captured(1));
                }
            }
        }
        QVERIFY(includeCount > 500);
        QVERIFY2(violations.isEmpty(), qPrintable(violations.join(u'\n')));
    }
};

QTEST_GUILESS_MAIN(DependencyTest)
#include "dependency_test.moc"
