#include "core/training/corpus.h"

#include "core/base/error.h"
#include "core/formats/files.h"
#include "core/training/grammar.h"

#include <ranges>

namespace maskscope {
namespace {

constexpr Index validationSetSize = 128;

TokenIds insertSpecialToken(TokenIds tokens, const TrainingConfig& config, TokenId specialToken) {
    tokens.insert(config.prependSpecialToken ? tokens.begin() : tokens.end(), specialToken);
    return tokens;
}

} // namespace

Corpus Corpus::fromGrammar(const TrainingConfig& config) {
    const auto grammar =
        std::make_shared<const Grammar>(QString::fromUtf8(readFile(config.grammarPath, maxCorpusBytes)));
    // A word has a space before it, except at the start of a sequence.
    QStringList innerWords;
    for (const QString& word : grammar->getWords())
        innerWords.append(word[0].isLetter() ? u' ' + word : word);
    const QStringList initialWords = config.prependSpecialToken ? innerWords : grammar->getWords();

    Corpus corpus;
    corpus.tokenizer = trainTokenizer(innerWords + initialWords, maxTokenId, config.specialToken);
    const auto encodeWords = [&](const QStringList& words) {
        TokenIds tokens;
        for (const QString& word : words)
            tokens.push_back(corpus.tokenizer->encodeWithoutSpecialTokens(word).at(0));
        return tokens;
    };
    const auto tokenize = [config, specialToken = corpus.getSpecialToken(), innerTokens = encodeWords(innerWords),
                           initialTokens = encodeWords(initialWords)](const Grammar::Derivation& derivation) {
        TokenIds tokens;
        for (const Index word : derivation.words)
            tokens.push_back(tokens.empty() ? initialTokens[word] : innerTokens[word]);
        tokens = insertSpecialToken(std::move(tokens), config, specialToken);
        tokens.resize(std::min(std::ssize(tokens), config.maxPositions));
        return tokens;
    };
    corpus.sampleSequence = [grammar, tokenize](Random& random) { return tokenize(grammar->sampleDerivation(random)); };

    Random random(0, ~0U); // a stream that no training run uses
    double negativeLogLikelihood = 0;
    double targetCount = 0;
    for (Index index = 0; index < validationSetSize; ++index) {
        const Grammar::Derivation derivation = grammar->sampleDerivation(random);
        corpus.validationSet.push_back(tokenize(derivation));
        negativeLogLikelihood += derivation.negativeLogLikelihood;
        targetCount += static_cast<double>(corpus.validationSet.back().size() - 1);
        corpus.maxSequenceLength = std::max(corpus.maxSequenceLength, std::ssize(corpus.validationSet.back()));
    }
    if (config.unambiguousGrammar)
        corpus.entropyLowerBound = negativeLogLikelihood / targetCount;
    else
        corpus.maxSequenceLength = config.maxPositions;
    return corpus;
}

Corpus Corpus::fromText(const TrainingConfig& config, const QString& text, const CancelToken& cancel) {
    QStringList lines;
    for (const QString& line : QString(text).replace(u'\r', u'\n').split(u'\n'))
        if (!line.trimmed().isEmpty())
            lines.append(line.trimmed());

    Corpus corpus;
    corpus.tokenizer = trainTokenizer(lines, config.textVocabSize, config.specialToken, cancel);
    std::vector<TokenIds> sequences;
    const QString activity = tr("Tokenizing the corpus");
    for (qsizetype lineIndex = 0; lineIndex < lines.size(); ++lineIndex) {
        cancel.reportProgress(activity, lineIndex, lines.size());
        const TokenIds tokens = corpus.tokenizer->encodeWithoutSpecialTokens(lines.at(lineIndex), cancel);
        for (const auto chunk : tokens | std::views::chunk(config.maxPositions - 1)) {
            sequences.push_back(insertSpecialToken(std::ranges::to<TokenIds>(chunk), config, corpus.getSpecialToken()));
            corpus.maxSequenceLength = std::max(corpus.maxSequenceLength, std::ssize(sequences.back()));
        }
    }
    if (sequences.size() < 2)
        throwError("The corpus is too short: it needs at least two lines, one for training and one for validation.");

    const Index stride =
        std::max(std::min<Index>(10, std::ssize(sequences)), std::ssize(sequences) / validationSetSize);
    const auto trainingSet = std::make_shared<std::vector<TokenIds>>();
    for (Index index = 0; index < std::ssize(sequences); ++index) {
        std::vector<TokenIds>& split = index % stride == stride - 1 ? corpus.validationSet : *trainingSet;
        split.push_back(std::move(sequences[index]));
    }
    corpus.sampleSequence = [trainingSet](Random& random) {
        return (*trainingSet)[random.nextIndex(std::ssize(*trainingSet))];
    };
    return corpus;
}

} // namespace maskscope
