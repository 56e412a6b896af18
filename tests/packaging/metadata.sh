#!/usr/bin/env bash
# The .deb, its desktop entry, AppStream data, file type and man page pass their validators.
# shellcheck source=SCRIPTDIR/common.sh
source "$(dirname "$0")/common.sh"

deb=$(find_package_file deb)
# The project has no e-mail address and no Debian changelog.
lintian --allow-root --fail-on error,warning --suppress-tags malformed-contact,no-changelog "$deb"

dpkg-deb --extract "$deb" .
share=$work_directory/usr/share
desktop-file-validate "$share/applications/maskscope.desktop"
appstreamcli validate --no-net "$share"/metainfo/*.xml

XDG_DATA_DIRS=$share update-mime-database "$share/mime"
echo '{}' >by-name.maskscope
echo '{"format": "maskscope"}' >by-content
for scene in by-name.maskscope by-content; do
    assert_output_matches application/x-maskscope env XDG_DATA_DIRS="$share" \
        gio info --attributes standard::content-type "$scene"
done

LC_ALL=C.UTF-8 man --warnings --local-file "$share/man/man1/maskscope.1.gz" >manual.txt 2>warnings.txt
[[ ! -s warnings.txt ]] || exit_with_error "$(cat warnings.txt)"
for command in '' $(usr/bin/maskscope --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p'); do
    for option in $(usr/bin/maskscope ${command:+"$command"} --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p'); do
        assert_output_matches "^ +$option( |$)" cat manual.txt
    done
done
