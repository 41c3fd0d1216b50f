#!/usr/bin/env bats
# Whether a recorded run failed, and what it is compared and grouped by.
# shellcheck disable=SC2016

load lib/common

# judged [RECORD_OPTION...] <SCRIPT: records the script, and leaves its analysis in $output.
judged() {
    script t.sh
    rm -rf "$T/run"
    refail record -o "$T/run" "$@" -- ./t.sh &>/dev/null </dev/null || true
    run -0 --separate-stderr refail findings --json "$T/run"
}

@test "a finding fails a run that exits 0, and exit 77 alone does not" {
    judged <<<'echo "ERROR: scoreboard not empty"'
    assert_json '.failed and .title == "ERROR: scoreboard not empty"'
    judged <<<'exit 77'
    assert_json '.failed == false and .title == "skipped"'
}

@test "--fail-pattern makes a finding, but no second one of a report" {
    judged --fail-pattern 'MISCOMPARE|ERROR' <<<'echo "MISCOMPARE at 5"; echo "ERROR: lost beat"'
    assert_json '[.findings[].kind] == ["pattern", "error"]'
}

@test "--ignore-pattern takes a finding back" {
    judged --ignore-pattern 'on purpose' <<<'echo "ERROR: on purpose"'
    assert_json '.failed == false and .findings == []'
}

@test "each --pass-pattern must match a line, unless the test is skipped" {
    judged --pass-pattern '^PASS$' --pass-pattern '^done' <<<'printf "PASS\r\ndone\n"'
    assert_json '.failed == false'
    judged --pass-pattern '^PASS$' --pass-pattern '^done' <<<'echo PASS'
    assert_json '.failed and (.title | startswith("no line matches") and contains("^done"))'
    judged --pass-pattern '^PASS$' <<<'exit 77'
    assert_json '.failed == false'
}

@test "a diagnosis explains a failed run, and leaves a passing one clean" {
    judged --infra-pattern 'board \d+ lost' <<<'echo "board 4 lost"; exit 1'
    assert_json '.findings[0] | .kind == "diagnosis" and .infrastructure'
    judged --infra-pattern 'board \d+ lost' <<<'echo "board 4 lost"; echo "FLEXlm error: retrying"'
    assert_json '.failed == false and .findings == []'
}

@test "a report in both the console and a --log file stands once" {
    judged --log sim.log <<<'echo "ERROR: lost beat" | tee sim.log; echo "ERROR: only here" >>sim.log'
    assert_json '[.findings[] | [.count, .log != null]] == [[1, false], [1, true]]'
}

@test "a bad pattern is refused before the test runs" {
    run -125 refail record -o "$T/run" --fail-pattern 'a(' -- touch ran
    assert_output_has "--fail-pattern: 'a(' is not a regular expression"
    [[ ! -e ran ]]
}

@test "one cause is one group across tests, seeds and cycles, and two causes are two" {
    local name
    script t.sh <<'END'
echo "ERROR: [${1#*=}] $2 at cycle $$: got 8'h$(($$ % 90 + 10)) in $PWD/out$$.hex"
END
    for name in smoke dma_burst alu2; do
        refail record -o "$T/a-$name" -- ./t.sh "+TEST=$name" 'parity error' &>/dev/null
        refail record -o "$T/b-$name" -- ./t.sh "+TEST=$name" 'fifo overflow' &>/dev/null
    done
    output=$(for name in "$T"/[ab]-*; do refail findings --json "$name"; done | jq -s 'map(.group)')
    assert_json '(.[:3] | unique | length) == 1 and (unique | length) == 2'
}

@test "two workspaces are no difference, and diff lists how the runs were set up" {
    mkdir one two
    script one/t.sh <<<'echo "cannot parse $PWD/in.dat"; exit 3'
    cp one/t.sh two
    (cd one && clean MODE=fast "$REFAIL" record -o "$T/a" -- ./t.sh +A +N=1 &>/dev/null) || true
    (cd two && umask 027 && refail record -o "$T/b" -- ./t.sh +N=2 &>/dev/null) || true
    run -0 refail diff --json "$T/a" "$T/b"
    assert_json '.basis == "console" and (.conditions | map([.what, .a, .b]) | contains([
        ["arg", "+A", null], ["arg", "+N=1", "+N=2"], ["env", "fast", null], ["umask", "0022", "0027"]]))'
}

@test "a log that does not say where it ran matches a record that ran elsewhere" {
    judged <<<'echo "ERROR: $PWD/out/result.log: bad checksum"'
    echo 'ERROR: /nightly/job.7/out/result.log: bad checksum' >"$T/old.log"
    run -0 refail diff "$T/old.log" "$T/run"
    echo 'ERROR: /nightly/job.7/out/other.log: bad checksum' >"$T/old.log"
    run -1 refail diff "$T/old.log" "$T/run"
}

@test "a record is read under its project's refail.json from anywhere" {
    echo '{"patterns": [{"name": "bus hang", "match": "^watchdog"}]}' >refail.json
    judged <<<'echo watchdog bit'
    cd "$T/home"
    run -0 refail findings --json "$T/run"
    assert_json '.findings[0].type == "bus hang"'
    rm "$WORK/refail.json"
    run -0 refail findings --json "$T/run"
    assert_json '.findings[0].type == "bus hang"'
}

@test "a GLib assertion that a passing TAP test only quotes is no failure" {
    local line='GLib:ERROR:child.c:5:main: assertion failed: (42 < 0)'
    refail record -o "$T/quoted" printf 'ok 1 aborts\n# %s\n1..1\n' "$line"
    refail record -o "$T/own" printf 'ok 1 aborts\n%s\n1..1\n' "$line"
    assert_equal "$(jq .result.failed "$T"/{quoted,own}/run.json | xargs)" 'false true'
}

@test "one UVM check is one group under any sequence, and so is a named pattern" {
    local group sequence
    echo '{"patterns": [{"name": "hang", "match": "TIMEOUT$"}]}' >refail.json
    for sequence in smoke stress; do
        judged <<<"echo 'UVM_ERROR base.sv(40) @ 9: top.sqr@@dma_${sequence}_vseq [CSR] readback differs'"
        group+=$(jq .group <<<"$output")
        judged <<<"echo ${sequence}TIMEOUT"
        group+=$(jq .group <<<"$output")
    done
    assert_equal "${group:0:40}" "${group:40}"
}

@test "a wait for a licence does not excuse the mismatch that follows it" {
    judged <<'END'
echo "Licensed number of users already reached. Queuing for license..."
echo "UVM_ERROR sb.sv(31) @ 9100: top.sb [SB] read 0x12, expected 0x13"
END
    assert_json '.result | .kind == "hdl" and (.infrastructure | not)' "$T/run/run.json"
}

@test "a run is named by its complaint, and not by a closing count or by make" {
    judged <<<'echo "ring: wrong head"; echo "Tested: 3 | Passing: 2 | Failing: 1"; echo "make: *** [check] Error 1"; exit 2'
    assert_json '.title | endswith("ring: wrong head")'
}
