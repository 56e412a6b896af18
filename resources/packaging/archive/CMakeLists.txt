set(only COMPONENT archive EXCLUDE_FROM_ALL)
install(PROGRAMS launcher.sh DESTINATION . RENAME maskscope ${only})
install(FILES README.txt DESTINATION . ${only})
install(FILES qt.conf DESTINATION bin ${only})
install(FILES fonts.conf DESTINATION share/fonts ${only})
install(CODE "
    include([[${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake]])
    bundle([[$<TARGET_FILE:maskscope>]] [[$<TARGET_FILE_DIR:Qt6::Core>]]
        [[${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}]])" ${only})
