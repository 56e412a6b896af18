#pragma once

#include "app/document/snapshot.h"

namespace maskscope {

inline constexpr Index maxLessonStepCount = 500;

/// Its answer is computed from the scene each time, by the view's QuestionType of that id.
struct Question {
    QString typeId = QStringLiteral("non-zero-count");
    QString text = {}; ///< empty for the type's own wording

    bool operator==(const Question&) const = default;
};

struct LessonStep {
    Snapshot snapshot;
    QString note = {};
    std::optional<Question> question = {}; ///< about the snapshot's selected cell
    Index generatedTokenCount = 0;         ///< the tokens that the presenter generates before the next step
};

struct Lesson {
    QString title;
    std::vector<LessonStep> steps; ///< never empty
    bool isBuiltin = false;        ///< unchanged since it was shipped, so leaving it loses nothing
    QString nextLessonPath = {};   ///< the shipped lesson that follows, if any
};

/// The open lesson and the position in it. Nothing here is evaluated.
struct LessonState {
    std::shared_ptr<const Lesson> content = nullptr; ///< null outside a lesson
    Index stepIndex = 0;
    bool isAnswered = false;

    /// Null outside a lesson.
    [[nodiscard]] const LessonStep* getStep() const { return content ? &content->steps[stepIndex] : nullptr; }
    [[nodiscard]] std::optional<Question> getQuestion() const { return content ? getStep()->question : std::nullopt; }
    [[nodiscard]] bool hasUnansweredQuestion() const { return getQuestion() && !isAnswered; }
    bool operator==(const LessonState&) const = default;
};

} // namespace maskscope
