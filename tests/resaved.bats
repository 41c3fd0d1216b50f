#!/usr/bin/env bats
# A file that an editor, Windows or a CI server has saved again reads like the clean one.

load lib/common

crlf() { sed 's/$/\r/'; }
mixed() { sed '1~2s/$/\r/'; }
bom() { printf '\xef\xbb\xbf' && cat; }
no_final_newline() { printf %s "$(cat)"; }
blank_lines() { cat && printf '\n\n'; }
notepad() { blank_lines | crlf | bom; }
notepad_no_final_newline() { crlf | head -c -2 | bom; }

# assert_reads_alike FILE COMMAND...: COMMAND prints the same, however FILE is saved. That is $output.
assert_reads_alike() {
    local form
    cp "$1" "$T/original"
    output=$("${@:2}" 2>&1)
    for form in crlf mixed bom no_final_newline blank_lines notepad notepad_no_final_newline; do
        "$form" <"$T/original" >"$1"
        assert_equal "$form $1: $("${@:2}" 2>&1)" "$form $1: $output"
    done
    cp "$T/original" "$1"
}

record_failure() {
    echo 'ERROR: lane 7 is stuck' >input
    run -1 refail record -o "$T/runs/lanes" --name lanes -- sh -c 'cat "$@"; exit 1' - input
}

replay_summary() {
    refail replay "$1" --json | jq -c '{verdict, faithful, drift: [.drift[].what]}'
}

@test "every text file of a record" {
    record_failure
    local file
    for file in cmd.args cmd.env run.json manifest.json run.log tool.rc; do
        assert_reads_alike "$T/runs/lanes/$file" replay_summary "$T/runs/lanes"
        assert_json '.verdict == "reproduced" and .faithful and .drift == []'
    done
}

@test "cmd.args with an escaped token, an empty last one, or one that was edited" {
    refail record -o escaped -- printf '[%s]' $'two\nlines\\' 'x'
    assert_reads_alike escaped/cmd.args replay_summary escaped
    assert_json '.verdict == "reproduced" and .drift == []'

    refail record -o empty -- printf '[%s]' x ''
    notepad <empty/cmd.args >saved && mv saved empty/cmd.args
    run -0 replay_summary empty
    assert_json '.verdict == "reproduced" and .drift == []'

    sed -i 's/^x$/y/' escaped/cmd.args
    assert_reads_alike escaped/cmd.args replay_summary escaped
    assert_json '.drift | length == 1'
}

@test "the console and the status of a legacy record" {
    mkdir legacy
    printf '%s\n' sh -c 'echo lane 7; exit 3' >legacy/cmd.args
    echo 'lane 7' >legacy/run.log
    echo 3 >legacy/tool.rc
    local file
    for file in run.log tool.rc; do
        assert_reads_alike "legacy/$file" replay_summary legacy
        assert_json '.verdict == "reproduced"'
    done
}

@test "a log, and the refail.json that explains it" {
    printf '%s\n' 'watchdog bit after 12' 'ERROR: lane 7 is stuck' >log
    jq . >refail.json <<<'{"patterns": [{"name": "bus hang", "match": "^watchdog bit after \\d+$"}]}'
    assert_reads_alike refail.json refail findings log
    assert_output_has '2 findings'
    assert_reads_alike log refail findings log
    cp log copy
    assert_reads_alike log refail diff --strict log copy
}

@test "a runner's JUnit XML and Meson's log" {
    record_failure
    cat >junit.xml <<'END'
<?xml version="1.0" encoding="UTF-8"?>
<testsuite>
  <testcase name="lanes"/>
</testsuite>
END
    jq -cR --slurp '{name: "lanes", result: "EXPECTEDFAIL", command: split("\n")[:-1]}' \
        "$T/runs/lanes/cmd.args" >testlog.json
    run -1 refail triage "$T/runs" --check
    local report
    for report in junit.xml testlog.json; do
        run -0 refail triage "$T/runs" --check --runner-report "$report"
        assert_reads_alike "$report" refail triage "$T/runs" --runner-report "$report"
    done
}

@test "an lcov tracefile, and the source that it names" {
    printf '%s\n' 'int lane;' 'lane--;' >lanes.c
    printf '%s\n' "SF:$WORK/lanes.c" DA:1,1 DA:2,1 end_of_record >fail.info
    printf '%s\n' "SF:$WORK/lanes.c" DA:1,1 DA:2,0 end_of_record >pass.info
    local file
    for file in fail.info pass.info lanes.c; do
        assert_reads_alike "$file" refail localize --failing fail.info --passing pass.info
        assert_output_has 'lanes.c:2'
    done
}
