# shellcheck shell=bash
# Checks of the plugins that Qt loads at run time. The servers run outside the chroot, so that their libraries cannot
# satisfy a missing dependency.
# shellcheck source=SCRIPTDIR/debian_root.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian_root.sh"

# wait_for_pattern PATTERN FILE: polls FILE for up to 30 s and prints the first match of PATTERN.
wait_for_pattern() {
    for _ in {1..300}; do
        grep -Eso -m 1 -- "$1" "$2" && return
        sleep 0.1
    done
    exit_with_error "timeout waiting for '$1' in $2: $(tail -n 3 "$2")"
}

# check_window PROGRAM: the window opens, draws with Inter, and quits on Ctrl+Q.
check_window() (
    trap 'jobs -p | xargs -r kill 2>/dev/null' EXIT
    Xvfb -displayfd 1 -screen 0 1280x720x24 -noreset >display.txt 2>/dev/null &
    DISPLAY=:$(wait_for_pattern '[0-9]+' display.txt)
    export DISPLAY
    # shellcheck disable=SC2016
    run_as_user DISPLAY="$DISPLAY" timeout 60 sh -c 'echo $$ >/tmp/pid && exec "$0"' "$1" &
    local program_pid=$! window
    window=$(timeout 60 xdotool search --sync --onlyvisible --name Maskscope) || exit_with_error "no window opened"
    wait_for_pattern 'Inter-Regular' "/proc/$(<"$chroot_directory/tmp/pid")/maps" >/dev/null
    xdotool windowfocus --sync "$window" sleep 1 key ctrl+q
    wait "$program_pid" || exit_with_error "the window did not quit cleanly"
)

# check_tls PROGRAM: a download reaches a local HTTPS server whose certificate the chroot trusts.
check_tls() (
    trap 'jobs -p | xargs -r kill 2>/dev/null' EXIT
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out server.pem 2>/dev/null
    install -D -m 644 server.pem "$chroot_directory/etc/ssl/certs/$(openssl x509 -hash -noout -in server.pem).0"
    mkfifo reply
    openssl s_server -accept 127.0.0.1:0 -cert server.pem -key key.pem <>reply >server.log 2>&1 &
    local address
    address=$(wait_for_pattern '127\.0\.0\.1:[0-9]+' server.log)
    run_as_user HF_ENDPOINT="https://localhost:${address#*:}" timeout 30 "$1" fetch no/model 2>fetch.log &
    wait_for_pattern 'GET /.*no/model' server.log >/dev/null
    printf 'HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n' >reply
    wait $! || (($? == 2)) || exit_with_error "$(cat fetch.log)"
)
