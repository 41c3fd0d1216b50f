#!/usr/bin/env bats
# `show --brief`: a record as Markdown.

load lib/common

record() { refail record -o "$T/run" "$@" &>/dev/null || true; }

# What a Markdown reader would interpret: the brief without its blocks and code spans.
# shellcheck disable=SC2016
prose() {
    awk 'fence && $0 == fence { fence = ""; next }
        !fence && /^```+$/ { fence = $0 }
        !fence' | sed -E 's/(``+) .* \1//g; s/`[^`]*`//g'
}

record_overflow() {
    program prog -fsanitize=address <<'EOF'
#include <stdlib.h>
static void fill_row(char *row, int width) {
    row[width] = 1; /* one too far */
}
int main(void) { fill_row(malloc(8), 8); }
EOF
    clean ASAN_OPTIONS=symbolize=0 UNRELATED=plain "$REFAIL" record -o "$T/run" ./prog &>/dev/null ||
        true
}

@test "a brief has the failure, its stacks, the recorded source and the command" {
    record_overflow
    echo 'edited since' >prog.c
    run -0 refail show --brief "$T/run"
    assert_equal "${lines[0]}" "# \`heap-buffer-overflow in fill_row\`"
    assert_output_has "> fill_row  $WORK/prog.c:3"
    assert_output_has '>     3 |     row[width] = 1; /* one too far */'
    assert_output_has "refail replay $T/run"
    assert_output_has 'ASAN_OPTIONS=symbolize=0'
    assert_output_has 'holds no replay'
    assert_output_lacks 'UNRELATED'
    assert_output_lacks 'edited since'
    assert_output_lacks 'Injected faults'
}

@test "a brief gives the latest replay, the stability and the bisection" {
    record_overflow
    refail stability -n 2 "$T/run"
    refail replay "$T/run"
    run -0 refail show --brief "$T/run"
    assert_output_has "Latest replay: \`reproduced\`"
    assert_output_has 'stable, reproduced in 2 of 2 replays'

    mkdir "$T/run/replays/10"
    echo '{"verdict": "passed"}' >"$T/run/replays/10/replay.json"
    echo '{"commit": "5d1c0e2b", "subject": "Widen rows", "confidence": 0.99}' >"$T/run/bisect.json"
    echo '{' >"$T/run/stability.json"
    run -0 refail show --brief "$T/run"
    assert_output_has "Latest replay: \`passed\`"
    assert_output_has "First bad commit: \`5d1c0e2b\`"
    assert_output_lacks 'Stability'
}

@test "a crash that left no stack gets that of its replay, also after a move" {
    program prog <<'EOF'
static void store(volatile int *nowhere) { *nowhere = 1; }
int main(void) { store(0); }
EOF
    record ./prog
    refail replay "$T/run"
    mv "$T/run" "$T/moved"
    run -0 refail show --brief "$T/moved"
    assert_output_has "> store  $WORK/prog.c:1"
    assert_output_has '>     1 | static void store'
}

@test "injected faults are listed, with why they matter" {
    record cat "$PROJECT/tests/data/logs/kernel/use-after-free.1.log"
    run -0 refail show --brief "$T/run"
    assert_output_has 'error-handling paths'
    assert_output_has "fault-injection: \`failslab in demo_queue_setup\`"
    assert_output_has '> demo_queue_open+0x47/0x73'
}

@test "a log's text stays text" {
    script fail <<'EOF'
printf '```\n# heading\n\033[2J\a<img src=x> @everyone\n'
printf 'error: `a` ``b`` [link](x) <img src=x> @everyone\n'
exit 1
EOF
    record --name '[name](x) ` @everyone' ./fail '```' $'\n# heading'
    run -0 refail show --brief "$T/run"
    assert_output_has '<img src=x>'
    assert_output_lacks $'\033'
    assert_output_lacks $'\a'
    output=$(prose <<<"$output")
    assert_output_has '## Reproduce'
    assert_output_lacks '@everyone'
    assert_output_lacks '# heading'
    assert_output_lacks '(x)'
}

@test "a log cannot have a file quoted that is no source of the workspace" {
    local file
    echo 'outside the workspace' >"$T/other.c"
    echo 'no source file' >notes.txt
    for file in "$T/other.c" notes.txt; do
        rm -rf "$T/run"
        echo "prog: $file:1: main: Assertion \`ok' failed." >console
        record cat console
        run -0 refail show --brief "$T/run"
        assert_output_has "$file:1"
        assert_output_lacks "$(<"$file")"
    done
}

@test "a brief stays within its bound, and says what it leaves out" {
    script flood <<'EOF'
long=$(printf '%03000d' 0 | tr 0 x)
for site in $(seq 200); do
    echo "BUG: KASAN: use-after-free in f$site$long+0x1/0x20"
    echo "Call Trace:"
    for depth in $(seq 20); do echo " f$site$long+0x1/0x20"; done
done
EOF
    record ./flood "$(printf '%050000d' 0)"
    refail show --brief "$T/run" >brief.md
    (($(wc -c <brief.md) <= 32768))
    grep -qE '^- and [0-9]+ more$' brief.md
    grep -q '^## Reproduce$' brief.md
}

@test "a legacy record and a run that passed have briefs too" {
    mkdir old
    echo ./sim >old/cmd.args
    printf 'starting\nno such design\n' >old/run.log
    echo 3 >old/tool.rc
    run -0 refail show --brief old
    assert_output_has 'were not recorded'
    assert_output_has $'starting\nno such design'
    record true
    run -0 refail show --brief "$T/run"
    assert_output_has 'Outcome: passed'
    assert_output_lacks '## Failure'
}
