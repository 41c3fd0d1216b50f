#!/usr/bin/env bats
# Using a pinned record: replays, new builds and gdb.
# shellcheck disable=SC2016

load lib/common
load lib/users
load lib/pin

@test "a replay that departs from the schedule says so, and another scheduler's is refused" {
    build two_bugs.c
    record_failure ./t
    pin --seeds 30
    local json=$T/pinned/run.json whole
    whole=$(<"$json")
    jq '.pin.log.hash = "1"' <<<"$whole" >"$json"
    run refail replay "$T/pinned" --json
    assert_json '(.faithful | not) and any(.drift[]; .what == "schedule")
        and any(.notes[]; contains("departed from the pinned schedule"))'
    jq '.pin.schedule.version = 999' <<<"$whole" >"$json"
    run -2 refail replay "$T/pinned"
    assert_output_has 'version 999 of the scheduler'
}

@test "a changed program is searched again, by --current, bisect and minimize" {
    git() { clean git -c user.name=Test -c user.email=test@example.org "$@"; }
    build lost_update.c
    git init -q
    sed -i 's|tickets = sold + 1|__sync_fetch_and_add(\&tickets, 1 + 0 * sold)|' lost_update.c
    git add check.h lost_update.c
    git commit -qm 'Count atomically'
    gcc -g -O1 -pthread -o "$T/fixed" lost_update.c
    build lost_update.c
    git commit -qam 'Count plainly'
    record_pass ./t spare
    pin
    local quote='failed for [0-9]+ of [0-9]+ seeds before, and 0 of [0-9]+ now'

    build lost_update.c -O0
    run -0 refail replay --current "$T/pinned"
    cp "$T/fixed" t
    run -1 refail replay --current "$T/pinned" --json
    assert_json '.search.before.failed > 0 and .search.now.failed == 0 and .search.now.tried > 50'
    assert_json "any(.notes[]; test(\"$quote\"))"

    run -0 refail bisect "$T/pinned" --good HEAD~ --build 'gcc -g -O1 -pthread -o t lost_update.c'
    [[ $output =~ $quote ]]
    assert_output_has 'Count plainly'

    run -0 refail minimize "$T/pinned" -o "$T/least"
    run -0 refail replay "$T/least" --json
    assert_json '.faithful and .pin.log.complete'
    run ! grep -q spare "$T/least/cmd.args"
}

@test "gdb's breakpoints, steps and watchpoints leave the schedule as it is" {
    pins_at lost_update.c -O0
    run -0 refail replay --gdb "$T/pinned" <<'END'
break sell
run
info threads
next
print sold
stepi
watch tickets
delete 1
continue
set var tickets = 5
delete
continue
backtrace
continue
END
    assert_output_has 'thread 3 of the schedule'
    assert_output_has '$1 = 0'
    assert_output_has 'New value = 1'
    assert_output_has 'Cannot access memory'
    assert_output_has 'in main () at lost_update.c:16'
    assert_output_has 'terminated with signal SIGABRT'
}

@test "Ctrl-C in gdb stops the run, which then goes on to its failure" {
    program t <<'END'
#include <assert.h>
#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    /* Only under gdb is there a gate, and the loop then waits for it to go. */
    if (argc > 1 && access(argv[1], F_OK) == 0)
        fputs("looping\n", stderr);
    while (access(argv[1], F_OK) == 0)
        ;
    assert(argc == 1);
}
END
    let_replays_write "$T/tmp"
    record_failure ./t "$T/tmp/gate"
    pin --seeds 1
    touch "$T/tmp/gate"
    mkfifo "$T/keys"
    refail replay --gdb "$T/pinned" <"$T/keys" >"$T/screen" 2>&1 &
    exec 5>"$T/keys"
    printf '%s\n' 'shell echo "gdb is $PPID."' run >&5
    wait_until grep -q looping "$T/screen"
    kill -INT "$(grep -Po 'gdb is \K[0-9]+' "$T/screen")"
    wait_until grep -q 'received signal SIGINT' "$T/screen"
    rm "$T/tmp/gate"
    echo continue >&5
    exec 5>&-
    wait $!
    grep -q 'received signal SIGABRT' "$T/screen"
}
