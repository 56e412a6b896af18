#pragma once

#include "app/views/registry.h"

namespace maskscope {

/// Like computeAnswer, but aborts the test if the frame's view has no question type `typeId`.
inline Answer requireAnswer(const QString& typeId, const Frame& frame, const DisplayState& display) {
    const std::optional<Answer> answer = computeAnswer(typeId, frame, display);
    if (!answer)
        qFatal("The view %s has no question type %s.", qPrintable(frame.view->id), qPrintable(typeId));
    return *answer;
}

} // namespace maskscope
