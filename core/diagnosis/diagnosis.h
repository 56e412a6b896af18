#pragma once

#include "core/diagnosis/pattern_inference.h"
#include "core/formats/strided_matrix.h"

namespace maskscope {

/// The attention function that receives the mask, which determines how its values are interpreted.
enum class TargetApi : std::uint8_t { Unspecified, Sdpa, Mha, Flex, Hf, Keras, Jax, Flax };
/// In the order of `TargetApi`.
inline const QStringList targetApiNames{"none", "sdpa", "mha", "flex", "hf", "keras", "jax", "flax"};

enum class Interpretation : std::uint8_t { Keep, Block, Additive, Weights };
/// In the order of `Interpretation`.
inline const QStringList interpretationNames{"keep", "block", "additive", "weights"};

using SharedMask = std::shared_ptr<const Mask>;

inline SharedMask shareMask(Mask mask) {
    return std::make_shared<const Mask>(std::move(mask));
}

struct Finding {
    QString code;
    QString message;  ///< one sentence
    QString fix;      ///< one line of Python
    SharedMask cells; ///< the cells that the finding applies to
};

struct Diagnosis {
    Interpretation interpretation = Interpretation::Keep;
    QStringList notes;        ///< how the matrix was interpreted; never empty
    Index sequenceIndex = -1; ///< the diagnosed row, if the matrix is batch × keys
    SharedMask visible;
    SharedMask expected;
    bool isPatternKnown = true;         ///< false for weights that are all NaN
    std::optional<MaskPattern> pattern; ///< of `visible`
    std::vector<Finding> findings;      ///< causes first, then their effects

    /// A description of `visible`.
    [[nodiscard]] QString formatDescription() const;
};

/// Compares a mask, masked scores or attention weights with `expected`. Throws Error.
Diagnosis diagnoseMask(const StridedMatrix& matrix, TargetApi api = TargetApi::Unspecified,
                       const MaskRule& expected = {}, const CancelToken& cancel = {});

} // namespace maskscope
