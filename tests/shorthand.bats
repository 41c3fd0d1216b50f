#!/usr/bin/env bats
# What may be typed in place of a record's path.
# shellcheck disable=SC2016

load lib/common

# Two causes: A is "overflow", in two tests, and B is "stall". The last run of all passes.
setup() {
    common_setup
    script alu <<<'[ -z "$1" ] || { echo "ERROR: $1"; exit 1; }'
    refail record -- ./alu overflow || true
    refail record --name Wide/fpu.add/0 -- ./alu overflow || true
    refail record --name fifo -- ./alu stall || true
    refail record -- ./alu
}

# shows FILTER [ARGUMENT...]
shows() {
    output=$(refail show --json "${@:2}" 2>"$T/stderr")
    assert_json "$1"
}

@test "no RUN is the latest failure, and no ROOT the default root" {
    shows '.name == "fifo"'
    grep -q '^refail: using refail-runs/fifo-.* (ERROR: stall)$' "$T/stderr"
    run -0 refail replay
    run -0 refail triage
    assert_output_has $'\nA   2 ×  ERROR: overflow'
    run -0 refail history add --db "$T/history.db"
    run -0 refail prune
    assert_equal "$(find refail-runs -name run.json -not -path '*/replays/*' | wc -l)" 3
    mv refail-runs "$T/moved"
    run -2 refail why
    assert_output_has 'no records in refail-runs'
    run -0 clean "REFAIL_DIR=$T/moved" "$REFAIL" findings
    assert_output_has 'ERROR: stall'
}

@test "a test's name stands for its latest failure, although a program or a folder has that name" {
    mkdir fifo
    shows '.argv == ["./alu", "overflow"] and .name == "alu"' alu
    shows '.name == "fifo"' fifo
    shows '.name == "Wide/fpu.add/0"' Wide/fpu.add/0
    run -2 refail show fpu
    assert_output_has 'fpu does not exist, and is no test or cause in refail-runs'
}

@test "a cause's letter stands for the record that triage suggests, in any root or pack" {
    shows '.name == "fifo"' B
    grep -qF "using $(refail triage | sed -n 's/.*refail replay //p' | tail -n 1) " "$T/stderr"
    run -1 refail diff A B
    mv refail-runs night && refail pack night
    shows '.name == "fifo"' night/B
    shows '.name == "fifo"' night.tar.zst/B
    shows '.name == "alu"' night.tar.zst/alu
}

@test "a record or a log at the path comes before a name" {
    refail record -o fifo --name other -- ./alu || true
    shows '.name == "other"' fifo
    echo 'ERROR: in the log' >B
    run -0 refail findings B
    assert_output_has 'in the log'
}

@test "a root without a failure says so" {
    rm -r refail-runs && refail record -- ./alu
    run -2 refail replay
    assert_output_has 'no run in refail-runs has failed'
    shows '.name == "alu"' alu
}
