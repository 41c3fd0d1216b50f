#!/usr/bin/env bats
# `triage` as the gate of a CI job: new causes, quarantine, retries and duplicates.
# shellcheck disable=SC2016

load lib/common

setup() {
    common_setup
    script sim <<'END'
[ -z "$1" ] && exit
echo "sim: $1.c:7: $1: Assertion \`ok' failed." >&2
exit 134
END
}

# job ROOT TEST:CHECK...: each test fails in its CHECK, or passes if that is empty.
job() {
    local test
    for test in "${@:2}"; do
        refail record --in "$1" --name "${test%:*}" --keep never -- ./sim "${test#*:}" 2>/dev/null || true
    done
}

add() { refail history add "$1" --commit "$1" >/dev/null; }

@test "only a cause that the history lacks fails the job" {
    job monday alu:carry
    run -1 refail triage monday --check-new
    assert_output_has 'New, as there is no history: A'
    add monday
    job tuesday alu:carry fpu:carry
    run -0 refail triage tuesday --check-new
    job tuesday mmu:walk
    run -1 refail triage tuesday --check-new --json
    assert_json '[.groups[].new] == [false, true]'
}

@test "a bare exit status of one test does not excuse another's" {
    run ! refail record --in monday --name alu -- false
    add monday
    run ! refail record --in tuesday --name alu -- false
    run -0 refail triage tuesday --check-new
    run ! refail record --in tuesday --name fpu -- false
    run -1 refail triage tuesday --check-new
}

@test "a cause that was fixed and is back fails the job, unless it is in quarantine" {
    job monday alu:carry && add monday
    job tuesday alu: && add tuesday
    job wednesday alu:carry
    run -1 refail triage wednesday --check-new
    refail history set 1 --quarantine 2999-01-01
    run -0 refail triage wednesday --check-new --check
    assert_output_has 'quarantined until 2999-01-01'
}

@test "a quarantine that has run out fails the job, until it is lifted" {
    job monday alu:carry && add monday
    refail history set 1 --quarantine 2020-01-01
    run -1 refail triage monday --check-new
    refail history set 1 --quarantine none
    run -0 refail triage monday --check-new
    run -2 refail history set 1 --quarantine tomorrow
    assert_output_has 'takes a day'
}

@test "a test that passes when CTest repeats it is flaky, and a sweep of seeds is not" {
    script once <<<'[ -e tried ] || { touch tried; echo "ERROR: cold start"; exit 1; }'
    echo "add_test(once $REFAIL record --in runs -- ./once)" >CTestTestfile.cmake
    clean ctest --repeat until-pass:3
    run -0 refail triage runs --check-new --json
    assert_json '.groups[0].flaky'
    run -1 refail triage runs --check
    assert_output_has '1 of 1 passed when tried again'
    job sweep alu:carry alu:
    run -1 refail triage sweep --check-new
}

@test "duplicates are one cause, and share a quarantine" {
    job monday alu:carry fpu:round mmu:walk && add monday
    refail history set fpu --duplicate alu
    refail history set alu --claimed dev1 --quarantine 2999-01-01
    run -0 refail triage monday --json
    assert_json '.groups | map(.tests) == [["alu", "fpu"], ["mmu"]] and
        .[0].history.owner == "dev1" and map(.quarantined) == [true, false]'
}
