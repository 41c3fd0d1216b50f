#!/usr/bin/env bats
# The formats that a project defines under "reports" in refail.json.

load lib/common

setup() {
    common_setup
    cat >refail.json <<'END'
{ "reports": [ {
    "name": "bus fault",
    "context": "^running (?<test>\\w+)",
    "start": "^BUS FAULT at (?<time>\\d+ ns): (?<message>.*)",
    "fields": ["^  master (?<master>\\w+)", "^  read (?<values>\\w+)"],
    "frames": "^  in (?<function>\\w+) \\((?<file>.+):(?<line>\\d+)\\)",
    "end": "^END OF FAULT",
    "advice": "look at the arbiter"
} ] }
END
}

# fault FUNCTION VALUE
fault() {
    printf '%s\n' 'running burst' 'BUS FAULT at 40 ns: no slave answers' '  master dma0' \
        'other output' "  read $2" "  in $1 (bus.c:12)" '  in main (tb.c:3)' 'END OF FAULT'
}

@test "a report's groups fill its finding, and it fails a run that exits 0" {
    fault fetch 3c | sed 's/^/2026-01-31T02:15:09.1234567Z /' >a.log
    refail record -o ../run -- cat a.log >/dev/null
    run -0 refail findings --json ../run
    assert_json '.failed and (.findings | length) == 1 and (.findings[0] |
        .kind == "report" and .type == "bus fault" and .test == "burst" and .time == "40 ns" and
        .function == "fetch" and .file == "bus.c" and .line == 12 and .master == "dma0" and
        .advice == "look at the arbiter" and .damage == null and
        .log_line == 2 and .log_end_line == 8)'
}

@test "other frames are another cause, and other values another failure of one cause" {
    fault fetch 3c >a.log
    fault store 3c >frames.log
    fault fetch 3d >values.log
    run -0 refail diff a.log a.log
    run -1 refail diff --json a.log frames.log
    assert_json '.a.group != .b.group'
    run -1 refail diff --json a.log values.log
    assert_json '.a.group == .b.group'
}

@test "a report without its last line says so, and repeats are counted" {
    fault fetch 3c | sed '$d' >cut.log
    run -0 refail findings --json cut.log
    assert_json '.findings[0].damage | test("cut off")'
    { fault fetch 3c && fault fetch 3d; } >twice.log
    run -0 refail findings --json twice.log
    assert_json '.findings | map(.count) == [2]'
}

@test "a project's report goes before a built-in one" {
    echo '{"reports": [{"name": "own", "start": "^ERROR: (?<message>.*)"}]}' >refail.json
    echo 'ERROR: no slave answers' >a.log
    run -0 refail findings --json a.log
    assert_json '.findings | map([.type, .message]) == [["own", "no slave answers"]]'
}

@test "a group cannot take the place of a finding's own key" {
    echo '{"reports": [{"name": "own", "start": "^(?<kind>a) (?<failure>b) (?<count>7)"}]}' >refail.json
    echo 'a b 7' >a.log
    run -0 refail findings --json a.log
    assert_json '.findings[0] | .kind == "report" and .failure == true and .count == 1'
}

@test "a bad report is refused with its line and the cause" {
    local report cause
    : >a.log
    while IFS='|' read -r report cause; do
        printf '{"reports": [\n%s\n]}\n' "$report" >refail.json
        run -2 refail findings a.log
        assert_output_has "line 2: $cause"
    done <<'END'
{"name": "a"}|this report lacks "start"
{"start": "a"}|this report lacks "name"
{"name": "a", "start": "("}|'(' is not a regular expression
{"name": "a", "begin": "a"}|unknown key "begin"
{"name": "a", "start": "a", "gap": 0}|"gap" is from 1 to
END
}
