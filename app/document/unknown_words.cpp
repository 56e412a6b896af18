#include "app/document/unknown_words.h"

#include "core/formats/files.h"
#include "core/training/grammar.h"
#include "core/training/training_config.h"

namespace maskscope {

std::vector<Range> findUnknownWords(const QStringList& labels) {
    static const QSet<QString> knownWords = [] {
        const Grammar grammar(readTextFile(builtinTrainingConfig.grammarPath));
        QSet<QString> words(grammar.getWords().begin(), grammar.getWords().end());
        return words << QString(builtinTrainingConfig.specialToken) << QString();
    }();
    const auto continuesWord = [&](Index index) {
        const QString& label = labels[index];
        const bool isKnownPunctuation = knownWords.contains(label) && !label.isEmpty() && !label[0].isLetter();
        return !label.isEmpty() && !label[0].isSpace() && !isKnownPunctuation && !labels[index - 1].endsWith(u'\n');
    };
    std::vector<Range> unknownWords;
    for (Range word; word.end < labels.size(); word.begin = word.end) {
        do
            ++word.end;
        while (word.end < labels.size() && continuesWord(word.end));
        if (!knownWords.contains(labels.sliced(word.begin, word.size()).join(QString()).trimmed()))
            unknownWords.push_back(word);
    }
    return unknownWords;
}

} // namespace maskscope
