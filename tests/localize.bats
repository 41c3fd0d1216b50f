#!/usr/bin/env bats
# `localize`, on real builds with each kind of coverage.

load lib/common
load lib/localize

@test "a wrong answer is traced to its line, with each kind of coverage" {
    write_wrong_answer
    for compiler in "${GCC[*]}" "clang --coverage" "${LLVM[*]}"; do
        # shellcheck disable=SC2086
        build $compiler
        rm -rf "$T/runs"
        record_each 1 2 3 10 11
        localize --json
        assert_first FAULT
        assert_json '.ranking[0] | [.ef, .nf, .ep, .np, .score] == [2, 0, 0, 3, 1]'
        assert_json '.functions[0].function == "twice" and .left_out == [] and .warnings == []'
        assert_json '.ranking[1] | .rank == 2 and (.spectrum * 1000 | round) == 632'
    done
}

@test "failures with different causes are ranked separately, or together on request" {
    cat >prog.c <<'C'
#include <assert.h>
static void first(char c)
{
    assert(c != 'a'); /* FIRST */
}
static void second(char c)
{
    assert(c != 'b'); /* SECOND */
}
int main(int argc, char **argv)
{
    (*argv[1] == 'a' ? first : second)(*argv[1]);
}
C
    build "${GCC[@]}"
    record_each a1 b1 b2 c
    localize --json
    assert_json "[.causes[] | [(.records | length), .ranking[0].line, .ranking[0].nf]]
        == [[2, $(line_of SECOND), 0], [1, $(line_of FIRST), 0]]"
    localize
    assert_output_has "Cause 2 of 2"
    localize --json --together
    assert_json '[.causes[].records | length] == [3]'
}

@test "wrong answers that read differently and share a rare line are one cause" {
    write_wrong_answer
    sed -i 's/    return twice(n) != .*/    if (twice(n) != 2 * n) return puts(argv[1] + 2), 1;/' prog.c
    build "${GCC[@]}"
    record_each 1 2 3 10apples 10pears 10plums
    localize --json
    assert_json '[.causes[].records | length] == [3] and .ranking[0].ef == 3'
    localize
    assert_output_has "takes in 2 other failures"
}

@test "the terminal shows the path from cause to symptom, the counts and the ties" {
    write_wrong_answer
    build "${GCC[@]}"
    record_each 1 10
    localize --top 3
    assert_output_has "1 failing and 1 passing run, ranked by Ochiai"
    assert_output_has "argument 1 is 10, not 1"
    assert_output_has "prog.c:6 in twice"
    assert_output_has "line 2: off by -2"
    assert_output_has "1   1.000   1   0   0   1  prog.c:6   n--;"
    assert_output_has "3-4   0.805"
    assert_output_has "and 1 more with that score"
}

@test "the page loads nothing, and the source stays text in it" {
    write_wrong_answer
    build "${GCC[@]}"
    record_each 1 10
    localize --html "$T/page.html"
    output=$(<"$T/page.html")
    assert_output_has 'style="--heat: 1.00"'
    assert_output_has 'FAULT &lt;b&gt;&amp;amp;'
    assert_output_lacks 'FAULT <b>'
    assert_output_lacks 'src='
}

@test "an injected fault's call path is evidence" {
    cat >prog.c <<'C'
#include <fcntl.h>
static int load(void)
{
    return open("prog.c", O_RDONLY); /* CALL */
}
int main(void)
{
    return load() < 0;
}
C
    build "${GCC[@]}"
    record_each good
    run -1 refail record -o "$T/runs/bad" --inject 'open:error=EIO:path=*prog.c' -- ./prog good
    localize --json
    assert_first CALL
    assert_json '.ranking[0].evidence[0].kind == "injection" and any(.path[]; .kind == "injection")'
}

@test "a bisected commit is evidence, also after its lines have moved" {
    commit() { clean git -c user.name=a -c user.email=a@example.org commit -qam "$1"; }
    write_ending 'seen += 0'
    sed -i 's/return 0;/return seen > 1;/' prog.c
    clean git init -q && clean git add prog.c && commit "Start"
    sed -i 's/seen += 0/seen += 1/' prog.c && commit "Count twice"
    culprit=$(git rev-parse HEAD)
    sed -i '1i /* two */\n/* lines */' prog.c && commit "Move everything"
    build "${GCC[@]}"
    record_each bad good
    localize --json
    assert_json '.ranking[0].last_rank == 3'

    jq -n --arg commit "$culprit" --arg repository "$WORK" '$ARGS.named' >"$T/runs/bad/bisect.json"
    localize --json
    assert_first FAULT
    assert_json '.path[0] | .kind == "commit" and (.text | endswith(" Count twice"))'
    localize --json --spectrum-only
    assert_json '.ranking[0].last_rank == 3'

    # The source moves on, but the build that is ranked is still the recorded one.
    line=$(grep -n FAULT prog.c | cut -d: -f1)
    sed -i '1i /* one more */' prog.c && commit "Move it again"
    localize --json
    assert_json ".ranking[0] | .line == $line and .last_rank == 1"

    clean git clone -q . "$T/clone"
    jq -n --arg commit "$culprit" --arg repository "$T/clone" '$ARGS.named' >"$T/runs/bad/bisect.json"
    localize --json
    assert_json ".ranking[0] | .line == $line and .last_rank == 1"
}

@test "a build without coverage is told the flags, and rebuilding is enough" {
    write_wrong_answer
    build gcc
    record_each 1 10
    STATUS=2 localize
    output=${stderr:?}
    assert_output_has "--coverage"
    assert_output_has "-fprofile-instr-generate -fcoverage-mapping"

    build "${GCC[@]}"
    localize --json
    assert_first FAULT
    assert_json '.current and (.warnings[0] | contains("today"))'
}

@test "a complaint about an earlier build's counters is no part of the failure" {
    write_wrong_answer
    build "${GCC[@]}"
    ./prog 1
    sed -i '1i int extra(void) { return 0; }' prog.c
    cp prog.gcda old.gcda && build "${GCC[@]}" && mv old.gcda prog.gcda
    record_each 10 1
    grep -q profiling "$T/runs/10/run.log"
    localize --json
    assert_first FAULT
}

@test "the counters of two builds are never mixed" {
    for compiler in "${GCC[*]}" "${LLVM[*]}"; do
        write_wrong_answer
        # shellcheck disable=SC2086
        build $compiler
        rm -rf "$T/runs"
        record_each 1 10
        sed -i '1i /* one more line */' prog.c
        # shellcheck disable=SC2086
        build $compiler
        localize --json
        assert_first FAULT
        assert_json '.current and .passing == 1 and (.warnings[0] | contains("build"))'
    done
}

@test "a run whose replay ends otherwise is left out, and with no failure left it is inconclusive" {
    write_wrong_answer
    build "${GCC[@]}"
    record_each 1 10
    sed -i 's/n--;/n += 0;/' prog.c
    build "${GCC[@]}"
    STATUS=3 localize --json --current
    assert_json '.ranking == [] and (.left_out[0].reason | contains("passed"))'
}

@test "the workspace's own counters are left alone, and nothing stays behind" {
    write_ending '*nowhere = 1'
    build "${GCC[@]}"
    record_each bad good
    before=$(find "$WORK" "$T/runs" "$T/tmp" -type f -exec cksum {} + | sort)
    localize -j 2
    assert_equal "$(find "$WORK" "$T/runs" "$T/tmp" -type f -exec cksum {} + | sort)" "$before"
    assert_equal "$(ls -A "$T/tmp")" ""
}

@test "a tracefile that each run writes is read from its replay" {
    script prog <<'SH'
printf 'SF:rtl/alu.v\nDA:1,1\nDA:7,%d\n' "$1" >cov.info
exit "$1"
SH
    record_each 0 1
    localize --json --tracefile cov.info
    assert_json '.ranking[0] | .line == 7 and .score == 1'
    STATUS=2 localize --tracefile other.info
}

@test "bad input gets one line and exit 2" {
    refused() {
        run -2 refail localize "${@:2}"
        assert_output_has "$1"
        assert_equal "${#lines[@]}" 1
    }
    mkdir empty
    echo hello >text.info
    printf 'SF:a.c\nDA:one,1\n' >broken.info
    refail record -o passed -- true
    refused "no records in refail-runs"
    refused "nowhere" nowhere
    refused "holds no records" empty
    refused "none of the runs failed" passed
    refused "not an lcov tracefile" --failing text.info
    refused "broken.info: line 2" --failing broken.info
    refused "holds no *.info" --failing empty
    refused "cannot write no/page.html" passed --html no/page.html
    refused "ochiai" passed --formula best
}

@test "a line that only failing runs repeat stands out" {
    cat >prog.c <<'END'
#include <stdlib.h>
int main(int argc, char **argv)
{
    signed char sum = 0;
    int n = atoi(argv[1]);
    do sum += 16; while (--n); // FAULT
    return sum < 0;
}
END
    for compiler in GCC LLVM; do
        local -n command=$compiler
        rm -rf "$T/runs"
        build "${command[@]}"
        record_each 1 2 3 4 5 9 10 11 12 13
        localize --json
        assert_first FAULT
        assert_json '.ranking[0].evidence == [{kind: "repetition", exact: true,
            text: "runs 8 or more times in 5 failing runs and 0 passing"}]'
    done
    localize --json --spectrum-only
    assert_json 'all(.ranking[]; .rank == 1)'
}

@test "the counts that a crash cut short do not outweigh the line that only failures run" {
    gcc --coverage -fsanitize=address -g -o prog "$BATS_TEST_DIRNAME/../examples/localize/grid.c"
    record_each 1 2 3 8 9
    localize --json
    assert_json '.ranking[0].source == "cells = width - 1;"'
}

@test "a condition that goes its own way in the failing run stands out" {
    cat >prog.c <<'END'
#include <stdlib.h>
int main(int argc, char **argv)
{
    int n = atoi(argv[1]), limit = 0;
    if (n < 9) // FAULT
        limit = 9;
    return n > limit;
}
END
    build "${GCC[@]}"
    record_each 1 2 9
    localize --json
    assert_first FAULT
    assert_json '.ranking[0].evidence == [{kind: "branch", exact: true,
        text: "never leads to the next line in 1 failing run and 0 passing"}]'
}

@test "counters that -fprofile-dir moves find their notes" {
    local binary
    printf '%s\n' 'int main(int argc, char **argv) {' 'if (argc > 1)' 'return 1;' 'return 0; }' >p.c
    for binary in p "$PWD/q"; do
        gcc -g --coverage -fprofile-dir="$PWD/counters" p.c -o "$binary"
        refail record --in "$binary.runs" -- "./${binary##*/}"
        refail record --in "$binary.runs" -- "./${binary##*/}" fail || true
        assert_equal "$(refail localize "$binary.runs" --json | jq '.ranking[0].line')" 3
    done
}
