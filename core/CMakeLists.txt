find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy 1.0 REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/resources/packaging/library)
find_package(MaskscopeZip REQUIRED)

maskscope_add_library(maskscope_core)
add_library(Maskscope::core ALIAS maskscope_core)
target_compile_features(maskscope_core PUBLIC cxx_std_23)
target_include_directories(maskscope_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(maskscope_core PUBLIC Eigen3::Eigen Qt6::Core hwy::hwy PRIVATE MaskscopeZip::zip)
target_precompile_headers(maskscope_core PRIVATE <Eigen/Core> <QCoreApplication> <QJsonObject> <functional> <map>)

# The kernels keep vectors in arrays, which scalable ones forbid, and gain nothing from SSSE3 or AVX3_DL.
set(untuned "HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
set_source_files_properties(kernels/simd_multiply.cpp kernels/simd_rows.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(${untuned})")

# A linker drops unreferenced members of a static library, so the resources are an object that every user links.
# The target form of qt_add_resources does that too, but only for projects that have themselves found Qt.
set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${resources} ${resources}/grammars/* ${resources}/models/builtin/*)
list(TRANSFORM embedded REPLACE ".+" "<file alias=\"\\0\">${resources}/\\0</file>")
list(JOIN embedded "\n" embedded)
file(CONFIGURE OUTPUT maskscope_data.qrc CONTENT "<RCC><qresource>\n@embedded@\n</qresource></RCC>\n" @ONLY)
qt_add_resources(data_source ${CMAKE_CURRENT_BINARY_DIR}/maskscope_data.qrc OPTIONS --no-compress)
add_library(maskscope_data OBJECT ${data_source})
target_link_libraries(maskscope_data PRIVATE Qt6::Core)
target_link_libraries(maskscope_core INTERFACE maskscope_data $<TARGET_OBJECTS:$<TARGET_NAME:maskscope_data>>)
