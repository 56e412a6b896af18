#include "core/formats/numpy.h"

#include "core/base/limits.h"
#include "core/base/memory.h"
#include "core/formats/number_text.h"

#include <QRegularExpression>
#include <QtEndian>

#include <zip.h>

namespace maskscope {
namespace {

/// Thrown for a valid array whose elements are not real numbers.
struct UnsupportedDtypeError : Error {
    UnsupportedDtypeError(const QString& message, bool isMetadata) : Error(message), isMetadata(isMetadata) {}

    bool isMetadata; ///< the elements are text or objects
};

ElementFormat parseNpyDescr(const QString& descr, const QString& name) {
    static const QRegularExpression numeric("^[<>|=]?(b1|[iu][1248]|f[248])$");
    static const QRegularExpression text(R"(^[<>|=]?[US]\d+$)");
    if (descr.endsWith(u'O'))
        throw UnsupportedDtypeError(
            translateText("%1 is an object array (dtype object), which is a pickle and is never opened. Save numbers: "
                          "np.save(\"mask.npy\", np.asarray(x, dtype=np.float32))",
                          name),
            /*isMetadata=*/true);
    const QString code = numeric.match(descr).captured(1);
    if (code.isEmpty())
        throw UnsupportedDtypeError(
            translateText("%1 has the dtype %2. Save it as bool, an integer, float16, float32 or float64.", name,
                          quoteText(descr)),
            text.match(descr).hasMatch());
    return {static_cast<ElementFormat::Type>(code[0].toLatin1()), code[1].digitValue(), descr[0] == u'>'};
}

bool isMatrixName(const QString& key) {
    static const QRegularExpression rolePattern(
        "(?i)mask|score|weight|attn|attention|embedding|^(q|k|v|query|queries|keys?|values?)$");
    return rolePattern.match(key).hasMatch();
}

QByteArray extractZipMember(zip_t* archive, const zip_stat_t& member, const QString& name) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive, member.index, 0), zip_fclose);
    if (!file)
        throwError("Cannot extract %1: %2.", name, zip_strerror(archive));
    QByteArray bytes(static_cast<qsizetype>(member.size), Qt::Uninitialized);
    // Reading past the end makes libzip verify the checksum.
    char trailingByte = 0;
    if (zip_fread(file.get(), bytes.data(), member.size) != bytes.size() ||
        zip_fread(file.get(), &trailingByte, 1) != 0)
        throwError("%1 is corrupt: it does not match the size and checksum in the zip directory.", name);
    return bytes;
}

} // namespace

void throwPickleUnsupported(const QString& name) {
    throwError("%1 is a pickle, as torch.save writes. A pickle can run code, so it is never opened. Save a .npy: %2",
               name, saveTensorCode);
}

NdArray parseNpy(const QByteArray& bytes, const QString& name) {
    if (!bytes.startsWith(npyMagic) || bytes.size() < 12)
        throwError("%1 is truncated, or is not a .npy file.", name);
    const int version = static_cast<unsigned char>(bytes[6]);
    if (version < 1 || version > 3)
        throwError("%1 has the .npy version %2; expected 1, 2 or 3.", name, version);
    const qint64 headerOffset = version == 1 ? 10 : 12;
    const qint64 headerLength = version == 1 ? qFromLittleEndian<quint16>(bytes.constData() + 8)
                                             : qFromLittleEndian<quint32>(bytes.constData() + 8);
    const qint64 dataOffset = headerOffset + headerLength;
    if (dataOffset > bytes.size())
        throwError("%1 is truncated: its header declares %2 bytes, and the file has %3.", name,
                   formatInteger(headerLength), formatInteger(bytes.size()));

    const QString header = QString::fromLatin1(bytes.constData() + headerOffset, std::min<qint64>(headerLength, 10'000))
                               .replace(u'"', u'\'');
    static const QRegularExpression descr(R"('descr'\s*:\s*'?([^']+))");
    static const QRegularExpression order(R"('fortran_order'\s*:\s*(True|False))");
    static const QRegularExpression sizes(R"('shape'\s*:\s*\(([\d\s,L]*)\))");
    for (const QRegularExpression* key : {&descr, &order, &sizes})
        if (!key->match(header).hasMatch())
            throwError("The header of %1 has no valid %2.", name, key->pattern().section(u'\'', 1, 1));
    const ElementFormat format = parseNpyDescr(descr.match(header).captured(1), name);

    Shape shape;
    qint64 requiredBytes = format.byteCount;
    bool isSizeValid = true;
    for (const QString& size :
         sizes.match(header).captured(1).remove(u'L').simplified().remove(u' ').split(u',', Qt::SkipEmptyParts)) {
        bool isValid = false;
        shape.append(size.toLongLong(&isValid));
        isSizeValid = isSizeValid && isValid && !qMulOverflow<qint64>(requiredBytes, shape.last(), &requiredBytes);
    }
    if (!isSizeValid || requiredBytes > bytes.size() - dataOffset)
        throwError("%1 is truncated: its header declares the shape %2, but only %3 bytes follow.", name,
                   formatShape(shape), formatInteger(bytes.size() - dataOffset));
    return {.shape = shape,
            .isFortranOrder = order.match(header).captured(1) == u"True",
            .storage = StridedMatrix::fromBytes(bytes, dataOffset, format, name)};
}

std::vector<NdArray> parseNpz(const QByteArray& bytes, const QString& name) {
    zip_source_t* source = zip_source_buffer_create(bytes.constData(), bytes.size(), 0, nullptr);
    const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(source, ZIP_RDONLY, nullptr),
                                                                 zip_discard);
    if (!archive) {
        zip_source_free(source);
        throwError("%1 is truncated or corrupt: it has a zip signature but no valid central directory.", name);
    }
    std::vector<zip_stat_t> members;
    double uncompressedBytes = 0;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
        zip_stat_t member;
        const QByteArrayView path = zip_stat_index(archive.get(), index, 0, &member) == 0 ? member.name : "";
        if (path.endsWith(".pkl"))
            throwPickleUnsupported(name);
        if (path.endsWith(".npy"))
            uncompressedBytes += static_cast<double>(members.emplace_back(member).size);
    }
    if (uncompressedBytes > maxMatrixFileBytes)
        throwError("%1 decompresses to %2, above the limit of 1 GiB.", name, formatByteSize(uncompressedBytes));

    std::vector<NdArray> arrays;
    QString errorMessage = translateText("%1 is an archive with no .npy array in it. Save a spreadsheet as CSV.", name);
    for (const zip_stat_t& member : members) {
        const QString key = QString::fromUtf8(member.name).chopped(4);
        const QString memberName = name + u':' + key;
        try {
            NdArray& array =
                arrays.emplace_back(parseNpy(extractZipMember(archive.get(), member, memberName), memberName));
            array.name = key;
            array.storage.name = name;
        } catch (const UnsupportedDtypeError& error) {
            errorMessage = error.getMessage();
            if (!error.isMetadata || isMatrixName(key))
                arrays.push_back({.name = key, .storage = {.name = name}, .dtypeError = errorMessage});
        }
    }
    if (arrays.empty())
        throw Error(errorMessage);
    return arrays;
}

QByteArray createNpyHeader(const char* descr, Index rowCount, Index columnCount) {
    const QString header = QString::asprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%td, %td), }", descr,
                                             rowCount, columnCount);
    // Version 1.0 and the header's length (118), which pads the preamble to 128 bytes.
    return npyMagic.toByteArray() + QByteArray("\x01\x00\x76\x00", 4) + header.toLatin1().leftJustified(117, ' ') +
           '\n';
}

} // namespace maskscope
