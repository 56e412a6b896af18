#include "core/mask/presets.h"

#include "core/base/translation.h"

#include <QRegularExpression>

namespace maskscope {

QString Preset::formatExpression() const {
    QString text = pattern;
    for (const Parameter& parameter : parameters)
        text = text.arg(parameter.value);
    return text;
}

bool Preset::tryParseParameters(const QString& text) {
    static const QRegularExpression escapedPlaceholder(QStringLiteral(R"(\\%\d)"));
    const QString regexSource = QRegularExpression::escape(pattern).replace(escapedPlaceholder, R"((\d{1,6}))");
    const QRegularExpressionMatch match =
        QRegularExpression(QRegularExpression::anchoredPattern(regexSource)).match(text.trimmed());
    for (int index = 0; match.hasMatch() && index < std::ssize(parameters); ++index) {
        parameters[index].value = match.captured(index + 1).toInt();
        parameters[index].maxValue = std::max(parameters[index].maxValue, parameters[index].value);
    }
    return match.hasMatch();
}

std::vector<Preset> createMaskPresets(Index tokenCount) {
    const Index maxValue = std::max<Index>(tokenCount, 3);
    const Index third = std::max<Index>(2, tokenCount / 3);
    const Index quarter = std::max<Index>(2, tokenCount / 4);
    const Index sixteenth = std::max<Index>(1, tokenCount / 16);
    return {
        Preset(tr("Causal"), tr("GPT, Llama and every other left-to-right model."), "tril"),
        Preset(tr("Anti-causal"), tr("Right-to-left models, or a transposed mask."), "triu"),
        Preset(tr("Bidirectional"), tr("Encoders such as BERT, which do not generate."), "none"),
        Preset(tr("Sliding window"), tr("Mistral 7B, and the local layers of Gemma."), "window(%1)",
               {{tr("width"), 1, maxValue, third}}),
        Preset(tr("Window with sinks"), tr("StreamingLLM keeps the first tokens in view."),
               "window(%1) | (tril & k < %2)",
               {{tr("width"), 1, maxValue, quarter}, {tr("sinks"), 0, maxValue, sixteenth}}),
        Preset(tr("Dilated"), tr("Sparse Transformer reaches far with few keys."), "tril & (q - k) % %1 == 0",
               {{tr("stride"), 1, maxValue, std::max<Index>(2, sixteenth)}}),
        Preset(tr("Prefix-LM"), tr("PaliGemma reads its prompt in both directions."), "prefix(%1)",
               {{tr("prefix"), 0, maxValue, std::max<Index>(2, tokenCount / 2)}}),
        Preset(tr("Block-causal"), tr("Streaming speech and video, a chunk at a time."), "blocks(%1)",
               {{tr("block"), 1, maxValue, quarter}}),
        Preset(tr("Packed documents"), tr("Training on several texts in one sequence."), "tril & documents(%1, %2)",
               {{tr("first"), 1, maxValue, third}, {tr("second"), 1, maxValue, quarter}}),
        Preset(tr("Left padding"), tr("Batched generation. Padded rows see nothing."), "tril & pad(%1, 0)",
               {{tr("padding"), 0, maxValue, quarter}}),
        Preset(tr("Right padding"), tr("Batched training on texts of unequal length."), "tril & pad(0, %1)",
               {{tr("padding"), 0, maxValue, quarter}}),
    };
}

} // namespace maskscope
