#!/usr/bin/env bats
# The real test frameworks of C and C++, alone and under CTest and Meson.
# Each suite in tests/data/frameworks has three tests, and $BUGS chooses the checks that fail:
# a and b are two checks of the first test, c is in the second and d in the third.

load lib/common

SUITES=$PROJECT/tests/data/frameworks
MESON_TEST=(meson test -C meson --no-rebuild --print-errorlogs)

# with BUGS COMMAND...
with() { clean "BUGS=$1" CRITERION_JOBS=1 QTEST_DISABLE_STACK_DUMP=1 "${@:2}"; }

# log_of BUGS COMMAND...: writes BUGS.log, and reads it into $output.
log_of() {
    with "$@" >"$1.log" 2>&1 || true
    run --separate-stderr -0 refail findings --json "$1.log"
}

# The findings that say why a test failed.
CHECKS='[.findings[] | select(.failure and .test and .file)] | unique_by(.test)'

# told_apart TESTS COMMAND...: the logs show each failed test at its place, and nothing if all pass.
told_apart() {
    log_of none "${@:2}"
    assert_json '.failed | not'
    log_of abcd "${@:2}"
    assert_json "$CHECKS | (map(.test) | sort) == ($1 | sort) and all(.line > 0) and
        (map(.group) | unique | length) == 3"
    log_of a "${@:2}"
    log_of b "${@:2}"
    run -1 refail diff a.log b.log
    mv a.log first.log
    log_of a "${@:2}"
    run -0 refail diff first.log a.log
}

# replays_tell_apart ROOT TESTS COMMAND...: a failure comes back, another check is another failure,
# three bugs are three causes, and a passing suite passes. It leaves the records in ../ROOT.
replays_tell_apart() {
    local bugs
    for bugs in none a acd; do
        with $bugs "$REFAIL" record -o "../$1/$bugs" -- "${@:3}" &>/dev/null || true
    done
    run -0 refail replay --json "../$1/a"
    run -1 refail replay --json "../$1/a" --env BUGS=b
    assert_json '.verdict == "different"'
    run -0 refail triage --json "../$1"
    assert_json ".counts.passed == 1 and (.groups | map(.count) == [2, 1, 1] and
        (map(.failures[0].case) | sort) == ($2 | sort))"
}

# suite_is_read TESTS: of the program ./suite.
suite_is_read() {
    told_apart "$1" ./suite
    replays_tell_apart alone "$1" ./suite
    # A fix of the second test alone.
    local second
    second=$(jq -r '.[1]' <<<"$1")
    run -0 refail replay ../alone/acd --only "$second" --env BUGS=ad --expect passed
    run -0 refail replay ../alone/acd --only "$second"

    echo 'add_test(suite ./suite)' >CTestTestfile.cmake
    replays_tell_apart ctest "$1" ctest --output-on-failure
    log_of abcd ctest --verbose
    assert_json "$CHECKS | (map(.test) | sort) == ($1 | sort)"
    echo "project('p')
test('suite', find_program('suite'))" >meson.build
    clean meson setup meson >/dev/null
    log_of abcd "${MESON_TEST[@]}"
    assert_json "([.failures[].test] | sort) == ($1 | sort)"
    # Meson is slow to start, so only frameworks that write to both streams get its replays.
    [[ -z ${ALL_UNDER_MESON-} ]] || replays_tell_apart meson "$1" "${MESON_TEST[@]}"
}

# cases_are_chosen TEST: of three failed tests, --only runs this one, and minimize keeps it.
cases_are_chosen() {
    run -0 refail replay ../alone/acd --only "$1" -o ../only
    run -0 refail findings --json ../only
    assert_json "[.failures[].test] == [\"$1\"]"
    run -0 refail minimize --json ../alone/acd --only "$1" --hold '*[A-Z][A-Z]'
    assert_json ".cases == [\"$1\"]"
}

# failure_is BUGS FILTER: the filter holds for the first failure of ./suite.
failure_is() {
    log_of "$1" ./suite
    assert_json "[.findings[] | select(.failure and .kind == \"test\")][0] | $2"
}

@test "GoogleTest" {
    g++ "$SUITES/gtest.cpp" -o suite -lgtest_main -lgtest -pthread
    suite_is_read '["Ring.Wraps", "Words.Counted", "Queue.Drains"]'
    cases_are_chosen Words.Counted
    # A crash that leaves no report is a failure of the test that it ended.
    run ! with as "$REFAIL" record -o ../crash -- ./suite
    assert_json '[.result.failures[].test] == ["Ring.Wraps", "Queue.Drains"]' ../crash/run.json
    run ! with s "$REFAIL" record -o ../lone -- ./suite
    assert_json ".result.failures | map([.test, .group]) ==
        [[\"Queue.Drains\", $(jq '.result.failures[1].group' ../crash/run.json)]]" ../lone/run.json
    run -0 refail replay ../crash --only Queue.Drains
    run -0 refail replay ../crash --only Queue.Drains --env BUGS=a --expect passed
}

@test "GLib" {
    local flags
    read -ra flags < <(pkg-config --cflags --libs glib-2.0)
    gcc "$SUITES/glib.c" -o suite "${flags[@]}"
    suite_is_read '["/ring/wraps", "/words/counted", "/queue/drains"]'
    cases_are_chosen /words/counted
    # A fatal assertion ends the run before GLib has named the test.
    run ! with 'c!' "$REFAIL" record -o ../fatal -- ./suite
    run -0 refail minimize --json ../fatal --hold '*[A-Z][A-Z]'
    assert_json '.cases == ["/words/counted"]'
}

@test "Catch2" {
    g++ "$SUITES/catch2.cpp" -o suite -lCatch2WithMain
    suite_is_read '["ring wraps", "words, counted", "queue drains"]'
    cases_are_chosen 'words, counted'
    failure_is ab '.line == 13 and .failures == 2 and (.message | test("4 == 3"))'
    failure_is t '.message | test("the queue is stuck")'
    failure_is s '.type == "SIGSEGV" and .fatal'
    log_of none ./suite '[known]'
    assert_json '(.failed | not) and (.findings | map(.expected_failure) == [true, true])'
}

@test "doctest" {
    g++ "$SUITES/doctest.cpp" -o suite
    suite_is_read '["ring wraps", "words, counted", "queue drains"]'
    cases_are_chosen 'words, counted'
    failure_is f '.message == "gave up" and .test == "queue drains"'
    failure_is s '.type == "SIGSEGV" and .fatal'
}

@test "Boost.Test" {
    g++ "$SUITES/boost.cpp" -o suite -lboost_unit_test_framework
    suite_is_read '["ring/wraps", "counted", "drains"]'
    cases_are_chosen ring/wraps
    failure_is t '.line == 14 and (.message | test("the queue is stuck"))'
    log_of none ./suite -t known
    assert_json '(.failed | not) and .findings[0].expected_failure'
}

@test "CppUnit" {
    g++ "$SUITES/cppunit.cpp" -o suite -lcppunit
    suite_is_read '["Demo::wraps", "Demo::counted", "Demo::drains"]'
    told_apart '["Demo::wraps", "Demo::counted", "Demo::drains"]' LIKE_A_COMPILER=1 ./suite
    failure_is t '.test == "Demo::drains" and (.message | test("the queue is stuck"))'
}

@test "CppUTest" {
    g++ "$SUITES/cpputest.cpp" -o suite -lCppUTest
    suite_is_read '["TEST(Demo, wraps)", "TEST(Demo, counted)", "TEST(Demo, drains)"]'
    failure_is d '.line == 13'
}

@test "Qt Test" {
    local flags
    read -ra flags < <(pkg-config --cflags --libs Qt5Test)
    clean "$(pkg-config --variable=host_bins Qt5Core)/moc" "$SUITES/qtest.cpp" -o qtest.moc
    g++ -fPIC -I. "$SUITES/qtest.cpp" -o suite "${flags[@]}"
    suite_is_read '["Demo::wraps", "Demo::counted", "Demo::drains"]'
    failure_is c '.parameter == "one word"'
    failure_is t '.fatal and .message == "the queue is stuck"'
    failure_is x '.test == "Demo::known"'
}

@test "CMocka" {
    gcc "$SUITES/cmocka.c" -o suite -lcmocka
    ALL_UNDER_MESON=1 suite_is_read '["wraps", "counted", "drains"]'
    failure_is f '.line == 18 and .test == "drains"'
    failure_is s '.test == "drains" and (.message | test("Segmentation fault"))'
}

@test "Check" {
    local flags
    read -ra flags < <(pkg-config --cflags --libs check)
    gcc "$SUITES/check.c" -o suite "${flags[@]}"
    ALL_UNDER_MESON=1 suite_is_read '["wraps", "counted", "drains"]'
    failure_is s '.test == "drains" and (.message | test("signal 11"))'
    # The suite expected an abort, but no report of a sanitizer.
    log_of none ./suite
    sed '1a ring.c:3:5: runtime error: division by zero' none.log >ubsan.log
    run -0 refail findings --json ubsan.log
    assert_json '.findings | map([.kind, .failure]) == [["ubsan", true], ["assert", false]]'
}

@test "Criterion" {
    gcc "$SUITES/criterion.c" -o suite -lcriterion
    suite_is_read '["ring::wraps", "words::counted", "queue::drains"]'
    failure_is s '.test == "queue::drains" and .line == 13'
}

@test "glog" {
    g++ "$SUITES/glog.cpp" -o suite -lglog
    local bug
    for bug in a:6 b:7 c:17 d:19; do
        log_of "${bug%:*}" ./suite
        assert_json ".findings | map([.kind, .line]) == [[\"assert\", ${bug#*:}]]"
    done
    mv d.log first.log
    log_of d ./suite
    run -0 refail diff first.log d.log
    log_of s ./suite
    assert_json '.findings | map([.type, .function]) == [["SIGSEGV", "crash_if_asked"]]'
    log_of none ./suite
    assert_json '.findings == []'
}

@test "what CTest and Meson expected to fail fails no run" {
    gcc "$SUITES/cmocka.c" -o suite -lcmocka
    printf '%s\n' 'add_test(suite ./suite)' 'set_tests_properties(suite PROPERTIES WILL_FAIL 1)' \
        >CTestTestfile.cmake
    log_of a ctest --verbose
    assert_json '(.failed | not) and .findings[0].expected_failure'
    echo "project('p')
test('suite', find_program('suite'), should_fail: true)" >meson.build
    clean meson setup meson >/dev/null
    log_of a meson test -C meson --no-rebuild --verbose
    assert_json '(.failed | not) and .findings[0].expected_failure'
}

@test "a report in the output that CTest shows belongs to that test" {
    script one <<<"echo \"one: a.c:7: main: Assertion \\\`n > 0' failed.\"; exit 1"
    script two <<<"echo \"two: b.c:9: main: Assertion \\\`m > 0' failed.\"; exit 1"
    printf 'add_test(%s ./%s)\n' one one two two >CTestTestfile.cmake
    log_of none ctest --output-on-failure
    assert_json '.findings | map(select(.kind == "assert") | [.file, .test]) ==
        [["a.c", "one"], ["b.c", "two"]]'
}
