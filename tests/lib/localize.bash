# Programs with known faults, built with coverage, for the tests of `localize`. Load it after common.
# shellcheck shell=bash disable=SC2034,SC2154

GCC=(gcc --coverage)
LLVM=(clang -fprofile-instr-generate -fcoverage-mapping)

# build COMPILER...: ./prog from prog.c
build() { "$@" -w -g -O0 -o prog prog.c; }

# record_each ARGUMENT...: one record of ./prog for each.
record_each() {
    local argument
    for argument; do
        refail record -o "$T/runs/$argument" -- ./prog "$argument" </dev/null &>/dev/null || true
    done
}

localize() { run --separate-stderr "-${STATUS:-0}" refail localize "$T/runs" "$@"; }

line_of() { grep -n "$1" prog.c | cut -d: -f1; }

assert_first() {
    assert_json ".ranking[0] | .file == \"$WORK/prog.c\" and .line == $(line_of "$1")
        and .last_rank == 1"
}

assert_executed() { assert_json "any(.ranking[]; .line == $(line_of "$1"))"; }

assert_not_executed() { assert_json "all(.ranking[]; .line != $(line_of "$1"))"; }

# Fails silently for numbers above 9.
write_wrong_answer() {
    cat >prog.c <<'C'
#include <stdio.h>
#include <stdlib.h>
static int twice(int n)
{
    if (n > 9)
        n--; /* FAULT <b>&amp; */
    return 2 * n;
}
int main(int argc, char **argv)
{
    int n = atoi(argv[1]);
    printf("start\noff by %d\n", twice(n) - 2 * n);
    return twice(n) != 2 * n;
}
C
}

# write_ending STATEMENT: ends that way when given "bad".
write_ending() {
    cat >prog.c <<C
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int *volatile nowhere, seen;
static int deep(int n) { return deep(n + 1) + seen; }
static void again(int number) { signal(number, SIG_DFL), raise(number); }
static void work(int bad)
{
    char *volatile block = malloc(24);
    if (bad) {
        seen++; /* BEFORE */
        $1; /* FAULT */
        seen++; /* AFTER */
    } else {
        seen--; /* OTHERWISE */
    }
    free(block);
}
int main(int argc, char **argv)
{
    work(strcmp(argv[1], "bad") == 0);
    return 0; /* RETURN */
}
C
}

# check_crash STATEMENT COMPILER...: the coverage is exactly what ran, and the crash leads.
check_crash() {
    echo "$*"
    write_ending "$1"
    build "${@:2}"
    rm -rf "$T/runs"
    record_each bad good
    localize --json
    assert_first FAULT
    assert_executed BEFORE
    assert_not_executed AFTER
    assert_not_executed OTHERWISE
    assert_not_executed RETURN
}
