#include "core/diagnosis/diagnosis_context.h"

namespace maskscope {
namespace {

constexpr auto transposeCode = "mask = mask.swapaxes(-1, -2)";

/// Whether `mask` is what `rule` gives with queries and keys swapped.
bool isTransposed(const Mask& mask, const MaskRule& rule) {
    const Mask original(rule, mask.getKeyCount(), mask.getQueryCount());
    if (original.countVisibleCells() != mask.countVisibleCells())
        return false;
    // Tiled by one word of keys, so that the 64 rows of `original` that a tile reads stay in the CPU cache.
    for (Index tileBegin = 0; tileBegin < mask.getKeyCount(); tileBegin += wordBits)
        for (Index row = 0; row < mask.getQueryCount(); ++row)
            for (Index key = tileBegin; key < std::min(tileBegin + wordBits, mask.getKeyCount()); ++key)
                if (mask.isVisible(row, key) != original.isVisible(key, row))
                    return false;
    return true;
}

/// Tests each cause independently, so that two causes that produce the same matrix are both reported.
class CauseFinder {
public:
    explicit CauseFinder(DiagnosisContext& context) : context_(context) {}

    void findAllCauses() {
        const bool transposed = findTransposed();
        const bool misaligned = findMisaligned();
        const bool inverted = findInverted(transposed || misaligned);
        const bool hidesDiagonal = diagonal_.countVisibleCells() > 0 && visibleDiagonalCount_ == 0;
        if (mismatches_ == diagonal_ ||
            (hidesDiagonal && !inverted && !misaligned && !transposed && actual_.countVisibleCells() > 0))
            context_.addFinding("diagonal-hidden", diagonal_,
                                tr("The diagonal is hidden, so no token reads itself, as when triu with "
                                   "offset 0 and not 1 is the block mask."));
        if (!transposed)
            findTransposedInverse();
        if (!inverted && !hidesDiagonal)
            findPaddedRows();
        if (inverted || transposed)
            return;
        if (const auto pattern = inferMaskPattern(expected_); pattern && !pattern->isInverted) {
            findWindowOffByOne(*pattern);
            findDocumentLeak(*pattern);
        }
    }

private:
    [[nodiscard]] bool isBooleanMask() const {
        return context_.isInterpretedAs(Interpretation::Keep) || context_.isInterpretedAs(Interpretation::Block);
    }

    bool findTransposed() {
        if (!isTransposed(actual_, context_.expectedRule))
            return false;
        const QString message =
            tr("Queries and keys are swapped: rows must be the tokens that read, and columns the tokens being read.");
        const bool canTranspose = context_.isSquare() && !context_.isInterpretedAs(Interpretation::Weights);
        context_.addFinding("transposed", mismatches_, message, canTranspose ? transposeCode : "");
        return true;
    }

    void findTransposedInverse() {
        if (context_.api != TargetApi::Unspecified || !isBooleanMask() ||
            !isTransposed(~actual_, context_.expectedRule))
            return;
        const QString message =
            tr("If 1 has the opposite meaning, the same matrix is the expected mask with queries and keys swapped.");
        context_.addFinding("transposed", ~mismatches_, message, transposeCode);
    }

    bool findMisaligned() {
        if (context_.isSquare() || actual_ != context_.createRealignedMask())
            return false;
        const QString message =
            context_.expectedRule.alignment == Alignment::BottomRight
                ? translateText("The diagonal starts at the top left, but with a cache the queries are the last %1 of "
                                "%2 tokens, so it must end at the bottom right.",
                                actual_.getQueryCount(), actual_.getKeyCount())
                : tr("The diagonal ends at the bottom right, but it is expected to start at the top left.");
        context_.addFinding("misaligned", mismatches_, message);
        return true;
    }

    /// Also accepts an inverse that matches two thirds of the cells, as when an inverted mask has padding too.
    bool findInverted(bool hasOtherCause) {
        const Index cellCount = context_.statistics.cellCount;
        const Index mismatchCount = mismatches_.countVisibleCells();
        const bool mostlyHidesDiagonal = 2 * visibleDiagonalCount_ < diagonal_.countVisibleCells();
        if (mismatchCount < cellCount && (hasOtherCause || 3 * mismatchCount < 2 * cellCount || !mostlyHidesDiagonal))
            return false;
        const QString fix = context_.matrix.dtype == DType::Bool ? "mask = ~mask" : "mask = mask == 0";
        context_.addFinding("inverted", mismatches_, describeInversion(), isBooleanMask() ? fix : "");
        return true;
    }

    [[nodiscard]] QString describeInversion() const {
        if (context_.isInterpretedAs(Interpretation::Keep))
            return translateText(
                "The mask is inverted: it marks the hidden cells, but %1 takes True, or anything but 0, as visible.",
                context_.getApiName());
        if (context_.isInterpretedAs(Interpretation::Block))
            return translateText("The mask is inverted: it marks the visible cells, but %1 takes True as hidden.",
                                 context_.getApiName());
        return tr("The mask is inverted: it hides the cells that should be visible, and shows the rest.");
    }

    /// Reports the empty rows whose own key is visible to another row.
    void findPaddedRows() {
        std::vector<Word> usedKeys(getWordCount(actual_.getKeyCount()));
        Index lastNonEmptyRow = -1;
        for (Index row = 0; row < actual_.getQueryCount(); ++row) {
            std::ranges::transform(usedKeys, actual_.getRow(row), usedKeys.begin(), std::bit_or());
            if (actual_.countVisibleKeys(row) > 0)
                lastNonEmptyRow = row;
        }
        // Under a causal mask, no row is left to read the keys of right padding.
        const bool mayPadRight = lastNonEmptyRow >= 0 && isCausal(actual_);
        const Mask paddedRows = context_.selectRows([&](Index row) {
            const Index key = actual_.getQueryPosition(row);
            const bool isRightPadding = mayPadRight && row > lastNonEmptyRow && expected_.countVisibleKeys(row) > 0;
            return actual_.countVisibleKeys(row) == 0 && Range{0, actual_.getKeyCount()}.contains(key) &&
                   (getBit(usedKeys, key) || isRightPadding);
        });
        if (const auto firstCell = findFirstCell(paddedRows)) {
            const QString message = translateText("Row %1 is wholly hidden, as when the padding vector is broadcast "
                                                  "over rows; padding must hide columns.",
                                                  firstCell->row);
            const bool expectsPadding = context_.expectedRule.expression.getRoot().containsOp(Op::Pad);
            context_.addFinding("padding-on-rows", paddedRows, message,
                                expectsPadding ? "" : "keep = causal & is_token[None, :]  # not is_token[:, None]");
        }
    }

    void findWindowOffByOne(const MaskPattern& pattern) {
        if (!pattern.lookback || !pattern.lookahead)
            return;
        const bool isSymmetric = pattern.lookahead == pattern.lookback && *pattern.lookahead > 0;
        for (const Index delta : {1, -1}) {
            MaskPattern resized = pattern;
            resized.lookback = *pattern.lookback + delta;
            resized.lookahead = *pattern.lookahead + (isSymmetric ? delta : 0);
            if (resized.createMask(actual_) == actual_)
                context_.addFinding("window-off-by-one", mismatches_,
                                    translateText("The window reaches %1 back where %2 is expected: some APIs count "
                                                  "the token itself in a window's size, and others do not.",
                                                  *pattern.lookback + delta, *pattern.lookback));
        }
    }

    void findDocumentLeak(const MaskPattern& pattern) {
        MaskPattern documents;
        documents.documentLengths = pattern.documentLengths;
        if (const Mask leaks = actual_ - documents.createMask(actual_); leaks.countVisibleCells() > 0)
            context_.addFinding("document-leak", leaks,
                                tr("Tokens read other documents that are packed into the same sequence."));
    }

    DiagnosisContext& context_;
    const Mask& actual_ = *context_.intendedMask;
    const Mask& expected_ = context_.expected;
    Mask mismatches_ = computeSymmetricDifference(actual_, expected_);
    Mask diagonal_ = createMaskLike(actual_, "k == q") & expected_;
    Index visibleDiagonalCount_ = (diagonal_ & actual_).countVisibleCells();
};

} // namespace

void findCauses(DiagnosisContext& context) {
    if (*context.intendedMask != context.expected)
        CauseFinder(context).findAllCauses();
}

} // namespace maskscope
