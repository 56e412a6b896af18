#include "core/formats/matrix_file.h"
#include "core/formats/number_text.h"
#include "tests/support/checks.h"

#include <QStringEncoder>

using namespace maskscope;

namespace {

StridedMatrix parseTable(const QByteArray& bytes, const QString& name, ShapeHint shapeHint = ShapeHint::Any) {
    return MatrixFile::parseBytes(bytes, name, shapeHint).arrays[0].sliceMatrix({}, shapeHint);
}

} // namespace

class TableTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void tableKeepsPunctuationLabels() {
        const StridedMatrix table =
            MatrixFile::fromPath(getDataPath("matrices/pandas_tokens.scores6.csv")).arrays[0].storage;
        QCOMPARE(table.rowLabels.first(5), (QStringList{"The", "cat", ",", "the", "\"dog\""}));
        QCOMPARE(table.columnLabels, table.rowLabels);
    }

    void parsesTableVariants_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QStringList>("labels");
        const auto addRow = [](const char* name, const QByteArray& text, const QStringList& labels = {}) {
            QTest::newRow(name) << text << labels;
        };
        addRow("plain", "0.5,-1\n2,30\n");
        addRow("blanks, CRLF, empty rows", "\r\n 0.5 , -1 \r\n,\r\n\r\n2, 30,\r\n");
        addRow("CR", "0.5,-1\r2,30");
        addRow("aligned", "  0.5   -1\n  2     3E1\n");
        addRow("decimal comma", "0,5;-1\n2;30,0\n");
        addRow("quoted decimal comma", "\"0,5\",\"-1\"\n\"2\",\"30\"\n");
        addRow("typographic", "+0.5\t−1\n2\t30\n");
        addRow("title and header", "My vectors for 2027\n\nx;y\n0.5;-1\n2;30\n");
        addRow("separator hint", "sep=;\n0.5;-1\n2;30\n");
        addRow("comment", "# saved on day 3\n0.5 -1\n2 30\n");
        addRow("empty first column", ",0.5,-1\n,2,30\n");
        addRow("numbered header", "0,1\n0.5,-1\n2,30\n");
        addRow("index column", "ID,x,y\n1,0.5,-1\n2,2,30\n");
        addRow("fenced", "```csv\n0.5,-1\n2,30\n```\n");
        addRow("labels last, and notes", "x,y,token,note\n0.5,-1,a,ok\n2,30,b,fine\n", {"a", "b"});
        addRow("totals", "token,x,y\na,0.5,-1\nb,2,30\nTotal,2.5,29\n", {"a", "b"});
        addRow("labels", "token,x,y\n#,0.5,-1\n\"a\nb\",2,30\n", {"#", "a\nb"});
        addRow("brackets as labels", "[CLS],0.5,-1\n[1],2,30\n", {"[CLS]", "[1]"});
        addRow("blank line between rows", "0.5 -1\n\n2 30\n");
        addRow("comment between rows", "0.5 -1\n# 7 7\n2 30  # last\n");
        addRow("row in a comment", "0.5,-1\n#7,7\n2,30\n");
        addRow("title with a number", "Head 3\n0.5\t-1\n2\t30\n");
        addRow("title with a shape", "shape [2, 2]\n0.5 -1\n2 30\n");
        addRow("metadata", "Rows,2\nSource,lab\n\ntoken,x,y\na,0.5,-1\nb,2,30\n", {"a", "b"});
        addRow("note below", "0.5 -1\n2 30\n\nThese are the scores of head 3.\n");
        addRow("units", "token,x,y\n,-,-\na,0.5,-1\nb,2,30\n", {"a", "b"});
        addRow("index last", "x,y,\n0.5,-1,a\n2,30,b\n", {"a", "b"});
        addRow("header starting with a blank token", " ,y\n0.5,-1\n2,30\n");
        addRow("named labels, half of them numbers", "token,x,y\n1,0.5,-1\nb,2,30\n", {"1", "b"});
        addRow("blank label in a print", "     x   y\n   0.5  -1\nb    2  30\n", {"", "b"});
        addRow("long label of dashes", QByteArray(120, '-') + " 0.5 -1\nb 2 30\n", {QString(120, u'-'), "b"});
        addRow("comma and tab", "0.5,\t-1\n2,\t30\n");
        addRow("padded labels", " a , 0.5, -1\n b , 2, 30\n", {"a", "b"});
        addRow("labels of several words", "New York 0.5 -1\nRome 2 30\n", {"New York", "Rome"});
        addRow("quoted label among blanks", "\"x\" \"y\"\n\"a b\" 0.5 -1\n\"c\" 2 30\n", {"a b", "c"});
        addRow("numbered labels", "Token 1  0.5  -1\nToken 2  2  30\n", {"Token 1", "Token 2"});
        addRow("only hashes as labels", "##a 0.5 -1\n# 2 30\n", {"##a", "#"});
        addRow("bracket labels", "[\t0.5\t-1\n]\t2\t30\n", {"[", "]"});
        addRow("both totals", ",a,b,Total\na,0.5,-1,-0.5\nb,2,30,32\nTotal,2.5,29,31.5\n", {"a", "b"});
        addRow("rank prefix", "[rank0]: 0.5,-1\n[rank0]: 2,30\n");
        addRow("logging prefix", "INFO:root:0.5,-1\nINFO:root:2,30\n");
        addRow("timestamp prefix", "2027-01-08 11:00:00,123 - INFO - 0.5 -1\n2027-01-08 11:00:00,123 - INFO - 2 30\n");
        addRow("quotation prefix", "> ,a,b\n>\n> a,0.5,-1\n> b,2,30\n", {"a", "b"});
        addRow("any prefix of a list", "worker 3 [[0.5, -1],\nworker 3  [2, 30]]\n");
        addRow("LaTeX",
               "$$A = \\begin{pmatrix} 5 \\times 10^{-1} & -1 \\\\[2pt] % first\n \\mathbf{2} & 30 \\end{pmatrix}$$");
        addRow("UTF-16",
               QByteArray("\xFF\xFE") +
                   QStringEncoder(QStringEncoder::Utf16LE)(u"é\t0.5\t-1\r\nb\t2\t30").operator QByteArray(),
               {"é", "b"});
    }
    void parsesTableVariants() {
        QFETCH(QByteArray, text);
        const StridedMatrix table = parseTable(text, "file");
        CHECK_CLOSE(table.toFloatMatrix(), (Matrix{{0.5F, -1}, {2, 30}}), 0);
        QTEST(table.rowLabels, "labels");
    }

    void rejectsInvalidTables_data() {
        QTest::addColumn<QByteArray>("text");
        const std::vector<std::pair<const char*, QByteArray>> cases{
            {"no rows of numbers", ""},
            {"ragged: line 2 has 2 cells, but line 1 has 3", "1,2,3\n4,5\n"},
            {"ragged: line 3 has 3", "1,2\n\n4,5,6\n"},
            {"line 1, column 2: “abc” is not a number", "1,abc,3\n4,5,6\n"},
            {"line 2, column 1: “x” is not a number", "1,2\nx,5\n7,8"},
            {"line 1: this print was wrapped", "   a  b  \\\n0  1  2\n\n   c\n0  3\n"},
            {"shortened", "   0  ...  9\n0  1  ...  0\n1  1  ...  1\n\n[2 rows x 10 columns]"},
            {"“1e60” is not a finite", "1,2\n3,1e60\n"},
            {"line 1, column 1 is empty", ",0.2,0.3\n1,2,3\n4,5,6\n"},
            {"line 2, column 2 is empty", "1,2,3\n4,,6\n"},
            {"could be a header or a row", "0,1,2\n3,4,5\n"},
            {"thousands or decimals", "1,234;5\n6;7\n"},
            {"could be an index or numbers", "0,0.5,0.1\n1,0.2,0.3\n2,0.9,0.4\n"},
            {"one row with decimal commas", "1,0;1,1"},
            {"sparse tensor", "tensor(indices=tensor([[0], [1]]), values=tensor([1.]))"},
            {"line 2, column 2 is empty. If it stands for NaN", ",a,b\na,,\nb,1,2\n"},
            {"line 2, column 3 is empty", ",a,b\nx,1,\ny,1,\n"},
            {"could be a title or a row", "a,,\nb,1,2\nc,3,4\n"},
            {"line 2, column 2: “x” is not a number", ",a,b\na,x,x\nb,1,2\n"},
            {"line 1, column 3: “x” is not a number", "a,1,x\nb,1,2\nc,3,4\n"},
            {"line 2 has 3 cells, but line 1 has 2", "a 1\nb 1 2\nc 3 4\n"},
            {"line 3 has 2 cells, but line 1 has 3", "a,1,2\nb,3,4\n##c,5\n"},
            {"line 3 has 1 cell", "a,1,2\nb,3,4\nc"},
            {"line 4 repeats the header", ",0,1\n0,1,0\n1,1,1\n,0,1\n0,1,0\n1,1,1\n"},
            {"could belong to the label or to the row", "a: 1, 0, 0\nb: 1, 1, 0\nc: 1, 1, 1\n"},
            {"could name a token or the totals", ",a,b,sum\nx,0,0,0\n"},
            {"could be one number or a row of digits", "1000\n1100\n"},
            {"the quote could be a label", "\"\t1\t0\na\t1\t1\n\"\t1\t1\nb\t0\t1\n"},
            {"footer states 3 rows", "\ta\tb\na\t1\t0\nb\t1\t1\n3 rows × 2 columns"},
            {"was shortened with", "\\begin{bmatrix} 1 & \\cdots & 0 \\\\ 1 & \\cdots & 1 \\end{bmatrix}"},
            {"bmatrix on line 1 has no", "\\begin{bmatrix} 1 & 0 \\\\ 1 & 1"},
            {"row 1 has 3 squares", "■ ⬚\n■ ■ ■\n"},
            {"too many rows; the limit is 16,384", QByteArray("1 0\n").repeated(100'000)},
            {"too many columns; the limit is 16,384", QByteArray("1,").repeated(100'000)},
            {"contains no rows", QStringEncoder(QStringEncoder::Utf16LE)(u"1,0\n1,1\n")}, // no byte order mark
            {"“1\\0x” is not a number", QByteArray("1,0\n1,1\0x\n", 10)},
            {"not UTF-8", "caf\xE9,1\nb,2\n"},
            {"the limit is 16,384", QByteArray("1\n").repeated(17'000)}};
        for (const auto& [expectedError, text] : cases)
            QTest::newRow(expectedError) << text;
    }
    void rejectsInvalidTables() {
        QFETCH(QByteArray, text);
        CHECK_THROWS_MESSAGE(QTest::currentDataTag(), parseTable(text, "file"));
    }

    void sampleFileMatchesExpectedTable_data() {
        QTest::addColumn<Matrix>("expected");
        QTest::addColumn<QStringList>("rowLabels");
        QTest::addColumn<QStringList>("columnLabels");
        const auto addRow = [](const char* name, const Matrix& expected, const QStringList& rowLabels = {},
                               bool hasHeader = true) {
            QTest::newRow(name) << expected << rowLabels << (hasHeader ? rowLabels : QStringList());
        };
        const auto createCausal = [](Index size) {
            return Matrix(Matrix::Ones(size, size).triangularView<Eigen::Lower>());
        };
        const Matrix scores{
            {0.5F, -1.25F, 2, 0.1F}, {1, 0.25F, -3.5F, 0.2F}, {0, 1.5F, 2.5F, 0.3F}, {0.7F, 0.8F, 0.9F, 1.1F}};
        addRow(
            "wordpiece-labels.tsv",
            Matrix{
                {0.4F, 0.3F, 0.2F, 0.1F}, {0.1F, 0.5F, 0.3F, 0.1F}, {0.1F, 0.6F, 0.2F, 0.1F}, {0.2F, 0.2F, 0.2F, 0.4F}},
            {"[CLS]", "play", "##ing", "[SEP]"});
        addRow("numbered-labels.tsv", Matrix{{0.5F, 1.5F, 2.5F}, {0.25F, 1.25F, 2.25F}, {0.75F, 1.75F, 2.75F}},
               {"Token 1", "Token 2", "Token 3"}, false);
        addRow("whitespace-labels.csv",
               Matrix{{-1.474F, 1.029F, -1.935F, -0.24F},
                      {-0.205F, -1.043F, 0.613F, -0.2F},
                      {-0.437F, 0.52F, -0.477F, 1.389F},
                      {0.351F, -0.474F, -1.944F, -1.308F}},
               {"The", " cat", " ", "\n"});
        addRow("bmatrix.txt", Matrix::Ones(4, 4) - createCausal(4));
        addRow("glyph-grid.txt", createCausal(5), {"We", "saw", "two", "grey", "owls"}, false);
        Matrix documents = createCausal(5);
        documents.bottomLeftCorner(2, 3).setZero();
        addRow("annotated-table.txt", documents, {"we", "ran", "END", "it", "fell"});
        addRow("notebook-table.txt", createCausal(3), {"a", "b", "c"});
        addRow("sum-column.csv", scores, {"Your", "journey", "starts", "with"});
        addRow("markdown.md", Matrix{{0.5F, 0.1F}, {0.2F, 0.3F}}, {"a", "b"});
        addRow("number-labels.tsv", scores, {"In", "1990", ",", "5"});
        addRow("notebook-footer.txt", scores, {"Your", "journey", "starts", "with"});
        addRow("prefixed-lines.txt", createCausal(4).array().log());
        addRow("digit-rows.txt", createCausal(4));
        addRow("infinity-grid.txt", Matrix::NullaryExpr(8, 8, [](Index row, Index column) {
                   return std::abs(row - column) > 2 ? -minusInfinity : 0.0F;
               }));
    }
    void sampleFileMatchesExpectedTable() {
        QFETCH(Matrix, expected);
        const MatrixFile file =
            MatrixFile::fromPath(getDataPath(QString("tables/") + QTest::currentDataTag()), ShapeHint::PreferSquare);
        QCOMPARE(file.arrays.size(), 1U);
        const StridedMatrix matrix = file.arrays[0].sliceMatrix({}, ShapeHint::PreferSquare);
        CHECK_CLOSE(matrix.toFloatMatrix(), expected, 0);
        QTEST(matrix.rowLabels, "rowLabels");
        QTEST(matrix.columnLabels, "columnLabels");
    }

    void invalidSampleFileReportsCause() {
        CHECK_THROWS_MESSAGE("is not UTF-8 text", MatrixFile::fromPath(getDataPath("tables/windows-1252.csv")));
        CHECK_THROWS_MESSAGE("line 1: “\"n/a\"” is not a number",
                             MatrixFile::fromPath(getDataPath("tables/word-in-first-row.json")));
    }

    void multipleTablesBecomeSeparateArrays() {
        const auto describeArrays = [](const QByteArray& text) {
            return MatrixFile::parseBytes(text, "file").describeArrays();
        };
        QCOMPARE(MatrixFile::fromPath(getDataPath("tables/two-matrices.txt")).describeArrays(),
                 "head_0 [4, 4], head_1 [4, 4]");
        QCOMPARE(describeArrays("1 0\n1 1\n\n1 1\n0 1\n"), "0 [2, 2], 1 [2, 2]");
        QCOMPARE(describeArrays(",0,1\n0,1,0\n1,1,1\n\n,0,1\n0,1,0\n1,1,1\n"), "0 [2, 2], 1 [2, 2]");
        QCOMPARE(describeArrays("scores\n1,2,3\n\nmask:\n1,0\n1,1\n"), "scores [1, 3], mask [2, 2]");
        QCOMPARE(describeArrays("1 0 0 0\n1 1 0 0\n\n1 1 1 0\n1 1 1 1\n"), " [4, 4]");
        QCOMPARE(describeArrays("'a':  0 \x1B[92m■\x1B[0m ⬚    |    ■ ⬚\n'b':  1 ■ ■    |    ⬚ ■\n"),
                 "mask [2, 2], sliding_window [2, 2]");
    }

    void latexReadsInfinity() {
        CHECK_CLOSE(parseTable(R"(\begin{bmatrix} 0 & -\infty \\ -10^{9} & 0 \end{bmatrix})", "file").toFloatMatrix(),
                    (Matrix{{0, minusInfinity}, {-1e9F, 0}}), 0);
    }

    void tokenNamedTotalIsKept() {
        for (const char* text : {",a,total\na,1,1\ntotal,1,1\n", "a,1,1\ntotal,1,1\n"})
            CHECK_CLOSE(parseTable(text, "file").toFloatMatrix(), Matrix::Ones(2, 2), 0);
    }

    void squareShapeHintResolvesNumericHeader() {
        QCOMPARE(parseTable("0,1\n1,0\n", "file", ShapeHint::PreferSquare).rowCount, 2);
        CHECK_CLOSE(parseTable("0,1\n1,0\n1,1\n", "file", ShapeHint::PreferSquare).toFloatMatrix(),
                    (Matrix{{1, 0}, {1, 1}}), 0);
    }

    void numericLabelsAreExcludedFromValues() {
        for (const char* text : {"1,2,3\n1,0,0\n1,1,0\n1,1,1", "464,3290,318\n1.0,0.0,0.0\n1.0,1.0,0.0\n1.0,1.0,1.0",
                                 "0,1,0,0\n1,1,1,0\n2,1,1,1", "q,0,1,2\n0,1,0,0\n1,1,1,0\n2,1,1,1",
                                 "     464  3290  318\n464    1  0  0\n3290   1  1  0\n318    1  1  1",
                                 "1 0 0; 1 1 0; 1 1 1", "((1, 0, 0), (1, 1, 0), (1, 1, 1))"})
            QVERIFY2(computeMaxAbsError(parseTable(text, "file", ShapeHint::PreferSquare).toFloatMatrix(),
                                        Matrix{{1, 0, 0}, {1, 1, 0}, {1, 1, 1}}) == 0,
                     text);
        QCOMPARE(parseTable("1,2,3\n2,1,3\n3,2,1", "file", ShapeHint::PreferSquare).columnCount, 3);
    }

    void parseFloatFieldAcceptsLocalizedNumbers() {
        QCOMPARE(parseFloatField(" −1e9 ", "Fill"), -1e9F);
        QCOMPARE(parseFloatField("0,5", "Fill"), 0.5F);
        QCOMPARE(parseFloatField("−∞", "Fill", true), minusInfinity);
        QCOMPARE(formatRoundTrip(-1e9F), "-1e9");
        CHECK_THROWS_MESSAGE("Fill needs a number, but “big” is not one", parseFloatField("big", "Fill"));
        CHECK_THROWS_MESSAGE("not NaN", parseFloatField("NaN", "Fill", true));
        CHECK_THROWS_MESSAGE("too large", parseFloatField("inf", "Fill", true));
        CHECK_THROWS_MESSAGE("thousands", parseFloatField("-10,000", "Fill"));
    }
};

QTEST_GUILESS_MAIN(TableTest)
#include "table_test.moc"
