#include "core/tokenizer/tokenizer.h"

#include "core/base/error.h"
#include "core/tokenizer/bpe_model.h"

#include <QJsonArray>

namespace maskscope {
namespace {

std::shared_ptr<const TokenizerModel> createTokenizerModel(const QJsonObject& json) {
    if (json["type"].toString("BPE") == u"BPE" && json["vocab"].isObject() && json["merges"].isArray())
        return std::make_shared<BpeModel>(json);
    throwError("tokenizer.json has the model type %1; expected byte-level BPE.", quoteText(json["type"].toString("?")));
}

} // namespace

Tokenizer::Tokenizer(const QJsonObject& json, bool splitSpecialTokens)
    : json_(json), model_(createTokenizerModel(json["model"].toObject())), normalizer_(json["normalizer"]),
      preTokenizer_(json["pre_tokenizer"]), decoder_(model_->getVocabulary()) {
    if (!preTokenizer_.isByteLevel())
        throwError("tokenizer.json has no ByteLevel pre-tokenizer, which byte-level BPE requires.");
    for (const QJsonValue token : json["added_tokens"].toArray()) {
        const AddedToken added{.id = token["id"].toInt(-1),
                               .singleWord = token["single_word"].toBool(),
                               .stripLeft = token["lstrip"].toBool(),
                               .stripRight = token["rstrip"].toBool(),
                               .encodedAsText = splitSpecialTokens && token["special"].toBool()};
        QString content = token["content"].toString();
        if (content.isEmpty() || added.id < 0 || added.id > maxTokenId)
            throwError("tokenizer.json has an added token with empty content or an invalid id.");
        if (token["normalized"].toBool()) {
            content = normalizer_.normalizeText(content);
            normalizedAddedTokens_.addToken(content, added);
        } else {
            rawAddedTokens_.addToken(content, added);
        }
        decoder_.addToken(added.id, content);
    }
    readPostProcessor(json["post_processor"]);
}

void Tokenizer::readPostProcessor(const QJsonValue& json) {
    const QString type = json["type"].toString();
    if (type == u"Sequence") {
        for (const QJsonValue step : json["processors"].toArray())
            readPostProcessor(step);
    } else if (type == u"TemplateProcessing") {
        TokenIds* affix = &prefix_;
        for (const QJsonValue item : json["single"].toArray()) {
            if (item["Sequence"].isObject())
                affix = &suffix_;
            for (const QJsonValue id : json["special_tokens"][item["SpecialToken"]["id"].toString()]["ids"].toArray())
                affix->push_back(id.toInt());
        }
    } else if (json.isObject() && type != u"ByteLevel") {
        throwError("tokenizer.json uses the post-processor %1, which Maskscope does not implement.", quoteText(type));
    }
}

TokenIds Tokenizer::encodeWithoutSpecialTokens(const QString& text, const CancelToken& cancel) const {
    if (!text.isValidUtf16())
        throwError("The text is not valid Unicode.");
    TokenIds tokens;
    rawAddedTokens_.encode(text, tokens, [&](const QString& raw) {
        normalizedAddedTokens_.encode(normalizer_.normalizeText(raw), tokens, [&](const QString& normalized) {
            for (const QString& word : preTokenizer_.splitText(normalized, cancel))
                model_->encodeWord(word, tokens, cancel);
        });
    });
    return tokens;
}

TokenIds Tokenizer::encode(const QString& text) const {
    TokenIds tokens = prefix_;
    tokens.append_range(encodeWithoutSpecialTokens(text));
    tokens.append_range(suffix_);
    return tokens;
}

QStringList Tokenizer::getLabels(std::span<const TokenId> tokens) const {
    QStringList labels;
    for (const TokenId token : tokens)
        labels.append(getLabel(token));
    return labels;
}

} // namespace maskscope
