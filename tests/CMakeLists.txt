find_package(Qt6 6.4 REQUIRED COMPONENTS Test)

# The core's suites link only the core.
set(core_support support/checks.cpp support/token_labels.cpp)
add_library(maskscope_core_support STATIC ${core_support})
target_link_libraries(maskscope_core_support PUBLIC maskscope_core Qt6::Test)
target_compile_definitions(maskscope_core_support PUBLIC MASKSCOPE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_precompile_headers(maskscope_core_support PRIVATE <Eigen/Core> <QTest> <QJsonObject>)
if(NOT MSVC)
    # Tests spend their time in the libraries, so optimizing them would only slow the build.
    target_compile_options(maskscope_core_support PUBLIC -O0)
endif()

file(GLOB app_support CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} support/*.cpp)
list(REMOVE_ITEM app_support ${core_support})
add_library(maskscope_app_support STATIC ${app_support})
target_link_libraries(maskscope_app_support PUBLIC maskscope_core_support maskscope_app)
target_compile_definitions(maskscope_app_support PUBLIC MASKSCOPE_PROGRAM="$<TARGET_FILE:maskscope>")
target_precompile_headers(maskscope_app_support PRIVATE <Eigen/Core> <QFuture> <QJsonObject> <QMainWindow> <QPainter>
    <QTest> <QUndoStack> <any> <expected> <ranges> <set> <stop_token>)
add_dependencies(maskscope_app_support maskscope)

function(maskscope_add_suites support)
    file(GLOB suites CONFIGURE_DEPENDS ${ARGN})
    foreach(source IN LISTS suites)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        set_target_properties(${name} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        target_link_libraries(${name} PRIVATE ${support})
        target_precompile_headers(${name} REUSE_FROM ${support})
        add_test(NAME ${name} COMMAND ${name})
        # No display, and none of the user's settings, models or proxies.
        set(home ${CMAKE_CURRENT_BINARY_DIR}/home/${name})
        set_tests_properties(${name} PROPERTIES TIMEOUT 3000 ENVIRONMENT
            "QT_QPA_PLATFORM=offscreen;QTEST_FUNCTION_TIMEOUT=3000000;QT_FONT_DPI=96;XDG_CONFIG_HOME=${home};XDG_DATA_HOME=${home};HF_HOME=${home};HF_HUB_CACHE=;HF_HUB_OFFLINE=1")
    endforeach()
endfunction()

maskscope_add_suites(maskscope_core_support core/*_test.cpp)
maskscope_add_suites(maskscope_app_support app/*_test.cpp stress/*_test.cpp)
target_sources(stress_test PRIVATE stress/tsan_annotations.cpp)

add_executable(maskscope_bench bench/bench.cpp)
target_link_libraries(maskscope_bench PRIVATE maskscope_app)
target_precompile_headers(maskscope_bench REUSE_FROM maskscope_app)

if(MASKSCOPE_FUZZ)
    file(GLOB targets CONFIGURE_DEPENDS fuzz/*_fuzz.cpp)
    foreach(source IN LISTS targets)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE maskscope_app)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
endif()
