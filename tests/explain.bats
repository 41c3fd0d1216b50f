#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031
load lib/common
load lib/browser
load lib/project

# The default budget would cut steps short on a busy machine.
explain() { refail explain --time-budget 10m "$@" </dev/null; }

# night [NAME=value...] COMMAND...: records a failure in the default root.
night() {
    local variables=()
    while [[ $1 == *=* ]]; do variables+=("$1") && shift; done
    clean "${variables[@]}" "$REFAIL" record -o refail-runs/night -- "$@" </dev/null || true
    assert_json .result.failed refail-runs/night/run.json
}

example() {
    cp "$PROJECT"/examples/*.[cv] "$PROJECT/examples/Makefile" .
    clean make -s "$1"
}

@test "the bench's cause is its argument" {
    example byte_counter.vvp
    night vvp byte_counter.vvp +CYCLES=200
    run -0 --separate-stderr explain
    assert_equal "${lines[0]}" 'explained: it fails with the argument +CYCLES=200'
    assert_output_has '(byte_counter_tb.v:25)'
    assert_output_has 'skipped: give --good REV'
    assert_output_has 'compile it with --coverage'
    [[ ${lines[-1]} == *'refail replay refail-runs/night/replays/2 --shell' ]]
    ((${#lines[@]} <= 24))
}

@test "the cache's cause is a variable, and its page shows where the entry was freed" {
    example cache
    night CACHE_SLOTS=2 ./cache a b c
    run -0 --separate-stderr explain --json --html report.html
    assert_json '.verdict == "reproduced" and .cause == "it fails with CACHE_SLOTS=2"'
    assert_json '.steps.why.causes[0].name == "CACHE_SLOTS" and .steps.minimize.env == ["CACHE_SLOTS"]'
    assert_json '.steps.stability.records[0].verdict == "stable" and (.debug | endswith("--gdb"))'
    assert_json '[.steps | to_entries[] | select(.value.skipped) | .key] | sort == ["bisect", "localize", "pin"]'
    in_page <<'END'
return { cause: all('.cause')[0].innerText, steps: all('.step').length,
    guilty: all('.guilty').map((line) => line.lastChild.data.trim()),
    fits: document.documentElement.scrollWidth <= innerWidth };
END
    assert_json '.cause == "it fails with CACHE_SLOTS=2" and .steps == 7 and .fits'
    assert_json '.guilty[:2] == ["entry->hits++;", "free(slots[slot]);"]'
}

@test "the journal's cause is a limit, and its ticket holds the investigation" {
    example journal
    run -153 refail record -o "$T/run" --limit fsize=64K -- ./journal </dev/null
    run -0 --separate-stderr explain "$T/run" --brief
    [[ $output == '# '*SIGXFSZ*'## Investigation'*'`it fails with fsize limit 64 KiB`'*'## Reproduce'* ]]
    assert_output_has 'not at 262144 bytes'
}

@test "the ledger's cause is its race, and the record to debug is the pinned one" {
    ledger_fails() { ! refail record -o "$T/run" -- ./ledger; }
    example ledger
    wait_until ledger_fails
    run -0 --separate-stderr explain "$T/run" --json -j 4 --hold '*'
    [[ $(jq -r .steps.pin.verdict <<<"$output") != inconclusive ]] || skip "this machine cannot pin"
    assert_json '.cause | test("a race.*ledger.c:[0-9]+ in deposit")'
    assert_json '.steps.pin.record as $pinned | .debug == "refail replay \($pinned) --gdb"'
}

@test "with a range and coverage it names the commit and the line, and what users wrote stays text" {
    local text=$'<img src=x onerror=alert(1)> \e]0;title\a `x`'
    make_project "$text"
    run -0 --separate-stderr explain "$T/runs/bad" --good HEAD~2 --build "$BUILD" --html report.html
    [[ ${lines[0]} == "explained: commit $(git rev-parse --short=7 HEAD~1)"*'(Have 3 lanes'*'with LANE='* ]]
    [[ $output == *'  lines        '*lanes.c:[789]* ]]
    assert_output_lacks $'\e'
    in_page <<<'return { images: all("img").length, cause: all(".cause")[0].innerText };'
    assert_json '.images == 0 and (.cause | contains("<img src=x"))'
}

@test "an earlier pass of the same test gives the range, and an input is cut down" {
    git init -q
    echo '{"build": "cc -g -o t t.c"}' >refail.json
    seq 30 >numbers.txt
    for divisor in 'n + 1' 'n + 2' 'n - 17' '(n - 17)'; do
        program t <<END
#include <stdio.h>
int main(int argc, char **argv)
{
    FILE *numbers = fopen(argv[1], "r");
    for (int n; numbers && fscanf(numbers, "%d", &n) == 1;)
        if (!($divisor)) *(volatile int *)0 = n;
    return !numbers;
}
END
        git add t.c numbers.txt && git commit -qm "Use $divisor"
        [[ -d $T/runs ]] || refail record -o "$T/runs/monday" ./t numbers.txt </dev/null
    done
    run -139 refail record -o "$T/runs/friday" ./t numbers.txt </dev/null
    run -0 --separate-stderr explain "$T/runs/friday"
    [[ ${lines[0]} == 'explained: commit '*'(Use n - 17)' ]]
    assert_output_has 'failed in main (t.c:6)'
    assert_output_has 'numbers.txt cut from 81 B to 3 B'
}

@test "of several failed cases, each has its own cause" {
    script t <<'END'
echo 1..2
[ "$FAST" ] && echo 'not ok 1 - parses' || echo 'ok 1 - parses'
[ "$WIDE" ] && echo 'not ok 2 - prints' || echo 'ok 2 - prints'
END
    night FAST=1 WIDE=1 ./t
    run -0 --separate-stderr explain --only prints
    assert_equal "${lines[0]}" 'explained: it fails with WIDE=1'
    assert_output_lacks parses
}

@test "a failure that needs the recorded host name is followed up with it" {
    unshare -Uru true 2>/dev/null || skip "needs user namespaces"
    script t <<<'[ "$(uname -n)" != farm12 ] || { echo "ERROR: no licence"; exit 1; }'
    run -1 clean unshare -Uru sh -c 'hostname farm12 && exec "$@"' - "$REFAIL" record -o "$T/run" ./t </dev/null
    run -0 --separate-stderr explain "$T/run" --json
    assert_json '.cause | startswith("it needs the recorded host name")'
    assert_json '.steps.stability.records[0].verdict == "stable"'
}

@test "a replay that is not faithful is inconclusive, and says what it lacks" {
    echo data >input
    script t <<<'! grep -q data input'
    run -1 refail record -o "$T/run" --exclude input ./t </dev/null
    echo other >input
    run -3 --separate-stderr explain "$T/run"
    [[ ${lines[0]} == inconclusive:* ]]
    assert_output_has 'file input was'
    assert_output_has 'skipped: the failure must come back first'
}

@test "the time budget ends even the first replay, and every step says so" {
    run -1 refail record -o "$T/run" sleep never </dev/null
    printf '%s\n' sleep 600 >"$T/run/cmd.args"
    run -3 --separate-stderr refail explain "$T/run" --time-budget 200ms --json </dev/null
    assert_json '.verdict == "inconclusive" and (.steps.replay.skipped | contains("--time-budget"))'
    assert_json 'all(.steps[]; .skipped)'
}

@test "a pass, and a page that cannot be written, are refused before any replay" {
    refail record -o "$T/good" true </dev/null
    run -2 explain "$T/good"
    assert_output_has 'did not fail'
    night false
    run -2 explain --html "$T/missing/page.html"
    assert_output_has "cannot write $T/missing/page.html"
    [[ ! -e refail-runs/night/replays ]]
}
