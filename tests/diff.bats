#!/usr/bin/env bats
# `refail diff`: the same failure or another, for logs and for records.

load lib/common

LOGS=$PROJECT/tests/data/logs

# compare STATUS TEXT_A TEXT_B [OPTION...]
compare() {
    printf '%b\n' "$2" >a.log
    printf '%b\n' "$3" >b.log
    run "-$1" refail diff "${@:4}" a.log b.log
}

# legacy DIR STATUS CONSOLE
legacy() {
    mkdir "$1"
    echo ./sim >"$1/cmd.args"
    echo "$2" >"$1/tool.rc"
    printf '%b\n' "$3" >"$1/run.log"
}

@test "a changed word stands directly above its counterpart, marked without colour" {
    compare 1 'start\npid 11 cycles=200\nend' 'start\npid 22 cycles=40\nend'
    assert_output_has '  1   start
  2 - pid 11 cycles=200
  2 + pid 22 cycles=40
                    ^^'
}

@test "a change far into a long line is brought into view" {
    compare 1 "$(seq -s ' ' 300) got 5" "$(seq -s ' ' 300) got 6"
    assert_output_has '300 got 6'
}

@test "without a finding the consoles decide, in any order of lines but with their counts" {
    compare 0 'alpha\nbeta took 3 ms\n\ngamma' 'gamma\nalpha\nbeta took 41 ms' --json
    assert_json '.same and .basis == "console"'
    compare 1 'alpha\nalpha\nbeta' 'alpha\nbeta\nbeta' --json
    assert_json '.diff | .only_a == 1 and .only_b == 1'
}

@test "one line that differs is found in a long console that runs backwards" {
    seq -f 'item %g' 50000 >a.log
    tac a.log | sed 's/^item 777$/item 777 lost/' >b.log
    run -1 refail diff --json a.log b.log
    assert_json '.diff.rows | map([.a.line, .b.text]) == [[777, "item 777 lost"]]'
}

@test "a difference at the end of a very long line counts" {
    head -c 1000000 /dev/zero | tr '\0' x | tee a.log >b.log
    run -0 refail diff a.log b.log
    echo y >>b.log
    run -1 refail diff a.log b.log
}

@test "the diff stays within one screen and says how much it left out" {
    seq -f 'got %g' 1000 >a.log
    seq -f 'got %g' 2001 3000 >b.log
    run -1 refail diff a.log b.log
    ((${#lines[@]} <= 30))
    assert_output_has '1986 more lines differ'
}

@test "a failure at another cycle is another failure, also when the cycle is a prefix" {
    compare 1 'ERROR: mismatch at cycle 1500' 'ERROR: mismatch at cycle 9100'
    compare 1 '1500: ERROR: mismatch' '9100: ERROR: mismatch'
    compare 1 '[1500] ERROR: mismatch' '[9100] ERROR: mismatch'
}

@test "the values of a gtest assertion count, but not the pointers and times among them" {
    local verdict first second run='[ RUN      ] A.B\na.cc:3: Failure\n' end='\n[  FAILED  ] A.B (0 ms)'
    while IFS='|' read -r verdict first second; do
        compare "$verdict" "$run$first$end" "$run$second$end"
    done <<'END'
1|Expected: (n) < (5), actual: 7 vs 5|Expected: (n) < (5), actual: 8 vs 5
1|Value of: v\n  Actual: { 1, 2 }|Value of: v\n  Actual: { 2, 1 }
1|Value of: s\n  Actual: "0xdeadbeef"|Value of: s\n  Actual: "0xcafebabe"
1|Value of: ok\n  Actual: false\nExpected: true\ncycle 15|Value of: ok\n  Actual: false\nExpected: true\ncycle 91
1|Uninteresting call\n    Function call: pay(3)|Uninteresting call\n    Function call: pay(4)
0|Expected: (p) != (q), actual: 0x1c3d2a0 vs NULL|Expected: (p) != (q), actual: 0x8e0f10 vs NULL
0|Value of: s\n  Actual: 4-byte object <A0-B2 00-01>|Value of: s\n  Actual: 4-byte object <10-7F 00-01>
0|Expected: (elapsed) < (5), actual: 7 vs 5|Expected: (elapsed) < (5), actual: 8 vs 5
0|Expected: (n) < (5), actual: 7 vs 5\ntuning 1|Expected: (n) < (5), actual: 7 vs 5\ntuning 2
END
}

@test "the values of a Python assertion count, but not its addresses or the order of a set" {
    cat >test_values.py <<'END'
import os, unittest, unittest.mock
class Values(unittest.TestCase):
    def test_number(self): self.assertEqual(int(os.environ["PYTHONHASHSEED"]), 0)
    def test_objects(self): self.assertEqual([object() for _ in range(4)], [object()])
    def test_mock(self): self.assertIsNone(unittest.mock.Mock())
    def test_set(self): self.assertIn("x", set("abcdefgh"))
END
    local case seed
    for case in 1:number 0:objects 0:mock 0:set; do
        for seed in 1 2; do
            clean PYTHONHASHSEED=$seed python3 -m unittest -k "${case#*:}" 2>$seed.log || true
        done
        run "-${case%:*}" refail diff 1.log 2.log
        assert_output_has AssertionError
    done
}

@test "the values of a pytest or a Rust assertion count" {
    local start='=== FAILURES ===\n___ test_a ___\n>   assert total() == 3\nE   assert'
    compare 1 "$start 2 == 3" "$start 4 == 3"
    start="thread 'main' panicked at a.rs:3:5:\nassertion \`left == right\` failed\n  left:"
    compare 1 "$start 2\n right: 3" "$start 4\n right: 3"
}

# leaks KIND:FUNCTION...: a report of LeakSanitizer's.
leaks() {
    local leak
    for leak; do
        printf '%s leak of 8 byte(s) in 1 object(s) allocated from:\n    #0 0x4011 in %s a.c:3\n\n' \
            "${leak%:*}" "${leak#*:}"
    done
    echo 'SUMMARY: AddressSanitizer: 16 byte(s) leaked in 2 allocation(s).'
}

@test "every direct leak counts, in any order" {
    compare 1 "$(leaks Direct:table)" "$(leaks Direct:table Direct:name)"
    assert_output_has 'only the second run reports Direct leak in name'
    compare 1 "$(leaks Direct:table Direct:row)" "$(leaks Direct:table Direct:name)"
    compare 0 "$(leaks Direct:name Direct:table)" "$(leaks Direct:table Direct:name)"
    compare 0 "$(leaks Direct:table)" "$(leaks Direct:table Indirect:row)"
}

@test "a simulated time in milliseconds and a transaction's id are no noise" {
    compare 1 '[5 ms] ERROR: lost beat' '[6 ms] ERROR: lost beat'
    compare 1 '[5 ms] parity mismatch' '[6 ms] parity mismatch'
    compare 1 'ERROR: no response for tid=3' 'ERROR: no response for tid=4'
    compare 0 '[5 ms] loaded\nworker tid=4312 gave up' '[6 ms] loaded\nworker tid=977 gave up'
}

@test "files of one name in two folders are two places" {
    local panic="thread 'main' panicked at"
    compare 1 "$panic src/net/mod.rs:3:5:\nempty" "$panic src/disk/mod.rs:3:5:\nempty"
    compare 0 "$panic src/net/mod.rs:3:5:\nempty" "$panic ../net/mod.rs:3:5:\nempty"
    compare 0 "$panic /ci/a/mod.rs:3:5:\nempty" "$panic /home/b/mod.rs:3:5:\nempty"
}

@test "a traceback on another line has moved only if it quotes the same source" {
    local start='Traceback (most recent call last):\n  File "a.py", line' end='\nIndexError: range'
    compare 0 "$start 3, in f\n    a[i]$end" "$start 9, in f\n    a[i]$end"
    compare 1 "$start 3, in f\n    a[i]$end" "$start 9, in f\n    b[j]$end"
}

@test "a bare TEST FAILED after other wrong values is another failure" {
    compare 1 'crc: got 5 want 6\nTEST FAILED' 'length: got 7 want 9\nTEST FAILED'
    compare 1 '5 != 6\nTEST FAILED' '7 != 6\nTEST FAILED'
}

@test "a replay that overflows in another operation of the line is different" {
    script t <<END
[ -e $T/home/ran ] && column=25 || column=5
touch $T/home/ran
echo "u.c:3:\$column: runtime error: signed integer overflow: 1 + 2 cannot be represented in type 'int'"
END
    refail record -o "$T/run" ./t
    run -1 refail replay "$T/run"
    assert_output_has 'another place on the line'
}

@test "with equal findings other lines may differ, unless --strict" {
    compare 0 'tuning 5\nERROR: lost beat' 'tuning 6\nERROR: lost beat'
    compare 1 'tuning 5\nERROR: lost beat' 'tuning 6\nERROR: lost beat' --strict
}

@test "a bare TEST FAILED is not enough when the consoles complain of different things" {
    compare 0 'tuning 5\nTEST FAILED' 'tuning 6\nTEST FAILED'
    compare 1 'parity mismatch\nTEST FAILED' 'watchdog timeout\nTEST FAILED'
}

@test "lines about seeds, and what a progress bar overwrote, are no difference" {
    compare 0 'NOTE: automatic random seed used: 5\n10%\r70%\rdone' '40%\rdone'
}

@test "a project's noise mask makes two consoles agree" {
    compare 1 'session QX7 closed' 'session ZK2 closed'
    printf '%s\n' '{"noise": ["session \\K\\w+"]}' >refail.json
    compare 0 'session QX7 closed' 'session ZK2 closed'
}

@test "two stackless reports are not one just because neither shows a place" {
    grep -m1 -B9 'ERROR: Addr' "$LOGS/local/asan_heap_gcc.1.log" >cut.log
    run -1 refail diff cut.log "$LOGS/local/asan_heap_other_gcc.1.log"
}

@test "both runs' injection sites are shown, and a fault that did not fire is named" {
    run -1 refail diff "$LOGS"/kernel/{use-after-free,handled}.1.log
    assert_output_has 'failslab in demo_handled'
    assert_output_has 'the injection sites differ'
    run -1 refail diff --json "$LOGS"/kernel/{use-after-free,clean}.1.log
    assert_json '.injections | .missed and .b == []'
}

@test "pipes can be compared, and leave no file behind" {
    run -1 refail diff - <(echo 'got 2') <<<'got 1'
    assert_output_has '- got 1'
    assert_equal "$(ls -A "$T/tmp")" ''
    run -2 refail diff - -
}

@test "records must end in the same way too" {
    legacy one 1 'ERROR: lost beat'
    legacy two 134 'ERROR: lost beat'
    run -1 refail diff one two
    assert_output_has 'exit 1, then killed by SIGABRT'
    run -0 refail diff one two/run.log
}

@test "two silent failures agree only by their status" {
    legacy one 3 ''
    legacy two 3 ''
    run -0 refail diff --json one two
    assert_json '.basis == "status"'
}

@test "failures without a finding are titled and grouped by their last words" {
    legacy one 2 'cannot open /ci/7/in.dat: bad magic 0x1f\ncleaning up'
    legacy two 2 'start\ncannot open /ci/8/in.dat: bad magic 0x2e\nmake: *** [all] Error 2'
    legacy three 2 'cannot reach the board\n0 errors so far'
    run -1 refail diff --json one two
    assert_json '.a.group == .b.group and .a.signature != .b.signature
        and .a.title == "exit 2: cannot open /ci/7/in.dat: bad magic 0x1f"'
    run -1 refail diff --json one three
    assert_json '.a.group != .b.group and .b.title == "exit 2: cannot reach the board"'
}

@test "an exception that was only logged is not the one that ended the other run" {
    cp "$PROJECT/tests/data/parsers/node_missing.log" fatal.log
    grep -v '^Node.js v' fatal.log >logged.log
    run -1 refail diff fatal.log logged.log
    run -1 refail diff logged.log fatal.log
}

@test "whether an edit moved a failure does not depend on which log comes first" {
    local line
    for line in 18 36; do
        printf '%s\n\tat %s\n\tat %s\n' 'Exception in thread "main" java.lang.Error: no order' \
            "Orders.load(Orders.java:$line)" 'Orders.main(Orders.java:26)' >"$line.log"
    done
    run -1 refail diff 18.log 36.log
    run -1 refail diff 36.log 18.log
}

@test "a lambda is one function under gcc and clang, and another lambda is not" {
    cat >t.cc <<'END'
struct Reader {
    int read(int *p, bool second) {
        auto one = [&] { return p[0]; };
        auto two = [&] { return p[1]; };
        return second ? two() : one();
    }
};
int main(int argc, char **) { int *p = new int[2]; delete[] p; return Reader().read(p, argc > 1); }
END
    for compiler in g++ clang++; do
        "$compiler" -w -g -fsanitize=address -o t t.cc
        run ! clean sh -c "./t 2>$compiler.one"
        run ! clean sh -c "./t second 2>$compiler.two"
    done
    run -0 refail diff g++.one clang++.one
    run -1 refail diff g++.one clang++.two
    run -1 refail diff g++.one g++.two
}

@test "consoles that part for good differ without being masked to the end, and reordered ones do not" {
    seq 210000 >a.log
    tac a.log >reversed.log
    sed 's/^/+/' a.log >other.log
    run -0 refail diff --strict a.log reversed.log
    run -1 refail diff --strict --json a.log other.log
    assert_json '.diff | (.equal | not) and .approximate and .only_a < 210000 and .rows[0].a.line == 1'
}

@test "a duration that a test compared is no noise" {
    compare 1 'ERROR: backoff: got 2 s, expected 8 s' 'ERROR: backoff: got 640 s, expected 8 s'
}

@test "the line that turning waves on adds is no difference" {
    compare 0 'trap after 27 cycles' 'VCD info: dumpfile tb.vcd opened for output.\ntrap after 27 cycles'
}

@test "gcc's and clang's spelling of a template are one assertion" {
    compare 0 "t: ring.h:9: T Ring<T>::pop() [with T = int]: Assertion \`size' failed." \
        "t: ring.h:9: T Ring<int>::pop() [T = int]: Assertion \`size' failed."
}

@test "a finding without a place never decides alone" {
    local ctest='1/1 Test #1: unit ....***Failed    0.01 sec' harmless='ERROR: no optional.cfg'
    compare 0 "$ctest\nring: wrong head" "$ctest\nring: wrong head"
    compare 1 "$ctest\nring: wrong head" "$ctest\nwords: wrong count"
    compare 1 "$harmless\nring failed" "$harmless\nwords failed"
}

@test "a warning at each boot hides no later report" {
    cp "$PROJECT/tests/data/kernel/arm32-warning.log" boot.log
    cat boot.log "$PROJECT/tests/data/kernel/kfence.log" >crash.log
    run -1 refail diff crash.log boot.log
    run -0 refail findings --json crash.log
    assert_json '[.failures[].kind] == ["kfence", "warning"]'
}

@test "a panic of Go or Rust belongs to its test, and is one failure with it" {
    local log
    for log in go_Panic go_race cargo_test; do
        run -0 refail findings --json "$PROJECT/tests/data/parsers/$log.log"
        assert_json '[.failures[].test] | all and length == (unique | length)'
    done
}

@test "a test's verdict stands in for no check of that test" {
    local verdict='[ RUN      ] wraps\n[  FAILED  ] wraps\n[  ERROR   ] --- 4 != 3\n[   LINE   ] --- ring.c'
    compare 1 "$verdict:9: error: Failure!" "${verdict/4/6}:10: error: Failure!"
}

@test "what follows a bare error decides only if something else may have ended the run" {
    legacy a 0 'ERROR: lost beat\nsent 17 beats' && legacy b 0 'ERROR: lost beat\nsent 18 beats'
    run -0 refail diff a b
    legacy c 1 'ERROR: no cache\nring is 3' && legacy d 1 'ERROR: no cache\nwords are 7'
    run -1 refail diff c d
}
