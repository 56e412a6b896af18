#!/usr/bin/env bash
# The .deb works in a minimal Debian with only the packages that it depends on, and can be removed.
# shellcheck source=SCRIPTDIR/desktop_checks.sh
source "$(dirname "$0")/desktop_checks.sh"

deb=$(find_package_file deb)
cp "$deb" "$chroot_directory/tmp/maskscope.deb"
install_in_chroot /tmp/maskscope.deb

# The test is valid only if the chroot has Debian's own, older C++ run-time library.
! grep -qa 'GLIBCXX_3\.4\.36' "$chroot_directory"/usr/lib/*/libstdc++.so.6 ||
    exit_with_error "the chroot has GCC 16's libstdc++"
check_commands run_as_user maskscope
check_window maskscope
check_tls maskscope
assert_output_matches 'application/x-maskscope:\*\.maskscope' cat "$chroot_directory/usr/share/mime/globs2"

run_as_root dpkg --purge maskscope >/dev/null
[[ -z $(find "$chroot_directory/usr" -iname '*maskscope*') ]] || exit_with_error "files remain in /usr after dpkg --purge"
