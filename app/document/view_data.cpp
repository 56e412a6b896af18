#include "app/document/view_data.h"
#include "core/base/translation.h"

#include <algorithm>

namespace maskscope {

void filterRuleImport(MaskRule& rule, const ImportFilter& shouldRemove, const MaskRule& defaultRule) {
    if (!rule.imported || !shouldRemove({rule.imported.get(), tr("an imported mask"), rule.usesImported()}))
        return;
    if (rule.usesImported())
        rule = defaultRule;
    rule.imported = nullptr;
}

const ViewDataMap::Entry* ViewDataMap::findEntry(const std::type_info& type) const {
    const auto entry = std::ranges::find_if(entries_, [&](const Entry& other) { return other.value.type() == type; });
    return entry != entries_.end() ? &*entry : nullptr;
}

std::vector<ViewData*> ViewDataMap::listValues() {
    std::vector<ViewData*> values;
    values.reserve(entries_.size());
    for (Entry& entry : entries_)
        values.push_back(entry.getBase(entry.value));
    return values;
}

void ViewDataMap::addValues(const ViewDataMap& other) {
    entries_.append_range(other.entries_);
}

ViewDataMap ViewDataMap::withValuesFrom(const ViewDataMap& other) const {
    ViewDataMap result = *this;
    for (Entry& entry : result.entries_)
        if (const Entry* otherEntry = other.findEntry(entry.value.type()))
            entry = *otherEntry;
    return result;
}

bool ViewDataMap::operator==(const ViewDataMap& other) const {
    const auto isEqual = [&](const Entry& entry) { return entry.areValuesEqual(*this, other); };
    return std::ranges::all_of(entries_, isEqual) && std::ranges::all_of(other.entries_, isEqual);
}

} // namespace maskscope
