#!/usr/bin/env bats
# `localize`, on lcov tracefiles that come without records.

load lib/common

@test "lcov tracefiles are ranked by each formula" {
    mkdir passes
    printf 'SF:a.v\nDA:1,1\nDA:2,5\nDA:3,0\nend_of_record\nSF:gen/b.v\nDA:1,1\n' >fail.info
    printf 'SF:a.v\r\nDA:1,1\r\nDA:2,0\r\nDA:3,1\r\n' | tee passes/1.info >passes/2.info
    for expected in 'ochiai 577' 'tarantula 500' 'dstar 500'; do
        run -0 refail localize --failing fail.info --passing passes --exclude gen --json \
            --formula "${expected% *}"
        assert_json "[.ranking[].line] == [2, 1] and .ranking[0].file == \"$WORK/a.v\"
            and (.ranking[1].spectrum * 1000 | round) == ${expected#* }"
    done
}

@test "a line past the limit is left out, and a warning says so" {
    printf 'SF:a.v\nDA:1,1\nDA:10000001,1\n' >fail.info
    printf 'SF:a.v\nDA:1,1\n' >pass.info
    run --separate-stderr -0 refail localize --failing fail.info --passing pass.info --json
    assert_json '[.ranking[].line] == [1] and (.warnings[0] | startswith("cut: "))'
}

@test "of two functions whose best lines tie, the one with more such lines comes first" {
    local functions='SF:a.c\nFN:1,few\nFN:5,many\n'
    printf '%b' "$functions" 'DA:1,1\nDA:2,1\nDA:5,1\nDA:6,1\n' >fail.info
    printf '%b' "$functions" 'DA:1,1\nDA:2,0\nDA:5,0\nDA:6,0\n' >pass.info
    run -0 refail localize --failing fail.info --passing pass.info --json
    assert_json '[.functions[] | [.function, .last_rank]] == [["many", 1], ["few", 2]]'
    run -0 refail localize --failing fail.info --passing pass.info --json --spectrum-only
    assert_json '[.functions[] | [.score, .last_rank]] == [[1, 2], [1, 2]]'
}
