#include "app/lessons/grading.h"
#include "app/views/registry.h"
#include "core/formats/number_text.h"

namespace maskscope {

std::optional<Answer> computeStepAnswer(const Frame& frame, const LessonState& lesson) {
    return lesson.getQuestion().and_then([&](const Question& question) {
        return computeAnswer(question.typeId, frame, lesson.getStep()->snapshot.display);
    });
}

std::optional<bool> gradeResponse(const Answer& answer, const QuizResponse& response) {
    if (!answer.isKnown)
        return std::nullopt;
    if (answer.number) {
        const QString text = response.number.trimmed();
        if (text.isEmpty())
            return std::nullopt;
        const std::optional<double> value = parseNumber(text.section(u'%', 0, 0).toStdString());
        return value && std::abs(*value / (text.endsWith(u'%') ? 100 : 1) - *answer.number) <= answer.tolerance;
    }
    if (!answer.choices.isEmpty())
        return response.choiceIndex == noIndex ? std::nullopt
                                               : std::optional(response.choiceIndex == answer.correctChoiceIndex);
    return response.cells.empty() ? std::nullopt : std::optional(response.cells == answer.cells);
}

QuestionOverlay computeQuestionOverlay(const Frame& frame, const LessonState& lesson) {
    QuestionOverlay overlay;
    overlay.isUnanswered = lesson.hasUnansweredQuestion();
    const std::optional<Question> question = lesson.getQuestion();
    if (!question || getQuestionType(question->typeId).kind != QuestionType::Kind::Cells)
        return overlay;
    overlay.acceptsCells = overlay.isUnanswered;
    if (overlay.isUnanswered)
        overlay.concealedCell = lesson.getStep()->snapshot.display.selectedCell;
    else
        overlay.correctCells =
            computeStepAnswer(frame, lesson).transform([](const Answer& answer) { return answer.cells; });
    return overlay;
}

} // namespace maskscope
