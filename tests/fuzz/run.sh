#!/usr/bin/env bash
# Fuzzes each reader for SECONDS (default 60), seeded with tests/data. Failing inputs go to build/fuzz/artifacts.
# Usage: run.sh [SECONDS [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-60}
targets=("${@:2}")
((${#targets[@]})) || targets=(matrix expression safetensors scene)

[[ -f build/fuzz/build.ninja ]] || cmake --preset fuzz
cmake --build --preset fuzz --target "${targets[@]/%/_fuzz}"
mkdir -p build/fuzz/artifacts build/fuzz/corpus/{matrix,expression,safetensors,scene}
cp tests/data/matrices/* tests/data/arrays/* build/fuzz/corpus/matrix
cp tests/data/matrices/*.safetensors build/fuzz/corpus/safetensors
cp resources/lessons/* tests/data/scenes/* build/fuzz/corpus/scene
for expression in 'tril(-1) & documents(3, 2, 4)' 'window(4) | (causal and not k < 2)' '0 <= abs(q - k) * n // 2 % 3 != 1' \
    '~imported & prefix(2) or blocks(3) & pad(1, 2) & triu & none'; do
    printf %s "$expression" >"build/fuzz/corpus/expression/${#expression}"
done

for target in "${targets[@]}"; do
    "build/fuzz/bin/${target}_fuzz" "build/fuzz/corpus/$target" -max_total_time="$seconds" -timeout=10 -max_len=8192 \
        -verbosity=0 -print_final_stats=1 -artifact_prefix="build/fuzz/artifacts/$target-"
done
