#!/usr/bin/env bash
# The last commit builds and passes its tests with conda-forge's GCC 16, and its newest Qt 6 and libraries.
# shellcheck source=SCRIPTDIR/common.sh
source "$(dirname "$0")/common.sh"

command -v micromamba >/dev/null || exit_with_error "this test requires micromamba"
micromamba create --quiet --yes --prefix "$work_directory/conda" --override-channels --channel conda-forge \
    qt6-main 'gxx=16' 'cmake>=4.4' ninja eigen libhwy libzip
run_in_conda() { micromamba run --prefix "$work_directory/conda" "$@"; }
run_in_conda qmake6 -query QT_VERSION

git clone --quiet "$source_directory" maskscope
cd maskscope
run_in_conda cmake --preset release -D CMAKE_PREFIX_PATH="$work_directory/conda"
assert_output_matches "^Qt6_DIR.*=$work_directory/conda/" cat build/CMakeCache.txt
assert_output_matches "^CMAKE_CXX_COMPILER:.*=$work_directory/conda/" cat build/CMakeCache.txt
run_in_conda cmake --build --preset release
run_in_conda ctest --preset release
