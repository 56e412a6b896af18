#pragma once

#include "app/rendering/panel.h"

namespace maskscope {

/// A question as the class sees it, and its answer, computed from a frame.
struct Answer {
    QString question;    ///< the question type's own wording
    QString explanation; ///< the answer in a sentence

    // One of these three.
    std::optional<double> number = {};
    QStringList choices = {};
    std::set<Cell> cells = {};

    double tolerance = 0;
    Index correctChoiceIndex = noIndex;
    bool isKnown = true; ///< false while the numbers are incomplete, or NaN; `explanation` then says why
};

/// A question that a lesson step can ask about a view.
struct QuestionType {
    enum class Kind : std::uint8_t { Number, Choice, Cells };

    QString id; ///< the value of "measure" in files, so it never changes
    Kind kind;
    QString label; ///< in the lesson editor
    std::function<Answer(const PaintContext&)> computeAnswer;
};

/// The questions about the selected row of the frame's attention. With `hasCellGrid`, also those answered by clicks.
std::vector<QuestionType> listRowQuestionTypes(bool hasCellGrid);

Answer createCountAnswer(const QString& question, Index count, const QString& explanation);
Answer createChoiceAnswer(const QString& question, const QStringList& choices, Index correctIndex,
                          const QString& explanation);
Answer createYesNoAnswer(const QString& question, bool isYes, const QString& explanation);
Answer markAnswerUnknown(Answer answer, const QString& reason);

} // namespace maskscope
