#!/usr/bin/env bats
# Grouping a regression's failures by cause.

load lib/common
load lib/regression

@test "six planted causes give six groups, whatever the test, the seed and the addresses" {
    gcc -g -fsanitize=address,undefined -o planted "$PROJECT/tests/data/triage/planted.c"
    for bug in 1 2 3 4 5 6 7; do
        for ((turn = 0; turn <= bug; turn++)); do
            night_run --name "test$turn" -- ./planted "$bug" $((bug * 1000 + turn * 37))
        done
    done
    run -0 refail triage "$NIGHT" --json
    assert_json '[.groups[].count] == [7, 6, 5, 4, 3, 2] and .counts.passed == 8'
    assert_json 'all(.groups[]; (.records | length) == .count and (.tests | length) == .count)'
    assert_json '.groups[5].title | contains("heap-use-after-free")'

    # The same again from nothing but the logs.
    find "$NIGHT" \( -name run.json -o -name cmd.env \) -delete
    run -0 refail triage "$NIGHT" --json
    assert_json '[.groups[].count] == [7, 6, 5, 4, 3, 2]'
}

@test "the command of a group replays its shortest record" {
    night_run --name long -- ./prints "$MISMATCH"
    night_run --name "it's short" -- ./prints "$MISMATCH"
    mv "$NIGHT"/it* "$NIGHT/it's short"
    edit_record "$NIGHT"/long* '.duration = 900'
    run -0 refail triage "$NIGHT" --json
    assert_json ".groups[0].shortest | endswith(\"it's short\")"
    command=$(jq -r '.groups[0].replay' <<<"$output")
    run -0 clean sh -c "'$REFAIL' ${command#refail }"
    [[ ${output,,} == *reproduced* ]]
}

@test "a record that kept no files is the last choice to replay" {
    night_run --name bare --keep never -- ./prints "$MISMATCH"
    night_run --name whole -- ./prints "$MISMATCH"
    edit_record "$NIGHT"/whole* '.duration = 900'
    run -0 refail triage "$NIGHT" --json
    assert_json '.groups[0].shortest | contains("whole")'
}

@test "failures of the infrastructure and damaged records stand apart" {
    record_mixed_night
    run -0 refail triage "$NIGHT" --json
    assert_json '[.groups[].count] == [2, 1]'
    assert_json '.infrastructure | length == 1 and .[0].diagnosis == "disk full"'
    assert_json '.damaged | length == 1 and (.[0].error | contains("cut off"))'
    assert_json '.counts == {runs: 6, passed: 1, failed: 4, skipped: 1, xfailed: 0, live: 0}'

    run -0 refail triage "$NIGHT"
    assert_equal "${lines[0]}" \
        "4 of 6 runs failed: 2 causes and 1 infrastructure problem (1 passed, 1 skipped, 1 damaged record)"
    assert_output_has "Damaged records"
}

@test "a failure that keeps to one configuration is pointed out, and one that does not is not" {
    for config in fast slow wide; do
        for test in a b c; do
            night_run --name "$test" --label "config=$config" -- \
                ./prints "$([[ $config == slow ]] && echo "$MISMATCH")"
        done
        night_run --name d --label "config=$config" -- ./prints "$TIMEOUT"
    done
    run -0 refail triage "$NIGHT" --by config --by host --json
    assert_json '.groups[] | select(.tests == ["a", "b", "c"]) | .by[0] |
        .only_with == ["slow"] and .significant and .values[0] == {value: "slow", failed: 3, runs: 3}'
    assert_json '.groups[] | select(.tests == ["d"]) | .by[0].only_with == []'
    assert_json 'all(.groups[].by[1]; .label == "host" and .only_with == [])'

    run -0 refail triage "$NIGHT"
    assert_equal "$(grep -c 'only with' <<<"$output")" 1
    assert_output_has "only with config=slow: 3 of 3 runs, and 0 of 6 elsewhere"
}

@test "one failure on one of two targets may be chance, and is said to be" {
    night_run --label target=arm -- ./prints "$MISMATCH"
    night_run --label target=x86 -- ./prints ""
    run -0 refail triage "$NIGHT" --by target
    assert_output_has "may be chance"
    run -0 refail triage "$NIGHT"
    assert_output_lacks "only with"
}

@test "a test that ran in one configuration alone is not blamed on it" {
    for _ in 1 2 3 4; do
        night_run --name a --label config=one -- ./prints "$MISMATCH"
        night_run --name b --label config=two -- ./prints ""
    done
    run -0 refail triage "$NIGHT" --by config
    assert_output_has "where these tests did not run"
    run -0 refail triage "$NIGHT" --json
    assert_json '.groups[0].by[0].significant == false'

    # Nor is one that fails wherever it runs.
    night_run --name a --label config=three -- ./prints "$MISMATCH"
    run -0 refail triage "$NIGHT" --by config
    assert_output_lacks "only with"
}

@test "a group shows its stability once that is measured, and replays are no runs" {
    night_run -- ./prints "$MISMATCH"
    run -0 refail triage "$NIGHT" --json
    assert_json '.groups[0].stability == null'
    refail stability "$NIGHT" -n 3
    run -0 refail triage "$NIGHT" --json
    assert_json '.counts.runs == 1'
    assert_json '.groups[0].stability | .verdict == "stable" and .replays == 3 and .reproduced == 3'
    run -0 refail triage "$NIGHT"
    assert_output_has "stable: 3 of 3 replays"
}

@test "the history says which causes are new, and who has the others" {
    night_run --name a -- ./prints "$MISMATCH"
    refail history add "$NIGHT" --db "$T/history.db" --date 2026-01-01
    refail history set 1 --db "$T/history.db" --claimed ada
    rm -r "$NIGHT"
    night_run --name a -- ./prints "$MISMATCH"
    refail history add "$NIGHT" --db "$T/history.db" --date 2026-01-02
    night_run --name b -- ./prints "$TIMEOUT"
    run -0 refail triage "$NIGHT" --db "$T/history.db"
    assert_equal "$(sed -n 's/^ *history *//p' <<<"$output")" $'known, claimed by ada\nnew'
}

@test "a pattern that is added in the morning regroups the night" {
    night_run -- ./prints "emulator board 7 did not answer" 1
    night_run -- ./prints "gremlin sighted"
    run -0 refail triage "$NIGHT" --json
    assert_json '.counts.failed == 1 and .infrastructure == []'
    cat >refail.json <<'EOF'
{"patterns": [{"match": "board \\d+ did not answer", "means": "infrastructure", "name": "dead board"},
              {"match": "gremlin"}]}
EOF
    run -0 refail triage "$NIGHT" --json
    assert_json '.counts.failed == 2 and .infrastructure[0].diagnosis == "dead board"'

    echo '{"patterns": [' >refail.json
    run -2 refail triage "$NIGHT"
    assert_output_has "refail.json: line"
}

@test "a stored result is trusted only under today's rules" {
    night_run -- ./prints "$MISMATCH"
    edit_record "$NIGHT"/* '.result.failures[0].title = "as stored"'
    run -0 refail triage "$NIGHT" --json
    assert_json '.groups[0].title == "as stored"'
    edit_record "$NIGHT"/* '.result.rules_version = 0'
    run -0 refail triage "$NIGHT" --json
    assert_json '.groups[0].title | contains("mismatch")'
}

@test "a run that is still going is no failure" {
    start_waiting_run
    run -0 refail triage "$NIGHT" --json --check
    finish_waiting_run
    assert_json '.counts.live == 1 and .groups == []'
}

@test "--check turns a failure into exit status 1" {
    night_run -- ./prints ""
    run -0 refail triage "$NIGHT" --check
    assert_output_has "No failures in 1 run"
    night_run -- ./prints "$MISMATCH"
    run -1 refail triage "$NIGHT" --check
}

@test "a wrong root, label, report or output gets one line and exit status 2" {
    mkdir empty
    echo '<testsuite' >cut.xml
    echo '[' >cut.json
    night_run --label config=a -- ./prints ""
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086 # the arguments are words
        run -2 refail triage $arguments
        assert_equal "${#lines[@]}" 1
        assert_output_has "$message"
    done <<EOF
missing|No such file
empty|no records in empty
$NIGHT --by confg|choose from: config, host
$NIGHT --runner-report cut.xml|not JUnit XML
$NIGHT --runner-report cut.json|not Meson's testlog.json
$NIGHT --db missing.db|missing.db
$NIGHT --html empty|empty
EOF
}
