#!/usr/bin/env bats
# Stacks that refail takes where the log has none.

load lib/common

# A program that crashes in one of two functions, as $T/side says, beside a waiting thread.
crasher() {
    program crash -pthread <<'END'
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
static pthread_barrier_t ready;
static void *wait_for_work(void *unused) { pthread_barrier_wait(&ready); for (;;) pause(); }
static void decode_left(int *cell) { *cell = 1; }
static void decode_right(int *cell) { *cell = 2; }
static void report_and_die(int number) { signal(number, SIG_DFL); raise(number); }
int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, wait_for_work, NULL);
    pthread_barrier_wait(&ready);
    if (argc > 1)
        signal(SIGSEGV, report_and_die);
    chdir(getenv("HOME"));
    access("../side", F_OK) ? decode_left(NULL) : decode_right(NULL);
}
END
}

crash_of() { jq -c '[.replayed.findings[] | select(.kind == "crash")][0]' <<<"$output"; }

@test "the replay of a silent crash has the stacks of all threads, and is reproduced" {
    crasher
    run -139 refail record -o rec -- ./crash
    run -0 --separate-stderr refail replay rec --json
    assert_json '.verdict == "reproduced" and .recorded.findings == []
        and (.replayed.title | contains("decode_left"))'
    output=$(crash_of)
    assert_json '.type == "SIGSEGV" and .function == "decode_left" and .line == 7
        and (.file | endswith("crash.c")) and .address == "0x0"
        and any(.stacks[1].frames[]; .function == "wait_for_work")'
}

@test "a crash in a script's child has stacks too" {
    crasher
    script t.sh <<<'sh -c "./crash; exit \$?" || { echo "status $?"; exit 1; }'
    run -1 refail record -o rec -- ./t.sh
    run -0 --separate-stderr refail replay rec --json
    output=$(crash_of)
    assert_json '.function == "decode_left"'
}

@test "a program that the test built, and then removed, still has its lines" {
    crasher
    script t.sh <<'END'
trap 'rm built' EXIT
gcc -g -pthread -o built crash.c && ./built
END
    run -139 refail record -o rec -- ./t.sh
    run -0 --separate-stderr refail replay rec --json
    output=$(crash_of)
    assert_json '.function == "decode_left" and .line == 7'
}

@test "two crashes with stacks in different functions differ" {
    crasher
    run -139 refail record -o rec -- ./crash
    run -0 refail replay rec -o left
    run -0 refail replay left
    touch "$T/side"
    run -1 --separate-stderr refail replay left -o right --accept-drift side --json
    assert_json '.verdict == "different"'
    run -1 refail diff left right
}

@test "a handler that raises the signal again does not hide the crash" {
    crasher
    run -139 refail record -o rec -- ./crash handled
    run -0 --separate-stderr refail replay rec --json
    output=$(crash_of)
    assert_json '.function == "decode_left"'
}

@test "a stack overflow is the same wherever in the recursion it strikes" {
    program deep <<'END'
int odd(int n);
int even(int n) { volatile char pad[24]; return odd(n + 1) + pad[0]; }
int odd(int n) { volatile char pad[40]; return even(n + 1) + pad[0]; }
int main(void) { return even(0); }
END
    run -139 refail record -o rec --limit stack=256K -- ./deep
    run -0 refail replay rec -o first
    run -0 refail stability first -n 6
}

@test "following a run costs no LeakSanitizer report, and lets the test use a debugger" {
    crasher
    program leaky -fsanitize=address <<<'void *malloc(unsigned long);
int main(void) { for (int i = 0; i < 9; i++) malloc(7); }'
    script t.sh <<<'./leaky; strace -o /dev/null true && echo traced; exec ./crash'
    run -139 refail record -o rec -- ./t.sh
    run -0 --separate-stderr refail replay rec -o out --json
    assert_json 'any(.replayed.findings[]; .kind == "lsan") and any(.replayed.findings[]; .kind == "crash")'
    grep -qx traced out/run.log
}

@test "a followed process can still be stopped and continued" {
    script t.sh <<'END'
sh -c 'kill -STOP $$; echo resumed' &
until grep -q '^State:.[Tt]' /proc/$!/status; do sleep 0.01; done
while kill -CONT $! 2>/dev/null && ! grep -qs '^State:.Z' /proc/$!/status; do sleep 0.01; done
kill -SEGV $$
END
    run -139 refail record -o rec -- ./t.sh
    run -0 refail replay rec -o out
    grep -qx resumed out/run.log
}

@test "a timeout takes the stacks of every thread and child first" {
    program stuck -pthread <<'END'
#include <pthread.h>
#include <unistd.h>
static void *poll_queue(void *unused) { for (;;) pause(); }
static void spin_on_flag(void) { for (;;); }
int main(void)
{
    pthread_t thread;
    if (fork() == 0)
        spin_on_flag();
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, poll_queue, NULL);
    pthread_join(thread, NULL);
}
END
    run -124 refail record -o rec --timeout 2 -- ./stuck
    run -0 refail findings rec --json
    assert_json '[.findings[] | select(.kind == "hang")] | length == 2
        and .[0].threads == 4 and (.[0].stacks | length == 2) and .[0].function == "main"
        and any(.[0].stacks[1].frames[]; .function == "poll_queue" and .line == 3)
        and .[1].function == "spin_on_flag"'
}

@test "a hang in another place is still the same hang" {
    script t.sh <<<'cd; if [ -e ../side ]; then sleep 600; else tail -f /dev/null; fi'
    run -124 refail record -o rec --timeout 1 -- ./t.sh
    touch "$T/side"
    run -0 --separate-stderr refail replay rec --accept-drift side --json
    assert_json 'any(.replayed.findings[]; .kind == "hang" and .program == "sleep")'
}

@test "a plain recording is neither traced nor filtered" {
    wanted=$(grep -E '^(TracerPid|Seccomp_filters|NoNewPrivs):' /proc/self/status)
    run -0 refail record --timeout 600 -- grep -E '^(TracerPid|Seccomp_filters|NoNewPrivs):' /proc/self/status
    assert_equal "$output" "$wanted"
}
