#!/usr/bin/env bats
# --inject on record and replay.

load lib/common

# faults RECORD: puts the record's injected faults in $output, as a JSON array.
faults() { output=$(refail findings "$1" --json | jq '[.findings[] | select(.kind == "fault-injection")]'); }

# Prints a dot or the error for each of six calls of fsync.
six_syncs() {
    program syncs <<'END'
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
static void flush_journal(int fd) { fsync(fd) ? printf("%d ", errno) : printf(". "); }
int main(void)
{
    int fd = open("journal", O_WRONLY | O_CREAT, 0666);
    for (int i = 0; i < 6; i++)
        flush_journal(fd);
}
END
}

# allocations CC FLAG...: a program that says which allocation failed, and then leaks.
allocations() {
    cat >allocs.c <<'END'
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static void *idle(void *unused) { return unused; }
static int build_index(void)
{
    char *a = malloc(10);
    char *b = malloc(20);
    if (!b) return write(1, "malloc\n", 7);
    char *c = calloc(3, 10);
    if (!c) return write(1, "calloc\n", 7);
    char *d = realloc(c, 40);
    if (!d) return write(1, "realloc\n", 8);
    free(a), free(b), free(d);
    return 0;
}
static void wipe_stack(void) { volatile char pad[8192]; for (int i = 0; i < 8192; i++) pad[i] = 0; }
int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 1)
        return pthread_create(&thread, NULL, idle, NULL) || pthread_join(thread, NULL);
    build_index();
    wipe_stack();
}
END
    "$@" -g -O0 -pthread -o allocs allocs.c
}

check_sanitized_allocations() {
    local rule
    allocations "$@"
    run -0 refail record -o spared --inject malloc:when=1000 -- ./allocs
    run -0 refail record -o thread --inject realloc -- ./allocs thread
    for rule in malloc:when=2 calloc realloc; do
        run ! refail record -o "${rule%:*}" --inject "$rule" -- ./allocs
        assert_equal "${lines[0]}" "${rule%:*}"
        assert_output_has "LeakSanitizer: detected memory leaks"
        assert_output_lacks librefail
        faults "${rule%:*}"
        assert_json "length == 1 and .[0].type == \"${rule%:*}\" and .[0].function == \"build_index\""
    done
    run -0 refail replay realloc
}

@test "a full disk or a lack of memory is put down to the injection" {
    for error in ENOSPC ENOMEM; do
        run -1 refail record -o "$error" --inject "mkdir:error=$error" -- mkdir new
        run -0 refail findings --json "$error"
        assert_json '.findings[] | select(.kind == "diagnosis") | .advice | contains("injected")'
    done
}

@test "when= takes every form that strace does" {
    six_syncs
    while read -r when wanted; do
        run -0 --separate-stderr refail record --inject "fsync:error=ENOSPC:when=$when" -- ./syncs
        assert_equal "$output" "$wanted "
    done <<'END'
2 . 28 . . . .
4+ . . . 28 28 28
1+2 28 . 28 . 28 .
2..3 . 28 28 . . .
2..5+3 . 28 . . 28 .
END
}

@test "an injected fault is a finding with its call path, and fails no run by itself" {
    six_syncs
    run -0 refail record -o rec --inject fsync:when=3+ -- ./syncs
    faults rec
    assert_json 'length == 1 and (.[0] | .type == "fsync" and .error == "EIO" and .count == 4
        and .occurrence == 3 and .function == "flush_journal" and .line == 5
        and (.path | endswith("/journal")) and any(.stacks[0].frames[]; .function == "main"))'
    assert_json '.result.failed == false' rec/run.json
}

@test "several rules work at once, each on its own paths" {
    echo one >a.txt && echo two >b:1.txt && mkdir sub && echo three >sub/c.txt
    run -1 refail record --inject 'open:error=EACCES:path=a.*' --inject 'read:path=b:1.txt:error=EIO' \
        --inject "write:path=$WORK/out" -- sh -c 'cat a.txt; sort b:1.txt; cat sub/c.txt; echo x >out'
    assert_output_has "a.txt: Permission denied"
    assert_output_has "'b:1.txt': Input/output error"
    assert_output_has three
    [[ ! -s out ]]
}

@test "a count runs on across children and threads" {
    program threads -pthread <<'END'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void *work(void *unused) { return fchdir(3) ? (void *)1 : unused; }
int main(void)
{
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        void *failed;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, &failed);
        printf(failed ? "x" : ".");
    }
}
END
    run -0 --separate-stderr refail record -o rec --inject fchdir:when=3 -- sh -c 'exec 3<.; ./threads; ./threads'
    assert_equal "$output" ..x.
    faults rec
    assert_json '.[0].function == "work"'
}

@test "LeakSanitizer reports the leak on a failed system call's path, and is spared the faults" {
    program leaky -fsanitize=address <<'END'
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
static void save(void)
{
    char *volatile buffer = malloc(64);
    if (write(1, "x\n", 2) == 2)
        free(buffer);
    buffer = NULL;
}
static void wipe_stack(void) { volatile char pad[8192]; for (int i = 0; i < 8192; i++) pad[i] = 0; }
int main(void) { save(); wipe_stack(); }
END
    run -1 refail record -o rec --inject write --inject 'open:path=/proc/*' -- ./leaky
    assert_output_has "64 byte(s) leaked"
    run -1 refail record --inject write --inject open:path=leaky -- ./leaky
    assert_output_has "leaky.c:6"
    run -0 refail replay rec --json
    assert_json '.verdict == "reproduced" and any(.replayed.findings[]; .kind == "lsan")
        and any(.replayed.findings[]; .kind == "fault-injection" and .function == "save")'
}

@test "malloc, calloc and realloc fail in a plain build" {
    allocations gcc
    for rule in malloc:when=2 calloc realloc; do
        run -0 --separate-stderr refail record -o "${rule%:*}" --inject "$rule" -- ./allocs
        assert_equal "$output" "${rule%:*}"
    done
    faults calloc
    assert_json 'length == 1 and .[0].function == "build_index" and .[0].line == 10'
    run -1 grep -E 'LD_PRELOAD|ASAN_OPTIONS' calloc/cmd.env
    assert_equal "$(find "$T/tmp" -name 'refail-inject*')" ""
}

@test "allocations fail under gcc's ASan, and leaks are still found" {
    check_sanitized_allocations gcc -fsanitize=address
}

@test "allocations fail under clang's ASan, and leaks are still found" {
    [[ $(uname -m) == x86_64 ]] || skip "a program's own malloc is reached only on x86-64"
    check_sanitized_allocations clang -fsanitize=address
}

@test "a replay injects the recorded fault, and --inject replaces it" {
    six_syncs
    run -1 refail record -o rec --inject fsync:when=5 -- sh -c './syncs >out; cat out; ! grep -q 5 out'
    run -0 refail replay rec -o again
    assert_equal "$(<again/run.log)" ". . . . 5 . "
    run refail replay rec -o other --inject fsync:when=1:error=EROFS
    assert_equal "$(<other/run.log)" "30 . . . . . "
}

@test "a replay in which the recorded fault does not fire is inconclusive" {
    echo data >input
    script t.sh <<<'cat input'
    run -1 refail record -o rec --inject open:path=input -- ./t.sh
    script t.sh <<<'true'
    run -3 refail replay rec --current
}

@test "a rule that never fires gets a warning" {
    run -0 refail record --inject fsync:when=9 -- true
    assert_output_has "fsync:when=9 never fired"
    program static -static <<<'int main(void) { return 0; }'
    run -0 refail record --inject malloc -- ./static
    assert_output_has "static"
}

@test "refail's own calls before the test starts are spared" {
    run -0 --separate-stderr refail record --inject execve --inject sendmsg -- echo started
    assert_equal "$output" started
    run -127 refail record --inject write -- ./missing
}

@test "getrandom:seed=N gives one stream for each seed, and is no finding" {
    program dice <<'END'
#include <stdio.h>
#include <sys/random.h>
int main(void) { long n; getrandom(&n, sizeof(n), 0); printf("%lx\n", n); }
END
    first=$(refail record -o rec --inject getrandom:seed=7 -- ./dice)
    assert_equal "$(refail record --inject getrandom:seed=7 -- ./dice)" "$first"
    [[ $(refail record --inject getrandom:seed=8 -- ./dice) != "$first" ]]
    faults rec
    assert_json 'length == 0'
}

@test "a bad rule is refused before the test runs" {
    run -0 refail record -o good -- true
    for rule in :when=1 opne write:when=0 write:error=ENOPE malloc:path=x write:retval=1; do
        run -125 refail record -o bad --inject "$rule" -- touch ran
        assert_output_has "cannot inject '$rule'"
        [[ ${#lines[@]} == 1 && ! -e ran && ! -e bad ]]
    done
    run -2 refail replay good --inject opne
    assert_output_has "'opne' is no system call"
}
