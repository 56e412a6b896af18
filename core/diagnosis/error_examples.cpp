#include "core/diagnosis/error_examples.h"

#include "core/attention/attention.h"
#include "core/base/random.h"

namespace maskscope {

std::vector<MaskErrorExample> createErrorExamples(Index tokenCount) {
    using enum TargetApi;
    const auto scores = std::make_shared<const Matrix>(Random(1).nextNormalMatrix(tokenCount, tokenCount));
    const auto getMask = [&](const QString& expression) {
        return Attention(Scores::fromMatrix(scores), {Expression(expression)}).compute(Stage::Mask);
    };
    const auto getWeights = [&](const QString& expression, const MaskingConfig& config = {}) {
        return Attention(Scores::fromMatrix(scores), {Expression(expression)}, config).compute(Stage::Weights);
    };
    std::vector<MaskErrorExample> examples;
    const auto addExample = [&](const QString& code, const QString& name, const Matrix& values,
                                DType dtype = DType::Float, TargetApi api = Unspecified,
                                const QString& expected = "tril") {
        examples.push_back({code, StridedMatrix::fromMatrix(values, name, dtype), api, expected});
    };
    constexpr float minFloat = std::numeric_limits<float>::lowest();
    const Matrix tril = getMask("tril");
    const Matrix future = getMask("triu(1)");
    const QString leftPadded = "tril & pad(2, 0)";
    const Index half = tokenCount / 2;

    addExample("inverted", tr("A block mask given to SDPA"), future, DType::Bool, Sdpa);
    addExample("transposed", tr("Queries and keys swapped"), getMask("triu"), DType::Bool, Sdpa);
    addExample("diagonal-hidden", tr("triu with no offset as a block mask"), getMask("triu"), DType::Bool, Mha);
    addExample("added-zero-one", tr("A float mask of 0 and 1"), tril, DType::Float, Sdpa);
    addExample("weak-fill", tr("Hidden scores set to 0"), getWeights("tril", {MaskingMethod::Fill, 0}));
    addExample("nan", tr("A mask times −∞"), future * minusInfinity, DType::Float, Sdpa);
    addExample("not-renormalized", tr("Masked after the softmax"), getWeights("tril", {MaskingMethod::After}));
    addExample("wrong-axis", tr("Softmax down the columns"), getWeights("triu").transpose());
    addExample("empty-row", tr("Padding on the left"), getMask(leftPadded), DType::Bool, Sdpa, leftPadded);
    addExample("overflow", tr("Two additive masks summed"), future * minFloat + getMask("k < 2") * minFloat,
               DType::Float, Sdpa, leftPadded);
    addExample("padding-on-rows", tr("Padding broadcast over rows"), getMask("tril & q >= 2"), DType::Bool, Sdpa,
               leftPadded);
    addExample("misaligned", tr("is_causal with a cache"), tril.topRows(half), DType::Bool, Sdpa);
    const QString window = "window(%1)";
    addExample("window-off-by-one", tr("A window one too wide"), getMask(window.arg(half + 1)), DType::Bool, Sdpa,
               window.arg(half));
    addExample("document-leak", tr("Packed documents, plain mask"), tril, DType::Bool, Sdpa,
               QStringLiteral("tril & documents(%1, %2)").arg(half).arg(tokenCount - half));
    addExample("wrong-dtype", tr("A mask of integers"), tril, DType::Integer, Sdpa);
    addExample("mixed-encoding", tr("1, 0 and −1e9 in one mask"), tril - 1e9F * getMask("k == n - 1 & k > q"),
               DType::Float, Sdpa);
    return examples;
}

const MaskErrorExample& getErrorExample(const QString& code) {
    static const std::vector<MaskErrorExample> examples = createErrorExamples();
    const auto example = std::ranges::find(examples, code, &MaskErrorExample::code);
    if (example == examples.end())
        throwError("No example exists for the finding code %1.", quoteText(code));
    return *example;
}

} // namespace maskscope
