# A plain install has the components `library` and `program`. Each package is `program` and a component of its own.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/maskscope) # Debian wants the package's name, in lower case
add_subdirectory(library)
if(NOT MASKSCOPE_APP)
    return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set_target_properties(maskscope PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS maskscope)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC PATTERN *.sh EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

# Debian 12 has no C++ run-time library as new as GCC 16's, so the program carries the parts that it uses.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_link_options(maskscope PRIVATE $<$<CONFIG:Release>:-static-libstdc++>)
endif()

add_subdirectory(desktop)
add_subdirectory(archive)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND gzip -9n \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_MANDIR}/man1/maskscope.1\")"
    COMPONENT deb EXCLUDE_FROM_ALL)
# A compiler from outside Debian may record its own library directory in the program.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND patchelf --remove-rpath \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/maskscope\")"
    COMPONENT deb EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME maskscope)
set(CPACK_PACKAGE_FILE_NAME maskscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/packages.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
