#pragma once

#include "core/mask/mask.h"

#include <any>
#include <functional>

namespace maskscope {

class FieldVisitor;
struct Scene;

/// A user's file that a scene holds. Scenes share imports by pointer, so `data` identifies it.
struct ImportInfo {
    const void* data;
    QString name;
    bool isReferenced = true; ///< false for an imported mask that its rule's expression does not name
};
/// Returns whether to remove the import.
using ImportFilter = std::function<bool(const ImportInfo&)>;
/// If it removes a mask that the expression names, `rule` becomes `defaultRule`.
void filterRuleImport(MaskRule& rule, const ImportFilter& shouldRemove, const MaskRule& defaultRule = {});

/// The base of a view's settings (undoable, evaluated) and of its options (only repainted). A subclass is a plain
/// value with a defaulted operator==.
struct ViewData {
    virtual ~ViewData() = default;
    /// Names each saved member once, for both reading and writing: `field("key", member);`.
    virtual void visitFields(FieldVisitor& field) = 0;

    // The rest apply only to settings.

    /// Throws Error for a value that is out of range.
    virtual void validate() const {}
    /// Drops what belongs to the previous model, such as token ids.
    virtual void resetForModelChange() {}
    /// Passes every import that it holds to the filter.
    virtual void filterImports(const ImportFilter& /*shouldRemove*/) {}
    /// Called after reading, to fill in what an older file lacks.
    virtual void migrateFields(const Scene& /*scene*/) {}

    bool operator==(const ViewData&) const = default;
};

/// At most one value of each ViewData subclass. A value that was never set equals its default.
class ViewDataMap {
public:
    template <std::derived_from<ViewData> Data>
    static ViewDataMap create() {
        ViewDataMap map;
        map.edit<Data>();
        return map;
    }

    template <std::derived_from<ViewData> Data>
    [[nodiscard]] const Data& get() const {
        static const Data defaults;
        const Entry* entry = findEntry(typeid(Data));
        return entry != nullptr ? std::any_cast<const Data&>(entry->value) : defaults;
    }

    template <std::derived_from<ViewData> Data>
    Data& edit() {
        static_assert(!std::is_same_v<decltype(&Data::operator==), decltype(&ViewData::operator==)>,
                      "Without its own operator==, an edit of Data would go unnoticed.");
        for (Entry& entry : entries_)
            if (auto* data = std::any_cast<Data>(&entry.value))
                return *data;
        entries_.push_back({Data(), [](std::any& value) -> ViewData* { return std::any_cast<Data>(&value); },
                            [](const ViewDataMap& a, const ViewDataMap& b) { return a.get<Data>() == b.get<Data>(); }});
        return edit<Data>();
    }

    /// Valid until the map is assigned to.
    std::vector<ViewData*> listValues();
    /// Appends the values of `other`, whose types must be new to this map.
    void addValues(const ViewDataMap& other);
    /// This map's types, each with its value from `other` if that has one.
    [[nodiscard]] ViewDataMap withValuesFrom(const ViewDataMap& other) const;
    bool operator==(const ViewDataMap& other) const;

private:
    struct Entry {
        std::any value;
        ViewData* (*getBase)(std::any& value);
        bool (*areValuesEqual)(const ViewDataMap&, const ViewDataMap&);
    };

    [[nodiscard]] const Entry* findEntry(const std::type_info& type) const;

    std::vector<Entry> entries_;
};

} // namespace maskscope
