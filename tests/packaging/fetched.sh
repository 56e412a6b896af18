#!/usr/bin/env bash
# A CMake project builds the library of the last commit through FetchContent.
# shellcheck source=SCRIPTDIR/common.sh
source "$(dirname "$0")/common.sh"

check_example -D MASKSCOPE_URL="file://$source_directory" -D MASKSCOPE_COMMIT="$(git -C "$source_directory" rev-parse HEAD)"
