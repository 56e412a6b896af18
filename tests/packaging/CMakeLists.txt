# The example in docs/library.md, built here too so that it is tested and linted with the rest.
add_executable(library_example consumer/main.cpp)
set_target_properties(library_example PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(library_example PRIVATE Maskscope::core)
add_test(NAME library_example COMMAND library_example)
