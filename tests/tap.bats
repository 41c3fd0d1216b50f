#!/usr/bin/env bats
# TAP's plans, and what KUnit's results say of the kernel's reports.

load lib/common

# fails ANSWER LINE...
fails() {
    printf '%s\n' "${@:2}" >a.log
    run -0 refail findings --json a.log
    assert_json ".failed == $1"
}

@test "a plan that is not kept is a failure" {
    fails true 1..3 'ok 1 - opens'
    assert_json '.findings | map(.type) == ["broken plan"]'
    fails true 'TAP version 13' 1..2
    fails true '# random seed: R02S1' 1..2 '# Start of list tests' 'ok 1 /list/sort'
}

@test "a plan is kept however its results come" {
    fails false 1..2 'ok 1 - opens' "$(seq 200)" 'ok 2 - reads'
    fails false 'ok 1 - opens' 'ok 2 - reads' 1..2
    fails false 'TAP version 13' 1..2 'TAP version 13' 1..1 'ok 1 - a' 'ok 1 - b' 'ok 2 - a'
    fails false 1..1 '    1..2' '    ok 1 - inner' '    ok 2 - inner' 'ok 1 - outer'
    fails false 1..900 'ok 1 - opens' '[cut]' 'ok 900 - closes'
    fails false 'TAP version 13' '1..0 # SKIP no tray'
    fails false 'TAP version 13' 1..5 'ok 1 # SKIP not root'
    fails false 'counting 1..5' 1..5
}

@test "a crash explains the results that are missing" {
    fails true 1..3 'ok 1 - opens' "t: t.c:7: main: Assertion \`n > 0' failed."
    assert_json '.findings | map(.kind) == ["assert"]'
}

# kunit RESULT: a case in which KASAN reports.
kunit() {
    printf '[    2.101100] %s\n' 'KTAP version 1' 1..1 '    # Subtest: kasan' '    1..1' \
        '==================================================================' \
        'BUG: KASAN: slab-out-of-bounds in kmalloc_oob_right+0x4a/0x90' 'Call Trace:' \
        ' kasan_report+0xb6/0xf0' ' kmalloc_oob_right+0x4a/0x90' ' kunit_try_run_case+0x10/0x40' \
        '==================================================================' \
        "    $1 1 kmalloc_oob_right" "$1 1 kasan"
}

@test "a KUnit case that passes has expected its KASAN report" {
    fails false "$(kunit ok)"
    assert_json '.findings | map([.function, .expected_failure]) == [["kmalloc_oob_right", true]]'
    fails true "$(kunit 'not ok')"
    assert_json '.findings[0] | .kind == "kasan" and .failure'
    fails true "$(kunit ok)" "$(kunit ok | sed -n 5,11p)"
    fails true 1..1 "$(kunit ok | sed -n 5,11p)" 'ok 1 - a test in user space'
}

@test "two expectations of one KUnit case differ, and so do their values" {
    local log=$PROJECT/tests/data/parsers/kunit.log edit
    for edit in 's/:41/:67/; s/spool->head/spool->tail/' 's/4 (0x4)/5 (0x5)/'; do
        sed "$edit" "$log" >b.log
        run -1 refail diff "$log" b.log
    done
}
