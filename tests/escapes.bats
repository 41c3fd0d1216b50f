#!/usr/bin/env bats
# What a test, its author or a commit says never steers the terminal of whoever looks into it.

load lib/common
load lib/project

# A colour, a window title, a reset, backspace, bell, return, and CSI as a character and as a byte.
TEXT=$'a\e[31mb\e]0;title\ac\ecd\be\af\rg\xc2\x9b2Jh\x9b2Jz'

# shows STATUS ARGUMENT...: refail prints only text, and so it does with --json.
shows() {
    local status json
    for json in '' --json; do
        [[ $json && $* == *@(--brief|record )* ]] && continue
        refail "${@:2}" $json &>"$T/said" && status=0 || status=$?
        ((status == $1)) && [[ -s $T/said ]] || fail "${*@Q} exited $status" "$(cat -v "$T/said")" || return
        assert_only_text "$T/said" "${*@Q} $json"
    done
}

assert_only_text() {
    local found
    found=$(LC_ALL=C grep -aP '[\x00-\x08\x0b-\x1f\x7f\x9b]' "$1" | cat -v)
    [[ -z $found ]] || fail "control characters from $2:" "$found"
}

@test "escape sequences in a log, name, label, argument, path or commit reach no terminal" {
    mkdir "$TEXT" && cd "$TEXT"
    make_project "$TEXT"
    local runs=$T/runs$TEXT bad=$T/runs$TEXT/bad$TEXT good=$T/runs$TEXT/good
    mv "$T/runs" "$runs" && mv "$runs/bad" "$bad"
    grep -qF $'\e]0;title' "$bad/run.log"

    shows 0 show "$bad" --all
    shows 0 show "$bad" --brief
    shows 0 findings "$bad" --all
    shows 0 findings "$bad/run.log"
    shows 1 diff "$good" "$bad"
    shows 1 diff "$good/run.log" "$bad/run.log"
    shows 0 replay "$bad"
    shows 1 replay "$bad" --env "LANE=1$TEXT" --no-namespace -o "$T/out$TEXT"
    shows 0 stability "$runs" -n 2
    shows 0 why "$bad" --passing "$good"
    shows 0 minimize "$bad" --hold LANE
    shows 1 inject "$good" --calls malloc
    shows 0 localize "$runs"
    shows 0 bisect "$bad" --good HEAD~2 --build "$BUILD" --rate 100
    shows 0 pack "$bad" -o "$T/$TEXT.tar.zst"
    shows 0 show "$bad"
    shows 0 triage "$runs" --all --by config --markdown "$T/$TEXT.md"
    assert_only_text "$T/$TEXT.md" 'the Markdown summary'
    shows 0 history add "$runs" --label "board=$TEXT"
    shows 0 history set 1 --claimed "$TEXT" --note "$TEXT"
    shows 0 history list
    shows 0 history show 1
    shows 0 prune "$runs" --dry-run
    shows 0 seal "$runs"

    echo "{$TEXT" >"$good/run.json"
    shows 2 seal "$runs"
    shows 0 triage "$runs"
    shows 2 show "$good"
    shows 2 replay "$bad" "--$TEXT"
    shows 2 "$TEXT"
    shows 127 record --in "/dev/null/$TEXT" -- "$TEXT"
}
