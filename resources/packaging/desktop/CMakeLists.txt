set(share ${CMAKE_INSTALL_DATAROOTDIR})
set(icons ${PROJECT_SOURCE_DIR}/resources/icons)
install(FILES ${MASKSCOPE_DESKTOP_ID}.desktop DESTINATION ${share}/applications)
install(FILES maskscope.xml DESTINATION ${share}/mime/packages)
install(FILES local.maskscope.Maskscope.metainfo.xml DESTINATION ${share}/metainfo)
install(FILES ${icons}/maskscope.svg DESTINATION ${share}/icons/hicolor/scalable/apps)
install(FILES ${icons}/maskscope.png DESTINATION ${share}/icons/hicolor/256x256/apps)

# Written while installing, so that it always describes the program beside it.
set(manual ${CMAKE_CURRENT_BINARY_DIR}/maskscope.1)
install(CODE "
    include([[${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake]])
    write_manual([[$<TARGET_FILE:maskscope>]] ${PROJECT_VERSION} [[${manual}]])")
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
