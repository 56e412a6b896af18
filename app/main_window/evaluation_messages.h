#pragma once

#include "app/widgets/banners.h"

namespace maskscope {

/// Shows why the scene has no frame while its evaluation has failed or is cancelled, with buttons to recover.
class EvaluationBanner : public TextBanner {
public:
    EvaluationBanner(EditorContext editor, QWidget* parent);
};

/// Reports, once each, the warnings that need an evaluated frame, for as long as `owner` lives.
void connectFrameNotes(EditorContext editor, QObject* owner);

} // namespace maskscope
