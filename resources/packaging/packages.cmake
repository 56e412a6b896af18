# CPack reads this once for each kind of package.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

if(CPACK_GENERATOR STREQUAL "DEB")
    set(extra deb)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
    set(CPACK_DEBIAN_PACKAGE_SECTION education)
    set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Maskscope draws the scores, mask and weights of an attention head, and the
arithmetic behind every number. It runs a small built-in language model under
any mask, in a window or on the command line, with no network.")
    set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Maskscope authors")
    if(DEFINED ENV{DEBFULLNAME} AND DEFINED ENV{DEBEMAIL})
        set(CPACK_DEBIAN_PACKAGE_MAINTAINER "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
    endif()

    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    # What is loaded at run time, which dpkg-shlibdeps cannot see. Qt's TLS backend comes with Qt Network.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS
        "qt6-qpa-plugins, libssl3, ca-certificates, fonts-inter, fonts-dejavu-core, hicolor-icon-theme")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS qt6-wayland)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "fonts-noto-cjk, fonts-noto-color-emoji")
else()
    set(extra archive)
endif()

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
set(CPACK_INSTALL_CMAKE_PROJECTS "${build}" Maskscope program / "${build}" Maskscope ${extra} /)
