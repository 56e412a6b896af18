#include "core/formats/matrix_file.h"
#include "tests/support/checks.h"
#include "tests/support/token_labels.h"

using namespace maskscope;

namespace {

/// Empty if `text` reads as exactly the expected table.
QString describeMismatch(const QByteArray& text, const Matrix& values, const QStringList& rowLabels,
                         const QStringList& columnLabels) {
    try {
        const MatrixFile file = MatrixFile::parseBytes(text, "file", ShapeHint::PreferSquare);
        const StridedMatrix matrix = file.arrays[0].sliceMatrix({}, ShapeHint::PreferSquare);
        if (file.arrays.size() != 1 || computeMaxAbsError(matrix.toFloatMatrix(), values) != 0)
            return "The values differ.";
        const bool hasLabels =
            rowLabels.isEmpty() || (matrix.rowLabels == rowLabels && matrix.columnLabels == columnLabels);
        return hasLabels ? QString() : "The labels differ: " + (matrix.rowLabels + matrix.columnLabels).join(u'¦');
    } catch (const Error& error) {
        return error.getMessage();
    }
}

} // namespace

class TableRoundTripTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void pandasOutputRoundTrips_data() {
        QTest::addColumn<QJsonValue>("expected");
        const QJsonArray cases = readJson("pandas_tables.json")["cases"].toArray();
        QVERIFY(cases.size() >= 40);
        for (const QJsonValue expected : cases)
            QTest::newRow(qPrintable(expected["name"].toString())) << expected;
    }
    void pandasOutputRoundTrips() {
        QFETCH(QJsonValue, expected);
        const QStringList labels = expected["labels"].toVariant().toStringList();
        QCOMPARE(describeMismatch(expected["text"].toString().toUtf8(), parseJsonMatrix(expected["numbers"]), labels,
                                  labels),
                 QString());
    }

    void squareTableRoundTripsWithAnyTokens() {
        Random random(1);
        for (int trial = 0; trial < 3'000; ++trial) {
            const Index size = 2 + random.nextIndex(6);
            const QStringList labels = sampleTokenLabels(random, size);
            const Matrix values = sampleMatrix(random, size, size);
            const QByteArray text = formatTable(values, labels, labels, ",\t;"[trial % 3]);
            const QString mismatch = describeMismatch(text, values, labels, labels);
            QVERIFY2(mismatch.isEmpty(), qPrintable(mismatch + u'\n' + text));
        }
    }

    /// Without the row labels in the header, a table can be ambiguous. It must then be rejected as such.
    void rectangularTableRoundTripsOrIsRejected() {
        Random random(2);
        int rejectedCount = 0;
        for (int trial = 0; trial < 3'000; ++trial) {
            const QStringList rowLabels = sampleTokenLabels(random, 1 + random.nextIndex(5));
            const QStringList columnLabels = sampleTokenLabels(random, 2 + random.nextIndex(5));
            const Matrix values = sampleMatrix(random, rowLabels.size(), columnLabels.size());
            const QByteArray text = formatTable(values, rowLabels, columnLabels, ",\t;"[trial % 3]);
            const QString mismatch = describeMismatch(text, values, rowLabels, columnLabels);
            rejectedCount += mismatch.isEmpty() ? 0 : 1;
            QVERIFY2(mismatch.isEmpty() || mismatch.contains(" could "), qPrintable(mismatch + u'\n' + text));
        }
        QCOMPARE_LE(rejectedCount, 30);
    }
};

QTEST_GUILESS_MAIN(TableRoundTripTest)
#include "table_round_trip_test.moc"
