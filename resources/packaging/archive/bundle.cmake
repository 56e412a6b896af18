# Copies what the program needs, beyond the C and C++ run-time libraries, from this Debian system into the archive.
cmake_policy(VERSION 4.4)

# Each file's licence is that of the Debian package it comes from.
function(install_notices)
    set(patterns "")
    foreach(file IN LISTS ARGN)
        file(REAL_PATH "${file}" file)
        string(REGEX REPLACE "^/usr" "*" pattern "${file}") # dpkg knows some of /usr/lib as /lib
        list(APPEND patterns "${pattern}")
    endforeach()
    execute_process(COMMAND dpkg-query --search ${patterns} OUTPUT_VARIABLE owners COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE ": [^\n]*\n" ";" packages "${owners}")
    list(REMOVE_DUPLICATES packages)

    set(notices "${CMAKE_INSTALL_PREFIX}/share/licenses")
    foreach(package IN ITEMS ${packages})
        string(REGEX REPLACE ":.*" "" name ${package})
        file(INSTALL /usr/share/doc/${name}/copyright DESTINATION "${notices}/${name}")
    endforeach()
    file(INSTALL /usr/share/common-licenses DESTINATION "${notices}")
    execute_process(COMMAND dpkg-query --show [[--showformat=${Package}: ${source:Package} ${source:Version}\n]]
        ${packages} OUTPUT_FILE "$ENV{DESTDIR}${notices}/sources.txt" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(bundle program library_folder plugin_folder)
    set(plugins "")
    foreach(plugin IN ITEMS platforms/libqxcb platforms/libqoffscreen tls/libqopensslbackend imageformats/libqsvg
            iconengines/libqsvgicon platforminputcontexts/libcomposeplatforminputcontextplugin
            platforminputcontexts/libibusplatforminputcontextplugin)
        cmake_path(GET plugin PARENT_PATH kind)
        file(INSTALL "${plugin_folder}/${plugin}.so" DESTINATION "${CMAKE_INSTALL_PREFIX}/plugins/${kind}")
        list(APPEND plugins "${plugin_folder}/${plugin}.so")
    endforeach()

    set(openssl "${library_folder}/libssl.so.3") # Qt opens it by name
    file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
        EXECUTABLES "${program}" MODULES ${plugins} LIBRARIES "${openssl}"
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
    # A compiler from outside Debian puts its own run-time libraries, such as libgomp, ahead of Debian's.
    list(TRANSFORM libraries REPLACE "^.*/([^/]+)$" "${library_folder}/\\1" REGEX "/libgomp[^/]*$")
    list(APPEND libraries "${openssl}")
    file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib" FOLLOW_SYMLINK_CHAIN)
    # Unlike a RUNPATH, an RPATH also serves the libraries and plugins, and wins over LD_LIBRARY_PATH.
    execute_process(COMMAND patchelf --force-rpath --set-rpath [[$ORIGIN/../lib]]
        "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/maskscope" COMMAND_ERROR_IS_FATAL ANY)

    set(fonts Regular Italic Medium SemiBold Bold)
    list(TRANSFORM fonts REPLACE ".+" "/usr/share/fonts/opentype/inter/Inter-\\0.otf")
    list(APPEND fonts /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf /usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf)
    file(INSTALL ${fonts} DESTINATION "${CMAKE_INSTALL_PREFIX}/share/fonts")

    # Eigen is compiled into the program.
    install_notices(${plugins} ${libraries} ${fonts} /usr/include/eigen3/Eigen/Core)
endfunction()
