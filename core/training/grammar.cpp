#include "core/training/grammar.h"

#include "core/base/error.h"

#include <QRegularExpression>

#include <algorithm>

namespace maskscope {
namespace {

Index internName(QStringList& names, const QString& name) {
    if (!names.contains(name))
        names.append(name);
    return names.indexOf(name);
}

} // namespace

Grammar::Grammar(const QString& text) : ruleNames_{"story"} {
    Index rule = 0;
    for (const QString& line : text.split(u'\n')) {
        if (line.trimmed().isEmpty() || line.startsWith(u'#'))
            continue;
        if (line.contains(u'='))
            rule = internName(ruleNames_, line.section(u'=', 0, 0).trimmed());
        for (const QString& source : line.section(u'=', -1).trimmed().split(u'|', Qt::SkipEmptyParts)) {
            const Alternative alternative = parseAlternative(source);
            rules_.resize(ruleNames_.size());
            rules_[rule].push_back(alternative);
        }
    }
    rules_.resize(ruleNames_.size());
    for (qsizetype index = 0; index < ruleNames_.size(); ++index)
        if (rules_[index].empty())
            throwError("The grammar has no rule called %1.", quoteText(ruleNames_[index]));
}

Grammar::Alternative Grammar::parseAlternative(const QString& text) {
    static const QRegularExpression reference(QStringLiteral(R"(^\{(\w+)(?::(\w+))?(?:\.(\d))?\}$)"));
    Alternative alternative;
    for (const QString& item : text.split(u' ', Qt::SkipEmptyParts)) {
        if (item.endsWith(u'*')) {
            alternative.weight = item.chopped(1).toDouble();
        } else if (const auto match = reference.match(item); match.hasMatch()) {
            Symbol& symbol = alternative.symbols.emplace_back();
            symbol.rule = internName(ruleNames_, match.captured(1));
            symbol.form = match.captured(3).toInt();
            if (match.hasCaptured(2))
                symbol.role = internName(roleNames_, match.captured(1) + u':' + match.captured(2));
        } else if (item != u"_") {
            Symbol& symbol = alternative.symbols.emplace_back();
            for (const QString& form : item.split(u'/'))
                symbol.forms.push_back(internName(words_, form));
        }
    }
    return alternative;
}

Grammar::Derivation Grammar::sampleDerivation(Random& random) const {
    Derivation derivation;
    RoleBindings bindings(roleNames_.size(), nullptr);
    expandRule({.forms = {}, .rule = 0}, random, bindings, derivation);
    return derivation;
}

void Grammar::expandRule(const Symbol& reference, Random& random, RoleBindings& bindings,
                         Derivation& derivation) const {
    const Alternative* chosen = reference.role == noIndex ? nullptr : bindings[reference.role];
    if (chosen == nullptr) {
        const auto getWeight = [&](const Alternative& alternative) {
            const bool isBound = reference.role != noIndex && std::ranges::contains(bindings, &alternative);
            return isBound ? 0 : alternative.weight;
        };
        double total = 0;
        for (const Alternative& alternative : rules_[reference.rule])
            total += getWeight(alternative);
        double remaining = random.nextUniform() * total;
        chosen = rules_[reference.rule].data();
        while ((remaining -= getWeight(*chosen)) >= 0 && chosen != &rules_[reference.rule].back())
            ++chosen;
        derivation.negativeLogLikelihood += std::log(total / chosen->weight);
        if (reference.role != noIndex)
            bindings[reference.role] = chosen;
    }
    for (const Symbol& symbol : chosen->symbols) {
        if (symbol.forms.empty())
            expandRule(symbol, random, bindings, derivation);
        else
            derivation.words.push_back(symbol.forms.at(reference.form));
    }
}

} // namespace maskscope
