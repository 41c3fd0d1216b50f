#!/usr/bin/env bats
# What findings makes of each user-space report.

load lib/common

DATA=$PROJECT/tests/data/parsers

# labels LOG...: a row of expected.tsv for each finding.
labels() {
    local log
    for log; do
        refail findings --json "$log" | jq -c --arg log "${log##*/}" '.findings[] | .log = $log'
    done | jq -r '[.log, .kind, .type, .function,
        (.file | if . then sub(".*/"; "") else "" end) + (.line | if . then ":\(.)" else "" end),
        (.stacks | map(.role) | join(",")),
        ([if .fatal then "fatal" else empty end, if .failure then empty else "context" end,
          if .damage then "damaged" else empty end, if .count > 1 then "x\(.count)" else empty end]
         | join(","))] | map(if . == null or . == "" then "-" else . end) | join("\t")'
}

findings() { run --separate-stderr -0 refail findings --json "$@"; }

# sanitized PROGRAM LOG: older sanitizers do not start under the widest address randomization,
# which is therefore turned off wherever that is allowed.
sanitized() {
    local wrapper=(setarch -R)
    "${wrapper[@]}" true 2>/dev/null || wrapper=()
    clean "${wrapper[@]}" "$1" 2>"$2"
}

# edited_diff STATUS LOG SED_SCRIPT: compares a log with an edited copy of itself.
edited_diff() {
    sed -E "$3" "$DATA/$2" >edited.log
    if cmp -s "$DATA/$2" edited.log; then fail "the edit changed nothing: $3"; fi
    run "-$1" refail diff "$DATA/$2" edited.log
}
same_after() { edited_diff 0 "$@"; }
different_after() { edited_diff 1 "$@"; }

@test "each labelled log gives its findings and no others" {
    labels "$DATA"/*.log | LC_ALL=C sort -s -k1,1 >found.tsv
    diff "$DATA/expected.tsv" found.tsv
}

@test "reports read the same behind a CI's prefixes and CRLF" {
    local log
    for log in "$DATA"/{asan_threaded,cocotb_2,go_race,helgrind_heap,pytest_auto}.log \
        "$DATA"/{python_group,questa_assertions,rust_full,tap_node,xcelium_errors}.log; do
        sed 's/^/2026-01-31T02:15:09.1234567Z 12: /; s/$/\r/' "$log" >"${log##*/}"
        assert_equal "$(labels "${log##*/}")" "$(labels "$log")"
    done
}

@test "other output between the lines of a report does not change it" {
    local log
    for log in "$DATA"/{asan_threaded,asan_list,tsan_order,valgrind_bad_free}.log \
        "$DATA"/{python_during,java_assert,node_cause,go_deadlock,icarus}.log; do
        sed 'a served request 7 in 3 ms' "$log" >"${log##*/}"
        assert_equal "$(labels "${log##*/}")" "$(labels "$log")"
    done
}

@test "a report that is cut off says so" {
    local case
    for case in asan_threaded:5 asan_list:7 tsan_heap:5 valgrind_bad_free:3 python_during:12 \
        go_deadlock:4 rust_full:2 gtest_many:7 pytest_auto:12; do
        head -n "${case#*:}" "$DATA/${case%:*}.log" >cut.log
        findings cut.log
        assert_json '.findings | length == 1 and (.[0].damage | test("cut off"))'
    done
}

@test "a sanitizer's stack that lost a frame says so" {
    sed '0,/#1 /{/#1 /d}' "$DATA/asan_threaded.log" >garbled.log
    findings garbled.log
    assert_json '.findings[0].damage | test("frames are missing")'
}

@test "findings carry their kind's own fields" {
    findings "$DATA/asan_after_scope.log"
    assert_json '.findings[0] | .access == "WRITE" and .size == 4 and .variable == "x"'
    findings "$DATA/asan_list.log"
    assert_json '.findings[0] | .bytes == 8 and .objects == 1'
    findings "$DATA/python_group.log"
    assert_json '.findings[0].causes == ["TypeError: one", "Store.Missing"]'
    findings "$DATA/gtest_many.log"
    assert_json '.findings[-1] | .harness == "gtest" and .failures == 2 and .parameter == "GetParam() = 7"'
    findings "$DATA/uvm_layouts.log"
    assert_json '.findings[0] | .id == "SB" and .time == "100.500 ns"'
}

@test "an index out of range is the same failure however far out it is" {
    same_after go_newer.log 's/:9\]/:12]/'
}

@test "an assertion that met other values is another failure, of the same group" {
    local log edit
    while read -r log edit; do
        different_after "$log" "$edit"
        assert_output_has 'has other values'
        run -1 refail diff --json "$DATA/$log" edited.log
        assert_json '.a.group == .b.group and .a.signature != .b.signature'
    done <<'END'
gtest_many.log s/Which is: 1/Which is: 2/
glib_equal.log s/\(2 == 3\)/(5 == 3)/
node_assertion.log s/actual: 1/actual: 5/
tap_perl.log s/got: '1'/got: '5'/
END
}

@test "another check, time or history is a different failure" {
    different_after gtest_many.log 's/sizeof\(TypeParam\)/alignof(TypeParam)/'
    different_after pytest_collect.log 's/nothing_here/nothing_there/'
    different_after questa_assertions.log 's/Time: 150 ns/Time: 110 ns/'
    different_after xcelium_errors.log 's/time 1465 NS/time 1265 NS/'
    different_after asan_threaded.log 's/in worker\(/in janitor(/'
    different_after helgrind_heap.log 's/: bump /: reset /'
}

@test "a traceback that a passing suite logged fails nothing" {
    { sed 1d "$DATA/python_logged.log" && printf '%s\n' 'Ran 3 tests in 0.1s' '' OK; } >passed.log
    findings passed.log
    assert_json '.findings | map(.failure) == [false]'
    sed 's/^OK/FAILED (errors=1)/' passed.log >failed.log
    findings failed.log
    assert_json '.findings[0].failure'
}

@test "every check of clang's UBSan is named as its -fsanitize= flag is" {
    clang++ -g -w -std=c++17 -fsanitize=undefined,integer -o checks "$DATA/checks.cpp"
    local check
    while read -r check; do
        clean ./checks "$check" 2>report.log || true
        findings report.log
        assert_json ".findings[0] | .kind == \"ubsan\" and .type == \"$check\" and .line > 0"
    done < <(sed -n 's/^\tCHECK("\([^"]*\)".*/\1/p' "$DATA/checks.cpp")
}

@test "gcc's UBSan gets the same names" {
    g++ -g -w -std=c++17 -fsanitize=undefined,float-cast-overflow -o checks "$DATA/checks.cpp"
    local check
    for check in signed-integer-overflow integer-divide-by-zero shift-exponent shift-base bounds \
        null alignment nonnull-attribute returns-nonnull-attribute vptr unreachable return \
        float-cast-overflow bool enum builtin; do
        clean ./checks "$check" 2>report.log || true
        findings report.log
        assert_json ".findings[0].type == \"$check\""
    done
}

@test "one use after free is found alike by gcc, clang and valgrind" {
    program plain <<'C'
#include <stdlib.h>
#include <string.h>
void release(char *name) { free(name); }
size_t measure(char *name) { return strlen(name); }
int main(void)
{
    char *name = strdup("refail");
    release(name);
    return measure(name) > 100;
}
C
    gcc -g -fsanitize=address -o gcc-asan plain.c
    clang -g -fsanitize=address -o clang-asan plain.c
    run -1 sanitized ./gcc-asan gcc.log
    run -1 sanitized ./clang-asan clang.log
    clean valgrind -q --log-file=valgrind.log ./plain
    local log
    for log in gcc.log clang.log valgrind.log; do
        findings "$log"
        assert_json '.findings[0] | .function == "measure" and .line == 4 and .damage == null and
            (.stacks | map(.role)) == ["access", "freed", "allocated"] and
            (.stacks[1].frames | map(select(.user))[0].function) == "release"'
    done
    run -0 refail diff gcc.log clang.log
}

@test "a real leak and a real lock cycle are found" {
    cat >faults.c <<'C'
#include <pthread.h>
#include <stdlib.h>
pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
void hold(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first), pthread_mutex_lock(second);
    pthread_mutex_unlock(second), pthread_mutex_unlock(first);
}
void *volatile last;
void lose(void) { for (int i = 0; i < 100; i++) last = malloc(24); }
int main(void) { hold(&a, &b), hold(&b, &a), lose(); }
C
    gcc -g -fsanitize=leak -o leak faults.c
    gcc -g -fsanitize=thread -o thread faults.c
    run ! sanitized ./leak leak.log
    run ! sanitized ./thread thread.log
    findings leak.log
    assert_json '.findings | map([.kind, .type, .function]) == [["lsan", "Direct leak", "lose"]]'
    findings thread.log
    assert_json '.findings | map([.type, .function]) == [["lock-order-inversion", "hold"]]'
}

@test "an exception that was logged at first and escapes later is a failure" {
    { cat "$DATA/node_logged.log" "$DATA/node_logged.log" && echo 'Node.js v20.20.2'; } >twice.log
    findings twice.log
    assert_json '.findings | map([.count, .failure]) == [[2, true]]'
}

@test "valgrind's reports of a stripped program differ by their addresses" {
    program two -s <<'C'
#include <stdlib.h>
static void first(int *p) { p[4] = 1; }
static void second(int *p) { p[4] = 2; }
int main(int argc, char **argv) { (argc > 1 ? first : second)(malloc(16)); }
C
    clean valgrind -q --log-file=first.log ./two first
    clean valgrind -q --log-file=again.log ./two first
    clean valgrind -q --log-file=second.log ./two
    run -0 refail diff first.log again.log
    run -1 refail diff first.log second.log
}

@test "UBSan's path keeps its blanks, and loses the unfinished line before it" {
    local printed path sequel
    while IFS='|' read -r printed path sequel; do
        printf '%s\n' "$printed:3:5: runtime error: division by zero" "$sequel" >ubsan.log
        findings ubsan.log
        assert_json ".findings[0].file == \"$path\""
    done <<'END'
step 1: /ci/my dir/a b.c|/ci/my dir/a b.c
step 1/2 ../my dir/a.c|../my dir/a.c
src/my dir/a.c|src/my dir/a.c
reading /data/in.txt src/a.c|src/a.c
step 1 my dir/a b.c|my dir/a b.c|SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior my dir/a b.c:3:5 in
step 1 a b.c|a b.c|    #0 0x4011 in main /ci/a b.c:3
END
}

@test "a sanitizer's frame is split between a C++ name and a relative path, though both hold blanks" {
    while IFS='|' read -r printed name; do
        printf '%s\n' '==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0' \
            "    #0 0x4011 in $printed my dir/a b.cc:3:5" >frame.log
        run -0 refail findings --json frame.log
        assert_json ".findings[0].stacks[0].frames[0] | .function == \"$name\" and .file == \"my dir/a b.cc\""
    done <<'END'
plain|plain
ns::inlined|ns::inlined
ns::f(int, char const*)|ns::f
Table::at(unsigned long) const &|Table::at
(anonymous namespace)::g(std::pair<int, int> const&)|g
END
}

@test "gtest's operands are read behind a time with one space or two" {
    local gap
    for gap in ' ' '  '; do
        sed "s/^/03:41:16$gap/" "$PROJECT/tests/data/logs/local/gtest_total.1.log" >timed.log
        run -0 refail diff timed.log "$PROJECT/tests/data/logs/local/gtest_total.1.log"
    done
}

@test "a crash of VCS is its stack, or else what the console complains of" {
    same_after vcs_crash.log 's/farm12/farm3/; s/0x00002aaa/0x00007f31/'
    different_after vcs_crash.log 's/copy_payload/copy_header/'
    { echo 'cannot open packets.hex' && head -n 2 "$DATA/vcs_crash.log"; } >a.log
    { echo 'timeout on lane 2' && head -n 2 "$DATA/vcs_crash.log"; } >b.log
    run -1 refail diff a.log b.log
}

@test "a program's own function keeps the blame under valgrind, though the C library has its name" {
    sed -E 's/0x48D[0-9A-F]{4}: fgets/0x109200: fgets/' "$DATA/valgrind_libc.log" >own.log
    findings own.log
    assert_json '.findings[0].function == "fgets"'
}
