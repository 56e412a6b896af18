include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/maskscope)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Maskscope)

set_target_properties(maskscope_core PROPERTIES EXPORT_NAME core)
install(TARGETS maskscope_core maskscope_data EXPORT MaskscopeTargets
    OBJECTS DESTINATION ${CMAKE_INSTALL_LIBDIR}/maskscope
    INCLUDES DESTINATION ${headers})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/core DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(EXPORT MaskscopeTargets NAMESPACE Maskscope:: DESTINATION ${package})

configure_file(MaskscopeConfig.cmake.in MaskscopeConfig.cmake @ONLY)
write_basic_package_version_file(MaskscopeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES FindMaskscopeZip.cmake ${CMAKE_CURRENT_BINARY_DIR}/MaskscopeConfig.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/MaskscopeConfigVersion.cmake DESTINATION ${package})
