#!/usr/bin/env bats
# A flood of one report is counted without parsing, and must give what parsing gives.

load lib/common

# flood FORMAT...: 600 lines of the first format, with seeded numbers and a few of the others.
flood() {
    awk 'BEGIN {
        srand(1)
        for (n = 1; n < ARGC; n++)
            gsub(/\\n/, "\n", ARGV[n])
        for (n = 1; n <= 600; n++)
            printf ARGV[rand() < 0.95 ? 1 : 2 + int(rand() * (ARGC - 2))] "\n",
                n * 10, int(rand() * 256), int(rand() * 3)
    }' "$@"
}

# reads_as_parsed FORMAT...: under a project's pattern, lines that differ at all are parsed.
reads_as_parsed() {
    flood "$@" >flood.log
    echo '{"patterns": [{"match": "^never$"}]}' >rules.json
    assert_equal "$(refail findings --json flood.log)" \
        "$(refail findings --json --config rules.json flood.log)"
}

@test "numbers that are part of a site keep their findings apart" {
    reads_as_parsed 'UVM_ERROR sb.sv(77) @ %d: env.sb[1] [SB] got %02x in lane%d' \
        'UVM_ERROR sb.sv(78) @ %d: env.sb[1] [SB] got %02x in lane%d' \
        'UVM_ERROR sb.sv(77) @ %d: env.sb[2] [SB] got %02x in lane%d' \
        'UVM_ERROR sb.sv(77) @ %d: env.sb[1] [SB] got %02x in lane%da' 'other output %d %d %d'
    reads_as_parsed '[%d] %.0sERROR: %d' '[%d] ERROR: %x is face%.0s'
}

@test "a parser that waits for a further line gets the last one's" {
    reads_as_parsed 'ERROR: tb.sv:18: at %d got %02x%.0s' 'ERROR: tb.sv:19: at %d got %02x%.0s'
    { seq -f 'ERROR: tb.sv:18: at %.0f' 100 && echo '       Time: 5 Scope: tb.last'; } >a.log
    run -0 refail findings --json a.log
    assert_json '.findings | map([.function, .count]) == [[null, 99], ["tb.last", 1]]'
}

@test "reports of several lines, or several reports in turn, are counted alike" {
    reads_as_parsed 'ERROR: underrun at %d\nstep %d\nERROR: overrun in lane %d' \
        'ERROR: underrun at %d\nERROR: got %d of %d'
    flood 'ERROR: tb.sv:18: at %d\n       Time: %d Scope: tb.lane1%.0s' \
        'ERROR: tb.sv:18: at %d\n       Time: %d Scope: tb.lane2%.0s' >a.log
    run -0 refail findings --json a.log
    assert_json ".findings | map(.count) == [$(grep -c lane1 a.log), $(grep -c lane2 a.log)]"
}

@test "lines that a parser collects are all read, also within a flood" {
    flood "ERROR: at %d\\n[rocjitsu-dbi-hooks] ConSan conflict reader=%d first_kind=2 second_kind=1 \
first_instruction=0x5c second_instruction=0x2%d" '%.0s%.0s%.0s' >a.log
    run -0 refail findings --json a.log
    assert_json "[.findings[] | select(.kind == \"consan\").count] | add == $(grep -c ConSan a.log)"
}

@test "a project's pattern sees every number" {
    echo '{"patterns": [{"match": "cycle 5.$", "means": "ignore"}]}' >refail.json
    seq -f 'ERROR: mismatch at cycle %.0f' 100 >a.log
    run -0 refail findings --json a.log
    assert_json '.findings | map(.count) == [90]'
}
