#!/usr/bin/env bats
# A flood of one report is counted without parsing, and must give what parsing gives.

load lib/common

# flood FORMAT...: 600 lines of the first format, with seeded numbers and a few of the others.
flood() {
    awk 'BEGIN {
        srand(1)
        for (n = 1; n <= 600; n++)
            printf ARGV[rand() < 0.95 ? 1 : 2 + int(rand() * (ARGC - 2))] "\n",
                n * 10, int(rand() * 256), int(rand() * 3)
    }' "$@"
}

# reads_as_parsed FORMAT...: a blank line after each line leaves no flood to pass over.
reads_as_parsed() {
    local facts='.findings | map([.title, .count, .log_line])'
    flood "$@" >flood.log
    sed G flood.log >spaced.log
    assert_equal "$(refail findings --json flood.log | jq -c "$facts | map(.[2] |= 2 * . - 1)")" \
        "$(refail findings --json spaced.log | jq -c "$facts")"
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

@test "a project's pattern sees every number" {
    echo '{"patterns": [{"match": "cycle 5.$", "means": "ignore"}]}' >refail.json
    seq -f 'ERROR: mismatch at cycle %.0f' 100 >a.log
    run -0 refail findings --json a.log
    assert_json '.findings | map(.count) == [90]'
}
