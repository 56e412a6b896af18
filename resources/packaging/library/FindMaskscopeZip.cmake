# Finds libzip. Debian's own package file for it fails unless its command-line tools are installed too.
find_path(MASKSCOPE_ZIP_HEADERS zip.h)
find_library(MASKSCOPE_ZIP_LIBRARY zip)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(MaskscopeZip REQUIRED_VARS MASKSCOPE_ZIP_LIBRARY MASKSCOPE_ZIP_HEADERS
    REASON_FAILURE_MESSAGE "Install libzip and its headers.")

if(MaskscopeZip_FOUND AND NOT TARGET MaskscopeZip::zip)
    add_library(MaskscopeZip::zip UNKNOWN IMPORTED)
    set_target_properties(MaskscopeZip::zip PROPERTIES
        IMPORTED_LOCATION "${MASKSCOPE_ZIP_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${MASKSCOPE_ZIP_HEADERS}")
endif()
