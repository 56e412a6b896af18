#!/usr/bin/env bash
# Writes every text of the window and of the shipped lessons to the .ts file $1. See docs/teaching.md.
set -euo pipefail
output_path=$(realpath -m "$1")
cd "$(dirname "$0")/../.."
PATH=$PATH:/usr/lib/qt6/bin
work_directory=$(mktemp -d)
trap 'rm -r "$work_directory"' EXIT

sed -En 's/^ *"(title|note)": (".*"),?$/QT_TRANSLATE_NOOP("Lesson", \2);/p
    s/^ *"question":.*"text": (".*")\},?$/QT_TRANSLATE_NOOP("Lesson", \1);/p' \
    resources/lessons/*.maskscope >"$work_directory/lessons.cpp"
# The command line stays in English. lupdate warns about contexts, which the next step removes.
mapfile -t sources < <(find core app -path app/cli -prune -o \( -name '*.cpp' -o -name '*.h' \) -not -name main.cpp -print)
lupdate -silent -I . -locations none -source-language en \
    -tr-function-alias tr+=translateText,tr+=throwError,tr+=formatCount \
    "${sources[@]}" "$work_directory/lessons.cpp" -ts "$work_directory/texts.ts" 2> >(grep -v 'lacks Q_OBJECT' >&2)
sed -i 's|<name>.*</name>|<name></name>|' "$work_directory/texts.ts"
mkdir -p "$(dirname "$output_path")"
lconvert -i "$work_directory/texts.ts" -o "$output_path" 2>/dev/null # It reports each duplicate that it merges.
echo "Wrote $(grep -c '<source>' "$output_path") texts to $output_path"
