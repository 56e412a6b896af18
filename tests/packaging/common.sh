# shellcheck shell=bash
# Helpers for the packaging tests. Each test runs in a temporary directory, outside the checkout.
set -euo pipefail
shopt -s inherit_errexit

source_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work_directory=$(mktemp -d)
trap 'cd / && rm -rf "$work_directory"' EXIT
cd "$work_directory"

exit_with_error() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# assert_output_matches PATTERN COMMAND...: exits unless COMMAND succeeds and prints a line matching PATTERN.
assert_output_matches() {
    local output
    output=$("${@:2}") || exit_with_error "failed: ${*:2}"
    grep -Eq -- "$1" <<<"$output" || exit_with_error "expected '$1' from ${*:2}, but got: $output"
}

# find_package_file EXTENSION
find_package_file() {
    compgen -G "$source_directory/build/packages/maskscope*.$1" ||
        exit_with_error "no .$1 file in build/packages; run ./run package"
}

# check_commands PROGRAM...: smoke-tests compute, the embedded model and grammars, and render.
check_commands() {
    assert_output_matches '^maskscope [0-9]' "$@" --version
    assert_output_matches '0\.3680? +0\.6320?' "$@" compute
    assert_output_matches '^Your journey [a-z]' "$@" generate --text 'Your journey' --steps 4
    assert_output_matches '"train_loss"' "$@" train --steps 3 --format json
    "$@" render --out - >figure.png
    assert_output_matches 'PNG image' file figure.png
}

# check_example CMAKE_OPTION...: builds the consumer project; its source and output must match docs/library.md.
check_example() {
    local docs=$source_directory/docs/library.md fence='```'
    cp -r "$source_directory/tests/packaging/consumer" .
    cmake -S consumer -B consumer/build -G Ninja -D CMAKE_BUILD_TYPE=Release "$@"
    cmake --build consumer/build
    consumer/build/example >output.txt
    sed -n "/^${fence}cpp/,/^$fence/{/^$fence/!p}" "$docs" | diff - consumer/main.cpp
    sed -n "/^${fence}text/,/^$fence/{/^$fence/!p}" "$docs" | diff - output.txt
}
