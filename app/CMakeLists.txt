# tests/core/dependency_test.cpp enforces which directory may include which.
maskscope_add_library(maskscope_app)
target_link_libraries(maskscope_app PUBLIC maskscope_core Qt6::Network Qt6::Svg Qt6::Widgets)
set_target_properties(maskscope_app PROPERTIES AUTOMOC ON)
target_compile_definitions(maskscope_app PUBLIC MASKSCOPE_VERSION="${PROJECT_VERSION}"
    MASKSCOPE_DESKTOP_ID="${MASKSCOPE_DESKTOP_ID}")
target_precompile_headers(maskscope_app PRIVATE <Eigen/Core> <QApplication> <QBoxLayout> <QDir> <QFuture> <QJsonArray>
    <QJsonObject> <QLabel> <QLineEdit> <QMenu> <QMouseEvent> <QPainter> <QPainterPath> <QPushButton>
    <QRegularExpression> <QSlider> <QTimer> <QUndoStack> <QVariantAnimation> <any> <expected> <functional> <map>
    <ranges> <set> <stop_token>)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB lessons CONFIGURE_DEPENDS ${resources}/lessons/*.maskscope)
qt_add_resources(maskscope_app maskscope_window PREFIX / BASE ${resources}
    FILES ${resources}/window.qss ${resources}/icons/maskscope.png ${lessons})

add_executable(maskscope main.cpp)
target_link_libraries(maskscope PRIVATE maskscope_app)
