# shellcheck shell=bash
# Creates a minimal chroot of this machine's Debian release, with an unprivileged user named student.
((EUID == 0)) || exec sudo "$0" "$@"
# shellcheck source=SCRIPTDIR/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

chroot_directory=$work_directory/system
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
cache_directory=${TMPDIR:-/tmp}/maskscope-debian-$release

# The mounts belong to a namespace that ends with the command, so none can leak.
run_as_root() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec '
        mount -t proc proc "$1/proc"
        mount --rbind /dev "$1/dev"
        mount --bind "$2" "$1/var/cache/apt/archives"
        chroot_directory=$1 && shift 2 && exec chroot "$chroot_directory" "$@"' \
        sh "$chroot_directory" "$cache_directory/downloads" \
        env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive "$@"
}

run_as_user() {
    run_as_root setpriv --reuid student --regid student --init-groups env -C /home/student HOME=/home/student "$@"
}

install_in_chroot() {
    run_as_root apt-get update -qq
    run_as_root apt-get install -y -qq --no-install-recommends "$@" >apt.log 2>&1 || exit_with_error "$(tail apt.log)"
}

bootstrap_chroot() {
    local mirror
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $release" | sed -n 1p)
    [[ $mirror ]] || exit_with_error "apt has no mirror for Debian $release; run apt-get update on a Debian host"
    rm -rf "$cache_directory/partial"
    debootstrap --variant=minbase --cache-dir="$cache_directory/downloads" "$release" "$cache_directory/partial" \
        "$mirror" >debootstrap.log || exit_with_error "$(tail debootstrap.log)"
    mv "$cache_directory/partial" "$cache_directory/minimal"
}

mkdir -p "$cache_directory"
[[ -O $cache_directory && ! -L $cache_directory ]] || exit_with_error "$cache_directory belongs to another user"
mkdir -p "$cache_directory/downloads"
[[ -d $cache_directory/minimal ]] || bootstrap_chroot
cp -a "$cache_directory/minimal" "$chroot_directory"
cp /etc/resolv.conf /etc/hosts "$chroot_directory/etc/"
apt-config dump Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until \
    >"$chroot_directory/etc/apt/apt.conf"
run_as_root useradd --create-home student
