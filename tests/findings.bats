#!/usr/bin/env bats
# `refail findings`: lines as they arrive, known patterns, seeds, refail.json and the limits.

load lib/common

LOGS=$PROJECT/tests/data/logs

# findings_of FORMAT [ARGUMENT...]: the JSON for a log that printf makes.
findings_of() {
    # shellcheck disable=SC2059
    printf -- "$@" >test.log
    run -0 --separate-stderr refail findings --json test.log
}

@test "a report is shown with its stacks, and a clean log says so" {
    run -0 refail findings "$LOGS/local/asan_uaf_gcc.1.log"
    assert_output_has 'heap-use-after-free in node_value'
    assert_output_has 'freed by thread T0 here:'
    assert_output_lacks __libc_start_main
    run -0 refail findings --all "$LOGS/local/asan_uaf_gcc.1.log"
    assert_output_has __libc_start_main
    run -0 refail findings "$LOGS/local/clean_hdl.1.log"
    assert_equal "$output" 'no findings'
}

@test "a report is found behind each kind of prefix" {
    local prefix signature
    signature=$(refail findings --json "$LOGS/local/asan_uaf_gcc.1.log" | jq -r .signature)
    for prefix in '2025-03-04T09:12:07.1180342Z ' '[2025-03-04T09:12:07.118Z] ' '03:41:16  ' \
        '[03:41:16] ' '214: ' 'web-1  | ' '# ' '06-11 14:02:33.301  7215  7260 I stderr  : ' \
        'I/stderr  ( 7215): ' 'Jan  1 00:00:02 lab tester[12]: ' '#12 0.345 ' \
        '2025-03-04T09:12:07.118034Z 01O ' $'unit\tRun tests\t2025-03-04T09:12:07.1180342Z ' \
        '2025-06-11 14:02:33.301  7215  7260 I stderr  : ' '[  123.456789] lab tester[12]: ' \
        '2025-03-04T09:12:07.1180342Z web-1  | 3: '; do
        awk -v prefix="$prefix" '{ print prefix $0 }' "$LOGS/local/asan_uaf_gcc.1.log" >test.log
        run -0 refail findings --json test.log
        assert_json ".signature == \"$signature\" and (.findings | length) == 1" || fail "$prefix"
    done
}

@test "two services' reports come apart when their lines alternate" {
    paste -d '\n' <(sed 's/^/api-1  | /' "$LOGS/local/asan_uaf_gcc.1.log") \
        <(sed 's/^/db-1   | /' "$LOGS/local/asan_heap_gcc.1.log") >test.log
    run -0 refail findings --json test.log
    assert_json '[.findings[].function] | sort == ["fill_row", "node_value"]'
}

@test "progress bars, NULs, stray bytes and a missing newline hide nothing" {
    findings_of '10%%\r20%%\rERROR: lost \xff\0 beat\r30%%\r\nTEST \033[31mFAILED'
    assert_json '[.findings[] | [.message, .log_line]] == [["ERROR: lost \\xff beat", 1], ["TEST FAILED", 2]]'
}

@test "escape sequences and control bytes never reach the terminal" {
    printf 'ERROR: \033]0;title\a\033[2Jbad\b\x9b value\n' >test.log
    run -0 refail findings test.log
    assert_output_has 'ERROR: bad\x08\x9b value'
}

@test "each kind of compression, joined gzip members, big-endian UTF-16 and standard input are read" {
    printf 'ERROR: caf\xc3\xa9 \xf0\x9f\x90\x9b is closed\n' >plain.log
    zstd -q plain.log -o a.log
    { echo start | gzip && gzip <plain.log; } >b.log
    iconv -f utf-8 -t utf-16be plain.log | gzip >c.log
    bzip2 -1 <plain.log >d.log
    pzstd -q plain.log -o e.log
    xz <plain.log >f.log
    printf 'no newline' >first.log
    zip -q - first.log plain.log >g.log
    # Half of a surrogate pair is passed over.
    { printf '\xff\xfe\x00\xdc' && iconv -f utf-8 -t utf-16le plain.log; } >h.log
    for log in {a..h}.log; do
        run -0 refail findings --json - <"$log"
        assert_json '.findings[0].message == "ERROR: caf\u00e9 \ud83d\udc1b is closed"'
    done
}

@test "a compressed log that ends early is read as far as it goes, with a warning" {
    { echo 'ERROR: early' && seq 100000; } | gzip | head -c 100000 >test.log
    run -0 --separate-stderr refail findings --json test.log
    assert_json '.findings[0].message == "ERROR: early" and (.warnings[0] | test("ends early"))'
}

@test "a missing log, a folder that is no record and a broken xz file get one line and exit 2" {
    mkdir empty
    printf '\xfd7zXZ\0' >log.xz
    for operand in missing.log empty log.xz; do
        run -2 refail findings "$operand"
        assert_equal "${#lines[@]}" 1
        assert_output_has "$operand"
    done
}

@test "ERROR lines are found after a time or a tag, and not where they are only counted or quoted" {
    findings_of '%s\n' '[150] ERROR: alpha' '150 ns: ERROR: beta' '*** ERROR: gamma' \
        'tb.dut: FATAL: delta' '@150 ERROR: epsilon'
    assert_json '[.findings[].log_line] == [1, 2, 3, 4, 5]'
    findings_of '%s\n' 'ERROR: 0' 'expecting ERROR: none' '0 TEST FAILED' 'NO_ERROR: fine' \
        '+ grep TEST FAILED run.log' "waiting for 'TEST FAILED'" 'TEST FAILED: 0'
    assert_json '.findings == [] and .failed == false'
}

@test "one site is one finding with a count" {
    findings_of 'ERROR: mismatch at cycle %d\n' 17 18 19
    assert_json '[.findings[] | [.count, .message]] == [[3, "ERROR: mismatch at cycle 17"]]'
}

@test "known troubles are diagnosed, and fail nothing by themselves" {
    findings_of './sim: error while loading shared libraries: libz.so.9: cannot open shared object file\n'
    assert_json '.failed == false and (.findings | map([.kind, .type, .infrastructure])
        == [["diagnosis", "missing library", true]])'
    findings_of '[    1.200000] Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)\n'
    assert_json '.failed and any(.findings[]; .type == "no root file system" and .infrastructure == false)'
    { echo 'write: No space left on device (as expected)' && seq 20; } >test.log
    run -0 refail findings --json test.log
    assert_json '.findings == []'
}

@test "seeds that a run chose are read as text" {
    findings_of '%s\n' 'NOTE: automatic random seed used: 123456789012345678901234567890' \
        '# Sv_Seed = 42' 'SVSEED set randomly from command line: -7' \
        '0.00ns INFO cocotb  Seeding Python random module with 1700000000' \
        'Seeding Python random module with supplied seed 5' \
        "Note: Randomizing tests' orders with a seed of 9 ." '# random seed: R02S0a1b'
    assert_json '.seeds == ["vcs=123456789012345678901234567890", "questa=42", "xcelium=-7",
        "cocotb=1700000000", "gtest=9", "glib=R02S0a1b"]'
}

@test "refail.json adds failures and diagnoses and ignores lines, from a folder above" {
    cat >../refail.json <<'END'
{"patterns": [
    {"name": "bus hang", "match": "^watchdog bit after \\d+", "advice": "look at the arbiter"},
    {"match": "expected by the test", "means": "ignore"},
    {"name": "board lost", "match": "ttyUSB\\d gone", "means": "infrastructure"}
]}
END
    findings_of '%s\n' 'ERROR: expected by the test' '03:41:16  watchdog bit after 90' 'ttyUSB0 gone'
    assert_json '.findings | map([.kind, .type, .advice]) ==
        [["pattern", "bus hang", "look at the arbiter"], ["diagnosis", "board lost", null]]'
}

@test "a frame that refail.json ignores gives its place to the caller" {
    printf '\xef\xbb\xbf{"ignore_frames": ["^fill_"]}\r\n' >mine.json
    run -0 refail findings --json --config mine.json "$LOGS/local/asan_heap_gcc.1.log"
    assert_json '.findings[0].function == "main"'
}

@test "a bad refail.json is refused with its line and cause" {
    local text wanted
    echo ok >test.log
    while IFS='|' read -r text wanted; do
        printf '%b' "$text" >refail.json
        run -2 refail findings test.log
        assert_equal "${#lines[@]}" 1
        assert_output_has "refail.json: $wanted"
    done <<'END'
{\n"noise": ["a"],\n}|line 3: string or '}' expected
{"noise": ["a\\"",\n\n"b("]}|line 3: 'b(' is not a regular expression: missing closing parenthesis
{"noise": [],\n"pattern": []}|line 2: unknown key "pattern"
{"patterns": [{"match": "a"},\n{"match": "a",\n"means": "bad"}]}|line 3: "means" is "bad"
{"patterns": [\n{"name": "a"}]}|line 2: this pattern lacks "match"
{"noise": "a"}|line 1: "noise" takes a list
[]|line 1: it must hold one object
END
}

@test "a pattern that backtracks without end is given up, with a warning" {
    echo '{"patterns": [{"match": "^(a+)+$"}]}' >refail.json
    findings_of 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab %d\n' {1..500}
    assert_json '.warnings[0] | test("backtracks")'
}

@test "a report is found far into a very long line, and the cut is told" {
    { head -c 3000000 /dev/zero | tr '\0' . && cat "$LOGS/local/ubsan_shift.1.log"; } |
        sed 's/\.\.\([a-z]\)/. \1/' >test.log
    run -0 --separate-stderr refail findings --json test.log
    assert_json '.findings[0].type == "shift-exponent" and (.warnings[0] | test("longer than 16 KiB"))'
}

@test "past the limit on findings the rest are counted, and a late crash is still kept" {
    { seq 1500 | tr 0-9 g-p | sed 's/.*/ERROR: queue & overflowed/' &&
        cat "$LOGS/local/asan_uaf_gcc.1.log"; } >test.log
    run -0 --separate-stderr refail findings --json test.log
    assert_json '(.findings | length) == 1001 and .findings[-1].kind == "asan"
        and (.warnings[0] | test("500 more reports"))'
    run -0 --separate-stderr refail findings test.log
    ((${#lines[@]} < 40))
}
