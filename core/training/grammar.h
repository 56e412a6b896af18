#pragma once

#include "core/base/random.h"

#include <QStringList>

#include <vector>

namespace maskscope {

/// Samples sentences from one of the probabilistic grammars in resources/grammars, whose first lines explain the
/// notation.
class Grammar {
public:
    struct Derivation {
        std::vector<Index> words;         ///< indices into `getWords()`
        double negativeLogLikelihood = 0; ///< −ln of the probability of this derivation
    };

    /// Throws Error.
    explicit Grammar(const QString& text);

    [[nodiscard]] const QStringList& getWords() const { return words_; }
    [[nodiscard]] Derivation sampleDerivation(Random& random) const;

private:
    static constexpr Index noIndex = -1;
    struct Symbol {
        std::vector<Index> forms; ///< a word and its related forms; empty for a reference to a rule
        Index rule = noIndex;
        Index role = noIndex; ///< references with one role share their choice
        Index form = 0;
    };
    struct Alternative {
        double weight = 1;
        std::vector<Symbol> symbols;
    };
    /// Per role, the alternative that it is bound to in the current derivation.
    using RoleBindings = std::vector<const Alternative*>;

    Alternative parseAlternative(const QString& text);
    void expandRule(const Symbol& reference, Random& random, RoleBindings& bindings, Derivation& derivation) const;

    QStringList words_;
    QStringList ruleNames_;
    QStringList roleNames_;
    std::vector<std::vector<Alternative>> rules_;
};

} // namespace maskscope
