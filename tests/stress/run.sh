#!/usr/bin/env bash
# Drives the real window with random actions; see docs/architecture.md. Usage: run.sh [ACTIONS [FIRST_SEED]]
set -euo pipefail
cd "$(dirname "$0")/../.."
action_count=${1:-100000}

home_directory=$(mktemp -d)
trap 'rm -rf "$home_directory"' EXIT
export QT_QPA_PLATFORM=offscreen XDG_CONFIG_HOME=$home_directory XDG_DATA_HOME=$home_directory
export HF_HOME=$home_directory HF_HUB_CACHE='' HF_HUB_OFFLINE=1
export STRESS_SEED=${2:-0} QTEST_FUNCTION_TIMEOUT=86400000
export TSAN_OPTIONS="halt_on_error=1 suppressions=$PWD/tests/stress/thread_suppressions.txt"

# run_stress_test PRESET DIRECTORY ACTIONS ACTIONS_PER_WINDOW
run_stress_test() {
    [[ -f $2/build.ninja ]] || cmake --preset "$1"
    cmake --build --preset "$1" --target stress_test
    STRESS_ACTIONS=$3 STRESS_PER_WINDOW=$4 "$2/tests/stress_test"
}

run_stress_test sanitize build/sanitize "$action_count" 1000
run_stress_test thread build/thread $((action_count / 20)) 1000
run_stress_test release build $((action_count / 4)) $((action_count / 4))
