#!/usr/bin/env bash
# The archive works for a user without root in a minimal Debian, where nothing else is installed.
# shellcheck source=SCRIPTDIR/desktop_checks.sh
source "$(dirname "$0")/desktop_checks.sh"

archive=$(find_package_file tar.gz)
run_as_user mkdir 'my programs'
run_as_user tar -xz -C 'my programs' --strip-components 1 <"$archive"
run_as_user ln -s 'my programs/maskscope' maskscope

check_commands run_as_user ./maskscope
check_window ./maskscope
check_tls ./maskscope

# Qt silently skips a plugin with an unresolved shared library.
run_as_user LD_LIBRARY_PATH='my programs/lib' sh -c 'ldd my*/plugins/*/*.so' >ldd.txt
! grep 'not found' ldd.txt || exit_with_error "a plugin has an unresolved shared library"
