#!/usr/bin/env bats
# Clearing passing and old records.

load lib/common
load lib/regression

left() { find "$NIGHT" -mindepth 1 -maxdepth 1 -name '[a-z]*' -printf '%f\n' | sed 's/[^a-z].*//' | sort | xargs; }

age_record() {
    sed -i -E "s/(\"started_ns\": *)[0-9]+/\1$(date -d "-$2 days" +%s%N)/" "$1/run.json"
}

@test "it removes what did not fail, and leaves failures and damaged records" {
    record_mixed_night
    run -0 refail prune "$NIGHT"
    assert_equal "$output" "Removed 2 records, leaving 5."
    assert_equal "$(left)" "alu bus dump fpu torn"
}

@test "--dry-run lists the same records and removes none" {
    record_mixed_night
    run -0 refail prune "$NIGHT" --dry-run --json
    listed=$(jq .removed <<<"$output")
    assert_equal "$(left)" "absent alu bus dump fpu good torn"
    run -0 refail prune "$NIGHT" --json
    assert_json ".removed == $listed and (.removed | length) == 2 and .kept == 5"
}

@test "--older-than removes old failures too, unless --passed is given" {
    record_mixed_night
    age_record "$NIGHT"/alu* 20
    age_record "$NIGHT"/fpu* 10
    age_record "$NIGHT"/good* 20
    refail prune "$NIGHT" --older-than 14d --passed
    assert_equal "$(left)" "absent alu bus dump fpu torn"
    run -0 refail prune "$NIGHT" --older-than 14d
    assert_output_has "Removed 1 record (1 failed)"
    assert_equal "$(left)" "absent bus dump fpu torn"
    # It shared its kept files with the record that went.
    rm prints
    refail replay "$NIGHT"/fpu*
}

@test "a record goes with its replays and measurements" {
    night_run --name alu -- ./prints "$MISMATCH"
    refail replay "$NIGHT"/alu*
    refail stability "$NIGHT" -n 2
    refail prune "$NIGHT" --older-than 0
    assert_equal "$(left)" ""
}

@test "it removes nothing but records" {
    night_run --name annotated -- ./prints ""
    echo "do not lose this" >"$(echo "$NIGHT"/annotated*)/notes.txt"
    refail record -o "$T/elsewhere" -- ./prints ""
    ln -s "$T/elsewhere" "$NIGHT/link"
    mkdir -p "$NIGHT"/{plain,legacy/logs,unknown}
    for record in legacy unknown; do
        echo true >"$NIGHT/$record/cmd.args"
        touch "$NIGHT/$record/run.log"
    done
    echo 0 >"$NIGHT/legacy/tool.rc"

    run -0 refail prune "$NIGHT"
    assert_output_has "it holds notes.txt, which is no part of a record"
    assert_equal "$(left)" "annotated legacy link plain unknown"
    [[ -e $T/elsewhere/run.json ]]
}

@test "a record that is still being written stays" {
    start_waiting_run
    run -0 refail prune "$NIGHT" --older-than 0
    finish_waiting_run
    assert_output_has "still being recorded"
    assert_json '.state == "sealed"' "$NIGHT"/waiting*/run.json
}

@test "a record is not taken for a root" {
    night_run -- ./prints ""
    run -2 refail prune "$NIGHT"/*
    assert_output_has "is one record"
    assert_equal "$(left)" prints
}

@test "a failure that only the runner or another refail.json shows is kept" {
    night_run --name matched -- ./prints "all is lost"
    night_run --name haunted -- ./prints "gremlin sighted"
    night_run --name good -- ./prints ""
    echo '<testsuite><testcase name="matched"><failure/></testcase></testsuite>' >"$T/report.xml"
    echo '{"patterns": [{"match": "gremlin"}]}' >"$T/rules.json"
    run -2 refail prune "$NIGHT" --runner-report "$T/missing.xml"
    assert_equal "$(left)" "good haunted matched"
    refail prune "$NIGHT" --runner-report "$T/report.xml" --config "$T/rules.json"
    assert_equal "$(left)" "haunted matched"
}

@test "an age without a unit is refused, and nothing goes" {
    night_run --name alu -- ./prints "$MISMATCH"
    age_record "$NIGHT"/alu* 1
    for age in 14 1.5 2w; do
        run -2 refail prune "$NIGHT" --older-than "$age"
        assert_output_has "an age with its unit"
    done
    assert_equal "$(left)" alu
}
