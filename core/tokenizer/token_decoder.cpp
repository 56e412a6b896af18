#include "core/tokenizer/token_decoder.h"

#include "core/base/translation.h"
#include "core/tokenizer/byte_level.h"

#include <QStringDecoder>

namespace maskscope {
namespace {

QString fromUtf8KeepingBom(QByteArrayView bytes) {
    return QStringDecoder(QStringDecoder::Utf8,
                          QStringDecoder::Flag::Stateless | QStringDecoder::Flag::ConvertInitialBom)(bytes);
}

/// The byte length of the UTF-8 character at the start of `bytes`; 0 if there is no complete one.
qsizetype getUtf8CharacterLength(QByteArrayView bytes) {
    for (qsizetype length = 1; length <= std::min<qsizetype>(4, bytes.size()); ++length)
        if (bytes.first(length).isValidUtf8())
            return length;
    return 0;
}

} // namespace

QByteArray TokenDecoder::getTokenBytes(TokenId token) const {
    return addedTokens_.contains(token) ? addedTokens_[token].toUtf8() : decodeByteLevel(vocabulary_.value(token));
}

QString TokenDecoder::decodeTokens(std::span<const TokenId> tokens) const {
    QByteArray bytes;
    for (const TokenId token : tokens)
        bytes += getTokenBytes(token);
    return fromUtf8KeepingBom(bytes);
}

QString TokenDecoder::formatLabel(TokenId token) const {
    const QByteArray bytes = getTokenBytes(token);
    if (bytes.isEmpty())
        return translateText("‹id %1›", token);
    QString text;
    bool isInHexRun = false;
    for (qsizetype index = 0; index < bytes.size();) {
        const qsizetype length = getUtf8CharacterLength(QByteArrayView(bytes).sliced(index));
        const QString hex = QString::fromLatin1(bytes.mid(index, 1).toHex().toUpper());
        if (length > 0)
            text += fromUtf8KeepingBom(bytes.mid(index, length));
        else
            text = (isInHexRun ? text.chopped(1) + u' ' : text + u'‹') + hex + u'›';
        isInHexRun = length == 0;
        index += std::max<qsizetype>(length, 1);
    }
    return text;
}

qsizetype TokenDecoder::size() const {
    return std::max<qsizetype>(vocabulary_.size(), addedTokens_.isEmpty() ? 0 : addedTokens_.lastKey() + 1);
}

} // namespace maskscope
