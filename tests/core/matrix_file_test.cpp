#include "core/base/limits.h"
#include "core/formats/files.h"
#include "core/formats/matrix_file.h"
#include "core/formats/numpy.h"
#include "tests/support/checks.h"

#include <QDir>

using namespace maskscope;

namespace {

StridedMatrix parseMatrix(const QByteArray& bytes) {
    return MatrixFile::parseBytes(bytes, "file").arrays[0].sliceMatrix({}, ShapeHint::Any);
}

QByteArray readSampleBytes(const QString& name) {
    return readFile(getDataPath(name), 1 << 20);
}

} // namespace

class MatrixFileTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void matrixFileReadsScoresFromEveryLibrary() {
        const Matrix expected = parseJsonMatrix(readJson("matrices/truth.json")["scores6"]);
        const QFileInfoList files = QDir(getDataPath("matrices")).entryInfoList({"*.scores6.*", "*.both6.*"});
        QVERIFY(files.size() >= 25);
        for (const QFileInfo& info : files) {
            const MatrixFile file = MatrixFile::fromPath(info.filePath(), ShapeHint::PreferSquare);
            const NdArray& array =
                file.findArray({"scores"}) != nullptr ? *file.findArray({"scores"}) : file.arrays.back();
            const Matrix values =
                array.sliceMatrix(Shape(array.getBatchShape(ShapeHint::Any).size(), 0), ShapeHint::PreferSquare)
                    .toFloatMatrix();
            const bool isMasked = info.fileName().contains("masked");
            const float tolerance = info.fileName().contains("bf16")   ? 2e-2F
                                    : info.fileName().contains("fp16") ? 2e-3F
                                                                       : 1e-4F;
            QVERIFY2(computeMaxAbsError(isMasked ? Matrix(values.triangularView<Eigen::Lower>()) : values,
                                        isMasked ? Matrix(expected.triangularView<Eigen::Lower>()) : expected) <=
                         tolerance,
                     qPrintable(info.fileName()));
        }
    }

    /// Every array holds 0, 1, 2, … in C order, saved by NumPy in another dtype, byte order or memory order.
    void sliceMatrixSupportsEveryMemoryLayout() {
        const MatrixFile file = MatrixFile::fromPath(getDataPath("arrays/layouts.npz"));
        QVERIFY(file.arrays.size() >= 40);
        const Matrix expected = Vector::LinSpaced(20, 100, 119).reshaped<Eigen::RowMajor>(4, 5);
        for (const NdArray& array : file.arrays) {
            QCOMPARE(array.getBatchShape(ShapeHint::Any), (Shape{2, 3}));
            QVERIFY2(computeMaxAbsError(array.sliceMatrix({1, 2}, ShapeHint::Any).toFloatMatrix(), expected) == 0,
                     qPrintable(array.name));
            QCOMPARE(array.sliceMatrix({1, 2}, ShapeHint::Any).getValue(3, 1), 116.0F);
        }
        CHECK_THROWS_MESSAGE("index [2, 0] is invalid", file.arrays[0].sliceMatrix({2, 0}, ShapeHint::Any));
        CHECK_THROWS_MESSAGE("takes 2 indices", file.arrays[0].sliceMatrix({}, ShapeHint::Any));
    }

    void sliceMatrixKeepsSingletonQueryAxis() {
        const NdArray array = MatrixFile::parseBytes("[[[[1, 2, 3]], [[4, 5, 6]]]]", "file").arrays[0];
        QCOMPARE(array.sliceMatrix({}, ShapeHint::Any).rowCount, 2);
        CHECK_CLOSE(array.sliceMatrix({1}, ShapeHint::PreferSquare).toFloatMatrix(), (Matrix{{4, 5, 6}}), 0);
    }

    void parseBytesReadsPrintedArrayVariants_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<DType>("dtype");
        using enum DType;
        const std::vector<std::pair<QByteArray, DType>> cases{
            {"[[1, 0], [1, 1]]", Unspecified},
            {"[[true,false],[true,true]]", Bool},
            {"[[1 0]\r\n [1 1]]\r\n", Unspecified},
            {"[[1. 0.]\n [1. 1.]]", Float},
            {"[1 0; 1 1]", Unspecified},
            {"[1, 0]\n[1, 1]\n", Unspecified},
            {"[tensor([1, 0]), tensor([1, 1])]", Integer},
            {"tensor([[1, 0],\n [1, 1]], device='cuda:0', dtype=torch.uint8)", Integer},
            {"torch.Size([2, 2])\nmask[0]: tensor([[1., -0.],\n [1., 1.]], device='mps:0',\n dtype=torch.bfloat16)",
             BFloat16},
            {">>> mask\nArray([[ True, False],\n       [ True,  True]], dtype=bool)\n>>> ", Bool},
            {"tf.Tensor(\n[[1 0]\n [1 1]], shape=(2, 2), dtype=int32)", Integer},
            {"Out[3]: array([[1.e+00, 0.e+00],\n [1.e+00, 1.e+00]], dtype=float16)", Float16},
            {"In [3]: mask\nOut[3]: \n[[1, 0], [1, 1]]\nloss 0.5\naccuracy 0.3", Unspecified},
            {"tokens [['[1]', 'b']]\n[\n  [\n    1,\n    0\n  ],\n  [\n    1,\n    1\n  ]\n]", Unspecified},
            {"[ [ 1, 0 ],\n  [ 1, 1 ] ]", Unspecified},
            {"[[np.True_, np.False_], [np.True_, np.True_]]", Bool},
            {"[[np.float32(1.0), np.float32(0.0)], [float('1'), \"1\"]]", Unspecified},
            {"```python\nmask = [\n  [1, 0],  # first\n  [1, 1],\n]\n```", Unspecified},
            {"\xEF\xBB\xBF{\"tokens\": [\"a\", \"b\"], \"mask\": [[1,\xC2\xA0 0], [1, 1]]}", Unspecified}};
        for (const auto& [text, dtype] : cases)
            QTest::newRow(text.simplified()) << text << dtype;
    }
    void parseBytesReadsPrintedArrayVariants() {
        QFETCH(QByteArray, text);
        CHECK_CLOSE(parseMatrix(text).toFloatMatrix(), (Matrix{{1, 0}, {1, 1}}), 0);
        QTEST(parseMatrix(text).dtype, "dtype");
    }

    void parseBytesNamesMultiplePrintedArrays() {
        const MatrixFile file =
            MatrixFile::parseBytes("q: tensor([[1., 2.]])\nK = array([[3., 4.]])\n[[5, 6]]", "file");
        QCOMPARE(file.describeArrays(), "q [1, 2], K [1, 2], 2 [1, 2]");
        QCOMPARE(file.findArray({"k"})->sliceMatrix({}, ShapeHint::Any).getValue(0, 1), 4.0F);
    }

    void parseBytesClampsFloat64ToFiniteRange() {
        QCOMPARE(parseMatrix("[[-1.79769313e+308, -inf]]").getValue(0, 0), std::numeric_limits<float>::lowest());
        QCOMPARE(parseMatrix("tensor([[0.0000e+00, -1.7977e+308]], dtype=torch.float64)").getValue(0, 1),
                 std::numeric_limits<float>::lowest());
        QCOMPARE(parseMatrix("1e-999 1").getValue(0, 0), 0.0F);
    }

    void unsupportedDtypeFailsOnlyItsOwnArray() {
        const MatrixFile archive = MatrixFile::fromPath(getDataPath("arrays/complex_scores.npz"));
        QCOMPARE(archive.describeArrays(), "other [2, 2], scores (unsupported dtype)");
        CHECK_THROWS_MESSAGE("scores has the dtype “<c8”",
                             archive.findArray({"scores"})->sliceMatrix({}, ShapeHint::Any));
        QCOMPARE(MatrixFile::fromPath(getDataPath("arrays/with_tokens.npz")).describeArrays(), "matrix [2, 2]");

        const MatrixFile tensors = MatrixFile::fromPath(getDataPath("arrays/mixed_dtypes.safetensors"));
        CHECK_CLOSE(tensors.findArray({"mask"})->sliceMatrix({}, ShapeHint::Any).toFloatMatrix(),
                    Matrix::Identity(2, 2), 0);
        CHECK_THROWS_MESSAGE("F8_E4M3", tensors.findArray({"fp8"})->sliceMatrix({}, ShapeHint::Any));
        CHECK_THROWS_MESSAGE("F4", tensors.findArray({"fp4"})->sliceMatrix({}, ShapeHint::Any));
        CHECK_THROWS_MESSAGE("C64", tensors.findArray({"complex"})->sliceMatrix({}, ShapeHint::Any));
    }

    void fileSizeLimitCoversMaxExportSize() {
        QCOMPARE_LE(createNpyHeader("<f4", maxTokens, maxTokens).size() + maxTokens * maxTokens * qint64{sizeof(float)},
                    maxMatrixFileBytes);
    }

    void parseBytesRejectsInvalidInput_data() {
        QTest::addColumn<QByteArray>("bytes");
        QByteArray corruptArchive = readSampleBytes("matrices/npz.both6.npz");
        corruptArchive[200] = static_cast<char>(~corruptArchive[200]);
        const std::vector<std::pair<const char*, QByteArray>> cases{
            {"line 1: this print was shortened", readSampleBytes("matrices/edge_torch_truncated.mask32.txt")},
            {"np.save(", readSampleBytes("matrices/edge_numpy_truncated.mask32.txt")},
            {"is a pickle", readSampleBytes("matrices/torchsave.mask6.pt")},
            {"pickle can run code", "\x80\x04\x95"},
            {"object array", readSampleBytes("arrays/objects.npy")},
            {"the dtype “<c8”", readSampleBytes("arrays/complex.npy")},
            {"line 2 is ragged: a list has 1 items where the first has 2", "[[1, 0],\n [1]]"},
            {"expected a list, but found a number", "[[1, 0], 1]"},
            {"list 2 has 3 items", "[1, 0]\n[1, 1, 1]"},
            {"line 2 is truncated", "tensor([[1, 0],\n [1, 1"},
            {"“null” is not a number", "[[0, null]]"},
            {"“None” is not a number", "[None, 1]\n[1, 1]\n[0, 1]"},
            {"line 1 is truncated", "tensor([1, 0, 1"},
            {"too many items", '[' + QByteArray("[1],\n").repeated(20'000)},
            {"x.float() if x.dtype == torch.bfloat16", "\x80\x02}"},
            {"empty cell", "[[1,,0]]"},
            {"empty list", "[[]]"},
            {"more than 16 deep", QByteArray(5'000, '[') + "1"},
            {"is code", "torch.tensor([[1, 0], [1, 1]]).T"},
            {"code is never run", "torch.triu(torch.tensor([[1, 1], [1, 1]]))"},
            {"computes a matrix", "np.array([[0, 1], [0, 0]]) * -1e9"},
            {"declares the shape [6, 6]", readSampleBytes("matrices/npy.mask6.npy").chopped(1)},
            {"declares the shape [4000000000, 4000000000]", createNpyHeader("<f4", 4'000'000'000, 4'000'000'000)},
            {"header declares 118 bytes", createNpyHeader("<f4", 1, 1).left(40)},
            {"is empty", createNpyHeader("<f4", 0, 3)},
            {"limit is 16,384", createNpyHeader("|b1", 1, 20'000) + QByteArray(20'000, 0)},
            {"no valid central directory", readSampleBytes("matrices/npz.both6.npz").left(300)},
            {"checksum", corruptArchive},
            {"above the limit of 1 GiB", readSampleBytes("arrays/too_large.npz")},
            {"truncated: tensor", readSampleBytes("matrices/safetensors.mask6.safetensors").chopped(9)}};
        for (const auto& [expectedError, bytes] : cases)
            QTest::newRow(expectedError) << bytes;
    }
    void parseBytesRejectsInvalidInput() {
        QFETCH(QByteArray, bytes);
        CHECK_THROWS_MESSAGE(QTest::currentDataTag(), parseMatrix(bytes));
    }
};

QTEST_GUILESS_MAIN(MatrixFileTest)
#include "matrix_file_test.moc"
