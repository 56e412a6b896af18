#pragma once

#include "app/document/source.h"
#include "core/diagnosis/diagnosis.h"

#include <QJsonArray>
#include <QJsonObject>

namespace maskscope {

// The large values of a scene file, to and from JSON. The readers throw Error.

QJsonObject toJson(const Matrix& matrix);
QJsonObject toJson(const StridedMatrix& matrix);
QJsonObject toJson(const Mask& mask);
QJsonObject toJson(const QString& text);

template <typename Value>
concept StoredByReference = requires(const Value& value) { toJson(value); };

template <typename Value>
Value fromJson(const QJsonObject& json);
template <>
Matrix fromJson(const QJsonObject& json);
template <>
StridedMatrix fromJson(const QJsonObject& json);
template <>
Mask fromJson(const QJsonObject& json);
template <>
QString fromJson(const QJsonObject& json);

/// A number, or "-inf", "inf" or "nan". Otherwise nullopt.
std::optional<float> parseJsonFloat(const QJsonValue& json);

} // namespace maskscope
