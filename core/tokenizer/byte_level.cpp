#include "core/tokenizer/byte_level.h"

namespace maskscope {
namespace {

/// Indexed by byte. Printable Latin-1 bytes map to themselves; the others map to the code points from 256 on, in order.
const QString& getByteAlphabet() {
    static const QString alphabet = [] {
        QString characters;
        for (char16_t byte = 0, nextCodePoint = 256; byte < 256; ++byte) {
            const bool printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
            characters += QChar(printable ? byte : nextCodePoint++);
        }
        return characters;
    }();
    return alphabet;
}

} // namespace

QString encodeByteLevel(const QByteArray& bytes) {
    QString encoded;
    for (const char byte : bytes)
        encoded += getByteAlphabet()[static_cast<unsigned char>(byte)];
    return encoded;
}

QByteArray decodeByteLevel(const QString& encoded) {
    QByteArray bytes;
    for (const QChar character : encoded) {
        const qsizetype byte = getByteAlphabet().indexOf(character);
        if (byte < 0)
            return encoded.toUtf8();
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

} // namespace maskscope
