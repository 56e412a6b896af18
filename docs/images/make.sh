#!/usr/bin/env bash
# Regenerates the README's screenshots by driving the main window under Xvfb.
set -euo pipefail
cd "$(dirname "$0")"
if [[ -z ${INSIDE_XVFB:-} ]]; then
    INSIDE_XVFB=1 exec xvfb-run --auto-servernum --server-args '-screen 0 1280x720x24' ./make.sh
fi

work_directory=$(mktemp -d)
trap 'kill "$window_pid"; rm -rf "$work_directory"' EXIT
frames=()

# start_window [ARGS]: opens a window with default settings.
start_window() {
    local home_directory
    home_directory=$(mktemp -d -p "$work_directory")
    XDG_CONFIG_HOME=$home_directory XDG_DATA_HOME=$home_directory XDG_RUNTIME_DIR=$home_directory \
        ../../build/bin/maskscope "$@" &
    window_pid=$!
    # Without a window manager, keyboard focus follows the pointer.
    xdotool search --sync --onlyvisible --name Maskscope windowmove 0 0 windowfocus mousemove 760 8
}

# capture_frame KEY SECONDS: presses KEY, then appends an animation frame that lasts SECONDS.
capture_frame() {
    [[ -z $1 ]] || xdotool key "$1"
    sleep 0.7
    import -window root "$work_directory/${#frames[@]}.png"
    frames+=(-delay "$2x1" "$work_directory/${#frames[@]}.png")
}
save_last_frame() { convert "${frames[-1]}" -strip "$1.png"; }

start_window
capture_frame '' 2.5
save_last_frame explore
for key in t m m t; do capture_frame "$key" 1.2; done
capture_frame ctrl+2 1.2
for _ in 1 2 3 4; do capture_frame space 0.9; done
save_last_frame generate
convert "${frames[@]}" +dither -layers Optimize tour.gif

xdotool key ctrl+3 sleep 0.5 key shift+space sleep 17
capture_frame ctrl+d 0
save_last_frame train
xdotool key ctrl+d
capture_frame ctrl+4 0
save_last_frame check

../../build/bin/maskscope fetch openai-community/gpt2 >/dev/null
kill "$window_pid"
wait
start_window --model openai-community/gpt2
xdotool sleep 2 mousemove 995 42 click 1 sleep 0.5 key Down Return mousemove 760 8 sleep 8
capture_frame '' 0
save_last_frame text
