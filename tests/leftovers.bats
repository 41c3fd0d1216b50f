#!/usr/bin/env bats
# No process, mount or temporary file outlives a command, however it ends.
# shellcheck disable=SC2016

load lib/common
load lib/faults
load lib/project

setup_file() { build_signal_at; }

setup() {
    common_setup
    make_project plain
}

# assert_tidy STATUS OCCASION: the command ended in one of its own ways, and left nothing.
assert_tidy() {
    [[ $1 == @(0|1|2|3|130|141) ]] || fail "$2 ended with $1" "$(<"$T/said")"
    assert_no_leftovers "$2"
}

# sweep ARGUMENT...: runs refail to its end, then with Ctrl-C all along, then into a closed pipe.
sweep() {
    local moment status=0
    signal_at 0 2 "$REFAIL" "$@" &>"$T/said" || fail "$* failed" "$(<"$T/said")"
    assert_no_leftovers "$*"
    for moment in $(moments "${MOMENTS:-8}"); do
        signal_at "$moment" 2 "$REFAIL" "$@" &>"$T/said" && status=0 || status=$?
        assert_tidy "$status" "$*, interrupted at call $moment,"
    done

    open_unread_pipe
    # Unbuffered, the first word meets the closed pipe, as a later one of a long answer would.
    signal_at 0 2 env ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 \
        stdbuf -o0 "$REFAIL" "$@" >&8 2>&8 && status=0 || status=$?
    assert_equal "$status" 141
    assert_no_leftovers "$*, into a closed pipe,"
}

@test "show, findings and diff on a pack leave nothing behind" {
    sweep show "$T/bug.tar.zst" --all
    sweep findings "$T/bug.tar.zst"
    sweep diff "$T/bug.tar.zst" "$T/bug.tar.zst"
}

@test "replay leaves nothing behind" {
    sweep replay "$T/runs/bad" --verbose
    sweep replay "$T/bug.tar.zst" --no-namespace
    sweep replay "$T/runs/good" --inject malloc:when=1000
}

@test "stability leaves nothing behind" {
    sweep stability "$T/bug.tar.zst" -n 3 -j 2 --load
    sweep stability "$T/runs" -n 2 --via env
}

@test "explain leaves nothing behind" { MOMENTS=3 sweep explain "$T/bug.tar.zst" --hold '*'; }

@test "why leaves nothing behind" { sweep why "$T/bug.tar.zst" --passing "$T/runs/good" -j 2; }

@test "minimize leaves nothing behind" { sweep minimize "$T/runs/bad" -j 2; }

@test "inject leaves nothing behind" { sweep inject "$T/runs/good" --calls openat,write -j 2; }

@test "localize leaves nothing behind" { sweep localize "$T/runs" --html "$T/page.html"; }

@test "bisect leaves nothing behind, in the repository either" {
    sweep bisect "$T/runs/bad" --good HEAD~2 --build "$BUILD" --rate 100 --restart
    assert_equal "$(git worktree list | wc -l)" 1
}

@test "pack leaves nothing behind" { sweep pack "$T/runs/bad" -o "$T/again.tar.zst"; }

@test "triage and history leave nothing behind" {
    sweep triage "$T/runs" --html "$T/page.html" --junit "$T/junit.xml"
    sweep history add "$T/runs" --db "$T/history.db"
    sweep history list --db "$T/history.db"
}

@test "doctor leaves nothing behind" {
    refail doctor >/dev/null || skip "this machine lacks something"
    sweep doctor
}

@test "the reader of --verbose can go away without changing the verdict" {
    run -1 refail record -o "$T/chatty" -- sh -c 'seq 200000 && echo "ERROR: at the end"; exit 1'
    clean sh -c '"$0" replay "$1" --verbose 2>&1 >/dev/null | head -n 1' "$REFAIL" "$T/chatty"
    assert_json '.verdict == "reproduced"' "$T/chatty/replays/1/replay.json"
}
