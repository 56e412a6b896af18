#!/usr/bin/env bash
# The program runs on a processor without AVX, and generates the same text there.
# shellcheck source=SCRIPTDIR/common.sh
source "$(dirname "$0")/common.sh"

program=$source_directory/build/bin/maskscope
emulated=(qemu-x86_64 -cpu Nehalem "$program")
check_commands "${emulated[@]}"

generate=(generate --text 'Your journey' --steps 20)
diff <("$program" "${generate[@]}" | tail -n 1) <("${emulated[@]}" "${generate[@]}" | tail -n 1)
