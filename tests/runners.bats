#!/usr/bin/env bats
# The recipes of docs/test-runners.md, each under the real runner.

load lib/common

setup() {
    common_setup
    mkdir "$T/bin"
    ln -s "$REFAIL" "$T/bin/refail"
    CLEAN_ENV+=("PATH=$T/bin:/usr/local/bin:/usr/bin:/bin")
    script passes <<<'echo fine'
    script fails <<<'echo "widget is broken"; exit 1'
    script xfails <<<'echo "known to be broken"; exit 1'
    script xpasses <<<'echo "works after all"'
    script skips <<<'exit 77'
}

names_under() { jq -r .name "$1"/*/run.json | sort | paste -sd ' '; }

# assert_counts PASSED FAILED XFAILED SKIPPED
assert_counts() {
    assert_json ".counts | [.passed, .failed, .xfailed, .skipped] == [$1, $2, $3, $4]"
}

ctest_verdicts() { sed -nE 's/.*Test +#[0-9]+: ([^ ]+) \.+[ *]*([A-Za-z]+).*/\1 \2/p' | sort; }

write_cmake_project() {
    program aborts <<<'#include <stdlib.h>
        int main(void) { abort(); }'
    script skips_its_own_way <<<'exit 4'
    mkdir sub
    cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.18)
project(sample NONE)
enable_testing()
foreach(test passes fails xfails xpasses skips_its_own_way aborts)
  add_test(NAME ctest.${test} COMMAND ${CMAKE_SOURCE_DIR}/${test})
endforeach()
set_tests_properties(ctest.xfails ctest.xpasses ctest.aborts PROPERTIES WILL_FAIL TRUE)
set_tests_properties(ctest.skips_its_own_way PROPERTIES SKIP_RETURN_CODE 4)
add_subdirectory(sub)
EOF
    cat >sub/CMakeLists.txt <<'EOF'
project(sub NONE)
add_test(NAME ctest.arguments COMMAND true "a;b" "" "c d" [[${e}]])
EOF
}

@test "CTest gives the same verdicts, and the records carry its names" {
    write_cmake_project
    clean cmake -B bare
    clean cmake -B build "-DCMAKE_PROJECT_INCLUDE=$PROJECT/scripts/refail.cmake" \
        "-DREFAIL_PROGRAM=$REFAIL" '-DREFAIL_OPTIONS=--label;config=debug'
    run -8 clean ctest --test-dir bare
    bare=$(ctest_verdicts <<<"$output")
    run -8 clean ctest --test-dir build -j2 --output-junit ctest.xml
    assert_equal "$(ctest_verdicts <<<"$output")" "$bare"
    [[ $bare == *"ctest.aborts Subprocess"* && $bare == *"ctest.xfails Passed"* ]]

    assert_json '.name == "ctest.arguments" and .labels.config == "debug"' \
        build/refail-runs/ctest.arguments*/run.json
    assert_equal "$(tail -n +2 build/refail-runs/ctest.arguments*/cmd.args)" $'a;b\n\nc d\n${e}'

    # The hook passes on what CTest expects, so the report adds nothing.
    for report in --runner-report=build/ctest.xml ''; do
        run -0 refail triage build/refail-runs ${report:+"$report"} --json
        assert_counts 2 3 1 1
        assert_json '[.groups[].tests[]] | sort == ["ctest.aborts", "ctest.fails", "ctest.xpasses"]'
    done
    run -0 refail pack build/refail-runs -o night.refail --json
    assert_json '.records | length == 3'
}

@test "a fix is judged by what the runner expects of the test" {
    local row before after verdict
    for row in 'exit 0,exit 3,passed' 'exit 0,kill -ABRT $$,different' 'kill -ABRT $$,exit 3,passed' \
        'kill -ABRT $$,exit 0,different' 'kill -ABRT $$,exit 4,inconclusive'; do
        IFS=, read -r before after verdict <<<"$row"
        rm -rf "$T/runs"
        script t <<<"$before"
        run refail record --in "$T/runs" --label xfail=exit --label skip-status=4 -- ./t
        script t <<<"$after"
        run --separate-stderr refail replay "$T/runs" --current --json
        assert_equal "$row: $(jq -r '.causes[].verdict' <<<"$output")" "$row: $verdict"
    done
}

@test "CTest finds, or fails to start, the same programs with and without the hook" {
    local folder
    for folder in bare build; do
        script "$folder/beside" <<<"[ \"\$0\" = \"$PWD/$folder/beside\" ]"
        script "$folder/Debug/configured" <<<'exit 0'
    done
    script tools/only_there <<<'exit 0'
    script bad_interpreter </dev/null
    sed -i 1s/sh/none/ bad_interpreter
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(sample NONE)
enable_testing()
set(top ${CMAKE_SOURCE_DIR})
add_test(beside beside)
add_test(configured configured)
add_test(NAME relative COMMAND ./passes WORKING_DIRECTORY ${top})
add_test(on_ctests_path true)
add_test(on_its_own_path only_there)
set_tests_properties(on_ctests_path on_its_own_path PROPERTIES ENVIRONMENT PATH=${top}/tools)
add_test(made_by_fixture made_late)
add_test(fixture cp ${top}/passes made_late)
set_tests_properties(fixture PROPERTIES FIXTURES_SETUP late)
set_tests_properties(made_by_fixture PROPERTIES FIXTURES_REQUIRED late)
add_test(unbuilt ${CMAKE_BINARY_DIR}/unbuilt)
add_test(bad_interpreter ${top}/bad_interpreter)
set_tests_properties(unbuilt bad_interpreter PROPERTIES WILL_FAIL TRUE)
END
    clean cmake -B bare
    clean cmake -B build "-DCMAKE_PROJECT_INCLUDE=$PROJECT/scripts/refail.cmake" \
        "-DREFAIL_PROGRAM=$REFAIL"
    for folder in bare build; do
        run -8 clean ctest --test-dir "$folder"
        assert_output_has 'out of 9'
        assert_equal "$(ctest_verdicts <<<"$output" | sed -n 's/ Passed//p' | xargs)" \
            'beside configured fixture made_by_fixture on_ctests_path relative'
    done
    assert_equal "$(names_under build/refail-runs | wc -w)" 9
}

@test "CTest's memory checker gets the test itself" {
    script checker <<<'echo "$@" >checked'
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(sample NONE)
include(CTest)
add_test(unit ${CMAKE_SOURCE_DIR}/passes)
END
    clean cmake -B build "-DCMAKE_PROJECT_INCLUDE=$PROJECT/scripts/refail.cmake" \
        "-DREFAIL_PROGRAM=$REFAIL" "-DMEMORYCHECK_COMMAND=$PWD/checker" -DMEMORYCHECK_TYPE=Valgrind
    run clean ctest --test-dir build -T memcheck
    [[ $(<build/checked) == *" $PWD/passes" && $(<build/checked) != *" record "* ]]
    clean ctest --test-dir build -T test
    assert_equal "$(names_under build/refail-runs)" unit
}

@test "a test that CTest kills for its time limit is a failure that triage lists" {
    script hangs <<<'echo waiting; exec sleep 600'
    cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.18)
project(sample NONE)
enable_testing()
add_test(NAME slow COMMAND ${CMAKE_SOURCE_DIR}/hangs)
EOF
    clean cmake -B build "-DCMAKE_PROJECT_INCLUDE=$PROJECT/scripts/refail.cmake" \
        "-DREFAIL_PROGRAM=$REFAIL"
    run -8 clean REFAIL_DIR="$T/night" ctest --test-dir build --timeout 3
    assert_output_has Timeout
    run -0 refail triage "$T/night" --json
    assert_json '.groups[0].tests == ["slow"] and .counts.failed == 1'
}

@test "Meson gives the same verdicts, and its log gives triage the names" {
    cat >meson.build <<'EOF'
project('sample')
foreach name : ['passes', 'fails', 'xfails', 'xpasses', 'skips']
  test('meson-' + name, find_program(name), should_fail: name.startswith('x'))
endforeach
EOF
    clean meson setup build
    run clean meson test -C build
    bare=$(grep -E '^[A-Za-z ]+: +[0-9]+' <<<"$output")
    run clean meson test -C build --wrapper "refail record --in $PWD/runs --"
    assert_equal "$(grep -E '^[A-Za-z ]+: +[0-9]+' <<<"$output")" "$bare"

    run -0 refail triage runs --runner-report build/meson-logs/testlog-refail.json --json
    assert_counts 1 2 1 1
    assert_json '[.groups[].tests[]] | sort == ["meson-fails", "meson-xpasses"]'
}

@test "Automake gives the same verdicts, and a label tells triage what it expects" {
    script hard_error <<<'exit 99'
    cat >configure.ac <<'EOF'
AC_INIT([sample], [1])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
EOF
    cat >Makefile.am <<'EOF'
TESTS = passes fails xfails xpasses skips hard_error
XFAIL_TESTS = xfails xpasses hard_error
EOF
    clean autoreconf --install
    clean ./configure
    run -2 clean make check
    bare=$(grep -E '^[A-Z]+: ' <<<"$output")
    # shellcheck disable=SC2016 # make expands these
    run -2 clean make check \
        LOG_COMPILER='refail record --in $(abs_top_builddir)/runs --label xfail=$$am__expect_failure --'
    assert_equal "$(grep -E '^[A-Z]+: ' <<<"$output")" "$bare"

    run -0 refail triage runs --json
    assert_counts 1 3 1 1
    assert_json '[.groups[].tests[]] | sort == ["fails", "hard_error", "xpasses"]'
}

@test "make records each target under its name, and the record replays without the jobserver" {
    cat >Makefile <<'EOF'
check: check-passes check-fails
check-%:
	$(RUN) ./$*
EOF
    # shellcheck disable=SC2016 # make expands it
    run -2 clean make -k -j2 check RUN='refail record --in runs --name $@ --'
    assert_equal "$(names_under runs)" "check-fails check-passes"
    run -0 refail replay runs/check-fails*
}

@test "GNU parallel sweeps the seeds, and counts the failures as ever" {
    script sim <<'EOF'
[ "${1#+seed=}" -lt 5 ] || { echo "ERROR: mismatch with $1"; exit 1; }
EOF
    run -2 clean parallel --will-cite -j3 \
        refail record --in runs --label 'seed={}' -- ./sim '+seed={}' ::: 1 2 3 4 5 6
    run -0 refail triage runs --by seed --json
    assert_counts 4 2 0 0
    assert_json '.groups | length == 1 and .[0].by[0].only_with == ["5", "6"]'
}

@test "the names that Bazel and nextest give are picked up" {
    clean TEST_TARGET=//lib:parse_test "$REFAIL" record --in runs -- ./passes
    clean NEXTEST_TEST_NAME=parse::empty "$REFAIL" record --in runs -- ./passes
    assert_equal "$(names_under runs)" "//lib:parse_test parse::empty"
}

@test "64 recorders that write into one root at once lose nothing" {
    # The jobs wait at a gate until all have started, so that all end at the same moment.
    script job <<'EOF'
echo "job $1 is here"
touch "$2/started/$1"
flock --shared "$2/gate" true
exit $(($1 % 2))
EOF
    echo "shared by all" >input
    mkdir "$T/started"
    exec {gate}>"$T/gate"
    flock "$gate"
    for job in {1..64}; do
        refail record --in "$T/runs" --name same --label "job=$job" -- ./job "$job" "$T" input \
            >/dev/null 2>"$T/errors.$job" {gate}>&- &
        recorders+=($!)
    done
    all_started() { (($(find "$T/started" -type f | wc -l) == 64)); }
    wait_until all_started
    flock --unlock "$gate"
    wait "${recorders[@]}" || true

    run -0 refail triage "$T/runs" --json
    assert_counts 32 32 0 0
    assert_json '.damaged == []'
    digest=$(sha256sum <input | cut -d ' ' -f 1)
    for record in "$T"/runs/*; do
        job=$(jq -r 'select(.state == "sealed") | .labels.job' "$record/run.json")
        assert_equal "$(<"$record/run.log")" "job $job is here"
        assert_equal "$(<"$record/tool.rc")" $((job % 2))
        ((job % 2 == 0)) || cmp input "$record/files/$digest"
    done
    assert_equal "$(cat "$T"/errors.* | grep -c warning)" 0
}
