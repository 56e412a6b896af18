#pragma once

#include "app/document/enum_names.h"
#include "app/document/field_visitor.h"
#include "app/document/saved_data.h"
#include "core/base/limits.h"

namespace maskscope {

/// A field that is left out keeps its default. One that is unknown is rejected, since saving again would lose it.
class SceneReader {
public:
    SceneReader(const SceneSchema& schema, const QJsonObject& root, const QDir& directory, LoadDataEntry loadEntry)
        : schema_(schema), object_(root), data_(object_.take(u"data").toArray()), directory_(directory),
          loadEntry_(std::move(loadEntry)) {}

    template <typename Value>
    void visitField(const char* key, Value& value) {
        const QJsonValue json = object_.take(QLatin1String(key));
        path_.append(key);
        if (!json.isUndefined())
            readValue(json, value);
        path_.removeLast();
    }

    void rejectUnknownFields() const {
        if (!object_.isEmpty())
            throwError("the field %1 is unknown", quoteText((path_ + QStringList{object_.begin().key()}).join(u'.')));
    }

private:
    void requireValue(bool isValid, const QString& expected) const {
        if (!isValid)
            throwError("%1 must be %2", path_.join(u'.'), expected);
    }

    void readValue(const QJsonValue& json, QString& text) {
        requireValue(json.isString(), tr("text"));
        text = json.toString();
    }

    [[nodiscard]] qsizetype readChoiceIndex(const QJsonValue& json, const QStringList& choices) const {
        const qsizetype index = choices.indexOf(json.toString());
        requireValue(index >= 0, translateText("one of: %1", choices.join(", ")));
        return index;
    }

    void readValue(const QJsonValue& json, ChoiceField& field) {
        field.value = field.choices[readChoiceIndex(json, field.choices)];
    }

    void readValue(const QJsonValue& json, ModelNameField& model) {
        readValue(json, model.name);
        if (model.name.startsWith(u"./"))
            model.name = QDir::cleanPath(directory_.absoluteFilePath(model.name));
    }

    void readValue(const QJsonValue& json, Expression& expression) {
        requireValue(json.isString(), tr("text"));
        expression = Expression(json.toString());
    }

    void readValue(const QJsonValue& json, bool& flag) {
        requireValue(json.isBool(), tr("true or false"));
        flag = json.toBool();
    }

    void readValue(const QJsonValue& json, float& value) {
        value = parseJsonFloat(json).value_or(NAN);
        requireValue(value < -minusInfinity, tr("a number"));
    }

    void readValue(const QJsonValue& json, Cell& cell) {
        if (json.isNull())
            return;
        readValue(json[0], cell.row);
        readValue(json[1], cell.key);
    }

    void readValue(const QJsonValue& json, QRectF& rect) {
        rect = {json[0].toDouble(-1), json[1].toDouble(-1), json[2].toDouble(), json[3].toDouble()};
        requireValue(std::min(rect.width(), rect.height()) >= 1 &&
                         QRectF(0, 0, maxTokens + 1, maxTokens + 1).contains(rect),
                     tr("a rectangle within the matrix"));
    }

    void readValue(const QJsonValue& json, std::map<Cell, bool>& cellOverrides) {
        requireValue(json.isArray(), tr("a list"));
        for (const QJsonValue item : json.toArray()) {
            Cell cell;
            readValue(item, cell);
            readValue(item[2], cellOverrides[cell]);
        }
    }

    template <typename Value>
    void readValue(const QJsonValue& json, std::optional<Value>& value) {
        if (!json.isNull())
            readValue(json, value.emplace());
    }

    template <typename Value>
    void readValue(const QJsonValue& json, std::shared_ptr<const Value>& value) {
        if (json.isNull()) {
            value = nullptr;
        } else if constexpr (StoredByReference<Value>) {
            const qint64 index = json.toInteger(-1);
            requireValue(Range{0, data_.size()}.contains(index), tr("the index of an entry in data"));
            std::any& entry = loadedEntries_[index];
            if (!entry.has_value())
                entry = std::make_shared<const Value>(
                    fromJson<Value>(loadEntry_ ? loadEntry_(data_[index]) : data_[index].toObject()));
            requireValue(entry.type() == typeid(value), tr("the index of an entry of another type"));
            value = std::any_cast<std::shared_ptr<const Value>>(entry);
        } else {
            Value parsed;
            readValue(json, parsed);
            value = std::make_shared<const Value>(std::move(parsed));
        }
    }

    template <typename Value>
    void readValue(const QJsonValue& json, Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            value = static_cast<Value>(readChoiceIndex(json, enumNames<Value>));
        } else if constexpr (std::is_integral_v<Value>) {
            const qint64 number = json.toInteger(-1);
            requireValue(number >= 0 && number <= std::min<qint64>(std::numeric_limits<Value>::max(), UINT32_MAX),
                         tr("a non-negative integer"));
            value = static_cast<Value>(number);
        } else if constexpr (requires { value.emplace_back(); }) {
            requireValue(json.isArray(), tr("a list"));
            requireValue(!std::is_same_v<Value, std::vector<LessonStep>> || json.toArray().size() <= maxLessonStepCount,
                         translateText("a list of at most %1 entries", maxLessonStepCount));
            value.clear();
            for (const QJsonValue item : json.toArray())
                readValue(item, value.emplace_back());
        } else {
            requireValue(json.isObject(), tr("an object"));
            const QJsonObject parentObject = std::exchange(object_, json.toObject());
            FieldVisitor visitor{this, schema_};
            visitFields(visitor, value);
            rejectUnknownFields();
            object_ = parentObject;
        }
    }

    const SceneSchema& schema_;
    QJsonObject object_;
    QJsonArray data_;
    QDir directory_;
    LoadDataEntry loadEntry_;
    QStringList path_;
    std::map<qint64, std::any> loadedEntries_;
};

} // namespace maskscope
