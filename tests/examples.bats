#!/usr/bin/env bats
# The examples fail only as their comments say, and the demo tells their story.
# shellcheck disable=SC2016

load lib/common

setup() {
    common_setup
    cp -r "$PROJECT"/examples/* .
}

@test "the bench passes as retyped, and its record fails again at cycle 150" {
    clean make byte_counter.vvp
    run -0 refail record -o "$T/run" -- vvp byte_counter.vvp +CYCLES=200
    cp dump.vcd "$T/dump.vcd"
    run -0 refail replay "$T/run" -o "$T/out" --json
    assert_json '.verdict == "reproduced" and .basis == "finding"'
    assert_json '.replayed.findings[0].title | contains("cycle 150")'
    [[ -s $T/out/work/dump.vcd ]]
    cmp dump.vcd "$T/dump.vcd"

    run -0 refail record -o "$T/retyped" -- vvp byte_counter.vvp
    assert_output_has "cycles=40"
    assert_output_has "TEST PASSED"
}

@test "the cache passes as retyped, and its record brings back the variable that breaks it" {
    clean make cache
    run -1 clean CACHE_SLOTS=2 "$REFAIL" record -o "$T/run" -- ./cache a b c
    run -0 clean ./cache a b c
    run -0 refail replay "$T/run" --json
    assert_json '.replayed.findings[0] | .type == "heap-use-after-free" and .function == "count_hit"'
}

@test "the journal passes as retyped, and its record brings back the limit that kills it" {
    clean make journal
    run -153 refail record -o "$T/run" --limit fsize=64K -- ./journal
    run -0 clean ./journal
    run -0 refail replay "$T/run" --json
    assert_json '.replayed.outcome.signal == "XFSZ"'
}

@test "the ledger's race is called flaky" {
    ledger_fails() { ! refail record -o "$T/run" -- ./ledger; }
    clean make ledger
    wait_until ledger_fails
    # At even odds or anywhere near, 100 replays are never all alike.
    run -1 refail stability "$T/run" -n 100 -j 4 --json
    assert_json '.records[0].verdict == "flaky"'
}

@test "the chip's morning: triage, waves, one fix, and which causes are left" {
    cd chip && clean make
    for seed in {1..8} 13; do
        refail record --name alu --label "seed=$seed" -- make run "SEED=$seed" || true
    done
    run -0 refail verify -n 1
    run -0 refail triage
    assert_output_has '4 of 9 runs failed: 3 causes'
    run -0 refail replay refail-runs -o waves -- PLUSARGS=+vcd
    assert_output_has 'waves/A/work/alu.vcd'
    sed -i 's/y = a >> b/y = $signed(a) >>> b/' alu.v
    run -1 refail replay refail-runs --current --build make
    assert_output_has '3 causes: 2 still failing, 1 fixed'
}

@test "the demo runs, and leaves a page of its regression" {
    run -0 clean REFAIL="$REFAIL" "$PROJECT/scripts/demo" "$T/demo"
    assert_output_has "TEST PASSED"
    assert_output_has "reproduced"
    assert_output_has "explained: it fails with CACHE_SLOTS=2"
    assert_output_has "stable: runs/bench"
    assert_output_has "slept at ledger.c:30 in deposit"
    assert_output_has "stable: pinned"
    assert_output_has "only with config=small-cache"
    assert_output_has "1 infrastructure problem"
    grep -q "heap-use-after-free" "$T/demo/triage.html"
}
