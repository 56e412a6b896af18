#pragma once

#include "core/base/matrix.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

namespace maskscope {

/// A row of a mask: cell k is bit k % 64 of word k / 64.
using Word = std::uint64_t;
inline constexpr Index wordBits = 64;

constexpr Index getWordCount(Index bitCount) {
    return divideRoundingUp(bitCount, wordBits);
}

inline bool getBit(std::span<const Word> words, Index index) {
    return (words[index / wordBits] >> (index % wordBits) & 1U) != 0;
}

inline void setBit(std::span<Word> words, Index index, bool value) {
    const Word bit = Word{1} << (index % wordBits);
    words[index / wordBits] = value ? words[index / wordBits] | bit : words[index / wordBits] & ~bit;
}

/// The bits of word number `word` that lie in `range`.
inline Word getBitsInRange(Range range, Index word) {
    const auto getBitsBelow = [word](Index end) {
        const Index count = std::clamp<Index>(end - word * wordBits, 0, wordBits);
        return count == wordBits ? ~Word{0} : (Word{1} << count) - 1;
    };
    return getBitsBelow(range.end) & ~getBitsBelow(range.begin);
}

inline Index countBits(std::span<const Word> words, Range range) {
    Index count = 0;
    for (Index word = range.begin / wordBits; word < getWordCount(range.end); ++word) {
        const bool isInsideRange = word * wordBits >= range.begin && (word + 1) * wordBits <= range.end;
        const Word bits = isInsideRange ? words[word] : words[word] & getBitsInRange(range, word);
        // Without a popcount instruction, testing for the two most common words is faster.
        if (bits != 0)
            count += bits == ~Word{0} ? wordBits : std::popcount(bits);
    }
    return count;
}

} // namespace maskscope
