#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031
load lib/common

setup() {
    common_setup
    let_replays_write "$T/home"
}

# check CONDITION: writes ./t, which fails if the shell condition holds.
check() {
    script t <<END
if $1; then echo 'TEST FAILED: the planted bug'; exit 1; fi
echo TEST PASSED
END
}

night() { run -1 refail record -o "$T/run" "$@"; }

minimize() { run --separate-stderr refail minimize "$T/run" -o "$T/small" --json "$@"; }

# kept NAME: what the minimized record holds for a file of the working directory.
kept() {
    cat "$T/small/files/$(jq -r --arg path "$WORK/$1" \
        '.. | objects | select(.path == $path).sha256' "$T/small/manifest.json")"
}

fingerprint() { find "$@" -type f -exec sha256sum {} + | sort; }

@test "10,000 lines are cut to the two that matter, and the original stays" {
    check 'grep -qx "line 1234" "$1" && grep -qx "line 8765" "$1"'
    seq -f 'line %g' 10000 >big.txt
    night ./t big.txt
    before=$(fingerprint "$T/run" "$WORK")
    minimize --file big.txt --whole-lines
    assert_equal "$status" 0
    assert_json '.files[0].lines == {before: 10000, after: 2} and .confirmation.reproduced == 5'
    assert_equal "$(kept big.txt)" $'line 1234\nline 8765'
    assert_equal "$(fingerprint "$T/run" "$WORK")" "$before"

    cd "$T" && rm -r run "$WORK"
    run -0 refail replay small
}

@test "after lines it cuts characters, and keeps lines apart and UTF-8 whole" {
    check 'grep -q é in.txt && grep -q X in.txt'
    printf 'one\r\ncafé\r\ntwo\r\naXb' >in.txt
    night ./t
    run -0 refail minimize "$T/run" -o "$T/small" --file in.txt -j 3
    assert_output_has 'in.txt: 2 of 4 lines'
    assert_output_has '| é'
    assert_equal "$(kept in.txt)" $'é\r\nX'
}

@test "a binary file is cut to bytes" {
    check 'od -An -tx1 in.bin | grep -q "00 ff"'
    printf 'a\nb\0\377c\nd' >in.bin
    night ./t
    minimize --file "$WORK/in.bin"
    assert_equal "$(kept in.bin | od -An -tx1)" ' 00 ff'
}

@test "standard input is cut" {
    check 'grep -q 77'
    night ./t < <(seq 100)
    minimize --file -
    assert_equal "$(<"$T/small/stdin")" 77
    run -0 refail replay "$T/small"
}

@test "a script that is cut can still be run" {
    script t <<<$'a=1\nb=2\necho "TEST FAILED: $b"\nc=3\nexit 1'
    night ./t
    minimize --file t --whole-lines
    assert_equal "$(kept t)" $'b=2\necho "TEST FAILED: $b"\nexit 1'
}

@test "arguments and variables are cut, an option together with its value" {
    script t <<'END'
while getopts ab:cd: option; do [ "$option" != '?' ] || exit 2; eval "$option=${OPTARG:-1}"; done
[ $OPTIND -gt $# ] || exit 2
[ "$c$MODE" != 1ecc ] || { echo 'TEST FAILED: ecc'; exit 1; }
END
    run -1 clean MODE=ecc OTHER=1 "$REFAIL" record -o "$T/run" ./t -a -b 7 -c -d 9
    minimize
    assert_equal "$(<"$T/small/cmd.args")" $'./t\n-c'
    assert_equal "$(<"$T/small/cmd.env")" MODE=ecc
    assert_json '.arguments == {before: 6, after: 1} and .env == ["MODE"]'
    run -0 refail replay "$T/small"
}

@test "a cut that brings another failure is not taken" {
    script t <<'END'
[ "$1" ] || { echo 'TEST FAILED: no argument'; exit 1; }
echo 'TEST FAILED: the planted bug'; exit 1
END
    night ./t a b
    minimize
    assert_json '.argv == ["./t", "a"]'
}

@test "what --hold names is in every trial" {
    check "{ [ \"\$1\" = --dry-run ] && [ \"\$HOME\" ] || : >$T/home/harm; true; }"
    night ./t --dry-run -v
    minimize --hold=--dry-run --hold HOME
    assert_json '.argv == ["./t", "--dry-run"] and .env == ["HOME"]'
    [[ ! -e $T/home/harm ]]
}

@test "a flaky failure is minimized too" {
    check "[ \$((\$(echo >>$T/home/runs; wc -l <$T/home/runs) % 2)) = 1 ] && grep -qx 13 in.txt"
    seq 40 >in.txt
    night ./t
    minimize --file in.txt --whole-lines
    assert_equal "$(kept in.txt)" 13
}

@test "Ctrl-C leaves the smallest record so far" {
    check "grep -qx 1 in.txt && { [ \$(wc -l <in.txt) -gt 200 ] || { : >$T/home/stuck; sleep 600; }; }"
    seq 1000 >in.txt
    night ./t
    "${CLEAN_ENV[@]}" "$REFAIL" minimize "$T/run" --file in.txt -o "$T/small" --json >"$T/json" 3>&- &
    wait_until test -e "$T/home/stuck"
    kill -INT $!
    wait $!
    assert_json '(.complete | not) and .files[0].lines.after == 250' "$T/json"
    assert_equal "$(kept in.txt)" "$(seq 250)"
    assert_equal "$(ls -A "$T/tmp")" ''
    run -0 refail replay "$T/small"
}

@test "a record that does not reproduce gives no new one" {
    check "mkdir $T/home/once"
    night ./t
    minimize --tries 3
    assert_equal "$status" 1
    assert_json '.verdict == "not-reproduced" and .record == null'
    [[ ! -e $T/small ]]
}

@test "a file that the record lacks, or an OUT that is in use, is refused before any replay" {
    check "echo >>$T/home/runs && : >made"
    night ./t </dev/null
    run -2 refail minimize "$T/run" --file missing
    assert_output_has 'holds no file missing'
    run -2 refail minimize "$T/run" --file made
    assert_output_has 'the run wrote made'
    run -2 refail minimize "$T/run" --file -
    assert_output_has 'no standard input'
    run -2 refail minimize "$T/run" -o "$T/run"
    run -2 refail minimize "$T/run" -o "$WORK"
    assert_equal "$(wc -l <"$T/home/runs")" 1
}

@test "a message that quotes its line number holds the input back, until --loose" {
    script t <<'END'
at=$(grep -n boom in.txt) && echo "ERROR: bad word on line ${at%:*}" && exit 1
exit 0
END
    printf '%s\n' a b boom c >in.txt
    run -1 refail record -o "$T/run" ./t
    run -0 refail minimize "$T/run" --file in.txt --whole-lines --json
    assert_json '.files[0].lines.after == 3 and any(.notes[]; contains("--loose"))'
    run -0 refail minimize "$T/run" --file in.txt --whole-lines --loose --json
    assert_json '.files[0].lines.after == 1 and .notes == []'
}

@test "it tells an argument that brings the failure from one that the test needs to run" {
    script t <<'END'
case "$*" in *design*) ;; *) echo 'ERROR: no design' && exit 2 ;; esac
case "$*" in *+LONG*) echo 'ERROR: overflow' && exit 1 ;; esac
END
    run -1 refail record -o "$T/run" ./t design -v +LONG </dev/null
    run -0 refail minimize "$T/run" --json
    assert_json '.argv == ["./t", "design", "+LONG"] and .passes_without == ["+LONG"]'
}
