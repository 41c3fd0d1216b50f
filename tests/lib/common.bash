# Loaded by every bats file. Each test starts in an empty folder, $WORK, inside its own $T.
# shellcheck shell=bash disable=SC2034,SC2154

bats_require_minimum_version 1.5.0

PROJECT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd -P)
REFAIL=${REFAIL:-$PROJECT/build/refail}

# Bats notes the call stack before every command, in case that command fails. This takes a quarter
# of the suite's time, so it is noted only after a failure, where bats has the functions for that.
note_stack_only_on_failure() {
    declare -F bats_error_trap bats_capture_stack_trace >/dev/null || return 0
    trap - DEBUG
    trap 'bats_error_trap; note_stack' ERR
}

note_stack() { bats_capture_stack_trace; }

common_setup() {
    note_stack_only_on_failure
    T=$(cd "$BATS_TEST_TMPDIR" && pwd -P)
    WORK=$T/project/work
    mkdir -p "$WORK" "$T/home" "$T/tmp"
    CLEAN_ENV=(env -i --default-signal PATH=/usr/local/bin:/usr/bin:/bin
        "HOME=$T/home" "TMPDIR=$T/tmp")
    umask 022
    cd "$WORK" || return
}

setup() { common_setup; }

# clean [NAME=value...] COMMAND...: runs under a made-up environment, without bats's descriptors.
clean() { "${CLEAN_ENV[@]}" "$@" 3>&- 4>&-; }

refail() { clean "$REFAIL" "$@"; }

# The suite asks thousands of questions of JSON, and jq 1.6 takes ten times as long to start.
jq() { gojq "$@"; }

# script PATH: writes standard input to an executable sh script.
script() {
    mkdir -p "$(dirname "$1")"
    { echo '#!/bin/sh' && cat; } >"$1"
    chmod +x "$1"
}

# program PATH [CC_FLAG...]: compiles the C on standard input, kept as PATH.c.
program() {
    mkdir -p "$(dirname "$1")"
    cat >"$1.c"
    gcc -g -O0 -o "$1" "$1.c" "${@:2}"
}

# let_replays_write PATH...: for a test that counts its runs, or reports from inside a replay.
let_replays_write() { jq -n '{allow_write: $ARGS.positional}' --args "$@" >"$T/refail.json"; }

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

assert_equal() { [[ $1 == "$2" ]] || fail "got:    $1" "wanted: $2"; }

assert_output_has() { [[ $output == *"$1"* ]] || fail "missing: $1" "in: $output"; }

assert_output_lacks() { [[ $output != *"$1"* ]] || fail "unwanted: $1" "in: $output"; }

# assert_json FILTER [FILE]: the jq filter holds for FILE, or for $output.
assert_json() {
    local json=$output
    (($# < 2)) || json=$(<"$2")
    [[ -n $json ]] && jq -e "$1" <<<"$json" >/dev/null && return
    fail "not true: $1" "of: ${json:0:6000}"
}

# wait_until COMMAND...: polls for up to 30 seconds.
wait_until() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        "$@" && return
        sleep 0.05
    done
    fail "never came true: $*"
}

is_sanitized() { grep -qa __asan_init "$REFAIL"; }

is_gone() { ! kill -0 "$1" 2>/dev/null || grep -q '^State:.*Z' "/proc/$1/status"; }

# in_background COMMAND...: starts it under the made-up environment, with its own pid in $!.
in_background() { "${CLEAN_ENV[@]}" "$@" 3>&- 4>&- & }
