#!/usr/bin/env bats
# Pinning real flaky programs. Each in tests/data/pin has one bug; RACE marks where it must be stopped.
# shellcheck disable=SC2016

load lib/common
load lib/users

DATA=$PROJECT/tests/data/pin

setup() {
    [[ $(uname -m) == x86_64 ]] || skip 'pinning needs x86-64'
    common_setup
}

teardown() {
    rm -f "$T/tmp/gate"
    [[ -z ${SERVER:-} ]] || kill "$SERVER"
    public_teardown
}

# build SOURCE [FLAG...]: compiles it to ./t.
build() {
    cp "$DATA/$1" "$DATA/check.h" .
    "$([[ $1 == *.cc ]] && echo g++ || echo gcc)" -g -O1 -pthread -o t "$@"
}

# record_pass [OPTION...] COMMAND and record_failure: record into $T/run until it ends in that way.
record_pass() { wait_until refail record -o "$T/run" --keep always "$@" 2>/dev/null; }

record_failure() {
    local tries
    for ((tries = 0; tries < 500; tries++)); do
        refail record -o "$T/run" "$@" 2>/dev/null || return 0
    done
    fail "it never failed: $*"
}

pin() { refail pin "$T/run" -o "$T/pinned" "$@"; }

# pins_at SOURCE [FLAG...]: from a passing run to a record that stops a thread at the marked line.
pins_at() {
    build "$@"
    record_pass ./t
    run -0 pin --json
    assert_json '.verdict == "pinned" and .replays.failed == .replays.tried and .loose == []'
    assert_json "any(.switches[]; .forced and (.file | endswith(\"/$1\"))
        and .line == $(grep -n RACE "$1" | cut -d: -f1))"
}

# pins_chance SOURCE COMMAND...: from a failing run to a record that names that source of chance.
pins_chance() {
    record_failure "${@:2}"
    run -0 pin --json
    assert_json "[.chance[].source] == [\"$1\"] and .switches == []"
}

@test "a lost update is pinned, told with its lines, and is a record like any other" {
    pins_at lost_update.c
    assert_json '(.switches | length) == 1 and .switches[0].function == "sell"
        and .rate.failed > 0 and .rate.failed < .rate.tried'
    assert_json '.explanation[0] | test("^thread [23] was stopped at lost_update.c:9 in sell; thread [123] then ran")'
    local story='was stopped at lost_update.c:9'

    run -0 refail stability "$T/pinned" -n 5 -j 2
    assert_output_has '5 of 5'
    run -0 refail show "$T/pinned"
    assert_output_has "$story"
    run -0 refail show --brief "$T/pinned"
    assert_output_has "$story"
    refail triage "$T/pinned" --html "$T/page.html"
    grep -q "$story" "$T/page.html"

    refail pack "$T/pinned" -o "$T/pinned.tar.zst"
    rm t
    run -0 refail replay "$T/pinned.tar.zst" -o "$T/out" --json
    assert_json '.faithful and .pin.schedule.version == 1'
}

@test "the ledger goes from flaky to pinned, and stability points the way" {
    gcc -g -O1 -pthread -o t "$PROJECT/examples/ledger.c"
    record_failure ./t
    run -1 refail stability "$T/run" -n 30 -j 2
    assert_output_has "refail pin $T/run"
    run -0 pin
    assert_output_has 'slept at ledger.c:30 in deposit'
    run -0 refail show "$T/run"
    assert_output_has 'slept at ledger.c:30 in deposit'
}

@test "an update within one instruction can be lost" {
    pins_at increment.c
    assert_json 'any(.explanation[]; contains("between a load and its store"))'
}

@test "C++ threads race on atomics" { pins_at lazy_init.cc; }

@test "a static program is pinned" { pins_at lost_update.c -static; }

@test "processes race on shared memory" {
    pins_at shared_memory.c
    assert_json '.explanation[0] | startswith("process ")'
}

@test "a timer's handler comes between two stores" { pins_at timer_signal.c; }

@test "a signal comes between a test and a sleep" { pins_at signal_window.c; }

@test "a spin gives way" { pins_at spin_flag.c; }

@test "a spin that counts its turns is learned, and then gives way" { pins_at spin_flag.c -DCOUNT; }

@test "a shell job comes late" {
    cp "$DATA/jobs.sh" .
    record_pass sh jobs.sh
    run -0 pin --json
    assert_json 'any(.switches[]; .reason == "delayed" and .delay > 0)'
}

@test "a deadlock is pinned without waiting for the time limit" {
    build lock_order.c
    record_pass --timeout 3600 ./t
    run -0 pin --json
    assert_json '[.explanation[] | select(contains("waited at lock_order.c:8"))] | length == 2'
    run -0 refail replay "$T/pinned" --json
    assert_json '.faithful and .pin.log.hung'
}

@test "AddressSanitizer's finding is pinned" {
    pins_at use_after_free.c -fsanitize=address
    assert_json '.title | contains("heap-use-after-free")'
}

@test "LeakSanitizer, which traces the test itself, finds its leak" {
    build leak.c -fsanitize=leak
    record_pass ./t
    run -0 pin --json
    assert_json '.title | contains("leak")'
}

@test "ThreadSanitizer sees a race that a lock had hidden" {
    build unordered.c -fsanitize=thread
    record_pass setarch -R ./t
    run -0 pin --json
    assert_json '.title | contains("race")'
}

@test "the recorded process id is tried first" {
    need_namespaces
    build pid.c
    pins_chance pid ./t
    assert_json ".seeds == 1 and .chance[0].value == \"the process id was $(jq -r .host.pid "$T/run/run.json")\""
}

@test "the address layout is named" {
    build address.c
    pins_chance layout ./t
}

@test "std::random_device is named" {
    build random_device.cc
    pins_chance random ./t
}

@test "the order of a directory is named" {
    mkdir folder
    touch folder/{a,b,c}
    script t <<<"test \"\$(ls -U folder | head -n 1)\" != $(find folder -type f -printf '%f\n' | tail -n 1)"
    record_pass ./t
    run -0 pin --json
    assert_json '[.chance[].source] == ["listing"]'
}

@test "only the recorded failure is pinned, whatever the jobs and wherever they run" {
    build two_bugs.c
    until grep -qs 160 "$T/run/run.log"; do record_failure ./t; done
    run -0 pin --json
    assert_json '(.title | contains("160")) and (.notes[0] | contains("failed in another way"))'
    local seeds
    seeds=$(jq .seeds <<<"$output")
    run -0 pin --json -j 3 --via env --seeds "$seeds"
    assert_json ".seeds == $seeds"
}

@test "a correct program is not accused" {
    build correct.c
    record_pass ./t
    run -1 pin --seeds 40 --json
    assert_json '.verdict == "not-found" and .seeds == 40 and .record == null'
    [[ ! -e $T/pinned ]]
    run -1 pin --seeds 1000000 --time-budget 3
    assert_output_has 'the time was up'
}

@test "every way to wait takes its time on the test's clock, and none on ours" {
    build timers.c -DHOUR=3600
    script wait <<<'test -z "$LONG" || exec ./t'
    record_pass --timeout 100000 ./wait
    printf 'LONG=1\n' >>"$T/run/cmd.env"
    run -1 pin --seeds 1 --json
    assert_json '.verdict == "not-found" and .notes == []'
}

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

@test "a run that talks to an outside server is not called pinned" {
    build client.c
    in_background ./t "refail-test-$BASHPID" "$T/listening"
    SERVER=$!
    wait_until test -e "$T/listening"
    record_failure ./t "refail-test-$BASHPID"
    run -3 pin --seeds 30 --json
    assert_json '.loose == ["it waits for something outside the test"]
        and (.reason | test("the best record failed in [0-9]+ of 20 replays"))'
}

@test "without ptrace it says so, and how often the record fails" {
    program "$T/no-ptrace" -lseccomp <<'END'
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ptrace), 0);
    return argc < 2 || seccomp_load(filter) || execvp(argv[1], argv + 1);
}
END
    record_failure sh -c 'exit 1'
    run -3 clean ASAN_OPTIONS=detect_leaks=0 "$T/no-ptrace" "$REFAIL" pin "$T/run" --json
    assert_json '.reason | contains("needs ptrace") and contains("failed in 10 of 10 replays")'
}

@test "an ordinary user can pin, with or without a namespace" {
    need_root
    public_setup
    build lost_update.c
    chown -R 65534 "$T"
    wait_until as_nobody "$REFAIL" record -o "$T/run" --keep always ./t
    run -0 as_nobody "$REFAIL" pin "$T/run" -o "$T/pinned"
    assert_output_has 'lost_update.c:9'
    run -0 as_nobody "$REFAIL" pin "$T/run" -o "$T/plain" --no-namespace
    assert_output_has 'lost_update.c:9'
}
