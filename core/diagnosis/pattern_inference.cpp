#include "core/diagnosis/pattern_inference.h"

#include "core/base/limits.h"
#include "core/diagnosis/mask_operations.h"
#include "core/formats/number_text.h"

#include <numeric>
#include <ranges>

namespace maskscope {
namespace {

using namespace Qt::StringLiterals;

constexpr std::size_t maxDocumentCount = 64;

/// Whether there are more than three `lengths` and all are equal, except that the last may be shorter.
bool areUniformLengths(std::span<const Index> lengths) {
    return lengths.size() > 3 && lengths.back() <= lengths[0] &&
           std::ranges::count(lengths.first(lengths.size() - 1), lengths[0]) == std::ssize(lengths) - 1;
}

QStringList formatBandTerms(const MaskPattern& pattern) {
    const auto& [lookahead, lookback, sinkCount] = std::tie(pattern.lookahead, pattern.lookback, pattern.sinkCount);
    if (lookback && lookahead == 0 && *lookback >= 0)
        return {sinkCount ? u"(window(%1) | (tril & k < %2))"_s.arg(*lookback + 1).arg(*sinkCount)
                          : u"window(%1)"_s.arg(*lookback + 1)};
    if (lookback && lookahead == lookback && *lookback > 0 && !sinkCount)
        return {u"abs(q - k) <= %1"_s.arg(*lookback)};
    QStringList terms;
    if (lookahead)
        terms.append(Triangle{.isLower = true, .offset = *lookahead}.toString());
    if (lookback) {
        const QString triu = Triangle{.isLower = false, .offset = -*lookback}.toString();
        terms.append(sinkCount ? u"(%1 | k < %2)"_s.arg(triu).arg(*sinkCount) : triu);
    }
    return terms;
}

QString describeLookahead(Index lookahead) {
    if (lookahead == 0)
        return tr("causal");
    if (lookahead == -1)
        return tr("causal without the diagonal");
    return lookahead > 0 ? translateText("causal plus %1 ahead", lookahead)
                         : translateText("only keys %1 or more back", -lookahead);
}

QString describeLookback(Index lookback) {
    if (lookback == 0)
        return tr("anti-causal");
    if (lookback == -1)
        return tr("anti-causal without the diagonal");
    return lookback > 0 ? translateText("at most %1 back", lookback)
                        : translateText("only keys %1 or more ahead", -lookback);
}

QStringList describeBand(std::optional<Index> lookahead, std::optional<Index> lookback) {
    if (lookahead && lookahead == lookback && *lookahead > 0)
        return {translateText("bidirectional, %1 to each side", *lookahead)};
    QStringList descriptions;
    if (lookahead)
        descriptions << describeLookahead(*lookahead);
    if (lookback)
        descriptions << (lookahead == 0 ? translateText("window of %1", *lookback + 1) : describeLookback(*lookback));
    return descriptions;
}

/// Infers the tightest value of each term that the mask satisfies, then removes the redundant terms.
class PatternFinder {
public:
    explicit PatternFinder(const Mask& mask) : mask_(mask) {
        for (Index row = 0; row < mask.getQueryCount(); ++row)
            if (const Range visibleKeys = mask.getVisibleKeyRange({row, row + 1}); visibleKeys.size() > 0)
                rows_.push_back({row, mask.getQueryPosition(row), visibleKeys});
    }

    std::optional<MaskPattern> findPattern() {
        if (rows_.empty())
            return std::nullopt;
        inferBounds();
        inferDocuments();
        inferSparseTerms();
        if (!isExact(pattern_))
            return std::nullopt;
        // The least informative terms are removed first.
        for (const auto term : {&MaskPattern::firstQuery, &MaskPattern::lastQuery, &MaskPattern::stride,
                                &MaskPattern::blockSize, &MaskPattern::prefixLength})
            dropIfImplied([=](MaskPattern& pattern) { (pattern.*term).reset(); });
        dropIfImplied([](MaskPattern& pattern) { pattern.documentLengths.clear(); });
        dropIfImplied([](MaskPattern& pattern) { pattern.lookback = pattern.sinkCount = std::nullopt; });
        for (const auto term : {&MaskPattern::padRight, &MaskPattern::padLeft, &MaskPattern::lookahead})
            dropIfImplied([=](MaskPattern& pattern) { (pattern.*term).reset(); });
        return pattern_;
    }

private:
    struct Row {
        Index index;
        Index query;
        Range visibleKeys;
    };

    [[nodiscard]] bool isExact(const MaskPattern& pattern) const { return pattern.createMask(mask_) == mask_; }

    void dropIfImplied(const std::function<void(MaskPattern&)>& drop) {
        MaskPattern reduced = pattern_;
        drop(reduced);
        if (reduced.formatExpression() != pattern_.formatExpression() && isExact(reduced))
            pattern_ = reduced;
    }

    void addIfSatisfied(const std::function<void(MaskPattern&)>& add) {
        MaskPattern extended = pattern_;
        add(extended);
        if (isSubset(mask_, extended.createMask(mask_)))
            pattern_ = extended;
    }

    void inferBounds() {
        Index lookahead = -2 * maxTokens;
        Index lookback = -2 * maxTokens;
        for (const Row& row : rows_) {
            lookahead = std::max(lookahead, row.visibleKeys.end - 1 - row.query);
            lookback = std::max(lookback, row.query - row.visibleKeys.begin);
            if (row.visibleKeys.end - 1 > row.query)
                pattern_.prefixLength = std::max(pattern_.prefixLength.value_or(0), row.visibleKeys.end);
        }
        pattern_.lookahead = lookahead;
        pattern_.lookback = lookback;
        const Range keys = mask_.getVisibleKeyRange({0, mask_.getQueryCount()});
        if (keys.begin > 0)
            pattern_.padLeft = keys.begin;
        if (keys.end < mask_.getKeyCount())
            pattern_.padRight = mask_.getKeyCount() - keys.end;
        if (rows_.front().index > 0)
            pattern_.firstQuery = rows_.front().query;
        if (rows_.back().index + 1 < mask_.getQueryCount())
            pattern_.lastQuery = rows_.back().query;
    }

    /// A document starts at a key that no row reads across. With a KV cache the earlier rows are absent, so
    /// only a key that is the first visible key of some row is a candidate.
    void inferDocuments() {
        std::vector<Index> crossingCounts(mask_.getKeyCount() + 1);
        std::vector<bool> isFirstVisibleKey(mask_.getKeyCount());
        for (const Row& row : rows_) {
            if (!Range{0, mask_.getKeyCount()}.contains(row.query))
                return;
            ++crossingCounts[std::min(row.query, row.visibleKeys.begin) + 1];
            --crossingCounts[std::max(row.query + 1, row.visibleKeys.end)];
            isFirstVisibleKey[row.visibleKeys.begin] = true;
        }
        std::partial_sum(crossingCounts.begin(), crossingCounts.end(), crossingCounts.begin());
        std::vector<Index> lengths;
        Index start = 0;
        for (Index key = pattern_.padLeft.value_or(0) + 1; key < mask_.getKeyCount(); ++key)
            if (crossingCounts[key] == 0 && isFirstVisibleKey[key])
                lengths.push_back(key - std::exchange(start, key));
        lengths.push_back(mask_.getKeyCount() - start);
        if (lengths.size() > 1 && (lengths.size() <= maxDocumentCount || areUniformLengths(lengths)))
            pattern_.documentLengths = lengths;
    }

    void inferSparseTerms() {
        if (const Index lookahead = pattern_.lookahead.value_or(0); lookahead > 0)
            addIfSatisfied([=](MaskPattern& pattern) { pattern.blockSize = lookahead + 1; });

        // The stride and the sinks are inferred from the last row that has the maximum lookback.
        const Row& row = *std::ranges::find_if(rows_ | std::views::reverse, [this](const Row& candidate) {
            return candidate.query - candidate.visibleKeys.begin == pattern_.lookback;
        });
        Index stride = 0;
        for (Index key = row.visibleKeys.begin; key < row.visibleKeys.end; ++key)
            if (mask_.isVisible(row.index, key))
                stride = std::gcd(stride, row.query - key);
        if (stride > 1)
            addIfSatisfied([=](MaskPattern& pattern) { pattern.stride = stride; });

        const auto findKey = [&](Index key, bool isVisible) {
            while (key < row.visibleKeys.end && mask_.isVisible(row.index, key) != isVisible)
                ++key;
            return key;
        };
        const Index gapBegin = findKey(row.visibleKeys.begin, /*isVisible=*/false);
        const Range gap{gapBegin, findKey(gapBegin, /*isVisible=*/true)};
        if (gap.size() > 0 && !pattern_.stride)
            addIfSatisfied([&](MaskPattern& pattern) {
                pattern.sinkCount = gap.begin;
                pattern.lookback = row.query - gap.end;
            });
    }

    const Mask& mask_;
    std::vector<Row> rows_; ///< those with a visible key
    MaskPattern pattern_;
};

} // namespace

QString MaskPattern::formatExpression() const {
    QStringList terms = formatBandTerms(*this);
    if (prefixLength)
        terms.append(u"prefix(%1)"_s.arg(*prefixLength));
    if (blockSize)
        terms.append(u"blocks(%1)"_s.arg(*blockSize));
    if (stride)
        terms.append(u"(q - k) % %1 == 0"_s.arg(*stride));
    if (!documentLengths.empty())
        terms.append(areUniformLengths(documentLengths) ? u"q // %1 == k // %1"_s.arg(documentLengths[0])
                                                        : "documents(" + joinIntegers(documentLengths) + u')');
    if (padLeft || padRight)
        terms.append(u"pad(%1, %2)"_s.arg(padLeft.value_or(0)).arg(padRight.value_or(0)));
    if (firstQuery)
        terms.append(u"q >= %1"_s.arg(*firstQuery));
    if (lastQuery)
        terms.append(u"q <= %1"_s.arg(*lastQuery));
    if (terms.isEmpty())
        return isInverted ? "~none" : "none";
    const bool isParenthesized = terms.size() == 1 && terms[0].startsWith(u'(') && terms[0].endsWith(u')');
    const QString text = isParenthesized ? terms[0].mid(1).chopped(1) : terms.join(" & ");
    return isInverted ? "~(" + text + u')' : text;
}

QString MaskPattern::formatDescription() const {
    QStringList descriptions = describeBand(lookahead, lookback);
    if (prefixLength)
        descriptions.append(translateText("causal after a prefix of %1", *prefixLength));
    if (blockSize)
        descriptions.append(translateText("block-causal in blocks of %1", *blockSize));
    if (descriptions.isEmpty())
        descriptions.append(tr("bidirectional"));
    if (sinkCount)
        descriptions.append(formatCount("%n attention sinks", "1 attention sink", *sinkCount - padLeft.value_or(0)));
    if (stride)
        descriptions.append(translateText("dilated by %1", *stride));
    if (areUniformLengths(documentLengths))
        descriptions.append(translateText("%1 documents of %2 tokens", documentLengths.size(), documentLengths[0]));
    else if (documentLengths.size() > 6)
        descriptions.append(translateText("%1 documents", documentLengths.size()));
    else if (!documentLengths.empty())
        descriptions.append(translateText("documents of %1 tokens", joinIntegers(documentLengths)));
    if (padLeft)
        descriptions.append(formatCount("%n padding tokens on the left", "1 padding token on the left", *padLeft));
    if (padRight)
        descriptions.append(formatCount("%n padding tokens on the right", "1 padding token on the right", *padRight));
    if (firstQuery)
        descriptions.append(translateText("nothing visible before query %1", *firstQuery));
    if (lastQuery)
        descriptions.append(translateText("nothing visible after query %1", *lastQuery));
    if (!isInverted)
        return descriptions.join(", ");
    return formatExpression() == u"~none" ? tr("nothing is visible")
                                          : translateText("the inverse of: %1", descriptions.join(", "));
}

Mask MaskPattern::createMask(const Mask& reference) const {
    return createMaskLike(reference, formatExpression());
}

std::optional<MaskPattern> inferMaskPattern(const Mask& mask) {
    if (auto pattern = PatternFinder(mask).findPattern())
        return pattern;
    const Mask hidden = ~mask;
    auto pattern = PatternFinder(hidden).findPattern();
    // An inverted pattern that also needs query bounds is too complex to be a useful description.
    if (!pattern || pattern->firstQuery || pattern->lastQuery)
        return std::nullopt;
    pattern->isInverted = true;
    return pattern;
}

} // namespace maskscope
