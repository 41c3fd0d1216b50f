#!/usr/bin/env bats
# `localize` gets the coverage of a run, however it was built and however it ended.

load lib/common
load lib/localize

@test "the lines of a run are those that gcov reports, also for optimized C++" {
    cat >prog.c <<'C'
#include <map>
#include <stdexcept>
#include <string>
template <class T> static T pick(T a, T b)
{
    if (a < b)
        throw std::runtime_error("less");
    return a;
}
int main(int argc, char **argv)
{
    std::map<std::string, int> seen;
    for (int i = 0; i < 5; i++) {
        switch (i % argc) {
        case 0:
            seen["even"] += pick(i, -1);
            break;
        case 7:
            seen["never"]++;
            continue;
        }
    }
    try {
        pick(1.0, 1.0 * argc);
        seen.clear();
    } catch (const std::exception &) {
        return 1;
    }
    return 0;
}
C
    for level in -O0 -O2; do
        rm -rf "$T/runs" ./*.gcda
        g++ --coverage "$level" -o prog prog.c
        record_each x
        wanted=$(gcov --json-format --stdout ./*.gcda | jq -c '[.files[] |
            select(.file == "prog.c").lines[] | select(.count > 0).line_number] | unique')
        localize --json
        assert_json "[.ranking[].line] | sort == $wanted"
    done
}

@test "a crash yields exactly the lines that ran, and its own line leads" {
    check_crash '*nowhere = 1' "${GCC[@]}"
    check_crash '*nowhere = 1' clang --coverage
    check_crash '*nowhere = 1' "${LLVM[@]}"
    assert_json '.ranking[0].evidence == [{kind: "stack", exact: true,
        text: "the top of the stack where it stopped"}]'
}

@test "an abort, a corrupt heap and a handler that raises again yield their coverage" {
    check_crash 'assert(!bad)' "${GCC[@]}"
    check_crash 'assert(!bad)' "${LLVM[@]}"
    check_crash 'memset(block, 255, 32), block = malloc(5000)' "${GCC[@]}"
    check_crash 'signal(SIGSEGV, again), *nowhere = 1' "${GCC[@]}"
}

@test "a death in a sanitizer yields its coverage" {
    check_crash 'block[24] = 1' "${GCC[@]}" -fsanitize=address
    check_crash 'block[24] = 1' "${LLVM[@]}" -fsanitize=address
    check_crash 'seen += 2147483647' "${GCC[@]}" -fsanitize=address,undefined \
        -fno-sanitize-recover=all
}

@test "_exit and a stack overflow yield their coverage" {
    for ending in '_exit(3)' 'deep(0)'; do
        write_ending "$ending"
        build "${GCC[@]}"
        rm -rf "$T/runs"
        record_each bad good
        localize --json
        assert_executed FAULT
        assert_not_executed AFTER
    done
}

@test "a hang yields its coverage" {
    write_ending 'pause()'
    build "${GCC[@]}"
    record_each good
    run -124 refail record -o "$T/runs/bad" --timeout 2 -- ./prog bad
    localize --json
    assert_first FAULT
    assert_not_executed AFTER
}

@test "it works without a namespace, behind a launcher, and after the build is gone" {
    write_ending '*nowhere = 1'
    for compiler in "${GCC[*]}" "${LLVM[*]}"; do
        # shellcheck disable=SC2086
        build $compiler
        rm -rf "$T/runs"
        record_each bad good
        for option in --no-namespace --via=env; do
            localize --json "$option"
            assert_first FAULT
            assert_json '.passing == 1 and (.current | not)'
        done
        mv "$WORK" "$T/away" && cd "$T"
        localize --json
        mv "$T/away" "$WORK" && cd "$WORK"
        assert_first FAULT
        assert_json '.ranking[0].source | contains("FAULT")'
    done
}

@test "it works where its own temporary folder lies inside the sandbox" {
    write_ending '*nowhere = 1'
    build "${GCC[@]}"
    touch "$T/tmp/input"
    for argument in bad good; do
        refail record -o "runs/$argument" -- ./prog "$argument" "$T/tmp/input" </dev/null || true
    done
    for option in -j1 --via=env "--via=env --no-namespace"; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr refail localize runs --json $option
        assert_first FAULT
        assert_json '.passing == 1'
    done
}

@test "a test that compiles its own program is no other build" {
    write_wrong_answer
    script prog <<'SH'
gcc --coverage -o built prog.c && ./built "$1"
SH
    record_each 1 10
    localize --json
    assert_first FAULT
    assert_json '.passing == 1 and .warnings == []'
}

@test "a flaky failure is tried again" {
    write_wrong_answer
    gcc --coverage -o real prog.c
    script prog <<SH
[ "\$1" = 10 ] && mkdir "$T/tmp/once" 2>/dev/null && exec ./real 1
exec ./real "\$1"
SH
    mkdir "$T/tmp/once"
    let_replays_write "$T/tmp"
    record_each 1 10
    rmdir "$T/tmp/once"
    localize --json
    assert_first FAULT
    [[ -d $T/tmp/once ]]
}

@test "a crash in a shared library, behind a script, is found" {
    write_ending '*nowhere = 1'
    echo 'int start(int, char **); int main(int c, char **v) { return start(c, v); }' >main.c
    script prog <<<'./real "$@"; exit $?'
    for compiler in "${GCC[*]}" "${LLVM[*]}"; do
        $compiler -g -w -shared -fPIC -Dmain=start -o libwork.so prog.c
        $compiler -g -o real main.c -L. -lwork -Wl,-rpath,"$WORK"
        rm -rf "$T/runs"
        record_each bad good
        localize --json
        assert_first FAULT
    done
}
