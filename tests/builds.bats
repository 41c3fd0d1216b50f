#!/usr/bin/env bats
# The errors of real compilers, linkers and build tools, and the verdicts of Automake's harness.

load lib/common

# failures_are ROWS COMMAND...: each row is a finding's type, file name, line and part of its message.
failures_are() {
    clean "${@:2}" >build.log 2>&1 || true
    run -0 refail findings --json build.log
    assert_json "[.findings, $1] | (map(length) | unique | length) == 1 and (transpose | all(
        .[1] as \$row | .[0] | [.type, (.file // \"\" | sub(\".*/\"; \"\")), .line] == \$row[:3] and
        (.message // \"\" | contains(\$row[3]))))"
}

@test "a compiler's error names the build, and make's own line adds nothing" {
    echo 'int ring(void) { return head; }' >ring.c
    echo '#include "absent.h"' >words.c
    local compiler
    for compiler in gcc clang; do
        failures_are '[["compiler error", "ring.c", 1, "head"], ["compiler error", "words.c", 1, "absent.h"]]' \
            make -k "CC=$compiler" ring.o words.o
        failures_are '[["compiler error", "", null, "-fspool"]]' "$compiler" -fspool ring.c
    done
}

@test "a linker's error is its symbol or its library" {
    echo 'int head(void); int main(void) { return head(); }' >ring.c
    failures_are '[["linker error", "ring.c", 1, "undefined reference to `head"]]' gcc -g ring.c
    failures_are '[["linker error", "ring.c", null, "undefined reference to `head"]]' clang ring.c
    failures_are '[["linker error", "", null, "cannot find -lspool"]]' gcc ring.c -lspool
}

@test "make, ninja, CMake and Meson have errors of their own" {
    failures_are '[["make", "", null, "No rule to make target"]]' make absent
    printf 'all:\n    true\n' >Makefile
    failures_are '[["make", "Makefile", 2, "missing separator"]]' make
    printf 'all:\n\t-false\n\texit 3\n' >Makefile
    failures_are '[["make", "", null, "Error 3"]]' make
    printf 'rule r\n  command = false\nbuild a: r absent\nbuild b: r\n' >build.ninja
    failures_are '[["ninja", "", null, "missing and no known rule"]]' ninja a
    failures_are '[["ninja", "", null, "subcommand failed"]]' ninja b
    echo 'message(FATAL_ERROR "no spool")' >probe.cmake
    failures_are '[["cmake", "probe.cmake", 1, "no spool"]]' cmake -P probe.cmake
    printf "project('p')\nerror('no spool')\n" >meson.build
    failures_are '[["meson", "meson.build", 2, "no spool"]]' meson setup out
}

@test "an error in a run that exits 0 was a probe" {
    echo '#include "absent.h"' >probe.c
    refail record -o ../run -- sh -c 'gcc -c probe.c || true' 2>/dev/null
    run -0 refail findings --json ../run
    assert_json '.failed | not'
}

@test "Automake's harness, on the console and in test-suite.log" {
    script opens <<<'exit 0'
    script known <<<"echo \"known: a.c:7: main: Assertion \\\`n > 0' failed.\"; exit 1"
    script wraps <<<"echo \"wraps: b.c:9: main: Assertion \\\`m > 0' failed.\"; exit 1"
    printf '%s\n' 'AC_INIT(p, 1)' 'AM_INIT_AUTOMAKE(foreign)' 'AC_CONFIG_FILES(Makefile)' AC_OUTPUT \
        >configure.ac
    printf '%s\n' 'TESTS = opens known wraps' 'XFAIL_TESTS = known' >Makefile.am
    clean sh -c 'aclocal && autoconf && automake -a && ./configure' >/dev/null 2>&1
    failures_are '[["FAIL", "", null, ""]]' make check
    assert_json '.findings[0].test == "wraps"'
    run -0 refail findings --json test-suite.log
    assert_json '[.findings[] | select(.failure) | [.kind, .test]] ==
        [["test", "wraps"], ["assert", "wraps"]]'
}
