#pragma once

#include "app/document/enum_names.h"
#include "app/document/field_visitor.h"
#include "app/document/saved_data.h"
#include "core/formats/number_text.h"

namespace maskscope {

/// Values that are StoredByReference go into the array `data`, so that the steps of a lesson share them.
class SceneWriter {
public:
    SceneWriter(const SceneSchema& schema, const QDir& directory, StoreDataEntry storeEntry)
        : schema_(schema), directory_(directory), storeEntry_(std::move(storeEntry)) {}

    template <typename Value>
    void visitField(const char* key, const Value& value) {
        const QJsonValue json = writeValue(value);
        object[QLatin1String(key)] = json;
    }

    QJsonObject object;
    QJsonArray data;

private:
    static QJsonValue writeValue(const QString& text) { return text; }
    static QJsonValue writeValue(const QStringList& texts) { return QJsonArray::fromStringList(texts); }
    static QJsonValue writeValue(const Expression& expression) { return expression.getText(); }
    static QJsonValue writeValue(bool flag) { return flag; }
    static QJsonValue writeValue(const ChoiceField& choice) { return choice.value; }
    static QJsonValue writeValue(float value) { return toJsonNumber(value); }
    static QJsonValue writeValue(const Cell& cell) {
        return cell.row < 0 ? QJsonValue() : QJsonArray{qint64{cell.row}, qint64{cell.key}};
    }
    static QJsonValue writeValue(const QRectF& rect) {
        return QJsonArray{rect.x(), rect.y(), rect.width(), rect.height()};
    }

    QJsonValue writeValue(const ModelNameField& model) {
        if (model.name == QLatin1String(builtinModelName) || !QFileInfo(model.name).isDir())
            return model.name;
        const QString absolutePath = QDir(model.name).absolutePath();
        const QString relativePath = directory_.relativeFilePath(absolutePath);
        const bool isInside = !relativePath.startsWith(u"..") && QDir::isRelativePath(relativePath);
        return isInside ? "./" + relativePath : absolutePath;
    }

    static QJsonValue writeValue(const std::map<Cell, bool>& cellOverrides) {
        QJsonArray cells;
        for (const auto& [cell, visible] : cellOverrides)
            cells.append(QJsonArray{qint64{cell.row}, qint64{cell.key}, visible});
        return cells;
    }

    template <typename Value>
    QJsonValue writeValue(const std::optional<Value>& value) {
        return value ? writeValue(*value) : QJsonValue();
    }

    template <typename Value>
    QJsonValue writeValue(const std::vector<Value>& values) {
        QJsonArray array;
        for (const Value& value : values)
            array.append(writeValue(value));
        return array;
    }

    template <typename Value>
    QJsonValue writeValue(const std::shared_ptr<const Value>& value) {
        if (!value)
            return {};
        if constexpr (StoredByReference<Value>) {
            const auto [entry, isNew] = dataIndices_.emplace(value.get(), data.size());
            if (isNew)
                data.append(storeEntry_ ? storeEntry_(value, [&] { return toJson(*value); }) : toJson(*value));
            return entry->second;
        } else {
            return writeValue(*value);
        }
    }

    template <typename Value>
    QJsonValue writeValue(const Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            return getEnumName(value);
        } else if constexpr (std::is_integral_v<Value>) {
            return qint64{value};
        } else {
            const QJsonObject parentObject = std::exchange(object, {});
            Value copy = value;
            FieldVisitor visitor{this, schema_};
            visitFields(visitor, copy);
            return std::exchange(object, parentObject);
        }
    }

    const SceneSchema& schema_;
    QDir directory_;
    StoreDataEntry storeEntry_;
    std::map<const void*, qint64> dataIndices_;
};

} // namespace maskscope
