#!/usr/bin/env bats
# Records that a shell script wrote, and scripts/repro.
# shellcheck disable=SC2016

load lib/common

setup() {
    common_setup
    script "$T/t" <<<'ls; echo "mode ${MODE:-none}"; : >made; [ -z "${MODE:-}" ] || { echo "TEST FAILED"; exit 4; }'
    mkdir run
    echo "$T/t" >run/cmd.args
    printf 'mode ecc\nTEST FAILED\n' >run/run.log
}

repro() { clean "REFAIL=$REFAIL" "$@"; }

@test "a legacy record replays in an empty folder under the caller's environment" {
    run -0 clean MODE=ecc "$REFAIL" replay run --json
    assert_json '.verdict == "reproduced" and .faithful == null and (.notes[0] | contains("never recorded"))'
    [[ -e run/replays/1/work/made && ! -e made ]]
    run -1 refail replay run
}

@test "its tool.rc counts when there is one" {
    printf '5\r\n' >run/tool.rc
    run -1 clean MODE=ecc "$REFAIL" replay run
    echo 4 >run/tool.rc
    run -0 clean MODE=ecc "$REFAIL" replay run
    echo four >run/tool.rc
    run -2 refail replay run
    assert_output_has "tool.rc holds 'four'"
}

@test "repro exits 0, 1 or 2, and leaves run.log and tool.rc" {
    run -0 repro MODE=ecc "$PROJECT/scripts/repro" run
    assert_equal "$(cat run/repro/{run.log,tool.rc})" $'mode ecc\nTEST FAILED\n4'
    run -1 repro "$PROJECT/scripts/repro" run
    assert_equal "$(cat run/repro/tool.rc)" 0
    run -0 repro MODE=ecc "$PROJECT/scripts/repro" run 'else where'
    [[ -s 'else where/run.log' ]]
    run -2 repro "$PROJECT/scripts/repro" nowhere
    run -2 repro "$PROJECT/scripts/repro"
}

@test "the caller's secrets stay out of a legacy record's replay" {
    run -0 clean MODE=ecc CI_TOKEN=canary-8d1f03 "$REFAIL" replay run
    run -1 grep -r canary-8d1f03 run
}
