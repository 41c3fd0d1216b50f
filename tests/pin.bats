#!/usr/bin/env bats
# Pinning each kind of race.
# shellcheck disable=SC2016

load lib/common
load lib/users
load lib/pin

@test "a lost update is pinned, told with its lines, and is a record like any other" {
    pins_at lost_update.c
    assert_json '(.switches | length) == 1 and .switches[0].function == "sell"
        and .rate.failed > 0 and .rate.failed < .rate.tried'
    assert_json '.explanation[0] | test("^thread [23] was stopped at lost_update.c:9 in sell; thread [123] then ran")'
    local story='was stopped at lost_update.c:9'

    run -0 refail stability "$T/pinned" -n 5 -j 2
    assert_output_has '5 of 5'
    run -0 refail show "$T/pinned"
    assert_output_has "$story"
    run -0 refail show --brief "$T/pinned"
    assert_output_has "$story"
    refail triage "$T/pinned" --html "$T/page.html"
    grep -q "$story" "$T/page.html"

    refail pack "$T/pinned" -o "$T/pinned.tar.zst"
    rm t
    run -0 refail replay "$T/pinned.tar.zst" -o "$T/out" --json
    assert_json '.faithful and .pin.schedule.version == 1'
}

@test "the ledger goes from flaky to pinned, and stability points the way" {
    gcc -g -O1 -pthread -o t "$PROJECT/examples/ledger.c"
    record_failure ./t
    run -1 refail stability "$T/run" -n 30 -j 2
    assert_output_has "refail pin $T/run"
    run -0 pin
    assert_output_has 'slept at ledger.c:30 in deposit'
    run -0 refail show "$T/run"
    assert_output_has 'slept at ledger.c:30 in deposit'
}

@test "an update within one instruction can be lost" {
    pins_at increment.c
    assert_json 'any(.explanation[]; contains("between a load and its store"))'
}

@test "C++ threads race on atomics" { pins_at lazy_init.cc; }

@test "a static program is pinned" { pins_at lost_update.c -static; }

@test "processes race on shared memory" {
    pins_at shared_memory.c
    assert_json '.explanation[0] | startswith("process ")'
}

@test "a timer's handler comes between two stores" { pins_at timer_signal.c; }

@test "a signal comes between a test and a sleep" { pins_at signal_window.c; }

@test "a spin gives way" { pins_at spin_flag.c; }

@test "a spin that counts its turns is learned, and then gives way" { pins_at spin_flag.c -DCOUNT; }

@test "a shell job comes late" {
    cp "$DATA/jobs.sh" .
    record_pass sh jobs.sh
    run -0 pin --json
    assert_json 'any(.switches[]; .reason == "delayed" and .delay > 0)'
}

@test "a deadlock is pinned without waiting for the time limit" {
    build lock_order.c
    record_pass --timeout 3600 ./t
    run -0 pin --json
    assert_json '[.explanation[] | select(contains("waited at lock_order.c:8"))] | length == 2'
    run -0 refail replay "$T/pinned" --json
    assert_json '.faithful and .pin.log.hung'
}
