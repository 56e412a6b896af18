cmake_minimum_required(VERSION 4.4)
project(Example LANGUAGES CXX)

if(MASKSCOPE_URL)
    include(FetchContent)
    FetchContent_Declare(Maskscope GIT_REPOSITORY ${MASKSCOPE_URL} GIT_TAG ${MASKSCOPE_COMMIT})
    FetchContent_MakeAvailable(Maskscope)
else()
    find_package(Maskscope 0.1 REQUIRED)
endif()

add_executable(example main.cpp)
target_link_libraries(example PRIVATE Maskscope::core)
