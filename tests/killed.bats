#!/usr/bin/env bats
# SIGKILL at seeded moments: no record is lost or half changed, and no process or mount is left.
# $MOMENTS sets how many moments each test tries.
# shellcheck disable=SC2016

load lib/common
load lib/faults
load lib/project

setup_file() { build_signal_at; }

setup() {
    common_setup
    CLEAN_ENV+=(AWAIT_ORPHANS=1)
}

restore() { chmod -R u+rwX "$T/runs" && rm -rf "$T/runs" && cp -a "$T/before" "$T/runs"; }

# kill_all_along CHECK ARGUMENT...: runs CHECK after each kill. The root as it was at first is
# $T/before, and as a whole run leaves it, $T/after.
kill_all_along() {
    local moment status
    cp -a "$T/runs" "$T/before"
    signal_at 0 9 "$REFAIL" "${@:2}" &>"$T/said" || fail "${*:2} failed" "$(<"$T/said")"
    cp -a "$T/runs" "$T/after"
    for moment in $(moments "${MOMENTS:-6}"); do
        echo "killed at call $moment"
        restore
        signal_at "$moment" 9 "$REFAIL" "${@:2}" &>"$T/said" && status=0 || status=$?
        [[ $status == @(0|137) ]] || fail "it ended with $status" "$(<"$T/said")"
        assert_equal "$(grep -F "$T" /proc/self/mountinfo)" ''
        "$1" "${@:2}"
    done
}

is_as() { diff -rq "$T/$1/bad" "$T/runs/bad" "${@:2}"; }

check_scrub() {
    is_as before >/dev/null || is_as after
    refail "$@"
    diff -r "$T/after" "$T/runs"
}

@test "a killed scrub leaves the old record or the new, and the next one finishes" {
    make_project plain
    refail replay "$T/runs/bad" >/dev/null
    CLEAN_ENV+=('LEAK=7 plain')
    MOMENTS=${MOMENTS:-30} kill_all_along check_scrub scrub "$T/runs" --secret LEAK
    run -1 grep -r '7 plain' "$T/runs"
}

names_in() { find "$T/$1/bad" -printf '%P\n' | sort; }

check_verify() {
    mv "$WORK" "$T/away"
    run -0 refail replay "$T/runs/bad" --json -o "$T/out"
    assert_json '.faithful'
    mv "$T/away" "$WORK"
    refail "$@"
    assert_equal "$(names_in runs)" "$(names_in after)"
}

@test "a killed verify leaves a record that replays, and the next one finishes" {
    seq 20 | split -l 1
    make_project plain
    kill_all_along check_verify verify "$T/runs" -n 2
}

check_bisect() {
    is_as before -x 'bisect.json*'
    run -0 refail prune "$T/runs" --older-than 0s --dry-run --json
    assert_json '.spared == []'
    run -0 refail "$@" --json
    assert_json ".commit == \"$(git rev-parse HEAD~)\""
}

@test "a killed bisect leaves the record alone, and resumes" {
    make_project plain
    kill_all_along check_bisect bisect "$T/runs/bad" --good HEAD~2 --build "$BUILD" --rate 100
}

@test "the build of a killed bisect ends with it" {
    make_project plain
    in_background "$REFAIL" bisect "$T/runs/bad" --good HEAD~2 \
        --build "sleep 600 & echo \$! >'$T/compiler'; wait" 2>/dev/null
    wait_until test -s "$T/compiler"
    kill -KILL $!
    wait_until is_gone "$(<"$T/compiler")"
}

check_pin() {
    is_as before -x 'pin.json*'
    ! grep -qs '"sealed"' "$T/runs/pinned/run.json" || refail replay "$T/runs/pinned" -o "$T/out"
}

@test "a killed pin leaves its record alone, and seals only a pinned one that replays" {
    [[ $(uname -m) == x86_64 ]] || skip 'pinning needs x86-64'
    make_project plain
    MOMENTS=${MOMENTS:-4} kill_all_along check_pin pin "$T/runs/bad" -o "$T/runs/pinned"
}
