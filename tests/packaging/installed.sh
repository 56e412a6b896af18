#!/usr/bin/env bash
# A CMake project finds the installed library with find_package, even after the installation is moved.
# shellcheck source=SCRIPTDIR/common.sh
source "$(dirname "$0")/common.sh"

cmake --install "$source_directory/build" --prefix "$work_directory/first" >/dev/null
mv first moved
! grep -rF "$source_directory" --include '*.cmake' moved ||
    exit_with_error "the installed package refers to the checkout"
check_example -D CMAKE_PREFIX_PATH="$work_directory/moved"
check_commands moved/bin/maskscope
