#include "core/tokenizer/tokenizer.h"

#include <QHash>
#include <QJsonArray>
#include <QRegularExpression>

#include <algorithm>
#include <map>

namespace maskscope {
namespace {

/// The added_tokens of a tokenizer.json. It assigns ids as `add_tokens` of the tokenizers library does.
class AddedTokenList {
public:
    explicit AddedTokenList(const QJsonObject& tokenizer)
        : vocabulary_(tokenizer["model"]["vocab"].toObject()), tokens_(tokenizer["added_tokens"].toArray()),
          nextId_(vocabulary_.size()) {
        for (qsizetype index = 0; index < tokens_.size(); ++index) {
            indicesByContent_[tokens_.at(index)["content"].toString()] = index;
            nextId_ = std::max(nextId_, qint64{tokens_.at(index)["id"].toInt()} + 1);
        }
    }

    /// Adds `token`, or replaces the options of the token that has the same content.
    void setToken(QJsonObject token) {
        const QString content = token.value("content").toString();
        if (content.isEmpty())
            return;
        if (!token.contains("normalized"))
            token["normalized"] = !token.value("special").toBool();
        if (const qsizetype index = indicesByContent_.value(content, -1); index >= 0) {
            token["id"] = tokens_.at(index)["id"];
            tokens_[index] = token;
            return;
        }
        token["id"] = vocabulary_.contains(content) ? vocabulary_.value(content) : QJsonValue(nextId_++);
        indicesByContent_[content] = tokens_.size();
        tokens_.append(token);
    }

    /// `value` is a token's content, or an object with its content and options. An existing token is left unchanged.
    void addSpecialToken(const QJsonValue& value) {
        QJsonObject token = value.isObject() ? value.toObject() : QJsonObject{{"content", value}};
        token["special"] = true;
        if (!indicesByContent_.contains(token.value("content").toString()))
            setToken(token);
    }

    [[nodiscard]] const QJsonArray& getTokens() const { return tokens_; }

private:
    QJsonObject vocabulary_;
    QJsonArray tokens_;
    QHash<QString, qsizetype> indicesByContent_;
    qint64 nextId_;
};

/// In the order in which transformers adds them, which decides their ids.
QJsonArray listSpecialTokens(const QJsonObject& tokenizerConfig) {
    QStringList keys{"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"};
    keys += tokenizerConfig.keys().filter(QRegularExpression("_token$"));
    QJsonArray tokens;
    for (const QString& key : std::as_const(keys))
        tokens.append(tokenizerConfig[key]);

    const QJsonValue extraTokens = tokenizerConfig["extra_special_tokens"];
    for (const QJsonValue token : extraTokens.toObject())
        tokens.append(token);
    const bool hasExtraList = !extraTokens.toArray().isEmpty();
    for (const QJsonValue token : (hasExtraList ? extraTokens : tokenizerConfig["additional_special_tokens"]).toArray())
        tokens.append(token);
    return tokens;
}

QJsonObject setPrefixSpace(QJsonObject preTokenizer, bool addPrefixSpace) {
    if (preTokenizer.value("type") == "ByteLevel")
        preTokenizer["add_prefix_space"] = addPrefixSpace;
    if (preTokenizer.value("type") == "Sequence") {
        QJsonArray steps;
        for (const QJsonValue step : preTokenizer.value("pretokenizers").toArray())
            steps.append(setPrefixSpace(step.toObject(), addPrefixSpace));
        preTokenizer["pretokenizers"] = steps;
    }
    return preTokenizer;
}

} // namespace

QJsonObject applyTokenizerConfig(QJsonObject tokenizer, const QJsonObject& tokenizerConfig, const QString& className) {
    const QJsonObject decoder = tokenizerConfig["added_tokens_decoder"].toObject();
    std::map<qint64, QJsonObject> tokensById;
    for (const QString& id : decoder.keys())
        tokensById[id.toLongLong()] = decoder[id].toObject();

    AddedTokenList addedTokens(tokenizer);
    for (const auto& [id, token] : tokensById)
        addedTokens.setToken(token);
    for (const QJsonValue token : listSpecialTokens(tokenizerConfig))
        addedTokens.addSpecialToken(token);
    tokenizer["added_tokens"] = addedTokens.getTokens();

    // transformers' generic tokenizer classes ignore add_prefix_space; a model's own class applies it.
    static const QRegularExpression genericClass(
        R"(\A(PreTrainedTokenizer|TokenizersBackend|LlamaTokenizer)(Fast)?\z)");
    const QJsonObject preTokenizer = tokenizer.value("pre_tokenizer").toObject();
    if (!preTokenizer.isEmpty() && !genericClass.match(className).hasMatch())
        tokenizer["pre_tokenizer"] = setPrefixSpace(preTokenizer, tokenizerConfig["add_prefix_space"].toBool());
    return tokenizer;
}

} // namespace maskscope
