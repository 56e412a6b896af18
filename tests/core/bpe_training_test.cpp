#include "core/tokenizer/byte_level.h"
#include "core/training/corpus.h"
#include "tests/support/checks.h"

#include <algorithm>
#include <map>

using namespace maskscope;

namespace {

QString makeRandomWord(Random& random, const QString& alphabet, Index length) {
    QString word;
    while (word.size() < length)
        word += alphabet[random.nextIndex(alphabet.size())];
    return word;
}

/// The definition of the merges, for words of ASCII letters. It counts all pairs again before each merge.
QJsonArray computeMergesNaively(const QStringList& texts) {
    QStringList tokenStrings;
    for (int byte = 0; byte < 256; ++byte)
        tokenStrings.append(encodeByteLevel(QByteArray(1, static_cast<char>(byte))));
    QList<QStringList> words;
    for (const QString& text : texts)
        words.append(text.split("", Qt::SkipEmptyParts));

    for (QJsonArray merges;;) {
        std::map<std::pair<qsizetype, qsizetype>, int> counts;
        for (const QStringList& word : std::as_const(words))
            for (qsizetype index = 0; index + 1 < word.size(); ++index)
                ++counts[{tokenStrings.indexOf(word[index]), tokenStrings.indexOf(word[index + 1])}];
        if (counts.empty())
            return merges;
        const auto pair = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
        const QString left = tokenStrings[pair.first];
        const QString right = tokenStrings[pair.second];
        merges.append(left + u' ' + right);
        tokenStrings.append(left + right);
        for (QStringList& word : words)
            for (qsizetype index = 0; index + 1 < word.size(); ++index)
                if (word[index] == left && word[index + 1] == right)
                    word[index] += word.takeAt(index + 1);
    }
}

} // namespace

class BpeTrainingTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    /// Saved scenes hold token ids, so the order of equally frequent pairs matters too.
    void mergesMatchTheNaiveAlgorithm() {
        Random random(3);
        for (int trial = 0; trial < 60; ++trial) {
            const QString alphabet = QString("abcd").left(1 + trial % 4);
            QStringList words;
            while (words.size() < 12)
                words.append(makeRandomWord(random, alphabet, 1 + random.nextIndex(2 + trial / 2)));
            const auto tokenizer = trainTokenizer(words, maxTokenId, "<s>");
            QCOMPARE(tokenizer->getJson()["model"]["merges"].toArray(), computeMergesNaively(words));
        }
    }

    void tokenizerRoundTripsOneLongWord() {
        Random random(4);
        const QString word = makeRandomWord(random, "的一是不了人我在有他这中大来上", 100'000);
        const auto tokenizer = trainTokenizer({word}, 512, "<s>");
        QCOMPARE(tokenizer->size(), 512);
        const TokenIds tokens = tokenizer->encode(word);
        QCOMPARE_LT(std::ssize(tokens), word.size());
        QCOMPARE(tokenizer->decode(tokens), word);
    }

    void corpusReportsProgressAndIsCancellable() {
        std::stop_source stopSource;
        Progress lastProgress;
        const CancelToken cancel{stopSource.get_token(), [&](const Progress& progress) { lastProgress = progress; }};
        const Corpus corpus = Corpus::fromText(demoTrainingConfig, "a cat\na dog", cancel);
        QCOMPARE(lastProgress.activity, "Tokenizing the corpus");
        QCOMPARE(lastProgress.fraction, 0.5);
        stopSource.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, Corpus::fromText(demoTrainingConfig, "a cat\na dog", cancel));
        QVERIFY_THROWS_EXCEPTION(Cancelled, std::ignore = corpus.tokenizer->encodeWithoutSpecialTokens("cat", cancel));
    }
};

QTEST_GUILESS_MAIN(BpeTrainingTest)
#include "bpe_training_test.moc"
