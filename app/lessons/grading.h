#pragma once

#include "app/document/lesson.h"
#include "app/views/question.h"

namespace maskscope {

/// Unset if the current step has no question, or the frame's view does not offer its type.
std::optional<Answer> computeStepAnswer(const Frame& frame, const LessonState& lesson);
/// Whether `response` is correct; unset if it is empty, or the answer is not known.
std::optional<bool> gradeResponse(const Answer& answer, const QuizResponse& response);
QuestionOverlay computeQuestionOverlay(const Frame& frame, const LessonState& lesson);

} // namespace maskscope
