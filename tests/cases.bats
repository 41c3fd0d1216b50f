#!/usr/bin/env bats
# The test case as the unit, in every command. frameworks.bats has each framework of C and C++.
# shellcheck disable=SC2016

load lib/common

# ./unit has the cases Ring.Wraps, Ring.Fills, Words.Counted and Queue.Drains, and those named in
# the file "broken" fail. Queue.Drains also fails after Ring.Fills, if "order" is named there.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >code.c <<'END'
#include <stdio.h>
#include <string.h>
int is_broken(const char *name)
{
    char text[200] = "";
    FILE *file = fopen("broken", "r");
    fread(text, 1, sizeof(text) - 1, file);
    fclose(file);
    return strstr(text, name) != NULL;
}
int wraps(void) { return !is_broken("Wraps"); }
int counted(void) { return !is_broken("Counted"); }
int drains(void) { return !is_broken("Drains"); }
END
    cat >unit.cc <<'END'
#include <gtest/gtest.h>
extern "C" int is_broken(const char *), wraps(), counted(), drains();
static bool filled;
TEST(Ring, Wraps) { EXPECT_TRUE(wraps()); }
TEST(Ring, Fills) { filled = true; }
TEST(Words, Counted) { if (is_broken("skip")) GTEST_SKIP(); EXPECT_TRUE(counted()); }
TEST(Queue, Drains) { EXPECT_TRUE(drains() && !(filled && is_broken("order"))); }
END
    gcc -g --coverage -c code.c
    g++ unit.cc code.o -o unit -lgtest_main -lgtest -pthread -lgcov
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR/unit" .
}

# night ROOT BROKEN [COMMAND...]: records the suite as ../ROOT/unit.
night() {
    local root=$1
    echo "$2" >broken
    shift 2
    refail record -o "../$root/unit" --name unit -- "${@:-./unit}" &>/dev/null || true
}

git() { clean git -c user.name=Test -c user.email=test@example.org "$@"; }

@test "each failed case is a cause, a JUnit case and a SARIF result" {
    night monday 'Wraps Counted Drains'
    run -0 refail triage ../monday --json --junit j.xml --sarif s.json
    assert_json '.counts.failed == 1 and (.groups | map(.failures[0].case) ==
        ["Ring.Wraps", "Words.Counted", "Queue.Drains"])'
    assert_json '.groups[1].replay == "refail replay ../monday/unit --only Words.Counted"'
    assert_json '[.runs[0].results[].locations[0].physicalLocation.region.startLine] == [4, 6, 7]' s.json
    assert_equal "$(grep -c '<testcase name="unit: [A-Z].*<failure' j.xml)" 3
    grep -q 'tests="3" failures="3"' j.xml
}

@test "a fix of one case shows beside the cases that still fail" {
    night monday 'Wraps Counted'
    echo Wraps >broken
    run -1 refail replay ../monday/unit --current --expect passed --json
    assert_json '.verdict == "different" and [.failures[].verdict] == ["reproduced", "passed"]'
    run -1 refail replay ../monday --current --json
    assert_json '[.causes[].verdict] == ["reproduced", "passed"]'
}

@test "a case that is skipped, or that no filter matches, is not fixed" {
    night monday Counted
    echo skip >broken
    run -3 refail replay ../monday/unit --current --expect passed
    assert_output_has 'Words.Counted was skipped'
    run -3 refail replay ../monday/unit --expect passed -- '--gtest_filter=Ring.*'
    assert_output_has 'Words.Counted did not run'
    run -2 refail replay ../monday/unit --only Words.Count
    assert_output_has "no test case 'Words.Count'; these failed: Words.Counted"
}

@test "the history follows each case, also while another one keeps the program failing" {
    local day=0 broken
    for broken in Wraps 'Wraps Drains' 'Wraps Drains' Wraps; do
        night "night$((++day))" "$broken"
        refail history add "../night$day" --date "2026-03-0$day" --commit "r$day" >/dev/null
    done
    run -0 refail history show Queue.Drains --json
    assert_json '[.status, .pattern, .last_good.commit, .first_bad.commit] ==
        ["fixed", "regression", "r1", "r2"]'
    run -0 refail history show Ring.Wraps --json
    assert_json '[.status, .failed] == ["known", 4]'
}

@test "bisect passes over a case that the good commit fails too" {
    local broken build="cp '$PWD/unit' ."
    git init -q
    for broken in Wraps 'Wraps ' 'Wraps Drains' 'Wraps Drains Counted'; do
        echo "$broken" >broken
        git add broken && git commit -qm "$broken"
    done
    night monday "$broken"
    run --separate-stderr -0 refail bisect ../monday/unit --good HEAD~3 --rate 100% --build "$build" --json
    assert_json '[.only, .subject] == ["Words.Counted", "Wraps Drains Counted"]'
    run -0 refail bisect ../monday/unit --good HEAD~3 --rate 100% --build "$build" --only Queue.Drains --json
    assert_json '.subject == "Wraps Drains"'
}

@test "minimize finds the pair of cases whose order matters, also through a script" {
    script all <<<'./unit'
    night monday order ./all
    run -0 refail minimize ../monday/unit --hold '*[A-Z][A-Z]' --json -o ../small
    assert_json '.cases == ["Ring.Fills", "Queue.Drains"]'
    grep -q '2 tests from 2 test suites ran' ../small/run.log
    run -1 refail replay ../monday/unit --only Queue.Drains --json
    assert_json '.verdict == "passed"'
    # That it passes by itself does not show a fix.
    run -1 refail replay ../monday/unit --only Queue.Drains --current --expect passed
    assert_output_has 'passes by itself'
}

@test "localize splits a program into its cases" {
    night monday Counted
    run --separate-stderr -0 refail localize ../monday --json
    assert_json '.ranking[0] | .function == "counted" and .last_rank == 1'
    run --separate-stderr -0 refail localize ../monday --json --whole-runs
    assert_json '.ranking[0].last_rank > 1'
}

# only_runs TEST COMMAND...: the suite fails TEST and one more, and each case prints "ran".
only_runs() {
    refail record -o ../run -- "${@:2}" &>/dev/null || true
    assert_json '.result.failures | length == 2' ../run/run.json
    run -0 refail replay ../run --only "$1" -o ../only
    assert_equal "$(grep -c '^ran$' ../only/run.log)" 1
}

@test "--only runs one case of pytest, whatever the others are called" {
    cat >test_add.py <<'END'
import pytest
def setup_function(): print("\nran")
def test_add(): assert 1 + 1 == 3
def test_add_one(): pass
@pytest.mark.parametrize("text", ["a b", "c"])
def test_add_text(text): assert text == "c"
END
    only_runs 'test_add_text[a b]' pytest-3 -qs -p no:cacheprovider test_add.py
    run -0 refail replay ../run --only test_add.py::test_add -o ../only
    assert_equal "$(grep -c '^ran$' ../only/run.log)" 1
}

@test "--only runs one subtest of Go" {
    printf 'module example.org/m\ngo 1.17\n' >go.mod
    cat >m_test.go <<'END'
package m
import ("fmt"; "testing")
func fail(t *testing.T) { fmt.Println("ran"); t.Error("wrong") }
func TestAdd(t *testing.T) { t.Run("1+1", fail); t.Run("11", func(*testing.T) { fmt.Println("ran") }) }
func TestAddOne(t *testing.T) { fail(t) }
END
    clean GOPROXY=off CGO_ENABLED=0 "GOCACHE=$BATS_RUN_TMPDIR/go" go test -vet=off -c -o m.test
    only_runs TestAdd/1+1 ./m.test
    run -0 refail minimize ../run --hold '*[A-Z][A-Z]' --json
    assert_json '.cases == ["TestAdd"]'
}

@test "--only runs one test of Rust" {
    command -v rustc >/dev/null || skip "needs rustc"
    cat >m.rs <<'END'
#[test] fn add() { println!("ran"); assert_eq!(1 + 1, 3); }
#[test] fn add_one() { println!("ran"); assert_eq!(1 + 1, 4); }
END
    rustc --test m.rs
    only_runs add ./m
}

@test "refail.json gives the filter of a project's own harness" {
    script bench <<'END'
[ "$1" = --list ] && exec printf 'alu\nfpu\nmmu\n'
for case in $(echo "${1:-alu,fpu,mmu}" | sed 's/^--run=//; s/,/ /g'); do
    echo ran
    [ "$case" = mmu ] && echo "ok - $case" || echo "not ok - $case"
done
END
    sed -i 's/^for case/n=0; for case/; s/ok - /ok $((n += 1)) - /g; $a echo "1..$n"' bench
    echo '{"test_filters": [{"argument": "--run={}", "separator": ",", "list": "--list"}]}' >refail.json
    only_runs fpu ./bench
    run -0 refail minimize ../run --hold '*[A-Z][A-Z]' --json
    assert_json '.argv == ["./bench", "--run=alu"]'
}

@test "CTest's expressions judge a record and its replay" {
    script says <<<'cat text; exit ${1:-0}'
    printf 'result\n41 {a}\n' >text
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(p NONE)
enable_testing()
foreach(test missing found forbidden)
  add_test(NAME ${test} COMMAND ./says WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
endforeach()
add_test(NAME expected COMMAND ./says 3 WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
set_tests_properties(missing PROPERTIES PASS_REGULAR_EXPRESSION "^result.42")
set_tests_properties(found expected PROPERTIES PASS_REGULAR_EXPRESSION "none;t.4[0-9] {a}\n$")
set_tests_properties(forbidden PROPERTIES FAIL_REGULAR_EXPRESSION "4\\1")
END
    clean cmake -B build "-DCMAKE_PROJECT_INCLUDE=$PROJECT/scripts/refail.cmake" "-DREFAIL_PROGRAM=$REFAIL"
    run -8 clean ctest --test-dir build
    assert_output_has '2 tests failed out of 4'
    run -0 refail triage build/refail-runs --json
    assert_json '[.groups[].tests[]] | sort == ["forbidden", "missing"]'
    run -1 refail replay build/refail-runs/missing-* --current --expect passed
    sed -i s/41/42/ text
    run -0 refail replay build/refail-runs --current --expect passed
}
