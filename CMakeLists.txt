cmake_minimum_required(VERSION 4.4)
project(Maskscope VERSION 0.1.0 DESCRIPTION "Shows what an attention mask does" LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CROSSCOMPILING AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "Maskscope requires GCC 16 or later, but ${CMAKE_CXX_COMPILER} is GCC "
        "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to GCC 16's g++, and delete the build directory ${CMAKE_BINARY_DIR}.")
endif()

option(MASKSCOPE_APP "Build the program; without it, only the core library" ${PROJECT_IS_TOP_LEVEL})
option(MASKSCOPE_TESTS "Build the tests and benchmarks" ${MASKSCOPE_APP})
option(MASKSCOPE_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(MASKSCOPE_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(MASKSCOPE_DESKTOP_ID maskscope) # Wayland finds the icon only if this is the name of the desktop file.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # There are no modules, and the scan would preprocess every file twice.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(MSVC)
    add_compile_options(/W3 /utf-8)
else()
    add_compile_options(-Wall -Wextra -Wpedantic)
endif()
add_compile_definitions(QT_NO_KEYWORDS QT_DISABLE_DEPRECATED_BEFORE=0x060400)

# A static library of every source below the current directory. Most compile time is Eigen's templates, so a unity
# build compiles each directory as one file.
function(maskscope_add_library target)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.h)
    list(REMOVE_ITEM sources main.cpp)
    add_library(${target} STATIC ${sources})
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH directory)
        string(MAKE_C_IDENTIFIER ${directory} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

find_package(Qt6 6.4 REQUIRED COMPONENTS Core)
add_subdirectory(core)
if(MASKSCOPE_APP)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Gui Widgets Network Svg)
    add_subdirectory(app)
endif()
if(MASKSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(tests/packaging)
endif()
if(MASKSCOPE_INSTALL)
    add_subdirectory(resources/packaging)
endif()
