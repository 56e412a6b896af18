#pragma once

#include <QString>

namespace maskscope {

// tokenizer.json encodes each byte as one printable character; a space is "Ġ".

QString encodeByteLevel(const QByteArray& bytes);
/// A string with a character that encodes no byte is treated as plain text.
QByteArray decodeByteLevel(const QString& encoded);

} // namespace maskscope
