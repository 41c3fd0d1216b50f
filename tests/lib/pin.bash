# For the tests of pin. Each program in tests/data/pin has one bug; RACE marks where it must be stopped.
# shellcheck shell=bash disable=SC2034,SC2154

DATA=$PROJECT/tests/data/pin

setup() {
    [[ $(uname -m) == x86_64 ]] || skip 'pinning needs x86-64'
    common_setup
}

teardown() {
    rm -f "$T/tmp/gate"
    [[ -z ${SERVER:-} ]] || kill "$SERVER"
    public_teardown
}

# build SOURCE [FLAG...]: compiles it to ./t.
build() {
    cp "$DATA/$1" "$DATA/check.h" .
    "$([[ $1 == *.cc ]] && echo g++ || echo gcc)" -g -O1 -pthread -o t "$@"
}

# record_pass [OPTION...] COMMAND and record_failure: record into $T/run until it ends in that way.
record_pass() { wait_until refail record -o "$T/run" --keep always "$@" 2>/dev/null; }

record_failure() {
    local tries
    for ((tries = 0; tries < 500; tries++)); do
        refail record -o "$T/run" "$@" 2>/dev/null || return 0
    done
    fail "it never failed: $*"
}

pin() { refail pin "$T/run" -o "$T/pinned" "$@"; }

# pins_at SOURCE [FLAG...]: from a passing run to a record that stops a thread at the marked line.
pins_at() {
    build "$@"
    record_pass ./t
    run -0 pin --json
    assert_json '.verdict == "pinned" and .replays.failed == .replays.tried and .loose == []'
    assert_json "any(.switches[]; .forced and (.file | endswith(\"/$1\"))
        and .line == $(grep -n RACE "$1" | cut -d: -f1))"
}

# pins_chance SOURCE COMMAND...: from a failing run to a record that names that source of chance.
pins_chance() {
    record_failure "${@:2}"
    run -0 pin --json
    assert_json "[.chance[].source] == [\"$1\"] and .switches == []"
}
