#!/usr/bin/env bash
# ./run and ./run test work from a fresh clone of the last commit, in a minimal Debian that has only git, sudo,
# GCC 16 and CMake 4.4.
# shellcheck source=SCRIPTDIR/desktop_checks.sh
source "$(dirname "$0")/desktop_checks.sh"

command -v micromamba >/dev/null || exit_with_error "this test requires micromamba"
install_in_chroot git sudo libc6-dev
# Debian 12 has neither, so they come from conda-forge. The wrapper makes GCC use Debian's C library and packages.
micromamba create --quiet --yes --prefix "$chroot_directory/opt/toolchain" --relocate-prefix /opt/toolchain \
    --always-copy --override-channels --channel conda-forge 'gxx_impl_linux-64=16' 'cmake>=4.4'
cat >"$chroot_directory/usr/bin/c++" <<'WRAPPER'
#!/bin/sh
exec /opt/toolchain/bin/x86_64-conda-linux-gnu-g++ --sysroot=/ -Wl,-rpath,/opt/toolchain/lib/gcc-runtime "$@"
WRAPPER
chmod +x "$chroot_directory/usr/bin/c++"
mkdir "$chroot_directory/opt/toolchain/lib/gcc-runtime"
cp -L "$chroot_directory/opt/toolchain/lib/libstdc++.so.6" "$chroot_directory/opt/toolchain/lib/gcc-runtime"
ln -s /opt/toolchain/bin/{cmake,ctest} "$chroot_directory/usr/bin"
for tool in ar ranlib; do
    ln -s "/opt/toolchain/bin/x86_64-conda-linux-gnu-$tool" "$chroot_directory/usr/bin/$tool"
done

echo 'student ALL=(ALL) NOPASSWD: ALL' >"$chroot_directory/etc/sudoers.d/student"
git clone --quiet --bare --no-local "$source_directory" "$chroot_directory/srv/maskscope.git"
run_as_root chown -R student /srv/maskscope.git
run_as_user git clone --quiet file:///srv/maskscope.git

check_commands run_as_user maskscope/run
check_window maskscope/run
run_as_user maskscope/run test
