#pragma once

#include "app/views/common/playback.h"

namespace maskscope {

/// The current step's note and question, and the buttons that move through the lesson.
QWidget* createLessonCard(EditorContext editor, Playback& playback,
                          const std::function<void(const QString& path)>& startLesson);

} // namespace maskscope
